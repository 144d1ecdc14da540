//! What an engine has done.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::Engine;
use super::pipeline::Effects;

/// How many of a worker's latest batches its times are of.
const SAMPLES: usize = 1024;

/// An engine's state, and its totals since it started.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The players that are present.
    pub players: usize,
    /// The chunks that exist and are at least loaded.
    pub tracked_chunks: usize,
    /// The chunks that are due and not yet in a batch.
    pub queue_length: usize,
    /// The chunks that wait for the generator.
    pub generation_queue_length: usize,
    /// Whether workers are paused because the last commit failed.
    pub paused: bool,
    /// Visits to a chunk by one worker or more.
    pub chunks_visited: u64,
    /// Chunks that the generator made.
    pub chunks_generated: u64,
    /// The sum over the workers, those that are gone included.
    pub cells_changed: u64,
    /// The times that a worker failed on a chunk.
    pub failures: u64,
    /// The times that work was done again, because the host had written a cell that it moved or
    /// protected one that it changed.
    pub conflicts: u64,
    /// The commits that the engine's own thread finished.
    pub commits: u64,
    /// The registered workers, in their order.
    pub workers: Vec<WorkerStats>,
}

/// One worker's totals.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct WorkerStats {
    /// Its name.
    pub name: String,
    /// Whether the parameters let it run.
    pub enabled: bool,
    /// The chunks that it visited.
    pub visits: u64,
    /// The cells whose node or param2 it changed.
    pub cells_changed: u64,
    /// The real time of a visit, which is its batch's divided by the chunks, over its last 1,024 batches.
    pub visit_time: Timing,
}

/// A summary of some durations; all zero if there were none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The shortest.
    pub min: Duration,
    /// The middle one.
    pub median: Duration,
    /// The average.
    pub mean: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
}

impl FromIterator<Duration> for Timing {
    fn from_iter<I: IntoIterator<Item = Duration>>(times: I) -> Timing {
        let mut times = Vec::from_iter(times);
        times.sort_unstable();
        let rank = |percent: usize| {
            times.get((times.len() * percent).div_ceil(100).max(1) - 1).copied().unwrap_or_default()
        };
        let mean = times.iter().sum::<Duration>().div_f64(times.len().max(1) as f64);
        Timing { min: rank(0), median: rank(50), mean, p99: rank(99), max: rank(100) }
    }
}

#[derive(Default)]
pub(super) struct Totals {
    /// Only the totals are filled in.
    pub(super) all: Stats,
    pub(super) workers: BTreeMap<String, (WorkerStats, VecDeque<Duration>)>,
}

impl Totals {
    pub(super) fn add(&mut self, effects: &Effects) {
        self.all.chunks_visited += effects.chunks_visited;
        self.all.chunks_generated += effects.generated.len() as u64;
        self.all.failures += effects.failures.len() as u64;
        for run in effects.runs.iter().filter(|run| !run.visits.is_empty()) {
            let (worker, times) =
                self.workers.entry(run.member.worker.spec().name.clone()).or_default();
            self.all.cells_changed += run.cells_changed;
            worker.cells_changed += run.cells_changed;
            worker.visits += run.visits.len() as u64;
            times.truncate(SAMPLES - 1);
            times.push_front(run.time / run.visits.len() as u32);
        }
    }
}

impl Engine {
    /// The state and the totals now. Summing up the workers' times takes some 10 µs each.
    pub fn stats(&self) -> Stats {
        let worker = |worker: &crate::Worker| {
            let (totals, times) =
                self.totals.workers.get(&worker.name).cloned().unwrap_or_default();
            let (name, enabled) = (worker.name.clone(), self.roster.rules.enables(worker));
            WorkerStats { name, enabled, visit_time: times.into_iter().collect(), ..totals }
        };
        Stats {
            players: self.tracking.player_count(),
            tracked_chunks: self.schedule.workable_count(),
            queue_length: self.queue_length(),
            generation_queue_length: self.land.queue.len(),
            paused: self.commits.paused,
            workers: self.roster.rules.workers.iter().map(worker).collect(),
            ..self.totals.all.clone()
        }
    }

    /// Whether work is due, under way, or waits for the host. Players and pins count from the
    /// next tick on.
    pub fn is_busy(&self) -> bool {
        let newly_woken = self.world.journal.as_ref().and_then(|journal| journal.woken.as_ref());
        self.has_work()
            || self.roster.is_stale
            || self.schedule.has_scan_due(self.world.time())
            || self.queue_length() > 0
            || !self.woken.is_empty()
            || newly_woken.is_some_and(|blocks| !blocks.is_empty())
            || !self.lending.is_empty()
    }

    /// The chunks that are due and not yet in a batch.
    pub fn queue_length(&self) -> usize {
        self.schedule.queue.len()
    }
}
