//! Neighbour counts: a neighbour along x is a shift, and along y or z another row.

use super::{Vectors, load_slab, store_slab, union};
use crate::backend::{Backend, MAX_SLAB_VECTORS, Vector};
use crate::halo::FIRST_ROW;
use crate::{FACES, Halo, Mask, Offset, SIDE};

/// Bits of the counter that each cell has; it counts to 32, and there are 27 offsets.
const COUNTER_BITS: usize = 5;

#[inline(always)]
pub(crate) fn keep_with_neighbours<B: Backend>(
    b: B,
    cells: &mut Mask,
    halo: &Halo,
    at: &[Offset],
    at_least: u8,
) -> bool {
    let is_faces = at.len() == FACES.len() && FACES.iter().all(|face| at.contains(face));
    let mut any = b.zero();
    for (z, slab) in cells.slabs_mut().iter_mut().enumerate() {
        let mut kept = load_slab(b, slab);
        let passed = match at_least {
            _ if union::<B>(kept).is_zero() => continue,
            0 => kept,
            1 if is_faces => any_face(b, halo, z),
            1 => any_neighbour(b, halo, z, at),
            _ if usize::from(at_least) > at.len() => [b.zero(); MAX_SLAB_VECTORS],
            _ => enough_neighbours(b, halo, z, at, at_least),
        };
        for i in 0..B::SLAB_VECTORS {
            kept[i] = kept[i] & passed[i];
        }
        store_slab::<B>(kept, slab);
        any = any | union::<B>(kept);
    }
    !any.is_zero()
}

/// With the offsets spelled out, there is no branch on them.
#[inline(always)]
fn any_face<B: Backend>(b: B, halo: &Halo, z: usize) -> Vectors<B> {
    let mut any = shifted(b, halo, z, FACES[0]);
    add::<B>(&mut any, shifted(b, halo, z, FACES[1]));
    add::<B>(&mut any, shifted(b, halo, z, FACES[2]));
    add::<B>(&mut any, shifted(b, halo, z, FACES[3]));
    add::<B>(&mut any, shifted(b, halo, z, FACES[4]));
    add::<B>(&mut any, shifted(b, halo, z, FACES[5]));
    any
}

#[inline(always)]
fn any_neighbour<B: Backend>(b: B, halo: &Halo, z: usize, at: &[Offset]) -> Vectors<B> {
    let mut any = [b.zero(); MAX_SLAB_VECTORS];
    for &step in at {
        add::<B>(&mut any, shifted(b, halo, z, step));
    }
    any
}

#[inline(always)]
fn add<B: Backend>(cells: &mut Vectors<B>, more: Vectors<B>) {
    for i in 0..B::SLAB_VECTORS {
        cells[i] = cells[i] | more[i];
    }
}

/// Each cell's counter is sliced across vectors and starts `at_least` short of overflowing.
#[inline(always)]
fn enough_neighbours<B: Backend>(
    b: B,
    halo: &Halo,
    z: usize,
    at: &[Offset],
    at_least: u8,
) -> Vectors<B> {
    let start = (1 << COUNTER_BITS) - u32::from(at_least);
    let mut counter = [b.zero(); COUNTER_BITS];
    for (place, bit) in counter.iter_mut().enumerate() {
        *bit = b.splat_bit(start >> place & 1 != 0);
    }
    let mut counters = [counter; MAX_SLAB_VECTORS];
    let mut overflowed = [b.zero(); MAX_SLAB_VECTORS];
    for &step in at {
        let mut carry = shifted(b, halo, z, step);
        for i in 0..B::SLAB_VECTORS {
            for bit in &mut counters[i] {
                (*bit, carry[i]) = (*bit ^ carry[i], *bit & carry[i]);
            }
        }
        add::<B>(&mut overflowed, carry);
    }
    overflowed
}

/// For each cell at `z`, the halo's bit at the step from it.
#[inline(always)]
pub(super) fn shifted<B: Backend>(b: B, halo: &Halo, z: usize, [dx, dy, dz]: Offset) -> Vectors<B> {
    let z = z % SIDE + (1 + dz) as usize;
    let first = (FIRST_ROW + z * SIDE).wrapping_add_signed(dy.into());
    let mut rows = load_slab(b, &halo.rows[first..].as_chunks().0[0]);
    // One row came from the next slab, and must come from above or below the leaf instead.
    let last = B::SLAB_VECTORS - 1;
    if dy < 0 {
        rows[0] = rows[0].blend(b.splat32(halo.caps[0][z]), b.spread32(1));
    } else if dy > 0 {
        rows[last] = rows[last].blend(b.splat32(halo.caps[1][z]), b.spread32(1 << (B::WORDS - 1)));
    }
    if dx != 0 {
        // A shift leaves a gap in each row, for the cell at that end.
        let ends = (halo.ends[usize::from(dx > 0)][z] >> (1 + dy)) as u32;
        for (i, rows) in rows[..B::SLAB_VECTORS].iter_mut().enumerate() {
            let ends = b.spread32(ends >> (i * B::WORDS));
            *rows = match dx {
                1.. => rows.shr32(1) | ends.shl32(31),
                _ => rows.shl32(1) | ends.shr32(31),
            };
        }
    }
    rows
}
