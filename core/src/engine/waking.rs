//! Workers that are due near changes, whatever their periods.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use voxherd_storage::MapblockPos;

use super::Engine;
use super::pipeline::Batch;
use crate::exec::Reach;
use crate::{CellBox, ChunkId, Error};

const MAX_WOKEN_BLOCKS: usize = 1 << 20;

/// The mapblocks of each chunk in which workers are woken, as of the last tick.
pub(super) type Woken = BTreeMap<ChunkId, BTreeSet<MapblockPos>>;

impl Engine {
    /// Wakes the workers with `wake_on_change` in and near a box, as a change to its cells does.
    pub fn wake(&mut self, cells: CellBox) -> Result<(), Error> {
        let blocks = Reach::all_round(2).around(cells.checked()?).mapblocks();
        if blocks.clone().nth(MAX_WOKEN_BLOCKS).is_some() {
            let limit = format!("a box to wake may cover at most {MAX_WOKEN_BLOCKS} mapblocks");
            return Err(Error::BadOption(limit));
        }
        self.world.journal.get_or_insert_default().wake(|| blocks);
        Ok(())
    }

    /// Has changes noted only while a worker wakes on them.
    pub(super) fn watch_for_changes(&mut self) {
        let is_watched = self.roster.rules.workers.iter().any(|worker| worker.wake_on_change);
        let woken = &mut self.world.journal.get_or_insert_default().woken;
        *woken = is_watched.then(|| woken.take().unwrap_or_default());
    }

    pub(super) fn has_waking_worker(&self) -> bool {
        self.roster.enabled.iter().any(|(member, _)| member.worker.spec().wake_on_change)
    }

    /// A change in a chunk that cannot be worked is forgotten. It is scanned when it arrives.
    pub(super) fn take_in_changes(&mut self) {
        let journal = self.world.journal.get_or_insert_default();
        let blocks = journal.woken.as_mut().map(std::mem::take).unwrap_or_default();
        let grid = self.world.chunk_grid();
        for block in blocks {
            if let Ok(chunk) = grid.chunk_of(block.corner()) {
                self.woken.entry(chunk).or_default().insert(block);
            }
        }
        let mut woken = std::mem::take(&mut self.woken);
        if self.has_waking_worker() {
            woken.retain(|&chunk, _| self.taken(chunk).is_some());
            self.woken = woken;
        }
        if self.has_woken_work() {
            self.rounds.hurry();
        }
    }

    pub(super) fn has_woken_work(&self) -> bool {
        !self.woken.is_empty() && !self.options.no_copy
    }

    pub(super) fn woken_batches(&mut self) -> Vec<Batch> {
        if !self.has_woken_work() {
            return Vec::new();
        }
        let woken = Vec::from_iter(std::mem::take(&mut self.woken));
        let batch = |chunks: &[(ChunkId, BTreeSet<MapblockPos>)]| Batch {
            time: self.world.time(),
            chunks: chunks.iter().filter_map(|(chunk, _)| self.taken(*chunk)).collect(),
            workers: Arc::clone(&self.roster.enabled),
            woken: Some(chunks.iter().flat_map(|(_, blocks)| blocks).copied().collect()),
        };
        woken.chunks(self.options.batch_chunks).map(batch).collect()
    }
}
