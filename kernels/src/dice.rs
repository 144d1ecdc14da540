//! Chance rolls that depend on a key and a cell, and on nothing else.
//!
//! A cell's roll is a 32-bit number, and the cell is hit when its roll is under the threshold.
//! Bit `k` of the rolls of a whole row is one hash of the row and `k`. Comparing from the top bit
//! down settles half of the open cells with each hash, so a row costs about ten hashes, not 32.
//! Results are part of the product's behaviour: changing a constant changes users' worlds.

use crate::{ROWS, SIDE};

pub(crate) const STEP: u32 = 0x9e37_79b9;
pub(crate) const FIRST: u32 = 0x7feb_352d;
pub(crate) const SECOND: u32 = 0x846c_a68b;

/// The rolls of one leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dice {
    pub(crate) start: u32,
    pub(crate) salt: u32,
}

/// A probability, in steps of 2⁻³².
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chance(pub(crate) u64);

impl Dice {
    /// The dice for a well-mixed `key`; see [`mix`].
    pub fn new(key: u64) -> Dice {
        Dice { start: key as u32, salt: (key >> 32) as u32 }
    }

    /// Whether the cell with this index is hit: the definition that the kernels must match.
    pub fn hits(self, cell: usize, chance: Chance) -> bool {
        if chance == Chance::ALWAYS {
            return true;
        }
        for round in 0..32 {
            let rolled = self.word(cell / SIDE, round) >> (cell % SIDE) & 1;
            let wanted = (chance.0 >> (31 - round)) as u32 & 1;
            if rolled != wanted {
                return rolled < wanted;
            }
        }
        false
    }

    /// The `round`th bit from the top of each roll in a row.
    fn word(self, row: usize, round: usize) -> u32 {
        let mut x = ((round * ROWS + row) as u32).wrapping_mul(STEP).wrapping_add(self.start);
        x = (x ^ x >> 16).wrapping_mul(FIRST);
        x = (x ^ x >> 15 ^ self.salt).wrapping_mul(SECOND);
        x ^ x >> 16
    }
}

impl Chance {
    /// Every cell is hit.
    pub const ALWAYS: Chance = Chance(1 << 32);

    /// The nearest chance to `probability`, which is clamped to 0..=1. NaN is 0.
    pub fn new(probability: f64) -> Chance {
        Chance((probability.clamp(0.0, 1.0) * Chance::ALWAYS.0 as f64).round() as u64)
    }
}

/// Folds `value` into `key`, so that every bit of the result depends on every bit of both.
pub const fn mix(key: u64, value: u64) -> u64 {
    scramble(scramble(key).wrapping_add(value))
}

/// One step of SplitMix64.
const fn scramble(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
