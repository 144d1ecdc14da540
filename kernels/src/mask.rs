//! One bit for every cell of a leaf.

use std::fmt;
use std::ops::{BitAndAssign, BitOrAssign};

use bytemuck::{Pod, Zeroable};

use crate::{HALF, Offset, ROWS, SIDE, eighth_corner, eighth_of, eighth_rows, row_index};

/// A set of cells in a leaf: one `u32` a row, bit `x` for the cell at `x`.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Mask(pub [u32; ROWS]);

impl Mask {
    /// No cell.
    pub const EMPTY: Mask = Mask([0; ROWS]);
    /// Every cell.
    pub const FULL: Mask = Mask([!0; ROWS]);

    /// The cells of the eighths whose bits are set in `set`.
    pub fn of_eighths(set: u8) -> Mask {
        let mut mask = Mask::EMPTY;
        for (i, rows) in mask.0.chunks_exact_mut(HALF).enumerate() {
            let low = eighth_of([0, i % 2 * HALF, i / 2]);
            rows.fill([0, 0xffff, 0xffff_0000, !0][usize::from(set >> low & 3)]);
        }
        mask
    }

    /// Adds the cells from `min` to `max`, ends included.
    pub fn add_box(&mut self, min: [usize; 3], max: [usize; 3]) {
        let bits = (u32::MAX << min[0]) & (u32::MAX >> (SIDE - 1 - max[0]));
        for z in min[2]..=max[2] {
            for row in &mut self.0[row_index(min[1], z)..=row_index(max[1], z)] {
                *row |= bits;
            }
        }
    }

    /// Whether the cell with this index is in the set.
    #[inline]
    pub fn contains(&self, cell: usize) -> bool {
        self.0[cell / SIDE] >> (cell % SIDE) & 1 != 0
    }

    /// Puts the cell with this index in the set, or takes it out.
    #[inline]
    pub fn set(&mut self, cell: usize, member: bool) {
        let row = &mut self.0[cell / SIDE];
        *row = *row & !(1 << (cell % SIDE)) | u32::from(member) << (cell % SIDE);
    }

    /// Whether no cell is in the set.
    pub fn is_empty(&self) -> bool {
        // A slab at a time, so that the inner loop vectorises and the outer one can stop early.
        self.0.chunks_exact(SIDE).all(|slab| slab.iter().fold(0, |any, row| any | row) == 0)
    }

    /// Takes out the cells of `other`.
    pub fn remove(&mut self, other: &Mask) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row &= !other);
    }

    /// A bit for each eighth that has a cell in the set.
    pub fn eighths(&self) -> u8 {
        let mut set = 0;
        for low in (0..8).step_by(2) {
            let [_, y, z] = eighth_corner(low);
            let mut any = 0;
            for z in z..z + HALF {
                any |= self.0[row_index(y, z)..][..HALF].iter().fold(0, |any, row| any | row);
            }
            set |= (u8::from(any as u16 != 0) | u8::from(any >> HALF != 0) << 1) << low;
        }
        set
    }

    /// Which faces of the leaf have a cell of the set on them.
    pub fn faces(&self) -> Faces {
        let any = |rows: &[u32]| rows.iter().fold(0, |any, row| any | row);
        let at_y = |y| self.0.iter().skip(y).step_by(SIDE).fold(0, |any, row| any | row);
        let all = any(&self.0);
        Faces([
            [all & 1 != 0, all >> (SIDE - 1) != 0],
            [at_y(0) != 0, at_y(SIDE - 1) != 0],
            [any(&self.0[..SIDE]) != 0, any(&self.0[ROWS - SIDE..]) != 0],
        ])
    }

    /// How many cells of one eighth are in the set.
    pub fn count_in_eighth(&self, eighth: usize) -> u32 {
        let (rows, x) = eighth_rows(eighth);
        rows.map(|row| ((self.0[row] >> x) as u16).count_ones()).sum()
    }

    /// The indices of the cells in the set, in rising order.
    pub fn cells(&self) -> impl Iterator<Item = usize> + '_ {
        self.0.iter().enumerate().flat_map(|(row, &bits)| {
            let mut left = bits;
            std::iter::from_fn(move || {
                let x = (left != 0).then(|| left.trailing_zeros())?;
                left &= left - 1;
                Some(row * SIDE + x as usize)
            })
        })
    }
}

/// For each axis, whether a mask reaches the low and the high face of its leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Faces([[bool; 2]; 3]);

impl Faces {
    /// Whether a cell of the mask may touch the leaf at `side`. Exact for the six face neighbours.
    pub fn touch(self, side: Offset) -> bool {
        (0..3).all(|axis| side[axis] == 0 || self.0[axis][usize::from(side[axis] > 0)])
    }
}

impl BitAndAssign<&Mask> for Mask {
    fn bitand_assign(&mut self, other: &Mask) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row &= other);
    }
}

impl BitOrAssign<&Mask> for Mask {
    fn bitor_assign(&mut self, other: &Mask) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row |= other);
    }
}

impl fmt::Debug for Mask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first: Vec<usize> = self.cells().take(8).collect();
        write!(f, "Mask({} cells, from {first:?})", self.cells().count())
    }
}
