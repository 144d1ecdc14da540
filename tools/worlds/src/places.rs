//! Groups scattered cells into boxes, in bounded memory.

use std::cmp::Reverse;

use foldhash::HashMap;
use voxherd::{CellBox, CellPos};

/// Cells that are at most 2 to this power apart are in one place.
const FIRST_SHIFT: u32 = 3;
/// With more patches than this, the grid gets twice as coarse.
const MAX_PATCHES: usize = 1 << 16;

/// A box around some cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub bounds: CellBox,
    pub cells: u64,
}

/// The result does not depend on the order in which cells are added.
#[derive(Clone, Debug)]
pub struct Places {
    /// A patch is the cells in one cube of a grid, whose side is 2 to this power.
    shift: u32,
    patches: HashMap<[i32; 3], Place>,
}

impl Default for Places {
    fn default() -> Places {
        Places { shift: FIRST_SHIFT, patches: HashMap::default() }
    }
}

impl Place {
    fn join(&mut self, other: Place) {
        self.bounds = self.bounds.hull(other.bounds);
        self.cells += other.cells;
    }
}

impl Places {
    pub fn add(&mut self, cell: CellPos) {
        self.add_patch(Place { bounds: CellBox::new(cell, cell), cells: 1 });
    }

    /// As [`Places::add`] for each, and faster where they come in runs.
    pub fn add_all(&mut self, cells: Vec<CellPos>) {
        let is_near = |a: &CellPos, b: &CellPos| {
            (0..3).all(|i| (a.to_array()[i] ^ b.to_array()[i]) >> FIRST_SHIFT == 0)
        };
        for run in cells.chunk_by(is_near) {
            let bounds = run.iter().fold(CellBox::new(run[0], run[0]), |hull, &cell| {
                hull.hull(CellBox::new(cell, cell))
            });
            self.add_patch(Place { bounds, cells: run.len() as u64 });
        }
    }

    pub fn merge(&mut self, other: Places) {
        while self.shift < other.shift {
            self.coarsen();
        }
        other.patches.into_values().for_each(|patch| self.add_patch(patch));
    }

    pub fn cells(&self) -> u64 {
        self.patches.values().map(|patch| patch.cells).sum()
    }

    /// Small boxes that between them hold every cell.
    pub fn patches(&self) -> impl Iterator<Item = CellBox> {
        self.patches.values().map(|patch| patch.bounds)
    }

    /// The places, those with the most cells first.
    pub fn grouped(&self) -> Vec<Place> {
        let mut left = self.patches.clone();
        let mut places = Vec::new();
        for key in self.patches.keys() {
            let Some(first) = left.remove(key) else { continue };
            let mut place = first;
            let mut open = vec![first];
            while let Some(patch) = open.pop() {
                for near in self.take_near(patch.bounds, &mut left) {
                    place.join(near);
                    open.push(near);
                }
            }
            places.push(place);
        }
        let corners =
            |place: &Place| [place.bounds.min(), place.bounds.max()].map(CellPos::to_array);
        places.sort_by_key(|place| (Reverse(place.cells), corners(place)));
        places
    }

    fn take_near(&self, cells: CellBox, left: &mut HashMap<[i32; 3], Place>) -> Vec<Place> {
        let side = 1 << self.shift;
        let reach = CellBox::new(cells.min().offset([-side; 3]), cells.max().offset([side; 3]));
        let keys = CellBox::new(self.key(reach.min()), self.key(reach.max())).iter();
        let take = |key: CellPos| {
            let key = key.to_array();
            reach.intersection(left.get(&key)?.bounds)?;
            left.remove(&key)
        };
        keys.filter_map(take).collect()
    }

    fn key(&self, cell: CellPos) -> [i32; 3] {
        cell.to_array().map(|part| part >> self.shift)
    }

    fn add_patch(&mut self, patch: Place) {
        let key = self.key(patch.bounds.min());
        self.patches.entry(key).and_modify(|known| known.join(patch)).or_insert(patch);
        while self.patches.len() > MAX_PATCHES {
            self.coarsen();
        }
    }

    fn coarsen(&mut self) {
        self.shift += 1;
        std::mem::take(&mut self.patches).into_values().for_each(|patch| self.add_patch(patch));
    }
}

#[cfg(test)]
mod tests {
    use voxherd_kernels::mix;

    use super::*;

    fn places(cells: impl Iterator<Item = [i32; 3]>) -> Places {
        let mut places = Places::default();
        cells.for_each(|cell| places.add(cell.into()));
        places
    }

    #[test]
    fn cells_within_eight_of_each_other_are_one_place() {
        let found = places([[-9, 0, 0], [-1, 8, 0], [7, 8, -8], [16, 8, -8]].into_iter()).grouped();
        let chain = Place { bounds: CellBox::new([-9, 0, -8], [7, 8, 0]), cells: 3 };
        let apart = Place { bounds: CellBox::new([16, 8, -8], [16, 8, -8]), cells: 1 };
        assert_eq!(found, [chain, apart]);
    }

    #[test]
    fn very_many_cells_take_bounded_room_and_their_order_does_not_matter() {
        let cell = |seed| [0, 1, 2].map(|axis| (mix(seed, axis) % 4000) as i32 - 2000);
        let count = MAX_PATCHES as u64 + 1000;
        let forwards = places((0..count).map(cell));
        let mut backwards = places((0..500).rev().map(cell));
        backwards.merge(places((500..count).rev().map(cell)));
        assert!(forwards.patches().count() <= MAX_PATCHES);
        assert_eq!(forwards.grouped().iter().map(|place| place.cells).sum::<u64>(), count);
        assert_eq!(forwards.grouped(), backwards.grouped());
    }
}
