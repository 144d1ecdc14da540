//! Bit-sliced chance rolls; `crate::dice` has the definition.
//!
//! A cell is *open* while its roll equals the threshold in every bit so far. Only the vectors that
//! still have an open cell are hashed again.

use crate::backend::{Backend, MAX_SLAB_VECTORS, MAX_WORDS, Vector};
use crate::dice::{FIRST, SECOND, STEP};
use crate::{Chance, Dice, Mask, ROWS, SIDE};

/// Rounds between two looks at which vectors are open.
const STRIDE: u32 = 3;

struct Rolling<'a> {
    dice: Dice,
    open: Mask,
    hit: &'a mut Mask,
    /// The first row of each vector that has an open cell.
    list: [u16; SIDE * MAX_SLAB_VECTORS],
    len: usize,
}

#[inline(always)]
pub(crate) fn keep_by_chance<B: Backend>(b: B, cells: &mut Mask, dice: Dice, chance: Chance) {
    let Ok(threshold) = u32::try_from(chance.0) else {
        return;
    };
    let mut rolling = Rolling { dice, open: *cells, hit: cells, list: [0; _], len: 0 };
    for row in (0..ROWS).step_by(B::WORDS) {
        rolling.list[rolling.len] = row as u16;
        rolling.len += usize::from(!b.load(&rolling.hit.0[row..]).is_zero());
        b.zero().store(&mut rolling.hit.0[row..]);
    }
    // Once the threshold has only zeros left, no open roll can end up under it.
    let mut rest = threshold;
    let mut round = 0;
    while rest != 0 && rolling.len > 0 {
        match rest >> (u32::BITS - STRIDE) {
            _ if rest << 1 == 0 => rolling.roll(b, round, [true]),
            0 => rolling.roll(b, round, [false; STRIDE as usize]),
            bits => rolling.roll(b, round, [bits & 4 != 0, bits & 2 != 0, bits & 1 != 0]),
        }
        rest <<= STRIDE;
        round += STRIDE;
    }
}

impl Rolling<'_> {
    /// Compares the next bits of each open roll with these of the threshold.
    #[inline(always)]
    fn roll<B: Backend, const N: usize>(&mut self, b: B, round: u32, threshold: [bool; N]) {
        const LANES: [u32; MAX_WORDS] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        let round_step = (ROWS as u32).wrapping_mul(STEP);
        let start = round.wrapping_mul(round_step).wrapping_add(self.dice.start);
        let starts = b.load(&LANES).mul32(b.splat32(STEP)).add32(b.splat32(start));
        let salt = b.splat32(self.dice.salt);
        let mut still_open = 0;
        for index in 0..self.len.min(self.list.len()) {
            let row = usize::from(self.list[index]).min(ROWS - B::WORDS);
            let mut counter = starts.add32(b.splat32((row as u32).wrapping_mul(STEP)));
            let mut open = b.load(&self.open.0[row..]);
            let mut hit = b.zero();
            for is_one in threshold {
                let x = (counter ^ counter.shr32(16)).mul32(b.splat32(FIRST));
                let x = (x ^ x.shr32(15) ^ salt).mul32(b.splat32(SECOND));
                let rolled = x ^ x.shr32(16);
                if is_one {
                    hit = hit | open.without(rolled);
                    open = open & rolled;
                } else {
                    open = open.without(rolled);
                }
                counter = counter.add32(b.splat32(round_step));
            }
            open.store(&mut self.open.0[row..]);
            if threshold.contains(&true) {
                (b.load(&self.hit.0[row..]) | hit).store(&mut self.hit.0[row..]);
            }
            self.list[still_open % self.list.len()] = row as u16;
            still_open += usize::from(!open.is_zero());
        }
        self.len = still_open;
    }
}
