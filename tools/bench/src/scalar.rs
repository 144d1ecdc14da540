//! The scalar baselines for one leaf. Tables have an entry for every id, so no look-up is checked.

use std::hint::black_box;

use voxherd::{LeafId, Snapshot};
use voxherd_kernels::{CELLS, FACES, ROWS, SIDE, cell_index};
use voxherd_storage::Leaf;

use crate::BenchError;

pub(crate) type Ids = [u16; CELLS];
pub(crate) type Table<T> = [T; 1 << 16];

/// A leaf's ids and those of its six neighbours, in the order of [`FACES`].
pub(crate) struct Neighbourhood {
    pub(crate) ids: Box<Ids>,
    beside: Vec<Box<Ids>>,
}

pub(crate) fn boxed<T: Copy, const N: usize>(value: impl Fn(usize) -> T) -> Box<[T; N]> {
    let Ok(array) = Vec::from_iter((0..N).map(value)).try_into() else {
        unreachable!("the length is N");
    };
    black_box(array)
}

pub(crate) fn ids_of(leaf: &Leaf) -> Result<Box<Ids>, BenchError> {
    let view = leaf.ids().view()?;
    Ok(boxed(|cell| view.get(cell)))
}

pub(crate) fn targets(pairs: &[(u16, u16)]) -> Box<Table<u16>> {
    boxed(|id| pairs.iter().find(|pair| usize::from(pair.0) == id).map_or(id as u16, |pair| pair.1))
}

#[inline(never)]
pub(crate) fn replace_by_table(ids: &mut Ids, targets: &Table<u16>) {
    ids.iter_mut().for_each(|id| *id = targets[usize::from(*id)]);
}

/// The compiler vectorises this, for the instruction set that every CPU has.
#[inline(never)]
pub(crate) fn replace_one_pair(ids: &mut Ids, source: u16, target: u16) {
    ids.iter_mut().for_each(|id| *id = if *id == source { target } else { *id });
}

/// One cheap hash of each cell's index: two multiplications.
#[inline(always)]
fn roll(cell: usize, key: u32) -> u32 {
    let x = (cell as u32).wrapping_mul(0x9e37_79b9).wrapping_add(key);
    (x ^ x >> 16).wrapping_mul(0x7feb_352d)
}

#[inline(never)]
pub(crate) fn replace_by_chance(ids: &mut Ids, targets: &Table<u16>, key: u32, threshold: u32) {
    for (cell, id) in ids.iter_mut().enumerate() {
        let hit = u16::from(roll(cell, key) < threshold).wrapping_neg();
        *id ^= (*id ^ targets[usize::from(*id)]) & hit;
    }
}

impl Neighbourhood {
    pub(crate) fn of(world: &Snapshot, id: LeafId) -> Result<Neighbourhood, BenchError> {
        let ids = |id: Option<LeafId>| {
            ids_of(id.and_then(|id| world.stored_leaf(id)).ok_or(BenchError::Unsuitable("leaf"))?)
        };
        let beside =
            FACES.into_iter().map(|step| ids(id.beside(step))).collect::<Result<_, _>>()?;
        Ok(Neighbourhood { ids: ids(Some(id))?, beside })
    }

    /// Calls `each` with every cell's index and id, and a way to ask for its neighbour at a face.
    /// The rows around a row are found once, so only x needs a test for the border.
    #[inline(always)]
    fn for_each(&self, mut each: impl FnMut(usize, u16, Around<'_>)) {
        const LAST: usize = SIDE - 1;
        let row = |ids: &'_ Ids, y: usize, z: usize| -> [u16; SIDE] {
            std::array::from_fn(|x| ids[cell_index([x, y, z])])
        };
        let [south, north, east, west, above, below] =
            [0, 1, 2, 3, 4, 5].map(|face| &*self.beside[face]);
        for (y, z) in (0..ROWS).map(|row| (row % SIDE, row / SIDE)) {
            let mut here = [0; SIDE + 2];
            here[1..=SIDE].copy_from_slice(&row(&self.ids, y, z));
            (here[0], here[SIDE + 1]) =
                (west[cell_index([LAST, y, z])], east[cell_index([0, y, z])]);
            let rows = [
                if z == 0 { row(south, y, LAST) } else { row(&self.ids, y, z - 1) },
                if z == LAST { row(north, y, 0) } else { row(&self.ids, y, z + 1) },
                if y == LAST { row(above, 0, z) } else { row(&self.ids, y + 1, z) },
                if y == 0 { row(below, LAST, z) } else { row(&self.ids, y - 1, z) },
            ];
            (0..SIDE).for_each(|x| {
                each(cell_index([x, y, z]), here[x + 1], Around { here: &here, rows: &rows, x })
            });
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

struct Around<'a> {
    here: &'a [u16; SIDE + 2],
    rows: &'a [[u16; SIDE]; 4],
    x: usize,
}

impl Around<'_> {
    #[inline(always)]
    fn ids(&self) -> [u16; 6] {
        let (x, rows) = (self.x, self.rows);
        [rows[0][x], rows[1][x], self.here[x + 2], self.here[x], rows[2][x], rows[3][x]]
    }
}
