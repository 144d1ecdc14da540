//! What is allowed in a running engine, but probably not meant.

use super::Engine;
use super::land::holds_ignore;
use crate::{Unmatched, Worker};

impl Engine {
    /// The warnings of its rules, those about their periods, and one about chunks that cannot be
    /// worked because they are only partly there. Ask after adding rules, and when little happens.
    pub fn warnings(&self) -> Vec<String> {
        let rules = &self.roster.rules;
        let periods = rules.workers.iter().filter_map(|worker| self.warn_of_period(worker));
        rules.warnings().into_iter().chain(periods).chain(self.warn_of_partial_chunks()).collect()
    }

    /// The names in its rules that match no node of the name table, each with one that is near.
    pub fn unmatched(&self) -> Vec<Unmatched> {
        self.roster.rules.unmatched(self.world.names())
    }

    pub(super) fn warn_of_period(&self, worker: &Worker) -> Option<String> {
        let interval = self.options.interval.as_secs_f64();
        let every = worker.work_every.filter(|&every| every < interval)?;
        Some(format!(
            "worker {:?}: work_every is {every} s, but a chunk is visited at most once in the \
             engine's interval of {interval} s; shorten that, or use wake_on_change",
            worker.name
        ))
    }

    fn warn_of_partial_chunks(&self) -> Option<String> {
        let parked = self.schedule.parked.keys().map(|&index| self.world.state.labels.chunk(index));
        let is_partial =
            |chunk: &_| holds_ignore(&self.world, *chunk, self.options.bounds) == Ok(true);
        let partial = Vec::from_iter(parked.filter(is_partial));
        let grid = self.world.chunk_grid();
        Some(format!(
            "workers skip {} chunks that are only partly loaded, such as the cells {}; load whole \
             chunks, choose a chunk_size of 1 for columns of 16 cells, or set the engine's bounds",
            partial.len(),
            grid.cells(*partial.iter().min()?),
        ))
    }
}
