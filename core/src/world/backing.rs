//! What of a world is not committed yet, keeping that within its budget, and committing it.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use voxherd_storage::store::{LeafWriter, Store, StoreError};
use voxherd_storage::{Leaf, State};

use super::World;
use crate::{Error, LeafId};

pub(super) struct Backing {
    /// With the number of the last job that it committed. `None` if changes are never committed.
    store: Option<Arc<Mutex<(Store, u64)>>>,
    pub(super) writer: LeafWriter,
    pub(super) budget: usize,
    /// The leaves that differ from the last commit, each with its bytes on the heap.
    uncommitted: HashMap<LeafId, usize>,
    heap_bytes: usize,
    last_begun: u64,
    last_finished: u64,
}

/// A commit that any thread can carry out, while the world goes on changing.
pub(crate) struct CommitJob {
    store: Arc<Mutex<(Store, u64)>>,
    number: u64,
    state: State,
    changed: Vec<LeafId>,
}

/// A durable commit: each leaf as the job saw it, and as it is now stored.
pub(crate) struct Committed {
    number: u64,
    leaves: Vec<(LeafId, Option<[Arc<Leaf>; 2]>)>,
    finished: usize,
}

impl Backing {
    pub(super) fn new(store: Option<Store>, writer: LeafWriter, budget: usize) -> Backing {
        let store = store.map(|store| Arc::new(Mutex::new((store, 0))));
        Backing {
            store,
            writer,
            budget,
            uncommitted: HashMap::default(),
            heap_bytes: 0,
            last_begun: 0,
            last_finished: 0,
        }
    }
}

impl CommitJob {
    pub(crate) fn run(self) -> Result<Committed, StoreError> {
        let _span = tracing::debug_span!("commit", leaves = self.changed.len()).entered();
        let (store, last) = &mut *self.store.lock();
        let mut leaves = Vec::new();
        // A later job may have overtaken this one, and it held all of this.
        if self.number > *last {
            let changed = BTreeSet::from_iter(self.changed);
            let mut stored: HashMap<_, _> =
                store.commit(&self.state, &changed)?.into_iter().collect();
            *last = self.number;
            let mut both =
                |id| Some([Arc::clone(self.state.leaves.get(&id)?), stored.remove(&id)?]);
            leaves.extend(changed.into_iter().map(|id| (id, both(id))));
        }
        Ok(Committed { number: self.number, leaves, finished: 0 })
    }
}

impl Committed {
    /// Checks the stored nodes and masks now, so that their first use, which may be in a tick, does
    /// not. Damage is reported to whoever needs the leaf.
    pub(crate) fn read_back(&self) {
        for [_, stored] in self.leaves.iter().filter_map(|(_, twins)| twins.as_ref()) {
            let _ = stored.nodes.get(0);
            let _ = stored.sides.get(0);
        }
    }
}

impl World {
    /// Makes every change so far durable, all together, and returns when it is.
    ///
    /// After an error the store holds a whole commit still. If the disk was full, try again when it
    /// is not; if a sync failed, the world is read-only until it is reopened. A world with no files
    /// has nothing to do.
    pub fn commit(&mut self) -> Result<(), Error> {
        self.now.views.clear();
        if let Some(job) = self.begin_commit()? {
            self.finish_commit(&mut job.run()?, usize::MAX);
        }
        Ok(())
    }

    /// The bytes of changed leaves that are in memory and not yet in the store's file.
    pub fn uncommitted_bytes(&self) -> usize {
        self.backing.as_ref().map_or(0, |backing| backing.heap_bytes)
    }

    /// Gives back to the system the pages that are mapped of its files. They stay readable.
    pub(crate) fn release_pages(&self) {
        self.state.release_pages();
        self.backing.iter().for_each(|backing| backing.writer.release_pages());
    }

    pub(crate) fn is_scratch(&self) -> bool {
        self.backing.as_ref().is_some_and(|backing| backing.store.is_none())
    }

    /// The budget for [`World::uncommitted_bytes`], if there is a store.
    pub(crate) fn memory_budget(&self) -> Option<usize> {
        self.backing.as_ref().map(|backing| backing.budget)
    }

    pub(crate) fn begin_commit(&mut self) -> Result<Option<CommitJob>, Error> {
        self.check_writable()?;
        let Some(backing) = &mut self.backing else {
            return Ok(None);
        };
        let store = backing.store.clone().ok_or(StoreError::ReadOnly)?;
        backing.last_begun += 1;
        let (state, changed) =
            (self.now.state.clone(), backing.uncommitted.keys().copied().collect());
        Ok(Some(CommitJob { store, number: backing.last_begun, state, changed }))
    }

    /// Swaps each leaf that has not changed since for its stored twin, which frees its memory.
    /// Does at most `limit` leaves, and returns whether that was the last.
    pub(crate) fn finish_commit(&mut self, committed: &mut Committed, limit: usize) -> bool {
        let Some(backing) =
            self.backing.as_mut().filter(|backing| committed.number >= backing.last_finished)
        else {
            return true;
        };
        backing.last_finished = committed.number;
        let (leaves, first) = (&mut self.now.state.leaves, committed.finished);
        committed.finished = first.saturating_add(limit).min(committed.leaves.len());
        for (id, twins) in &committed.leaves[first..committed.finished] {
            match (leaves.get(id), twins) {
                (Some(now), Some([seen, stored])) if Arc::ptr_eq(now, seen) => {
                    leaves.insert_mut(*id, Arc::clone(stored))
                }
                (None, None) => {}
                _ => continue,
            }
            backing.heap_bytes -= backing.uncommitted.remove(id).unwrap_or(0);
        }
        committed.finished == committed.leaves.len()
    }

    pub(crate) fn mark_uncommitted(&mut self, leaves: &[LeafId]) {
        for &id in leaves {
            self.note_uncommitted(id, self.now.leaf_or_blank(id).heap_bytes());
        }
    }

    /// For a caller who knows the leaf's bytes on the heap.
    pub(crate) fn note_uncommitted(&mut self, id: LeafId, bytes: usize) {
        if let Some(backing) = &mut self.backing {
            backing.heap_bytes += bytes;
            backing.heap_bytes -= backing.uncommitted.insert(id, bytes).unwrap_or(0);
        }
    }

    /// Moves uncommitted leaves to free slots until the next batch has half of the budget. Beside
    /// an engine, whose commits do that off this thread, only the whole budget counts.
    pub(super) fn keep_within_budget(&mut self) -> Result<(), Error> {
        let Some(backing) = &mut self.backing else {
            return Ok(());
        };
        let limit = if self.journal.is_some() { backing.budget } else { backing.budget / 2 };
        if backing.heap_bytes <= limit {
            return Ok(());
        }
        // An engine's host has a frame to keep, so it pays for little more than its own batch.
        let goal = if self.journal.is_some() { limit } else { 0 };
        let leaves = &mut self.now.state.leaves;
        let mut left = backing.heap_bytes;
        let mut chosen = Vec::new();
        for (&id, &bytes) in backing.uncommitted.iter().filter(|(_, bytes)| **bytes > 0) {
            if left <= goal {
                break;
            }
            left -= bytes;
            chosen.push(id);
        }
        // Neighbours lie together in the file, as they are read together.
        chosen.sort_unstable();
        let chosen = chosen.into_iter().filter_map(|id| Some((id, leaves.get(&id)?)));
        for (id, leaf) in backing.writer.spill(chosen)? {
            leaves.insert_mut(id, leaf);
            backing.heap_bytes -= backing.uncommitted.insert(id, 0).unwrap_or(0);
        }
        Ok(())
    }
}
