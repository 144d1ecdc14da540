//! A chunk has the highest tier that any player, zone or pin wants for it.

use foldhash::HashMap;

use super::{Place, TierEvent, Wants};
use crate::{CellBox, ChunkGrid, ChunkId, Tier};

pub(in crate::engine) struct ChunkTiers {
    grid: ChunkGrid,
    bounds: CellBox,
    /// The lowest and highest chunk that `bounds` touches.
    corners: [[i32; 3]; 2],
    entries: HashMap<ChunkId, Entry>,
    touched: Vec<ChunkId>,
}

#[derive(Default)]
struct Entry {
    wants: Wants,
    /// How many of the wants are of a zone or a pin, which have a chunk generated.
    generating: u32,
    /// The tier and whether it is to be generated, as of the last tick.
    settled: (Option<Tier>, bool),
    touched: bool,
}

impl ChunkTiers {
    pub(super) fn new(grid: ChunkGrid, bounds: CellBox) -> ChunkTiers {
        let corners =
            [bounds.min(), bounds.max()].map(|cell| grid.chunk_of(cell).unwrap_or_default().grid());
        ChunkTiers { grid, bounds, corners, entries: HashMap::default(), touched: Vec::new() }
    }

    pub(in crate::engine) fn tier(&self, chunk: ChunkId) -> Option<Tier> {
        self.entries.get(&chunk)?.settled.0
    }

    pub(in crate::engine) fn is_to_be_generated(&self, chunk: ChunkId) -> bool {
        self.entries.get(&chunk).is_some_and(|entry| entry.settled.1)
    }

    pub(super) fn within_bounds(&self, cells: CellBox) -> impl Iterator<Item = ChunkId> + use<> {
        let (grid, [low, high]) = (self.grid, self.corners);
        let whole = grid.cells(low.into()).hull(grid.cells(high.into())).hull(self.bounds);
        cells.intersection(whole).into_iter().flat_map(move |cells| grid.chunks_in(cells))
    }

    /// The part of a box of chunks that is within the bounds; it may be empty.
    pub(super) fn clip(&self, min: [i32; 3], max: [i32; 3]) -> ([i32; 3], [i32; 3]) {
        let [low, high] = self.corners;
        ([0, 1, 2].map(|i| min[i].max(low[i])), [0, 1, 2].map(|i| max[i].min(high[i])))
    }

    /// Moves the want of a zone or a pin.
    pub(super) fn shift_box(&mut self, cells: CellBox, from: Option<Tier>, to: Option<Tier>) {
        self.within_bounds(cells).for_each(|chunk| self.shift(chunk, from, to, true));
    }

    pub(super) fn shift(
        &mut self,
        chunk: ChunkId,
        from: Option<Tier>,
        to: Option<Tier>,
        generates: bool,
    ) {
        if self.clip(chunk.grid(), chunk.grid()) != (chunk.grid(), chunk.grid()) {
            return;
        }
        let entry = self.entries.entry(chunk).or_default();
        entry.wants.shift(from, to);
        if generates {
            entry.generating =
                entry.generating + u32::from(to.is_some()) - u32::from(from.is_some());
        }
        if entry.settled != (entry.wants.highest(), entry.generating > 0)
            && !std::mem::replace(&mut entry.touched, true)
        {
            self.touched.push(chunk);
        }
    }

    /// Adds an event for each chunk whose tier differs from the last tick's. Returns those chunks,
    /// and any others that were touched.
    pub(super) fn settle(&mut self, events: &mut Vec<TierEvent>) -> Vec<ChunkId> {
        let mut touched = std::mem::take(&mut self.touched);
        touched.sort_unstable();
        for &chunk in &touched {
            let entry = self.entries.entry(chunk).or_default();
            let (from, to) = (entry.settled.0, entry.wants.highest());
            (entry.settled, entry.touched) = ((to, entry.generating > 0), false);
            events.extend((from != to).then_some(TierEvent {
                place: Place::Chunk(chunk),
                from,
                to,
            }));
            if to.is_none() {
                self.entries.remove(&chunk);
            }
        }
        touched
    }
}
