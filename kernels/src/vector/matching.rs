//! Tests of the codes in bit planes: a few boolean operations for each word.

use crate::backend::{Backend, MAX_SLAB_VECTORS, Vector};
use crate::pattern::Term;
use crate::{SIDE, Slab};

/// Vectors that are tested together, so that walking the terms costs little beside them.
const GROUP: usize = 8;

#[inline(always)]
pub(crate) fn keep_fitting<B: Backend>(
    b: B,
    planes: &[&[Slab]],
    terms: &[Term],
    invert: bool,
    cells: &mut [Slab],
) -> bool {
    let cells = cells.as_flattened_mut();
    if cells.len().is_multiple_of(GROUP * B::WORDS) {
        keep_in_groups::<B, GROUP>(b, planes, terms, invert, cells, GROUP)
    } else {
        keep_in_groups::<B, MAX_SLAB_VECTORS>(b, planes, terms, invert, cells, B::SLAB_VECTORS)
    }
}

#[inline(always)]
pub(crate) fn any_fitting<B: Backend>(
    b: B,
    planes: &[&[Slab]],
    terms: &[Term],
    invert: bool,
    cells: &[Slab],
) -> bool {
    let cells = cells.as_flattened();
    let whole = cells.len() - cells.len() % (GROUP * B::WORDS);
    for first in (0..whole).step_by(GROUP * B::WORDS) {
        let group = Group::<B, GROUP>::load(b, &cells[first..], GROUP);
        if !group.fitting(b, planes, terms, invert, first).is_empty() {
            return true;
        }
    }
    for first in (whole..cells.len()).step_by(SIDE) {
        let slab = Group::<B, MAX_SLAB_VECTORS>::load(b, &cells[first..], B::SLAB_VECTORS);
        if !slab.fitting(b, planes, terms, invert, first).is_empty() {
            return true;
        }
    }
    false
}

#[inline(always)]
fn keep_in_groups<B: Backend, const N: usize>(
    b: B,
    planes: &[&[Slab]],
    terms: &[Term],
    invert: bool,
    cells: &mut [u32],
    len: usize,
) -> bool {
    let mut any = false;
    for (index, words) in cells.chunks_exact_mut(len * B::WORDS).enumerate() {
        let candidates = Group::<B, N>::load(b, words, len);
        if !candidates.is_empty() {
            let kept = candidates.fitting(b, planes, terms, invert, index * words.len());
            for i in 0..len {
                kept.vectors[i].store(&mut words[i * B::WORDS..]);
            }
            any |= !kept.is_empty();
        }
    }
    any
}

/// Some cells in registers: the first `len` vectors, which the compiler knows.
struct Group<B: Backend, const N: usize> {
    vectors: [B::Vector; N],
    len: usize,
}

impl<B: Backend, const N: usize> Group<B, N> {
    #[inline(always)]
    fn load(b: B, words: &[u32], len: usize) -> Self {
        let words = &words[..len * B::WORDS];
        let mut vectors = [b.zero(); N];
        for (i, vector) in vectors[..len].iter_mut().enumerate() {
            *vector = b.load(&words[i * B::WORDS..]);
        }
        Group { vectors, len }
    }

    #[inline(always)]
    fn is_empty(&self) -> bool {
        let mut any = self.vectors[0];
        for &vector in &self.vectors[1..self.len] {
            any = any | vector;
        }
        any.is_zero()
    }

    /// Those of these cells that match. They start at word `first` of the planes.
    #[inline(always)]
    fn fitting(
        mut self,
        b: B,
        planes: &[&[Slab]],
        terms: &[Term],
        invert: bool,
        first: usize,
    ) -> Self {
        let mut fits_none = [b.splat_bit(true); N];
        for term in terms {
            let mut differs = [b.zero(); N];
            let mut bits = term.bits;
            while bits != 0 {
                let bit = bits.trailing_zeros();
                let words = &planes[bit as usize].as_flattened()[first..];
                let plane = Self::load(b, words, self.len);
                let wanted = b.splat_bit(term.value >> bit & 1 != 0);
                for (differs, plane) in differs[..self.len].iter_mut().zip(plane.vectors) {
                    *differs = *differs | (plane ^ wanted);
                }
                bits &= bits - 1;
            }
            for i in 0..self.len {
                fits_none[i] = fits_none[i] & differs[i];
            }
        }
        for (cells, fits_none) in self.vectors[..self.len].iter_mut().zip(fits_none) {
            *cells = cells.without(fits_none ^ b.splat_bit(invert));
        }
        self
    }
}
