//! When a worker is due on a chunk: word-wide logic on bitsets, and a vector compare of times.

use std::time::Duration;

use voxherd_kernels::Simd;
use voxherd_storage::labels::{Bits, ChunkIndex, ColumnKey, Kind, LabelTable};

use crate::world::LabelPlan;
use crate::{GameTime, Worker};

/// A worker's label conditions and period, for one label table.
#[doc(hidden)]
#[derive(Debug)]
pub struct DueRule {
    pub(super) labels: LabelPlan,
    /// The column of its visits, which also names the worker within an engine.
    pub(super) visits: ColumnKey,
    /// In milliseconds.
    period: Option<u64>,
    interval: u64,
}

impl DueRule {
    /// The rule of `worker`, which visits a chunk at most once in `interval`.
    pub fn new(worker: &Worker, interval: Duration, table: &mut LabelTable) -> DueRule {
        DueRule {
            labels: LabelPlan::new(worker, table),
            visits: table.ensure_key(Kind::Visit, &worker.name),
            period: worker.work_every.map(|seconds| (seconds * 1000.0).round() as u64),
            interval: (GameTime::ZERO + interval).as_millis(),
        }
    }

    /// Those of `chunks`, which are of `page`, on which the worker is due.
    pub fn due(
        &self,
        simd: Simd,
        table: &LabelTable,
        page: usize,
        chunks: Bits,
        now: GameTime,
    ) -> Bits {
        let chunks = self.labels.allowed(table, page, chunks);
        // The chunks that have a time in a column, and those of them for which it is `age` or more ago.
        let aged = |key: ColumnKey, chunks: Bits, age: u64| {
            let Some(times) = table.column(key).page(page) else {
                return (Bits::NONE, Bits::NONE);
            };
            let mut old = chunks & times.bits;
            simd.keep_earlier(&mut old.0, &times.times, (now.as_millis() + 1).saturating_sub(age));
            (times.bits, old)
        };
        // The age is the lesser of the visit's and the oldest label's, so both must be over the period.
        let over_period = self.period.map(|period| period + 1);
        let (visited, long_ago) =
            aged(self.visits, chunks, self.interval.max(over_period.unwrap_or(0)));
        let chunks = chunks & (long_ago | !visited);
        let Some(over_period) = over_period else {
            return chunks;
        };
        let labels = self.labels.rework.iter().map(|&key| aged(key, chunks, over_period));
        let (labelled, old) =
            labels.fold((Bits::NONE, Bits::NONE), |all, one| (all.0 | one.0, all.1 | one.1));
        chunks & (old | !labelled)
    }

    /// How many periods a chunk has missed since `enabled_since`, and at least 1.
    pub(super) fn cycles(
        &self,
        table: &LabelTable,
        chunk: ChunkIndex,
        now: GameTime,
        enabled_since: GameTime,
    ) -> f64 {
        let time = |key: &ColumnKey| table.column(*key).time(chunk);
        let oldest_label = self.labels.rework.iter().filter_map(time).min();
        match (oldest_label.max(time(&self.visits)), self.period) {
            (Some(since), Some(period)) => {
                let age = now.as_millis().saturating_sub(since.max(enabled_since.as_millis()));
                (age as f64 / period as f64).max(1.0)
            }
            _ => 1.0,
        }
    }
}
