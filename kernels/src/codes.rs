//! Work on the codes that some bit planes hold together, put together from the kernels.
//!
//! All slices of one call cover the same cells: whole slabs, of a leaf or of a mapblock.

use smallvec::SmallVec;

use crate::pattern::Form;
use crate::{BLOCK_CELLS, Pattern, ROWS, Row, SIDE, Simd, Slab};

/// Flat values are made this many slabs at a time, which stay in the first-level cache.
const STEP: usize = BLOCK_CELLS / ROWS;

/// Up to this many codes, a formula for each plane is faster than a look-up for each cell.
const FEW_CODES: usize = 64;

/// The same for ids, which lie further apart, and so need longer formulas.
const FEW_IDS: usize = 32;

/// Plane `i` holds bit `i` of each cell's code.
pub type Planes<'a> = SmallVec<[&'a [Slab]; 16]>;

/// A plane to fill, and which bit of each code goes in it.
pub type Output<'a> = (usize, &'a mut [Slab]);

#[doc(hidden)]
impl Simd {
    /// Keeps those of `cells` whose code matches, and returns whether there is any.
    #[inline]
    pub fn keep_matching(self, planes: &[&[Slab]], pattern: &Pattern, cells: &mut [Slab]) -> bool {
        match &pattern.form {
            Form::Terms(terms) => self.keep_fitting(planes, terms, pattern.invert, cells),
            Form::Table(table) => self.keep_listed(planes, table, pattern.invert, cells),
        }
    }

    /// Whether the code of any of `cells` matches.
    pub fn any_matching(self, planes: &[&[Slab]], pattern: &Pattern, cells: &[Slab]) -> bool {
        match &pattern.form {
            Form::Terms(terms) => self.any_fitting(planes, terms, pattern.invert, cells),
            Form::Table(_) => self.keep_matching(planes, pattern, &mut cells.to_vec()),
        }
    }

