//! Neighbour counts: a neighbour along x is a shift, and along y or z another row.

use super::{MASK_ROWS, SLAB_VECTORS};
use crate::backend::{Backend, Vector};
use crate::halo::PADDED;
use crate::{Cover, FACES, Halo, Mask, Offset, SIDE};

/// Bits of the counter that each cell has; it counts to 32, and there are 27 offsets.
const COUNTER_BITS: usize = 5;

#[inline(always)]
pub(crate) fn keep_with_neighbours<B: Backend>(
    b: B,
    cells: &mut Mask,
    halo: &Halo,
    at: &[Offset],
    at_least: u8,
) {
    if at_least == 0 {
        return;
    }
    if usize::from(at_least) > at.len() {
        *cells = Mask::EMPTY;
        return;
    }
    let is_faces = at.len() == FACES.len() && FACES.iter().all(|face| at.contains(face));
    for (z, slab) in cells.0.chunks_exact_mut(SIDE).enumerate() {
        let mut any = b.zero();
        for rows in slab.chunks_exact(MASK_ROWS) {
            any = any | b.load(rows);
        }
        let passed = match at_least {
            _ if any.is_zero() => continue,
            1 if is_faces => any_face(b, halo, z),
            1 => any_neighbour(b, halo, z, at),
            _ => enough_neighbours(b, halo, z, at, at_least),
        };
        for (rows, passed) in slab.chunks_exact_mut(MASK_ROWS).zip(passed) {
            (b.load(rows) & passed).store(rows);
        }
    }
}

/// Each vector of cells is read and written once, for all the covers and faces.
#[inline(always)]
pub(crate) fn exposed_faces<B: Backend>(
    b: B,
    cells: &Mask,
    covers: &[Cover<'_>],
    out: &mut [Mask; 6],
) -> bool {
    let mut any = b.zero();
    for z in 0..SIDE {
        for i in 0..SLAB_VECTORS {
            let row = z * SIDE + i * MASK_ROWS;
            let here = b.load(&cells.0[row..]);
            let mut sides = [here; 6];
            for cover in if here.is_zero() { &[] } else { covers } {
                let among = b.load(&cover.among.0[row..]);
                if among.is_zero() {
                    continue;
                }
                let beside = faces(b, cover.halo, z, i);
                for face in 0..6 {
                    if cover.faces >> face & 1 != 0 {
                        sides[face] = sides[face].without(beside[face] & among);
                    }
                }
            }
            for face in 0..6 {
                sides[face].store(&mut out[face].0[row..]);
                any = any | sides[face];
            }
        }
    }
    !any.is_zero()
}

/// With the offsets spelled out, there is no branch on them.
#[inline(always)]
fn any_face<B: Backend>(b: B, halo: &Halo, z: usize) -> [B::Vector; SLAB_VECTORS] {
    let mut any = [b.zero(); SLAB_VECTORS];
    for (i, any) in any.iter_mut().enumerate() {
        let [p, q, r, s, t, u] = faces(b, halo, z, i);
        *any = p | q | r | s | t | u;
    }
    any
}

#[inline(always)]
fn faces<B: Backend>(b: B, halo: &Halo, z: usize, i: usize) -> [B::Vector; 6] {
    [
        shifted(b, halo, z, i, FACES[0]),
        shifted(b, halo, z, i, FACES[1]),
        shifted(b, halo, z, i, FACES[2]),
        shifted(b, halo, z, i, FACES[3]),
        shifted(b, halo, z, i, FACES[4]),
        shifted(b, halo, z, i, FACES[5]),
    ]
}

#[inline(always)]
fn any_neighbour<B: Backend>(
    b: B,
    halo: &Halo,
    z: usize,
    at: &[Offset],
) -> [B::Vector; SLAB_VECTORS] {
    let mut any = [b.zero(); SLAB_VECTORS];
    for &step in at {
        for (any, neighbour) in any.iter_mut().zip(shifted_slab(b, halo, z, step)) {
            *any = *any | neighbour;
        }
    }
    any
}

/// Each cell's counter is sliced across vectors and starts `at_least` short of overflowing.
#[inline(always)]
fn enough_neighbours<B: Backend>(
    b: B,
    halo: &Halo,
    z: usize,
    at: &[Offset],
    at_least: u8,
) -> [B::Vector; SLAB_VECTORS] {
    let start = (1 << COUNTER_BITS) - u32::from(at_least);
    let mut counter = [b.zero(); COUNTER_BITS];
    for (place, bit) in counter.iter_mut().enumerate() {
        *bit = b.splat32((start >> place & 1).wrapping_neg());
    }
    let mut counters = [counter; SLAB_VECTORS];
    let mut overflowed = [b.zero(); SLAB_VECTORS];
    for &step in at {
        let neighbours = shifted_slab(b, halo, z, step);
        for i in 0..SLAB_VECTORS {
            let mut carry = neighbours[i];
            for bit in &mut counters[i] {
                (*bit, carry) = (*bit ^ carry, *bit & carry);
            }
            overflowed[i] = overflowed[i] | carry;
        }
    }
    overflowed
}

/// For each cell at `z`, the halo's bit at `step` from it.
#[inline(always)]
fn shifted_slab<B: Backend>(
    b: B,
    halo: &Halo,
    z: usize,
    step: Offset,
) -> [B::Vector; SLAB_VECTORS] {
    let mut slab = [b.zero(); SLAB_VECTORS];
    for (i, out) in slab.iter_mut().enumerate() {
        *out = shifted(b, halo, z, i, step);
    }
    slab
}

/// One vector of [`shifted_slab`].
#[inline(always)]
fn shifted<B: Backend>(b: B, halo: &Halo, z: usize, i: usize, [dx, dy, dz]: Offset) -> B::Vector {
    let (z, y) = (z + (1 + dz) as usize, i * MASK_ROWS + (1 + dy) as usize);
    let rows = b.load(&halo.rows[z * PADDED + y..]);
    if dx == 0 {
        return rows;
    }
    // A shift leaves a gap in each row, for the cell at that end.
    let lanes = b.load(&[1u32, 2, 4, 8, 16, 32, 64, 128]);
    let ends = (b.splat32((halo.ends[usize::from(dx > 0)][z] >> y) as u32) & lanes).eq32(lanes);
    match dx {
        1.. => rows.shr32::<1>() | ends.shl32::<31>(),
        _ => rows.shl32::<1>() | ends.shr32::<31>(),
    }
}
