//! Which chunks exist, and which are waiting for the generator.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use voxherd_kernels::eighths;

use super::queue::Queue;
use crate::{ChunkId, GameTime, Snapshot};

pub(super) struct Land {
    /// The chunks that have a mapblock.
    existing: HashSet<ChunkId>,
    /// Queued for the generator or on their way back from it.
    awaited: HashSet<ChunkId>,
    pub(super) queue: Queue,
    /// For each chunk, how many awaited chunks it is or touches. Workers wait for those, or they
    /// would leave a seam where a neighbour was missing.
    waiting_for: HashMap<ChunkId, u8>,
    /// Awaited no longer, since the last tick.
    pub(super) done: Vec<ChunkId>,
}

impl Land {
    pub(super) fn new(world: &Snapshot, handicap: Duration) -> Land {
        let grid = world.chunk_grid();
        let leaves = world.state.leaves.iter();
        let existing = leaves
            .flat_map(|(id, leaf)| eighths(leaf.present).map(move |e| grid.chunk_of_eighth(id, e)));
        let (awaited, waiting_for, done) = Default::default();
        Land {
            existing: existing.collect(),
            awaited,
            queue: Queue::new(handicap),
            waiting_for,
            done,
        }
    }

    pub(super) fn exists(&self, chunk: ChunkId) -> bool {
        self.existing.contains(&chunk)
    }

    pub(super) fn is_workable(&self, chunk: ChunkId) -> bool {
        self.exists(chunk) && !self.waiting_for.contains_key(&chunk)
    }

    pub(super) fn is_awaited(&self, chunk: ChunkId) -> bool {
        self.awaited.contains(&chunk)
    }

    /// Looks whether a chunk exists. `surely` says that the caller knows that it does.
    pub(super) fn look_at(&mut self, world: &Snapshot, chunk: ChunkId, surely: bool) {
        if surely
            || world
                .chunk_grid()
                .leaves(chunk)
                .any(|(id, set)| world.leaf_or_blank(id).present & set != 0)
        {
            self.existing.insert(chunk);
        } else {
            self.existing.remove(&chunk);
        }
    }

    /// Queues a chunk for the generator. Adds the chunks that now wait to `affected`.
    pub(super) fn request(
        &mut self,
        chunk: ChunkId,
        now: GameTime,
        distance: u32,
        affected: &mut Vec<ChunkId>,
    ) {
        self.queue.push(chunk, now, distance);
        if self.awaited.insert(chunk) {
            for near in chunk.neighbours(1, 1).chain([chunk]) {
                let count = self.waiting_for.entry(near).or_default();
                *count += 1;
                affected.extend((*count == 1).then_some(near));
            }
        }
    }

    /// Stops waiting for a chunk. Adds the chunks that wait no longer to `affected`.
    pub(super) fn release(&mut self, chunk: ChunkId, affected: &mut Vec<ChunkId>) {
        self.queue.remove(chunk);
        if self.awaited.remove(&chunk) {
            for near in chunk.neighbours(1, 1).chain([chunk]) {
                let count = self.waiting_for.entry(near).or_insert(1);
                *count -= 1;
                if *count == 0 {
                    self.waiting_for.remove(&near);
                    affected.push(near);
                }
            }
        }
    }
}

/// Whether a generator has anything left to fill in a chunk.
pub(super) fn is_incomplete(world: &Snapshot, chunk: ChunkId) -> bool {
    world.chunk_grid().leaves(chunk).any(|(id, set)| {
        let leaf = world.leaf_or_blank(id);
        (!leaf.present | leaf.unfinished) & set != 0
    })
}
