//! A mask with one more cell on every side, so that neighbour tests cross leaf borders.

use std::ops::{Range, RangeInclusive};

use crate::{Mask, Row, Rows, SIDE, row_index};

/// A step to a neighbouring cell or leaf; each part is -1, 0 or 1.
pub type Offset = [i8; 3];

/// The steps to the six face neighbours, in the order of a side mask's bits.
pub const FACES: [Offset; 6] =
    [[0, 0, -1], [0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]];

/// Rows along y, and along z, in a halo.
pub(crate) const PADDED: usize = SIDE + 2;
pub(crate) const WEST: u32 = 1;
pub(crate) const EAST: u32 = 1 << (SIDE - 1);

/// One bit for each of the 34³ cells in and around a leaf.
///
/// The part that lies in the neighbouring leaf at some offset is that leaf's *border*: a face, an
/// edge or a corner. [`Halo::gather`] packs a border's values into at most 32 rows, so that the
/// kernels that test a leaf test a border too, and [`Halo::set_border`] takes the result.
#[derive(Clone)]
pub struct Halo {
    /// The cells with x from 0 to 31, for y and z from -1 to 32.
    pub(crate) rows: [u32; PADDED * PADDED],
    /// For each row, x = -1 in bit 0 and x = 32 in bit 31: where a shift of the row leaves a gap.
    pub(crate) ends: [u32; PADDED * PADDED],
}

impl Halo {
    /// A halo with no cell in it.
    pub const EMPTY: Halo = Halo { rows: [0; PADDED * PADDED], ends: [0; PADDED * PADDED] };

    /// Sets the leaf's own cells.
    pub fn set_inside(&mut self, inside: &Mask) {
        for (z, slab) in inside.0.chunks_exact(SIDE).enumerate() {
            self.rows[(z + 1) * PADDED + 1..][..SIDE].copy_from_slice(slab);
        }
    }

    /// Copies the border of `plane`, the leaf at `side`, and returns the rows of `out` it filled.
    ///
    /// Across x, every value is in a cache line of its own. So of a face there, only the rows with a
    /// y in `heights` are read, and the other values of `out` stay as they are.
    pub fn gather<'a, T: Copy>(
        plane: &Rows<T>,
        side: Offset,
        heights: Range<usize>,
        out: &'a mut [Row<T>; SIDE],
    ) -> &'a [Row<T>] {
        let [xs, ys, zs] = side.map(source_range);
        let mut filled = 0;
        for z in zs {
            let rows = &plane[row_index(ys.start, z)..][..ys.len()];
            if side[0] == 0 {
                out[filled..][..rows.len()].copy_from_slice(rows);
                filled += rows.len();
            } else {
                // The border runs across the rows here, so y takes the place of x.
                let (x, wanted) =
                    (xs.start % SIDE, if side[1] == 0 { heights.clone() } else { 0..1 });
                out[filled][wanted.clone()]
                    .iter_mut()
                    .zip(&rows[wanted])
                    .for_each(|(out, row)| *out = row[x]);
                filled += 1;
            }
        }
        &out[..filled]
    }

    /// Adds the border of the leaf at `side`, from bits in the order of [`Halo::gather`].
    pub fn set_border(&mut self, side: Offset, bits: &[u32; SIDE]) {
        let [_, ys, zs] = side.map(halo_range);
        for (i, z) in zs.enumerate() {
            let span = z * PADDED + ys.start..z * PADDED + ys.end;
            if side[0] == 0 {
                self.rows[span].copy_from_slice(&bits[i * ys.len()..][..ys.len()]);
            } else if bits[i] != 0 {
                let end = if side[0] < 0 { WEST } else { EAST };
                let ends = &mut self.ends[span];
                match <&mut [u32; SIDE]>::try_from(&mut *ends) {
                    // A fixed length lets the compiler vectorise it whole.
                    Ok(ends) => (0..SIDE).for_each(|y| {
                        ends[y] |= u32::from(bits[i] & BITS[y] != 0).wrapping_neg() & end
                    }),
                    Err(_) => ends[0] |= (bits[i] & 1).wrapping_neg() & end,
                }
            }
        }
    }

    /// Clears the cells whose y, from -1 to 32, is not in `heights`.
    pub fn keep_heights(&mut self, heights: RangeInclusive<i32>) {
        for y in (0..PADDED).filter(|&y| !heights.contains(&(y as i32 - 1))) {
            for row in (y..PADDED * PADDED).step_by(PADDED) {
                (self.rows[row], self.ends[row]) = (0, 0);
            }
        }
    }

    /// Whether the cell at `[x, y, z]` is set; each part is from -1 to 32.
    pub fn contains(&self, [x, y, z]: [i32; 3]) -> bool {
        let row = (z + 1) as usize * PADDED + (y + 1) as usize;
        match x {
            -1 => self.ends[row] & WEST != 0,
            32 => self.ends[row] & EAST != 0,
            _ => self.rows[row] >> x & 1 != 0,
        }
    }
}

/// A table, because SSE2 has no shift by a different amount in each lane.
const BITS: [u32; SIDE] = {
    let mut bits = [0; SIDE];
    let mut i = 0;
    while i < SIDE {
        bits[i] = 1 << i;
        i += 1;
    }
    bits
};

/// Along one axis, the cells of the leaf at `step` that touch ours.
fn source_range(step: i8) -> Range<usize> {
    match step {
        0 => 0..SIDE,
        1.. => 0..1,
        _ => SIDE - 1..SIDE,
    }
}

/// Where [`source_range`] lies in a halo.
fn halo_range(step: i8) -> Range<usize> {
    match step {
        0 => 1..SIDE + 1,
        1.. => SIDE + 1..PADDED,
        _ => 0..1,
    }
}
