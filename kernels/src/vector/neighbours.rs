//! Neighbour counts: a neighbour along x is a shift, and along y or z another row.

use super::{MASK_ROWS, SLAB_VECTORS};
use crate::backend::{Backend, Vector};
use crate::halo::{EAST, PADDED, WEST};
use crate::{Halo, Mask, Offset, SIDE};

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
    for (z, slab) in cells.0.chunks_exact_mut(SIDE).enumerate() {
        let passed = match at_least {
            1 => any_neighbour(b, halo, z, at),
            _ => enough_neighbours(b, halo, z, at, at_least),
        };
        for (rows, passed) in slab.chunks_exact_mut(MASK_ROWS).zip(passed) {
            (b.load(rows) & passed).store(rows);
        }
    }
}

#[inline(always)]
pub(crate) fn drop_with_neighbour<B: Backend>(
    b: B,
    cells: &mut Mask,
    halo: &Halo,
    step: Offset,
    among: &Mask,
) {
    for (z, (slab, among)) in
        cells.0.chunks_exact_mut(SIDE).zip(among.0.chunks_exact(SIDE)).enumerate()
    {
        for (i, neighbour) in shifted_slab(b, halo, z, step).into_iter().enumerate() {
            let rows = &mut slab[i * MASK_ROWS..];
            b.load(rows).without(neighbour & b.load(&among[i * MASK_ROWS..])).store(rows);
        }
    }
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
    [dx, dy, dz]: Offset,
) -> [B::Vector; SLAB_VECTORS] {
    let first = (z + (1 + dz) as usize) * PADDED + (1 + dy) as usize;
    let (rows, ends) = (&halo.rows[first..][..SIDE], &halo.ends[first..][..SIDE]);
    let mut slab = [b.zero(); SLAB_VECTORS];
    for (i, out) in slab.iter_mut().enumerate() {
        let (rows, ends) = (b.load(&rows[i * MASK_ROWS..]), b.load(&ends[i * MASK_ROWS..]));
        *out = match dx {
            0 => rows,
            1.. => rows.shr32::<1>() | (ends & b.splat32(EAST)),
            _ => rows.shl32::<1>() | (ends & b.splat32(WEST)),
        };
    }
    slab
}
