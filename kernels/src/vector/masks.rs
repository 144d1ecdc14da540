//! Kernels on whole masks and planes.

use super::{load_slab, store_slab, union};
use crate::backend::{Backend, MAX_SLAB_VECTORS, Vector};
use crate::{Blended, HALF, Mask, Outline, ROWS, SIDE, eighth_of};

#[inline(always)]
pub(crate) fn blend<B: Backend>(
    b: B,
    old: &Mask,
    new: &Mask,
    cells: &Mask,
    out: &mut Mask,
) -> Blended {
    let mut changed = b.zero();
    let mut any = b.zero();
    let mut all = b.splat_bit(true);
    for row in (0..ROWS).step_by(B::WORDS) {
        let old = b.load(&old.0[row..]);
        let flips = (old ^ b.load(&new.0[row..])) & b.load(&cells.0[row..]);
        let result = old ^ flips;
        result.store(&mut out.0[row..]);
        changed = changed | flips;
        any = any | result;
        all = all & result;
    }
    match (changed.is_zero(), any.is_zero(), (all ^ b.splat_bit(true)).is_zero()) {
        (true, ..) => Blended::Unchanged,
        (_, true, _) => Blended::Uniform(false),
        (_, _, true) => Blended::Uniform(true),
        _ => Blended::Mixed,
    }
}

#[inline(always)]
pub(crate) fn fill_slabs<B: Backend>(b: B, cells: &mut Mask, set: u32) {
    for (z, slab) in cells.slabs_mut().iter_mut().enumerate() {
        store_slab::<B>([b.splat_bit(set >> z & 1 != 0); MAX_SLAB_VECTORS], slab);
    }
}

#[inline(always)]
pub(crate) fn fill_eighths<B: Backend>(b: B, cells: &mut Mask, set: u8) {
    for (half, slabs) in cells.slabs_mut().chunks_exact_mut(HALF).enumerate() {
        let mut vectors = [b.zero(); MAX_SLAB_VECTORS];
        for (i, vector) in vectors[..B::SLAB_VECTORS].iter_mut().enumerate() {
            let low = eighth_of([0, i * B::WORDS, half * HALF]);
            *vector = b.splat32([0, 0xffff, 0xffff_0000, !0][usize::from(set >> low & 3)]);
        }
        for slab in slabs {
            store_slab::<B>(vectors, slab);
        }
    }
}

#[inline(always)]
pub(crate) fn add_differences<B: Backend>(b: B, p: &Mask, q: &Mask, out: &mut Mask) {
    for row in (0..ROWS).step_by(B::WORDS) {
        let differs = b.load(&p.0[row..]) ^ b.load(&q.0[row..]);
        (b.load(&out.0[row..]) | differs).store(&mut out.0[row..]);
    }
}

#[inline(always)]
pub(crate) fn add_cells<B: Backend>(b: B, cells: &Mask, out: &mut Mask) -> bool {
    let mut shared = b.zero();
    for row in (0..ROWS).step_by(B::WORDS) {
        let old = b.load(&out.0[row..]);
        let more = b.load(&cells.0[row..]);
        (old | more).store(&mut out.0[row..]);
        shared = shared | (old & more);
    }
    !shared.is_zero()
}

#[inline(always)]
pub(crate) fn remove_cells<B: Backend>(b: B, cells: &Mask, out: &mut Mask) -> bool {
    let mut any = b.zero();
    for row in (0..ROWS).step_by(B::WORDS) {
        let left = b.load(&out.0[row..]).without(b.load(&cells.0[row..]));
        left.store(&mut out.0[row..]);
        any = any | left;
    }
    !any.is_zero()
}

#[inline(always)]
pub(crate) fn take_shared<B: Backend>(b: B, cells: &mut Mask, other: &mut Mask) -> [bool; 2] {
    let mut any_left = b.zero();
    let mut any_shared = b.zero();
    for row in (0..ROWS).step_by(B::WORDS) {
        let own = b.load(&cells.0[row..]);
        let shared = own & b.load(&other.0[row..]);
        (own ^ shared).store(&mut cells.0[row..]);
        shared.store(&mut other.0[row..]);
        any_left = any_left | (own ^ shared);
        any_shared = any_shared | shared;
    }
    [!any_left.is_zero(), !any_shared.is_zero()]
}

#[inline(always)]
pub(crate) fn outline<B: Backend>(b: B, cells: &Mask) -> Outline {
    let mut outline = Outline::default();
    for half in 0..2 {
        // For each y, the rows of all these slabs together.
        let mut layers = [b.zero(); MAX_SLAB_VECTORS];
        for z in half * HALF..(half + 1) * HALF {
            let slab = load_slab(b, &cells.slabs()[z]);
            outline.slabs |= u32::from(!union::<B>(slab).is_zero()) << z;
            for i in 0..B::SLAB_VECTORS {
                layers[i] = layers[i] | slab[i];
            }
        }
        // The heights that have a cell in the low half of x, and in the high half.
        let mut heights = [0; 2];
        for (i, layers) in layers[..B::SLAB_VECTORS].iter().enumerate() {
            let y = i * B::WORDS;
            heights[0] |= layers.shl32(HALF as u32).nonzero32() << y;
            heights[1] |= layers.shr32(HALF as u32).nonzero32() << y;
            outline.ends[0] |= layers.shl32(SIDE as u32 - 1).top_bits32() << y;
            outline.ends[1] |= layers.top_bits32() << y;
        }
        for (x, heights) in heights.into_iter().enumerate() {
            let both = u8::from(heights as u16 != 0) | u8::from(heights >> HALF != 0) << 2;
            outline.eighths |= both << (4 * half + x);
            outline.layers |= heights;
        }
    }
    outline
}

/// Takes the back end only to be compiled with its population count.
#[inline(always)]
pub(crate) fn count_cells<B: Backend>(_: B, cells: &Mask) -> usize {
    let mut count = 0;
    for &rows in cells.0.as_chunks::<2>().0 {
        count += u64::from(bytemuck::cast::<_, u64>(rows).count_ones());
    }
    count as usize
}
