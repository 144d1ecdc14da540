//! Which mapblocks a change wakes workers in.

use std::ops::RangeInclusive;

use voxherd_kernels::{HALF, Mask, SIDE};
use voxherd_storage::MapblockPos;

use crate::LeafId;

/// A move looks one cell ahead, and tests one cell from there.
const NEAR: usize = 2;

/// Along one axis: the cells of a leaf that are near the mapblock before it, each of its own two,
/// and the one after it.
const SPANS: [RangeInclusive<usize>; 4] =
    [0..=NEAR - 1, 0..=HALF + NEAR - 1, HALF - NEAR..=SIDE - 1, SIDE - NEAR..=SIDE - 1];

/// The mapblocks that have a cell within two of these, along every axis.
pub(crate) fn mapblocks_near(leaf: LeafId, cells: &Mask) -> Vec<MapblockPos> {
    let first = MapblockPos::in_leaf(leaf, 0);
    let mut near = Vec::new();
    for (z, slabs) in (first.z - 1..).zip(SPANS) {
        let mut layers = [0; SIDE];
        for slab in &cells.slabs()[slabs] {
            layers.iter_mut().zip(slab).for_each(|(layer, row)| *layer |= row);
        }
        for (y, rows) in (first.y - 1..).zip(SPANS) {
            let row = layers[rows].iter().fold(0, |any, layer| any | layer);
            let xs = (first.x - 1..).zip(SPANS).filter(|(_, span)| row & bits(span) != 0);
            near.extend(xs.map(|(x, _)| MapblockPos { x, y, z }));
        }
    }
    near
}

fn bits(span: &RangeInclusive<usize>) -> u32 {
    u32::MAX << span.start() & u32::MAX >> (SIDE - 1 - span.end())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use voxherd_kernels::CELLS;

    use super::*;
    use crate::CellBox;

    proptest! {
        #[test]
        fn they_are_those_that_a_cube_around_a_cell_touches(cells in prop::collection::vec(0..CELLS, 0..4)) {
            let leaf = LeafId::from_grid([-1, 2, 0]).unwrap();
            let mut mask = Mask::EMPTY;
            cells.iter().for_each(|&cell| mask.set(cell, true));
            let around = |&cell| CellBox::cube(leaf.cell(cell).offset([-2; 3]), 5).mapblocks();
            let expected = BTreeSet::from_iter(cells.iter().flat_map(around));
            prop_assert_eq!(BTreeSet::from_iter(mapblocks_near(leaf, &mask)), expected);
        }
    }
}
