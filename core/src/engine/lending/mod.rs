//! For a host that keeps no copy of its cells here: it lends them when a chunk is due, and takes
//! back edits to compare and set.

mod due;
mod edits;

use std::collections::VecDeque;
use std::sync::Arc;

pub use due::{Contents, Due};
pub use edits::{Edit, Edits};
use foldhash::HashSet;
use voxherd_storage::MapblockPos;
use voxherd_storage::labels::Bits;

use super::Engine;
use super::pipeline::{Batch, Chore, Effects, Taken, Task};
use super::roster::Enabled;
use crate::{ChunkId, Error, Load, Snapshot};

/// The most chunks that are handed over and whose edits are not finished.
const MAX_LENT: usize = 64;
/// Freeing this many is quicker than waking a thread to do it.
const FEW_EDITS: usize = 4096;

#[derive(Default)]
pub(super) struct Lending {
    lent: HashSet<ChunkId>,
    ready: VecDeque<Edits>,
    is_turn_of_woken: bool,
}

/// A chunk, and the mapblocks in which workers are woken if that is why it is due.
type Next = (ChunkId, Option<Vec<MapblockPos>>);

impl Lending {
    pub(super) fn give_up(&mut self, batch: &Batch) {
        batch.chunks.iter().for_each(|chunk| _ = self.lent.remove(&chunk.id));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lent.is_empty()
    }

    fn is_full(&self, memory: usize) -> bool {
        let bytes: usize = self.ready.iter().map(|edits| size_of_val(edits.all())).sum();
        self.lent.len() >= MAX_LENT || bytes > memory
    }
}

impl Engine {
    /// Under [`no_copy`](super::EngineOptions::no_copy): takes the next chunk from the queue, to
    /// read and [hand over](Engine::hand_over). One that is not handed over is due again after the
    /// interval. There is none while many edits wait to be taken.
    pub fn next_due(&mut self) -> Option<Due> {
        if !self.options.no_copy || self.lending.is_full(self.options.memory) {
            return None;
        }
        loop {
            // In turns, so that neither kind waits for all of the other.
            self.lending.is_turn_of_woken ^= true;
            let (chunk, woken) = if self.lending.is_turn_of_woken {
                self.pop_woken().or_else(|| self.pop_queued())?
            } else {
                self.pop_queued().or_else(|| self.pop_woken())?
            };
            let Some(taken) = self.taken(chunk) else { continue };
            let workers = self.workers_for(taken, woken.is_some());
            if workers.is_empty() {
                continue;
            }
            let time = self.world.time();
            if woken.is_none() {
                self.schedule.taken(taken.index, time);
            }
            return Some(Due {
                chunk,
                time,
                workers,
                woken,
                cells: self.world.chunk_grid().cells_in_world(chunk),
                bounds: self.options.bounds,
                names: Arc::clone(&self.world.state.names),
            });
        }
    }

    fn pop_queued(&mut self) -> Option<Next> {
        let chunk = self.schedule.queue.pop_where(|chunk| !self.lending.lent.contains(&chunk))?;
        Some((chunk, None))
    }

    fn pop_woken(&mut self) -> Option<Next> {
        let chunk = self.woken.keys().copied().find(|chunk| !self.lending.lent.contains(chunk))?;
        Some((chunk, self.woken.remove(&chunk).map(Vec::from_iter)))
    }

    /// The workers that are due on a chunk, and those that their labels may make due.
    fn workers_for(&self, chunk: Taken, is_woken: bool) -> Enabled {
        let table = &self.world.state.labels;
        let mut only = Bits::NONE;
        only.set(chunk.index, true);
        let mut may_be_relabelled = false;
        let mut workers = Vec::new();
        for entry @ (member, _) in self.roster.enabled.iter() {
            let (spec, rule) = (member.worker.spec(), &member.due);
            if chunk.tier < spec.tier || (is_woken && !spec.wake_on_change) {
                continue;
            }
            let due = if is_woken {
                rule.labels.allowed(table, chunk.index.page(), only)
            } else {
                rule.due(self.world.simd, table, chunk.index.page(), only, self.world.time())
            };
            if due.contains(chunk.index) || (may_be_relabelled && rule.labels.reads_any()) {
                may_be_relabelled |= rule.labels.writes_any() || spec.hooks.custom.is_some();
                workers.push(entry.clone());
            }
        }
        workers.into()
    }

    /// Has the workers visit a chunk that is due, on the engine's threads, from the next tick on.
    /// Nothing happens if the chunk is no longer tracked.
    pub fn hand_over(&mut self, due: Due, cells: Load) -> Result<(), Error> {
        cells.leaves.iter().try_for_each(|(_, leaf)| self.world.check_nodes(leaf))?;
        self.hand_over_with(due, move || Ok(cells.clone()))
    }

    /// As [`Engine::hand_over`], but `prepare` makes the load on the engine's threads, so the host's
    /// need only copy its cells. If that fails, a tick returns the error and the chunk stays due.
    pub fn hand_over_with(
        &mut self,
        due: Due,
        prepare: impl Fn() -> Result<Load, Error> + Send + Sync + 'static,
    ) -> Result<(), Error> {
        if !self.options.no_copy || self.lending.lent.contains(&due.chunk) {
            return Err(Error::BadOption(format!("chunk {} is not due", due.chunk)));
        }
        if let Some(taken) = self.taken(due.chunk) {
            let Due { chunk, time, workers, woken, .. } = due;
            let batch = Batch { time, chunks: vec![taken], workers, woken };
            self.lending.lent.insert(chunk);
            self.rounds.push(Task::Lent(batch, Box::new(prepare)));
        }
        Ok(())
    }

    /// The oldest edits that a tick or a drain has brought back. They stay here until
    /// [`Engine::finish_edits`], and never touch a box that is protected now.
    pub fn edits(&mut self) -> Option<&Edits> {
        let edits = self.lending.ready.front_mut()?;
        self.world.protection.iter().for_each(|protection| edits.spare(protection));
        Some(edits)
    }

    /// Ends those edits. If they `were_written`, as far as they were still valid, the visit counts:
    /// its labels and its time are set, and after-hooks run. If not, the chunk stays due.
    /// Returns whether there were any.
    pub fn finish_edits(&mut self, were_written: bool) -> bool {
        let Some(mut edits) = self.lending.ready.pop_front() else { return false };
        self.lending.lent.remove(&edits.chunk);
        // A host that has let go of the chunk has saved its labels already.
        if let Some(taken) = self.taken(edits.chunk).filter(|_| were_written) {
            if edits.purge_seq == self.world.purge_seq() {
                for &(key, _, time) in &edits.effects.labels {
                    self.world.now.state.labels.set(key, taken.index, time);
                }
            }
            self.conclude(&mut edits.effects);
        }
        if edits.all().len() > FEW_EDITS {
            self.pipeline.offer(Chore::Drop(Box::new(edits)));
        }
        true
    }

    /// Keeps what a visit came to for the host. `world` is the one that its round began with.
    pub(super) fn take_edits(&mut self, batch: &Batch, effects: Effects, world: &Snapshot) {
        let (protection, purge_seq) = (world.protection.clone(), world.purge_seq());
        let chunk = batch.chunks[0].id;
        self.lending.ready.push_back(Edits { chunk, effects, protection, purge_seq });
    }
}
