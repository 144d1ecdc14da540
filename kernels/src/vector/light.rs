//! Light spreads as a mask grows: one step for each level that it loses.

use crate::backend::{CellBackend, CellVector, Vector};
use crate::{Block, BlockMask, HALF, SIDE};

#[inline(always)]
pub(crate) fn grow<B: CellBackend>(
    b: B,
    cells: &BlockMask,
    beside: &[&BlockMask; 6],
    open: &BlockMask,
    out: &mut BlockMask,
) -> bool {
    let [south, north, east, west, top, bottom] = *beside;
    let (mut first, mut last) = ([0u16; HALF], [0u16; HALF]);
    (first[0], last[HALF - 1]) = (!0, !0);
    let (first, last, mut any) = (b.load(&first), b.load(&last), b.zero());
    let (mut below, mut here) = (b.load(&bottom.0[HALF - 1].0), b.load(&cells.0[0].0));
    for y in 0..HALF {
        let above = b.load(if y + 1 < HALF { &cells.0[y + 1].0 } else { &top.0[0].0 });
        let across = b.load(&west.0[y].0).shr16::<15>() | b.load(&east.0[y].0).shl16::<15>();
        // The lane that a rotation would bring round is the neighbour's instead.
        let from_south = (here.without(last) | b.load(&south.0[y].0) & last).rotate16_up();
        let from_north = (here.without(first) | b.load(&north.0[y].0) & first).rotate16_down();
        let near = here.shl16::<1>() | here.shr16::<1>() | across | from_south | from_north;
        let new = ((near | below | above) & b.load(&open.0[y].0)).without(here);
        new.store(&mut out.0[y].0);
        (any, below, here) = (any | new, here, above);
    }
    !any.is_zero()
}

#[inline(always)]
pub(crate) fn write_bits<B: CellBackend>(
    b: B,
    bytes: &mut Block<u8>,
    parts: &[(u8, &BlockMask)],
    cells: &BlockMask,
) {
    // A vector of bytes is two rows, one above the other.
    let rows = bytes.as_chunks_mut::<SIDE>().0;
    for y in (0..HALF).step_by(2) {
        let (low, high) = (cells.0[y], cells.0[y + 1]);
        if (low | high).is_empty() {
            continue;
        }
        let mut values = [b.zero(); HALF];
        for (bits, mask) in parts {
            let (bits, low, high) = (b.splat8(*bits), mask.0[y], mask.0[y + 1]);
            if !(low | high).is_empty() {
                for (z, value) in values.iter_mut().enumerate() {
                    *value = *value | b.spread8(pair(low.0[z], high.0[z])) & bits;
                }
            }
        }
        for (z, value) in values.into_iter().enumerate() {
            let bytes = &mut rows[(z * HALF + y) / 2];
            let old = b.load(bytes);
            (old ^ ((old ^ value) & b.spread8(pair(low.0[z], high.0[z])))).store(bytes);
        }
    }
}

#[inline(always)]
fn pair(low: u16, high: u16) -> u64 {
    u64::from(low) | u64::from(high) << HALF
}
