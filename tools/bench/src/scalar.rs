//! The scalar baselines for one leaf. Tables have an entry for every id, so no look-up is checked.

use std::hint::{black_box, select_unpredictable};
use std::rc::Rc;

use foldhash::HashMap;
use voxherd::tools::SnapshotTools;
use voxherd::{LeafId, Snapshot};
use voxherd_kernels::{CELLS, FACES, SIDE, cell_index};

use crate::BenchError;
use crate::leaves::ids_of;

pub(crate) type Ids = [u16; CELLS];
pub(crate) type Table<T> = [T; 1 << 16];

/// A leaf's ids and those of its six neighbours, in the order of [`FACES`].
#[derive(Clone)]
pub(crate) struct Neighbourhood {
    pub(crate) ids: Rc<Ids>,
    beside: Vec<Rc<Ids>>,
}

/// A leaf with one more cell on each side, indexed by z, y and x.
pub(crate) type Padded = [[[u16; SIDE + 2]; SIDE + 2]; SIDE + 2];

pub(crate) fn boxed<T: Copy, const N: usize>(value: impl Fn(usize) -> T) -> Box<[T; N]> {
    let Ok(array) = Vec::from_iter((0..N).map(value)).try_into() else {
        unreachable!("the length is N");
    };
    black_box(array)
}

pub(crate) fn targets(pairs: &[(u16, u16)]) -> Box<Table<u16>> {
    boxed(|id| pairs.iter().find(|pair| usize::from(pair.0) == id).map_or(id as u16, |pair| pair.1))
}

#[inline(never)]
pub(crate) fn replace_by_table(ids: &mut Ids, targets: &Table<u16>) {
    ids.iter_mut().for_each(|id| *id = targets[usize::from(*id)]);
}

/// One cheap hash of each cell's index: two multiplications.
#[inline(always)]
pub(crate) fn roll(cell: u32, key: u32) -> u32 {
    let x = cell.wrapping_mul(0x9e37_79b9).wrapping_add(key);
    (x ^ x >> 16).wrapping_mul(0x7feb_352d)
}

#[inline(never)]
pub(crate) fn replace_by_chance(ids: &mut Ids, targets: &Table<u16>, key: u32, threshold: u32) {
    for (cell, id) in (0..).zip(ids) {
        *id = select_unpredictable(roll(cell, key) < threshold, targets[usize::from(*id)], *id);
    }
}

impl Neighbourhood {
    pub(crate) fn of(world: &Snapshot, id: LeafId) -> Result<Neighbourhood, BenchError> {
        Ok(Neighbourhood::of_all(world, &[id])?.swap_remove(0))
    }

    /// Neighbours share their arrays, as they would in a world.
    pub(crate) fn of_all(
        world: &Snapshot,
        leaves: &[LeafId],
    ) -> Result<Vec<Neighbourhood>, BenchError> {
        let mut known = HashMap::<LeafId, Rc<Ids>>::default();
        let mut ids = |id: Option<LeafId>| {
            let found = id.and_then(|id| Some((id, world.stored_leaf(id)?)));
            let (id, leaf) = found.ok_or(BenchError::Unsuitable("leaf"))?;
            let made = Rc::from(ids_of(leaf)?);
            Ok::<_, BenchError>(Rc::clone(known.entry(id).or_insert(made)))
        };
        let mut all = Vec::new();
        for &id in leaves {
            let beside =
                FACES.into_iter().map(|step| ids(id.beside(step))).collect::<Result<_, _>>()?;
            all.push(Neighbourhood { ids: ids(Some(id))?, beside });
        }
        Ok(all)
    }

    /// With this copy, a neighbour is a fixed step away and no cell tests for a border.
    #[inline(always)]
    pub(crate) fn padded(&self) -> Padded {
        const LAST: usize = SIDE - 1;
        let [south, north, east, west, above, below] =
            [0, 1, 2, 3, 4, 5].map(|face| &*self.beside[face]);
        let mut padded = [[[0u16; SIDE + 2]; SIDE + 2]; SIDE + 2];
        let mut copy = |to: [usize; 2], ids: &Ids, y: usize, z: usize| {
            padded[to[1]][to[0]][1..=SIDE].copy_from_slice(&ids[cell_index([0, y, z])..][..SIDE]);
        };
        for i in 0..SIDE {
            (0..SIDE).for_each(|y| copy([y + 1, i + 1], &self.ids, y, i));
            copy([i + 1, 0], south, i, LAST);
            copy([i + 1, SIDE + 1], north, i, 0);
            copy([0, i + 1], below, LAST, i);
            copy([SIDE + 1, i + 1], above, 0, i);
        }
        for z in 0..SIDE {
            for y in 0..SIDE {
                padded[z + 1][y + 1][0] = west[cell_index([LAST, y, z])];
                padded[z + 1][y + 1][SIDE + 1] = east[cell_index([0, y, z])];
            }
        }
        padded
    }

    /// Calls `each` with every cell's index, its id, and where it is in a padded copy of the leaf.
    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(usize, u16, Around<'_>)) {
        let padded = self.padded();
        for z in 0..SIDE {
            for y in 0..SIDE {
                for x in 0..SIDE {
                    each(
                        cell_index([x, y, z]),
                        padded[z + 1][y + 1][x + 1],
                        Around(&padded, [x, y, z]),
                    );
                }
            }
        }
    }

    /// Writes to `out` what the ids become if each source with a `wanted` face neighbour is replaced.
    #[inline(never)]
    pub(crate) fn replace_beside(&self, targets: &Table<u16>, wanted: &Table<bool>, out: &mut Ids) {
        self.for_each(|cell, id, around| {
            let target = targets[usize::from(id)];
            let passes = target != id
                && around.ids().into_iter().fold(false, |any, id| any | wanted[usize::from(id)]);
            out[cell] = if passes { target } else { id };
        });
    }

    /// A shape is: solid faces in bits 0-5, has faces in bit 6, and from bit 8 its transparency group.
    #[inline(never)]
    pub(crate) fn side_masks(&self, shapes: &Table<u16>, out: &mut [u8; CELLS]) {
        self.for_each(|cell, id, around| {
            let (shape, mut mask) = (shapes[usize::from(id)], 0);
            if shape & 1 << 6 != 0 {
                for (face, id) in around.ids().into_iter().enumerate() {
                    let other = shapes[usize::from(id)];
                    let hides = (other >> (face ^ 1) & 1 != 0)
                        & ((other >> 8 == 0) | (other >> 8 == shape >> 8));
                    mask |= u8::from(!hides) << face;
                }
            }
            out[cell] = mask;
        });
    }
}

/// A padded leaf, and a cell's place in the leaf itself.
struct Around<'a>(&'a Padded, [usize; 3]);

impl Around<'_> {
    #[inline(always)]
    fn ids(&self) -> [u16; 6] {
        let Around(at, [x, y, z]) = *self;
        let (row, slab) = (&at[z + 1][y + 1], &at[z + 1]);
        [
            at[z][y + 1][x + 1],
            at[z + 2][y + 1][x + 1],
            row[x + 2],
            row[x],
            slab[y + 2][x + 1],
            slab[y][x + 1],
        ]
    }
}
