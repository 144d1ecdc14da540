//! One bit for every cell of a leaf.

use std::fmt;
use std::ops::{BitAndAssign, BitOrAssign};

use bytemuck::{Pod, Zeroable};

use crate::{HALF, Offset, ROWS, SIDE, Slab, eighth_of, row_index};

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
    #[doc(hidden)]
    pub fn of_eighths(set: u8) -> Mask {
        let mut mask = Mask::EMPTY;
        for (half, slabs) in mask.slabs_mut().chunks_exact_mut(HALF).enumerate() {
            let row = |y: usize| {
                let low = eighth_of([0, y, half * HALF]);
                [0u32, 0xffff, 0xffff_0000, !0][usize::from(set >> low & 3)]
            };
            slabs.fill(bytemuck::cast([[row(0); HALF], [row(HALF); HALF]]));
        }
        mask
    }

    /// Adds the cells from `min` to `max`, ends included.
    #[doc(hidden)]
    pub fn add_box(&mut self, min: [usize; 3], max: [usize; 3]) {
        let bits = (u32::MAX << min[0]) & (u32::MAX >> (SIDE - 1 - max[0]));
        for z in min[2]..=max[2] {
            for row in &mut self.0[row_index(min[1], z)..=row_index(max[1], z)] {
                *row |= bits;
            }
        }
    }

    /// Takes out the cells from `min` to `max`, ends included.
    #[doc(hidden)]
    pub fn remove_box(&mut self, min: [usize; 3], max: [usize; 3]) {
        let bits = (u32::MAX << min[0]) & (u32::MAX >> (SIDE - 1 - max[0]));
        let kept: Slab =
            std::array::from_fn(|y| if (min[1]..=max[1]).contains(&y) { !bits } else { !0 });
        for slab in &mut self.slabs_mut()[min[2]..=max[2]] {
            slab.iter_mut().zip(kept).for_each(|(row, kept)| *row &= kept);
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
    #[inline]
    pub fn is_empty(&self) -> bool {
        // A slab at a time, so that the inner loop vectorises and the outer one can stop early.
        self.0.chunks_exact(SIDE).all(|slab| slab.iter().fold(0, |any, row| any | row) == 0)
    }

    /// Takes out the cells of `other`.
    #[inline]
    pub fn remove(&mut self, other: &Mask) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row &= !other);
    }

    /// Adds each cell whose neighbour at `step` is set. `around` gives the mask of this leaf or of the
    /// one at some side, or `None` for an empty one.
    #[doc(hidden)]
    #[inline(always)]
    pub fn add_shifted<'a>(&mut self, step: Offset, around: impl Fn(Offset) -> Option<&'a Mask>) {
        // Along one axis: a side, where its part starts there, where in the result, and its length.
        let parts = |step: i8| {
            let both = match step {
                0 => [(0, 0, 0, SIDE), (0, 0, 0, 0)],
                1.. => [(0, 1, 0, SIDE - 1), (1, 0, SIDE - 1, 1)],
                _ => [(0, 0, 1, SIDE - 1), (-1, SIDE - 1, 0, 1)],
            };
            both.into_iter().filter(|part| part.3 != 0)
        };
        for (dx, x_from, x_to, _) in parts(step[0]) {
            for (dy, y_from, y_to, rows) in parts(step[1]) {
                for (dz, z_from, z_to, slabs) in parts(step[2]) {
                    let Some(mask) = around([dx, dy, dz]) else { continue };
                    let (from, to) = (row_index(y_from, z_from), row_index(y_to, z_to));
                    let (from, to, x) = (&mask.0[from..], &mut self.0[to..], [x_from, x_to]);
                    match rows {
                        1 => add_rows::<1>(from, to, slabs, x),
                        SIDE => add_rows::<SIDE>(from, to, slabs, x),
                        _ => add_rows::<{ SIDE - 1 }>(from, to, slabs, x),
                    }
                }
            }
        }
    }

    /// A bit for each eighth that has a cell in the set.
    #[doc(hidden)]
    pub fn eighths(&self) -> u8 {
        let mut set = 0;
        for (half, slabs) in self.0.as_chunks::<{ ROWS / 2 }>().0.iter().enumerate() {
            let mut layers = [0; SIDE];
            for slab in slabs.as_chunks::<SIDE>().0 {
                (0..SIDE).for_each(|y| layers[y] |= slab[y]);
            }
            for (upper, layers) in layers.as_chunks::<HALF>().0.iter().enumerate() {
                let any = layers.iter().fold(0, |any, layer| any | layer);
                set |= (u8::from(any as u16 != 0) | u8::from(any >> HALF != 0) << 1)
                    << (4 * half + 2 * upper);
            }
        }
        set
    }

    /// The rows of each z.
    #[doc(hidden)]
    #[inline]
    pub fn slabs(&self) -> &[Slab; SIDE] {
        bytemuck::cast_ref(&self.0)
    }

    /// The rows of each z, to write to.
    #[doc(hidden)]
    #[inline]
    pub fn slabs_mut(&mut self) -> &mut [Slab; SIDE] {
        bytemuck::cast_mut(&mut self.0)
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

/// Adds the first `N` rows of some slabs, moved along x. With `N` known, there is no inner loop.
#[inline(always)]
fn add_rows<const N: usize>(from: &[u32], to: &mut [u32], slabs: usize, [down, up]: [usize; 2]) {
    for first in (0..slabs).map(|slab| slab * SIDE) {
        let (from, to) = (&from[first..][..N], &mut to[first..][..N]);
        (0..N).for_each(|row| to[row] |= from[row] >> down << up);
    }
}

impl BitAndAssign<&Mask> for Mask {
    #[inline]
    fn bitand_assign(&mut self, other: &Mask) {
        self.0.iter_mut().zip(&other.0).for_each(|(row, other)| *row &= other);
    }
}

impl BitOrAssign<&Mask> for Mask {
    #[inline]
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