    /// Fills planes with bits of the codes of flat ids. `codes` has each id that occurs, in rising
    /// order, with its code.
    pub fn pack_codes(self, ids: &[Row<u16>], codes: &[(u16, u16)], out: &mut [Output<'_>]) {
        let steps = (0..).step_by(STEP).zip(ids.chunks(STEP * SIDE));
        let last = codes.last().map_or(0, |pair| pair.0);
        if codes.len() > FEW_IDS {
            let mut table = vec![0; usize::from(last) + 1];
            codes.iter().for_each(|&(id, code)| table[usize::from(id)] = code);
            let mut flat = [[0; SIDE]; STEP * SIDE];
            for (first, ids) in steps {
                let cells = flat.as_flattened_mut().iter_mut().zip(ids.as_flattened());
                cells.for_each(|(code, &id)| *code = table[usize::from(id)]);
                self.pack_step(&flat[..ids.len()], first, out);
            }
            return;
        }
        // The ids' own bits are packed first, but only those that the formulas read.
        let pattern = |(bit, _): &Output<'_>| bit_pattern(codes, *bit);
        let patterns = SmallVec::<[Pattern; 5]>::from_iter(out.iter().map(pattern));
        let is_read = |bit: usize| patterns.iter().any(|pattern| pattern.reads(bit));
        let bits = (u16::BITS - last.leading_zeros()) as usize;
        let mut own = SmallVec::<[[Slab; STEP]; 6]>::from_elem([[0; SIDE]; STEP], bits);
        for (first, ids) in steps {
            let read = own.iter_mut().map(|plane| &mut plane[..]).enumerate();
            self.pack_step(
                ids,
                0,
                &mut SmallVec::<[_; 16]>::from_iter(read.filter(|it| is_read(it.0))),
            );
            let own = Planes::from_iter(own.iter().map(|plane| &plane[..]));
            for ((_, plane), pattern) in out.iter_mut().zip(&patterns) {
                let cells = &mut plane[first..][..ids.len() / SIDE];
                cells.fill([!0; SIDE]);
                self.keep_matching(&own, pattern, cells);
            }
        }
    }

    /// Writes the entry of `values` for each cell's code; 0 if there is none.
    pub fn unpack_ids(self, planes: &[&[Slab]], values: &[u16], out: &mut [Row<u16>]) {
        for (first, out) in (0..).step_by(STEP).zip(out.chunks_mut(STEP * SIDE)) {
            self.unpack_step(planes, first, values, out);
        }
    }

    /// Fills planes with bits of new codes. `pairs` has old codes in rising order, each with its new
    /// one. A cell with another code gets any bits.
    pub fn recode(self, planes: &[&[Slab]], pairs: &[(u16, u16)], out: &mut [Output<'_>]) {
        if pairs.len() <= FEW_CODES {
            for (bit, plane) in out {
                plane.fill([!0; SIDE]);
                self.keep_matching(planes, &bit_pattern(pairs, *bit), plane);
            }
            return;
        }
        let mut table = vec![0; 1 << planes.len()];
        pairs.iter().for_each(|&(old, new)| table[usize::from(old)] = new);
        let slabs = planes[0].len();
        let mut codes = [[0; SIDE]; STEP * SIDE];
        for first in (0..slabs).step_by(STEP) {
            let codes = &mut codes[..STEP.min(slabs - first) * SIDE];
            self.unpack_step(planes, first, &table, codes);
            self.pack_step(codes, first, out);
        }
    }

    fn keep_listed(
        self,
        planes: &[&[Slab]],
        table: &[u16],
        invert: bool,
        cells: &mut [Slab],
    ) -> bool {
        let mut answers = [[0; SIDE]; STEP * SIDE];
        let mut listed = [[0; SIDE]; STEP];
        let mut any = 0;
        for (first, cells) in (0..).step_by(STEP).zip(cells.chunks_mut(STEP)) {
            let answers = &mut answers[..cells.len() * SIDE];
            self.unpack_step(planes, first, table, answers);
            self.pack_step(answers, 0, &mut [(0, &mut listed)]);
            for (row, listed) in cells.as_flattened_mut().iter_mut().zip(listed.as_flattened()) {
                *row &= if invert { !listed } else { *listed };
                any |= *row;
            }
        }
        any != 0
    }

    /// Packs at most [`STEP`] slabs, to the planes from slab `first` on.
    fn pack_step(self, ids: &[Row<u16>], first: usize, out: &mut [Output<'_>]) {
        let mut bytes = [[0; SIDE]; STEP * SIDE];
        let bytes = &mut bytes[..ids.len()];
        for shift in [0, 8] {
            let mut planes = out.iter_mut().filter(|(bit, _)| bit & 8 == shift).peekable();
            if planes.peek().is_some() {
                self.narrow_ids(ids, shift as u32, bytes);
            }
            planes.for_each(|(bit, plane)| {
                self.pack_bit(bytes, *bit as u32 % 8, &mut plane[first..])
            });
        }
    }

    /// Unpacks at most [`STEP`] slabs, from slab `first` of the planes on.
    fn unpack_step(self, planes: &[&[Slab]], first: usize, values: &[u16], out: &mut [Row<u16>]) {
        let unpack = |planes: &[&[Slab]], bytes: &mut [Row<u8>]| {
            let planes = planes.iter().zip(0..8).map(|(plane, bit)| (1 << bit, &plane[first..]));
            self.unpack_bytes(&SmallVec::<[_; 8]>::from_iter(planes), 0, bytes);
        };
        let mut low = [[0; SIDE]; STEP * SIDE];
        let low = &mut low[..out.len()];
        unpack(planes, low);
        if planes.len() <= 4 {
            let entry = |code: usize| values.get(code).copied().unwrap_or(0);
            return self.widen_codes(low, &std::array::from_fn(entry), out);
        }
        let mut high = [[0; SIDE]; STEP * SIDE];
        if planes.len() > 8 {
            unpack(&planes[8..], &mut high[..out.len()]);
        }
        let codes = low.as_flattened().iter().zip(high.as_flattened());
        for (out, (&low, &high)) in out.as_flattened_mut().iter_mut().zip(codes) {
            *out = values.get(usize::from(u16::from_le_bytes([low, high]))).copied().unwrap_or(0);
        }
    }
}

/// The old codes whose new one has this bit.
fn bit_pattern(pairs: &[(u16, u16)], bit: usize) -> Pattern {
    Pattern::new(pairs.iter().map(|&(old, new)| (old, new >> bit & 1 != 0)))
}
