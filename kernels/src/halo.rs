//! A mask with one more cell on every side, so that neighbour tests cross leaf borders.

use std::ops::{Range, RangeInclusive};

use crate::{Mask, Row, Rows, SIDE, row_index};

/// A step to a neighbouring cell or leaf; each part is -1, 0 or 1.
pub type Offset = [i8; 3];

/// The steps to the six face neighbours, in the order of a side mask's bits.
pub const FACES: [Offset; 6] =
    [[0, 0, -1], [0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]];

/// All 27 steps, the one that stays included; x changes fastest, then y.
pub fn all_steps() -> impl Iterator<Item = Offset> + Clone {
    (0..27).map(|index| [index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1])
}

/// Where the leaves lie that these steps lead into from the cells of a leaf, that leaf included.
pub fn sides_reached(steps: &[Offset]) -> impl Iterator<Item = Offset> + '_ {
    all_steps().filter(|side| {
        steps.iter().any(|step| (0..3).all(|axis| side[axis] == 0 || side[axis] == step[axis]))
    })
}

/// Rows along y, and along z, in a halo.
pub(crate) const PADDED: usize = SIDE + 2;

/// One bit for each of the 34³ cells in and around a leaf.
///
/// The part that lies in the neighbouring leaf at some offset is that leaf's *border*: a face, an
/// edge or a corner. [`Halo::gather`] packs a border's values into at most 32 rows, so that the
/// kernels that test a leaf test a border too, and [`Halo::set_border`] takes the result.
#[derive(Clone)]
pub struct Halo {
    /// The cells with x from 0 to 31, for y and z from -1 to 32.
    pub(crate) rows: [u32; PADDED * PADDED],
    /// The cells at x = -1 and at x = 32: a word for each z, with y = -1 in its lowest bit.
    pub(crate) ends: [[u64; PADDED]; 2],
}

/// Cells that hide the faces of their neighbours.
#[derive(Clone, Copy)]
pub struct Cover<'a> {
    /// The cells.
    pub halo: &'a Halo,
    /// A bit for each of [`FACES`]: the neighbours' faces that they hide.
    pub faces: u8,
    /// The only cells whose faces they hide.
    pub among: &'a Mask,
}

impl Halo {
    /// A halo with no cell in it.
    pub const EMPTY: Halo = Halo { rows: [0; PADDED * PADDED], ends: [[0; PADDED]; 2] };

    /// Sets the leaf's own cells.
    pub fn set_inside(&mut self, inside: &Mask) {
        self.set_slabs(|z| inside.0.as_chunks::<SIDE>().0[z]);
    }

    /// Sets the leaf's own cells from the rows of each z.
    #[inline]
    pub fn set_slabs(&mut self, slab: impl Fn(usize) -> [u32; SIDE]) {
        for z in 0..SIDE {
            self.rows[(z + 1) * PADDED + 1..][..SIDE].copy_from_slice(&slab(z));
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
            if side[0] != 0 {
                // The border runs across the rows here, so y takes the place of x.
                let (x, wanted) =
                    (xs.start % SIDE, if side[1] == 0 { heights.clone() } else { 0..1 });
                out[filled][wanted.clone()]
                    .iter_mut()
                    .zip(&rows[wanted])
                    .for_each(|(out, row)| *out = row[x]);
                filled += 1;
            } else if let [row] = rows {
                out[filled] = *row;
                filled += 1;
            } else {
                out.copy_from_slice(rows);
                filled = SIDE;
            }
        }
        &out[..filled]
    }

    /// Adds the border of the leaf at `side`, from bits in the order of [`Halo::gather`].
    pub fn set_border(&mut self, side: Offset, bits: &[u32; SIDE]) {
        let [_, ys, zs] = side.map(halo_range);
        if side[0] != 0 {
            let used = u64::MAX >> (u64::BITS as usize - ys.len());
            let ends = self.ends[usize::from(side[0] > 0)][zs].iter_mut();
            ends.zip(bits).for_each(|(end, &bits)| *end |= (u64::from(bits) & used) << ys.start);
        } else if side[1] == 0 {
            self.rows[zs.start * PADDED + 1..][..SIDE].copy_from_slice(bits);
        } else {
            zs.zip(bits).for_each(|(z, &bits)| self.rows[z * PADDED + ys.start] = bits);
        }
    }

    /// Clears the cells whose y, from -1 to 32, is not in `heights`.
    pub fn keep_heights(&mut self, heights: RangeInclusive<i32>) {
        for y in (0..PADDED).filter(|&y| !heights.contains(&(y as i32 - 1))) {
            self.rows[y..].iter_mut().step_by(PADDED).for_each(|row| *row = 0);
            self.ends.as_flattened_mut().iter_mut().for_each(|end| *end &= !(1 << y));
        }
    }

    /// Whether the cell at `[x, y, z]` is set; each part is from -1 to 32.
    pub fn contains(&self, [x, y, z]: [i32; 3]) -> bool {
        let [y, z] = [y, z].map(|part| (part + 1) as usize);
        match x {
            -1 | 32 => self.ends[usize::from(x > 0)][z] >> y & 1 != 0,
            _ => self.rows[z * PADDED + y] >> x & 1 != 0,
        }
    }
}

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
