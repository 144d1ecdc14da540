//! Side masks without their empty rows, which are most of them.
//!
//! ```text
//! 32 words   for each z, the word at which its slab ends; the first begins at word 32
//! a slab     nothing, if none of its faces is exposed; or else
//!            6 words: for each face, a bit for each y whose row is not empty
//!            those rows, face by face, from the lowest
//! ```
//!
//! A leaf with no exposed face has no words at all. Equal masks are equal words.

use crate::backend::MAX_WORDS;
use crate::{FACES, Mask, SIDE, Slab};

/// The words before the first slab.
pub(crate) const HEAD: usize = SIDE;

/// The most words in a slab.
pub(crate) const MAX_SLAB_WORDS: usize = FACES.len() * (1 + SIDE);

/// The most words in a leaf's packed side masks.
pub const MAX_SIDE_WORDS: usize = HEAD + SIDE * MAX_SLAB_WORDS;

/// Room for the kernel that packs side masks, which writes whole vectors.
pub type SideWords = [u32; MAX_SIDE_WORDS + MAX_WORDS];

/// Sound words in the layout above.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PackedSides<'a>(pub &'a [u32]);

impl<'a> PackedSides<'a> {
    /// Whether the words are in the layout, and can be taken as side masks.
    pub fn is_sound(self) -> bool {
        let Some((ends, mut rest)) = self.0.split_at_checked(HEAD) else {
            return self.0.is_empty();
        };
        let mut start = HEAD;
        for &end in ends {
            let len = (end as usize).wrapping_sub(start);
            if !rest.split_off(..len).is_some_and(is_sound_slab) {
                return false;
            }
            start += len;
        }
        rest.is_empty() && start > HEAD
    }

    /// A bit for each exposed face of a cell. `word` reads one word of sound masks that have any.
    #[inline]
    pub fn faces_of(cell: usize, word: impl Fn(usize) -> u32) -> u8 {
        let [x, y, z] = crate::cell_at(cell);
        let start = if z == 0 { HEAD } else { word(z - 1) as usize };
        if start == word(z) as usize {
            return 0;
        }
        let present: [u32; 6] = std::array::from_fn(|face| word(start + face));
        if present.iter().fold(0, |any, rows| any | rows) >> y & 1 == 0 {
            return 0;
        }
        let mut first_row = start + FACES.len();
        let mut faces = 0;
        for (face, rows) in present.into_iter().enumerate() {
            if rows >> y & 1 != 0 {
                let below = (rows & !(!0 << y)).count_ones() as usize;
                faces |= (word(first_row + below) >> x & 1) << face;
            }
            first_row += rows.count_ones() as usize;
        }
        faces as u8
    }

    /// The words of six plain masks.
    pub fn pack(sides: &[Mask; 6]) -> Vec<u32> {
        let mut words = vec![0; HEAD];
        for z in 0..SIDE {
            let faces = sides.each_ref().map(|mask| &mask.slabs()[z]);
            if faces.map(present_rows) != [0; 6] {
                words.extend(faces.map(present_rows));
                words.extend(faces.into_iter().flatten().filter(|&&row| row != 0));
            }
            words[z] = words.len() as u32;
        }
        if words.len() == HEAD { Vec::new() } else { words }
    }

    /// The words of one z.
    #[inline(always)]
    pub(crate) fn slab(self, z: usize) -> &'a [u32] {
        let Some(&end) = self.0.get(z) else { return &[] };
        let start = if z == 0 { HEAD } else { self.0[z - 1] as usize };
        &self.0[start..end as usize]
    }
}

fn present_rows(slab: &Slab) -> u32 {
    slab.iter().rev().fold(0, |rows, &row| rows << 1 | u32::from(row != 0))
}

fn is_sound_slab(words: &[u32]) -> bool {
    let Some((present, rows)) = words.split_at_checked(FACES.len()) else {
        return words.is_empty();
    };
    let count: u32 = present.iter().map(|rows| rows.count_ones()).sum();
    count > 0 && count as usize == rows.len() && !rows.contains(&0)
}
