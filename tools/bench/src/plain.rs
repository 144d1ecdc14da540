//! The best plain loops over flat ids: written for the one job at hand, with no table, so that the
//! compiler vectorises them. Each is compiled for the instruction set of the run.

use voxherd::Simd;
use voxherd_kernels::{CELLS, SIDE};

use crate::scalar::{Ids, Neighbourhood, Padded, Table, roll};

pub(crate) fn replace<const N: usize>(simd: Simd, ids: &mut Ids, pairs: [(u16, u16); N]) {
    simd.widened(
        #[inline(always)]
        move || {
            for id in ids {
                let old = *id;
                *id = pairs.iter().fold(old, |new, pair| if old == pair.0 { pair.1 } else { new });
            }
        },
    );
}

pub(crate) fn replace_by_chance(
    simd: Simd,
    ids: &mut Ids,
    pair: (u16, u16),
    key: u32,
    threshold: u32,
) {
    simd.widened(
        #[inline(always)]
        move || {
            for (cell, id) in (0..).zip(ids) {
                let is_hit = (roll(cell, key) < threshold) & (*id == pair.0);
                *id = if is_hit { pair.1 } else { *id };
            }
        },
    );
}

/// The rows around the one at `y`, `z` of a padded leaf, in the order of the faces.
#[inline(always)]
fn rows_around(padded: &Padded, y: usize, z: usize) -> [&[u16]; 6] {
    let row = |y: usize, z: usize, x: usize| &padded[z][y][x..][..SIDE];
    [
        row(y + 1, z, 1),
        row(y + 1, z + 2, 1),
        row(y + 1, z + 1, 2),
        row(y + 1, z + 1, 0),
        row(y + 2, z + 1, 1),
        row(y, z + 1, 1),
    ]
}

/// Writes to `out` what the ids become if each source with a `wanted` face neighbour is replaced.
pub(crate) fn replace_beside(
    simd: Simd,
    leaf: &Neighbourhood,
    pair: (u16, u16),
    wanted: u16,
    out: &mut Ids,
) {
    simd.widened(
        #[inline(always)]
        move || {
            let padded = leaf.padded();
            for (row, out) in out.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
                let (y, z) = (row % SIDE, row / SIDE);
                let own = &padded[z + 1][y + 1][1..][..SIDE];
                let around = rows_around(&padded, y, z);
                for x in 0..SIDE {
                    let touches = around.iter().fold(false, |any, row| any | (row[x] == wanted));
                    out[x] = if touches & (own[x] == pair.0) { pair.1 } else { own[x] };
                }
            }
        },
    );
}

/// As [`Neighbourhood::side_masks`]. Each cell's shape is looked up once, and the rest is vectors.
pub(crate) fn side_masks(
    simd: Simd,
    leaf: &Neighbourhood,
    shapes: &Table<u16>,
    out: &mut [u8; CELLS],
) {
    simd.widened(
        #[inline(always)]
        move || {
            let mut padded = leaf.padded();
            for cell in padded.as_flattened_mut().as_flattened_mut() {
                *cell = shapes[usize::from(*cell)];
            }
            for (row, out) in out.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
                let (y, z) = (row % SIDE, row / SIDE);
                let own = &padded[z + 1][y + 1][1..][..SIDE];
                let around = rows_around(&padded, y, z);
                for x in 0..SIDE {
                    let mut mask = 0;
                    for (face, row) in around.iter().enumerate() {
                        let is_alike = (row[x] >> 8 == 0) | (row[x] >> 8 == own[x] >> 8);
                        let hides = (row[x] >> (face ^ 1) & 1 != 0) & is_alike;
                        mask |= u16::from(!hides) << face;
                    }
                    out[x] = if own[x] & 1 << 6 != 0 { mask as u8 } else { 0 };
                }
            }
        },
    );
}
