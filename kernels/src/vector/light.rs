//! Light spreads as a mask grows: one step for each level that it loses.

use crate::backend::{Backend, Vector};
use crate::{HALF, Mask, Rows, SIDE, Surround};

/// Plain loops over 64-bit rows, which the compiler vectorises with the back end's instructions.
#[inline(always)]
pub(crate) fn grow<B: Backend>(
    _: B,
    cells: &Surround,
    open: &Surround,
    within: usize,
    out: &mut Surround,
) -> bool {
    let (first, rows) = (HALF - within, SIDE + 2 * within);
    let mut added = 0;
    for z in first..first + rows {
        let slab = &cells.0[z];
        let (below, here, above) =
            (&slab[first - 1..][..rows], &slab[first..][..rows], &slab[first + 1..][..rows]);
        let (south, north) = (&cells.0[z - 1][first..][..rows], &cells.0[z + 1][first..][..rows]);
        let (open, out) = (&open.0[z][first..][..rows], &mut out.0[z][first..][..rows]);
        for y in 0..rows {
            let near = here[y] << 1 | here[y] >> 1 | below[y] | above[y] | south[y] | north[y];
            let new = near & open[y] & !here[y];
            added |= new;
            out[y] = here[y] | new;
        }
    }
    added != 0
}

#[inline(always)]
pub(crate) fn write_bits<B: Backend>(b: B, bytes: &mut Rows<u8>, bits: &[Mask; 8], cells: &Mask) {
    for (row, (bytes, &cells)) in bytes.iter_mut().zip(&cells.0).enumerate() {
        if cells != 0 {
            let mut value = b.zero();
            for (place, bits) in bits.iter().enumerate() {
                value = value | (b.spread8(bits.0[row]) & b.splat8(1 << place));
            }
            let old = b.load(bytes);
            (old ^ ((old ^ value) & b.spread8(cells))).store(bytes);
        }
    }
}
