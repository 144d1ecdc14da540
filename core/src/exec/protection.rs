//! Boxes in which workers change nothing.
//!
//! A box is filed under the squares of land that it touches, in a grid that is coarse enough for
//! those to be four at most. So a leaf asks one square of each grid, however many boxes there are.

use smallvec::SmallVec;
use voxherd_kernels::Mask;
use voxherd_storage::{CellBox, LeafId, SharedMap, points, shared_map};

/// The side of the finest grid's squares is 2 to this power. A leaf lies in one.
const FINEST: u32 = 6;

/// Each grid's squares are 2 to this power times as wide as those of the one before.
const COARSER: u32 = 2;

/// The coarsest cuts the world into four.
const GRIDS: usize = 11;

/// Names a protected box, so that its protection can be ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProtectionId(pub u64);

/// A grid, and x and z in it.
type Square = (u8, i32, i32);

/// The protected boxes. Cheap to clone.
#[derive(Clone)]
pub struct Protection {
    squares: SharedMap<Square, SmallVec<[CellBox; 1]>>,
    /// How many boxes each grid has.
    counts: [u32; GRIDS],
}

impl Default for Protection {
    fn default() -> Protection {
        Protection { squares: shared_map(), counts: [0; GRIDS] }
    }
}

fn shift(grid: usize) -> u32 {
    FINEST + COARSER * grid as u32
}

/// The grid of a box that is in the world, and its squares there.
fn filing(cells: CellBox) -> (usize, impl Iterator<Item = Square>) {
    let [width, _, depth] = cells.size();
    let grid = (0..GRIDS).find(|&grid| width.max(depth) <= 1 << shift(grid)).unwrap_or(GRIDS - 1);
    let [min, max] =
        [cells.min(), cells.max()].map(|cell| [cell.x >> shift(grid), 0, cell.z >> shift(grid)]);
    (grid, points(min, max).map(move |[x, _, z]| (grid as u8, x, z)))
}

impl Protection {
    /// A box may be there several times.
    pub(crate) fn add(&mut self, cells: CellBox) {
        let (grid, squares) = filing(cells);
        self.counts[grid] += 1;
        for square in squares {
            match self.squares.get_mut(&square) {
                Some(boxes) => boxes.push(cells),
                None => self.squares.insert_mut(square, [cells].into()),
            }
        }
    }

    /// Undoes one [`Protection::add`] of this box.
    pub(crate) fn remove(&mut self, cells: CellBox) {
        let (grid, squares) = filing(cells);
        self.counts[grid] -= 1;
        for square in squares {
            let Some(boxes) = self.squares.get_mut(&square) else { continue };
            if let Some(at) = boxes.iter().position(|other| *other == cells) {
                boxes.swap_remove(at);
            }
            if boxes.is_empty() {
                self.squares.remove_mut(&square);
            }
        }
    }

    /// The boxes that may touch a leaf.
    pub(crate) fn near(&self, leaf: LeafId) -> impl Iterator<Item = CellBox> {
        let corner = leaf.corner();
        let grids = (0..GRIDS).filter(|&grid| self.counts[grid] > 0);
        let square = move |grid| (grid as u8, corner.x >> shift(grid), corner.z >> shift(grid));
        grids.filter_map(move |grid| self.squares.get(&square(grid))).flatten().copied()
    }

    /// Takes the protected cells out of a mask of `leaf`. Returns whether the leaf has any.
    pub(crate) fn clip(&self, leaf: LeafId, cells: &mut Mask) -> bool {
        let mut any = false;
        for [min, max] in self.near(leaf).filter_map(|protected| protected.within(leaf)) {
            cells.remove_box(min, max);
            any = true;
        }
        any
    }

    /// Those of a leaf's `cells` that are protected, unless there is none.
    pub(crate) fn among(&self, leaf: LeafId, cells: &Mask) -> Option<Mask> {
        self.near(leaf).find_map(|protected| protected.within(leaf))?;
        let mut free = Mask::FULL;
        self.clip(leaf, &mut free);
        let mut protected = *cells;
        protected.remove(&free);
        Some(protected).filter(|cells| !cells.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use voxherd_kernels::CELLS;
    use voxherd_storage::CellPos;

    use super::*;

    fn any_box() -> impl Strategy<Value = CellBox> {
        let end = || prop_oneof![4 => -80..80, 2 => -5000..5000, 1 => CellPos::MIN..=CellPos::MAX];
        ([end(), end(), end()], [end(), end(), end()]).prop_map(|(a, b)| CellBox::new(a, b))
    }

    proptest! {
        #[test]
        fn a_cell_is_protected_if_any_box_that_is_left_holds_it(
            mut boxes in prop::collection::vec(any_box(), 1..6),
            grid in [-3..3, -3..3, -3..3],
        ) {
            let leaf = LeafId::from_grid(grid).unwrap();
            let mut protection = Protection::default();
            boxes.push(boxes[0]);
            boxes.iter().for_each(|&cells| protection.add(cells));
            while let Some(last) = boxes.pop() {
                protection.remove(last);
                let protected = protection.among(leaf, &Mask::FULL).unwrap_or(Mask::EMPTY);
                let is_in_a_box = |cell| boxes.iter().any(|it| it.contains(leaf.cell(cell)));
                prop_assert!((0..CELLS).all(|cell| protected.contains(cell) == is_in_a_box(cell)));
            }
            prop_assert!(protection.squares.is_empty());
        }
    }
}
