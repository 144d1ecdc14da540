//! Bit-sliced chance rolls; `crate::dice` has the definition.

use super::{MASK_ROWS, SLAB_VECTORS};
use crate::backend::{Backend, Vector};
use crate::dice::{FIRST, SECOND, STEP};
use crate::{Chance, Dice, Mask, ROWS, SIDE};

#[inline(always)]
pub(crate) fn keep_by_chance<B: Backend>(b: B, cells: &mut Mask, dice: Dice, chance: Chance) {
    let Ok(threshold) = u32::try_from(chance.0) else {
        return;
    };
    let lane_steps = b.load(&[0u32, 1, 2, 3, 4, 5, 6, 7]).mul32(b.splat32(STEP));
    let round_step = b.splat32((ROWS as u32).wrapping_mul(STEP));
    let salt = b.splat32(dice.salt);

    for (z, slab) in cells.0.chunks_exact_mut(SIDE).enumerate() {
        // A cell is open while its roll equals the threshold in every bit so far.
        let mut open = [b.zero(); SLAB_VECTORS];
        let mut hit = open;
        let mut counters = open;
        for i in 0..SLAB_VECTORS {
            open[i] = b.load(&slab[i * MASK_ROWS..]);
            let row = (z * SIDE + i * MASK_ROWS) as u32;
            counters[i] =
                b.splat32(row.wrapping_mul(STEP).wrapping_add(dice.start)).add32(lane_steps);
        }
        // Once the threshold has only zeros left, no open roll can end up under it.
        let mut rest = threshold;
        while rest != 0 && !(open[0] | open[1] | open[2] | open[3]).is_zero() {
            for i in 0..SLAB_VECTORS {
                let x = counters[i];
                let x = (x ^ x.shr32::<16>()).mul32(b.splat32(FIRST));
                let x = (x ^ x.shr32::<15>() ^ salt).mul32(b.splat32(SECOND));
                let rolled = x ^ x.shr32::<16>();
                if rest >> 31 == 0 {
                    open[i] = open[i].without(rolled);
                } else {
                    hit[i] = hit[i] | open[i].without(rolled);
                    open[i] = open[i] & rolled;
                }
                counters[i] = counters[i].add32(round_step);
            }
            rest <<= 1;
        }
        for (rows, hit) in slab.chunks_exact_mut(MASK_ROWS).zip(hit) {
            hit.store(rows);
        }
    }
}
