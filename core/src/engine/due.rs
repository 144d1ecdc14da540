//! When a worker is due on a chunk: word-wide logic on bitsets, and a vector compare of times.

use std::time::Duration;

use voxherd_kernels::Simd;
use voxherd_storage::labels::{Bits, ChunkIndex, ColumnKey, Kind, LabelTable, Page};

use crate::world::LabelPlan;
use crate::{GameTime, Worker};

/// A worker's label conditions and period, for one label table.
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
        let mut query = [(self, chunks)];
        DueRule::narrow_all(simd, table, page, &mut query, now);
        query[0].1
    }

    /// [`DueRule::due`] for several rules, each with its chunks. Times come from memory in short
    /// runs, so each step asks for those of the next for all the rules, before it waits for any.
    pub fn narrow_all(
        simd: Simd,
        table: &LabelTable,
        page: usize,
        queries: &mut [(&DueRule, Bits)],
        now: GameTime,
    ) {
        simd.widened(
            #[inline(always)]
            || DueRule::narrow(simd, table, page, queries, now),
        );
    }

    #[inline(always)]
    fn narrow(
        simd: Simd,
        table: &LabelTable,
        page: usize,
        queries: &mut [(&DueRule, Bits)],
        now: GameTime,
    ) {
        let times = |key: ColumnKey| table.column(key).page(page);
        // Those of some chunks for which a time is `age` or more ago.
        let aged = |times: &Page, mut chunks: Bits, age: u64| {
            let cutoff = (now.as_millis() + 1).saturating_sub(age);
            simd.keep_earlier(&mut chunks.0, &times.times, cutoff);
            chunks
        };
        for (rule, chunks) in &mut *queries {
            *chunks = rule.labels.allowed(table, page, *chunks);
            times(rule.visits).into_iter().for_each(|visits| visits.prefetch(simd, chunks));
        }
        // The age is the lesser of the visit's and the oldest label's, so both must be over the period.
        for (rule, chunks) in &mut *queries {
            if let Some(visits) = times(rule.visits) {
                let age = rule.interval.max(rule.period.map_or(0, |period| period + 1));
                *chunks = *chunks & (aged(visits, *chunks, age) | !visits.bits);
            }
            let labels = rule.labels.rework.iter().filter(|_| rule.period.is_some());
            labels.filter_map(|&key| times(key)).for_each(|label| label.prefetch(simd, chunks));
        }
        for (rule, chunks) in queries {
            let Some(period) = rule.period else { continue };
            let mut labelled = Bits::NONE;
            let mut old = Bits::NONE;
            for label in rule.labels.rework.iter().filter_map(|&key| times(key)) {
                labelled = labelled | label.bits;
                old = old | aged(label, *chunks & label.bits, period + 1);
            }
            *chunks = *chunks & (old | !labelled);
        }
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
