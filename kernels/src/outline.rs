//! Roughly where in its leaf a mask has cells.

use std::ops::Range;

use crate::{Offset, SIDE};

/// What one pass over a mask finds out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// A bit for each eighth that has a cell.
    pub eighths: u8,
    /// A bit for each z that has a cell.
    pub slabs: u32,
    /// A bit for each y that has a cell.
    pub(crate) layers: u32,
    /// For x = 0 and x = 31, a bit for each y that has a cell there.
    pub(crate) ends: [u32; 2],
}

impl Outline {
    /// That of every cell.
    pub const FULL: Outline = Outline { eighths: !0, slabs: !0, layers: !0, ends: [!0; 2] };

    /// Whether the mask has no cell.
    pub fn is_empty(self) -> bool {
        self.eighths == 0
    }

    /// Whether a cell of the mask may touch the leaf at `side`. Exact for the six face neighbours.
    pub fn touches(self, [x, y, z]: Offset) -> bool {
        let reaches = |step: i8, places: u32| step == 0 || places & end_bit(step) != 0;
        (x == 0 || self.ends[usize::from(x > 0)] != 0)
            && reaches(y, self.layers)
            && reaches(z, self.slabs)
    }

    /// The heights in the leaf at `side`, if that is across x, which a cell of the mask can touch.
    pub fn heights(self, side: Offset) -> Range<usize> {
        let reached = widened(self.ends[usize::from(side[0] > 0)]);
        let end = SIDE - reached.leading_zeros() as usize;
        end.min(reached.trailing_zeros() as usize)..end
    }

    /// A bit for each z of the leaf at `side`, or of this one, in which a cell may be in the mask or
    /// share a face with one that is.
    pub fn slabs_beside(self, side: Offset) -> u32 {
        match side {
            _ if !self.touches(side) => 0,
            [0, 0, 0] => widened(self.slabs),
            [_, _, 0] => self.slabs,
            [_, _, z] => end_bit(-z),
        }
    }
}

/// These bits, and those next to them.
pub fn widened(bits: u32) -> u32 {
    bits | bits << 1 | bits >> 1
}

/// The bit of the last place in the direction of `step`.
fn end_bit(step: i8) -> u32 {
    if step > 0 { 1 << (SIDE - 1) } else { 1 }
}
