//! A mask with one more cell on every side, so that neighbour tests cross leaf borders.

use std::ops::{Range, RangeInclusive};

use crate::backend::MAX_WORDS;
use crate::{Mask, ROWS, SIDE, Slab};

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

/// Slabs in a halo.
const PADDED: usize = SIDE + 2;

/// Where the slab at z = -1 starts. A vector may be read from one row before any slab, or to one
/// row after it.
pub(crate) const FIRST_ROW: usize = MAX_WORDS;

/// One bit for each of the 34³ cells in and around a leaf.
///
/// The part that lies in the neighbouring leaf at some offset is that leaf's *border*: a face, an
/// edge or a corner. `Simd::border` packs a plane's border into one slab, so that the kernels
/// that test a leaf test a border too, and [`Halo::set_border`] takes the result.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Halo {
    /// The cells with x and y from 0 to 31, for z from -1 to 32.
    pub(crate) rows: [u32; FIRST_ROW + PADDED * SIDE + MAX_WORDS],
    /// The rows at y = -1 and at y = 32, for each z.
    pub(crate) caps: [[u32; PADDED]; 2],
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
    pub const EMPTY: Halo = Halo {
        rows: [0; FIRST_ROW + PADDED * SIDE + MAX_WORDS],
        caps: [[0; PADDED]; 2],
        ends: [[0; PADDED]; 2],
    };

    /// The leaf's own cells.
    #[inline]
    pub fn inside(&self) -> &Mask {
        bytemuck::from_bytes(bytemuck::cast_slice(&self.rows[FIRST_ROW + SIDE..][..ROWS]))
    }

    /// The leaf's own cells, to write to.
    #[inline]
    pub fn inside_mut(&mut self) -> &mut Mask {
        let rows = &mut self.rows[FIRST_ROW + SIDE..][..ROWS];
        bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(rows))
    }

    /// Sets the border of the leaf at `side`. It has a word for each z that it covers, whose bits
    /// run along y if the leaf is across x, and else along x. The face across z is a slab as it is.
    #[inline]
    pub fn set_border(&mut self, side: Offset, bits: &Slab) {
        let [_, ys, zs] = side.map(halo_range);
        if side[0] != 0 {
            let used = u64::MAX >> (u64::BITS as usize - ys.len());
            let ends = self.ends[usize::from(side[0] > 0)][zs].iter_mut();
            for (end, &bits) in ends.zip(bits) {
                *end = *end & !(used << ys.start) | (u64::from(bits) & used) << ys.start;
            }
        } else if side[1] != 0 {
            let len = zs.len();
            self.caps[usize::from(side[1] > 0)][zs].copy_from_slice(&bits[..len]);
        } else {
            self.rows[FIRST_ROW + zs.start * SIDE..][..SIDE].copy_from_slice(bits);
        }
    }

    /// Clears the cells whose y, from -1 to 32, is not in `heights`.
    pub fn keep_heights(&mut self, heights: &RangeInclusive<i32>) {
        keep_heights(self.rows[FIRST_ROW..].as_chunks_mut().0, heights);
        for (cap, y) in self.caps.iter_mut().zip([-1, SIDE as i32]) {
            if !heights.contains(&y) {
                cap.fill(0);
            }
        }
        let kept = (-1..=SIDE as i32).filter(|y| heights.contains(y));
        let kept = kept.fold(0, |bits, y| bits | 1 << (y + 1));
        self.ends.as_flattened_mut().iter_mut().for_each(|end| *end &= kept);
    }

    /// Whether the cell at `[x, y, z]` is set; each part is from -1 to 32.
    pub fn contains(&self, [x, y, z]: [i32; 3]) -> bool {
        let z = (z + 1) as usize;
        match (x, y) {
            (-1 | 32, _) => self.ends[usize::from(x > 0)][z] >> (y + 1) & 1 != 0,
            (_, -1 | 32) => self.caps[usize::from(y > 0)][z] >> x & 1 != 0,
            _ => self.rows[FIRST_ROW + z * SIDE + y as usize] >> x & 1 != 0,
        }
    }
}

/// Clears the rows whose y is not in `heights`.
pub fn keep_heights(slabs: &mut [Slab], heights: &RangeInclusive<i32>) {
    let kept: Slab = std::array::from_fn(|y| if heights.contains(&(y as i32)) { !0 } else { 0 });
    if kept != [!0; SIDE] {
        for slab in slabs {
            slab.iter_mut().zip(kept).for_each(|(row, kept)| *row &= kept);
        }
    }
}

/// Along one axis, the cells of the leaf at `step` that touch ours.
pub(crate) fn source_range(step: i8) -> Range<usize> {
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
