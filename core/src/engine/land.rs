//! Which chunks exist, and which are waiting for the generator.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use voxherd_kernels::{Mask, eighths};

use super::queue::Queue;
use crate::{CellBox, ChunkId, Damage, GameTime, LeafId, NodeId, Snapshot};

pub(super) struct Land {
    /// The chunks that have a mapblock.
    existing: HashSet<ChunkId>,
    /// Chunks that are known to have every mapblock finished. Finding that out takes dozens of
    /// look-ups, and a crowd that joins brings thousands of chunks into range in one tick.
    complete: HashSet<ChunkId>,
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
        let mut finished = HashMap::<ChunkId, u32>::default();
        for (id, leaf) in world.state.leaves.iter() {
            for eighth in eighths(leaf.present) {
                let count = finished.entry(grid.chunk_of_eighth(id, eighth)).or_default();
                *count += u32::from(leaf.unfinished >> eighth & 1 == 0);
            }
        }
        let complete = finished.iter().filter(|(_, count)| **count == grid.chunk_size().pow(3));
        let (awaited, waiting_for, done) = Default::default();
        Land {
            existing: finished.keys().copied().collect(),
            complete: complete.map(|(chunk, _)| *chunk).collect(),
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

    /// The opposite of [`is_incomplete`], from memory where it can be.
    pub(super) fn is_complete(&mut self, world: &Snapshot, chunk: ChunkId) -> bool {
        if !self.complete.contains(&chunk) && !is_incomplete(world, chunk) {
            self.complete.insert(chunk);
        }
        self.complete.contains(&chunk)
    }

    /// Takes in that some eighths of a leaf were written or evicted.
    pub(super) fn note_change(&mut self, world: &Snapshot, id: LeafId, set: u8) {
        for eighth in eighths(unfinished(world, id) & set) {
            self.complete.remove(&world.chunk_grid().chunk_of_eighth(id, eighth));
        }
    }

    /// Looks whether a chunk exists. `surely` says that the caller knows that it does.
    pub(super) fn look_at(&mut self, world: &Snapshot, chunk: ChunkId, surely: bool) {
        if surely || has_mapblock(world, chunk) {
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

pub(super) fn has_mapblock(world: &Snapshot, chunk: ChunkId) -> bool {
    world.chunk_grid().leaves(chunk).any(|(id, set)| world.leaf_or_blank(id).present & set != 0)
}

/// Whether a generator has anything left to fill in a chunk.
pub(super) fn is_incomplete(world: &Snapshot, chunk: ChunkId) -> bool {
    world.chunk_grid().leaves(chunk).any(|(id, set)| unfinished(world, id) & set != 0)
}

/// The eighths of a leaf that are missing, or not generated.
pub(super) fn unfinished(world: &Snapshot, id: LeafId) -> u8 {
    let leaf = world.leaf_or_blank(id);
    !leaf.present | leaf.unfinished
}

/// Whether a cell of a chunk within `bounds` is `ignore`, so that no worker can run there.
pub(super) fn holds_ignore(
    world: &Snapshot,
    chunk: ChunkId,
    bounds: CellBox,
) -> Result<bool, Damage> {
    let Some(inside) = world.chunk_grid().cells(chunk).intersection(bounds) else {
        return Ok(false);
    };
    for (id, leaf) in inside.leaves().map(|id| (id, world.leaf_or_blank(id))) {
        if leaf.summary().first() == Some(&NodeId::IGNORE.0) {
            let mut cells: Mask = inside.mask(id);
            leaf.nodes.keep(world.simd, &mut cells, |id| id == NodeId::IGNORE.0)?;
            if !cells.is_empty() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
