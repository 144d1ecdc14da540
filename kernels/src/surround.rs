//! A mask with half a leaf more on every side, which is further than light spreads.

use crate::{HALF, Mask, Offset, SIDE};

/// Rows along y, and along z; also the bits in a row.
pub(crate) const SPAN: usize = 2 * SIDE;

/// One bit for each of the 64³ cells in and around a leaf.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Surround(pub(crate) [[u64; SPAN]; SPAN]);

impl Surround {
    /// How many cells it reaches past the leaf.
    pub const MARGIN: usize = HALF;

    /// A set with no cell.
    pub fn empty() -> Box<Surround> {
        Box::new(Surround([[0; SPAN]; SPAN]))
    }

    /// Takes out every cell.
    pub fn clear(&mut self) {
        self.0.as_flattened_mut().fill(0);
    }

    /// Adds the near part of a mask of the leaf at `side`.
    pub fn add(&mut self, side: Offset, mask: &Mask) {
        // Along one axis: where the part starts in the mask, where here, and its length.
        let [_, (y_from, y_to, rows), (z_from, z_to, slabs)] = side.map(|step| match step {
            0 => (0, HALF, SIDE),
            1.. => (0, HALF + SIDE, HALF),
            _ => (HALF, 0, HALF),
        });
        let (down, up) = match side[0] {
            0 => (0, HALF),
            1.. => (0, HALF + SIDE),
            _ => (HALF, 0),
        };
        let from = &mask.0.as_chunks::<SIDE>().0[z_from..][..slabs];
        for (from, to) in from.iter().zip(&mut self.0[z_to..]) {
            for (from, to) in from[y_from..][..rows].iter().zip(&mut to[y_to..][..rows]) {
                *to |= u64::from(*from >> down) << up;
            }
        }
    }

    /// The leaf's own cells.
    pub fn inside(&self) -> Mask {
        let mut mask = Mask::EMPTY;
        for (to, from) in mask.0.as_chunks_mut::<SIDE>().0.iter_mut().zip(&self.0[HALF..]) {
            to.iter_mut().zip(&from[HALF..]).for_each(|(to, from)| *to = (from >> HALF) as u32);
        }
        mask
    }
}
