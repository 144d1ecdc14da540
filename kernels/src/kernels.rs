//! The kernels, as methods of an instruction set.

use std::ops::Range;

use crate::backend::Portable;
use crate::pattern::Term;
use crate::simd::Level;
use crate::{
    Block, BlockBits, BlockMask, Chance, Cover, Dice, Halo, Mask, Offset, Outline, PackedSides,
    Row, SideWords, Simd, Slab, scalar, vector,
};

/// The bytes for which `byte & bits` is from `min` to `max`, ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteRange {
    /// The bits that hold the value, such as one half of a light byte.
    pub bits: u8,
    /// The least value, not shifted down.
    pub min: u8,
    /// The greatest value, not shifted down.
    pub max: u8,
}

impl ByteRange {
    /// Whether `byte` is in the range.
    pub fn contains(self, byte: u8) -> bool {
        (self.min..=self.max).contains(&(byte & self.bits))
    }
}

/// What a blend came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blended {
    /// The old plane.
    Unchanged,
    /// Another, with this bit in every cell.
    Uniform(bool),
    /// Another.
    Mixed,
}

/// Declares each kernel as a method that runs `scalar::$name` or `vector::$name`. `$widest` gives
/// the back end for a CPU with AVX-512.
macro_rules! kernels {
    ($widest:expr; $($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $kind:ty),*) $(-> $out:ty)?;)*) => {
        #[doc(hidden)]
        impl Simd {$(
            $(#[$doc])*
            $vis fn $name(self, $($arg: $kind),*) $(-> $out)? {
                // Apart, so that no level pays for the stack frames of the others.
                #[inline(never)]
                fn naive($($arg: $kind),*) $(-> $out)? {
                    scalar::$name($($arg),*)
                }
                #[inline(never)]
                fn portable($($arg: $kind),*) $(-> $out)? {
                    vector::$name(Portable, $($arg),*)
                }
                match self.0 {
                    Level::Scalar => naive($($arg),*),
                    Level::Portable => portable($($arg),*),
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx2(b) => b.run(#[inline(always)] move || vector::$name(b, $($arg),*)),
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx512(avx512) => {
                        let b = $widest(avx512);
                        b.run(#[inline(always)] move || vector::$name(b, $($arg),*))
                    }
                }
            }
        )*}
    };
}

// On bit planes and masks. Rows of flat values come in whole slabs of 32.
kernels! {
    std::convert::identity;

    /// Keeps those of `cells` whose code fits a term; or none, if `invert`. Returns whether any is left.
    pub(crate) fn keep_fitting(planes: &[&[Slab]], terms: &[Term], invert: bool, cells: &mut [Slab]) -> bool;
    /// What [`Simd::keep_fitting`] would return.
    pub(crate) fn any_fitting(planes: &[&[Slab]], terms: &[Term], invert: bool, cells: &[Slab]) -> bool;
    /// Writes to `out` the bits of `new` in `cells`, and of `old` elsewhere.
    pub fn blend(old: &Mask, new: &Mask, cells: &Mask, out: &mut Mask) -> Blended;
    /// Makes `cells` those of the slabs whose bits are set in `set`.
    pub fn fill_slabs(cells: &mut Mask, set: u32);
    /// Makes `cells` those of the eighths whose bits are set in `set`.
    pub(crate) fn fill_eighths(cells: &mut Mask, set: u8);
    /// Adds to `out` the cells where two planes differ.
    pub fn add_differences(a: &Mask, b: &Mask, out: &mut Mask);
    /// Adds `cells` to `out`, and returns whether it had one of them already.
    pub fn add_cells(cells: &Mask, out: &mut Mask) -> bool;
    /// Takes `cells` out of `out`, and returns whether any is left.
    pub fn remove_cells(cells: &Mask, out: &mut Mask) -> bool;
    /// Takes the cells that both have out of `cells`, and leaves only those in `other`. Returns for
    /// each of the two whether any is left.
    pub fn take_shared(cells: &mut Mask, other: &mut Mask) -> [bool; 2];
    /// Where a mask has cells.
    pub fn outline(cells: &Mask) -> Outline;
    /// How many cells are in the set.
    pub fn count_cells(cells: &Mask) -> usize;

    /// Writes a plane of one bit of each byte, from 0 for the lowest.
    pub fn pack_bit(bytes: &[Row<u8>], bit: u32, out: &mut [Slab]);
    /// Gives each cell the bits of `base`, and those that come with each plane that it is in.
    pub fn unpack_bytes(planes: &[(u8, &[Slab])], base: u8, out: &mut [Row<u8>]);
    /// Writes the low byte of each id if `shift` is 0, or the high one if it is 8.
    pub(crate) fn narrow_ids(ids: &[Row<u16>], shift: u32, out: &mut [Row<u8>]);
    /// Writes the entry of `values` for each code.
    pub(crate) fn widen_codes(codes: &[Row<u8>], values: &[u16; 16], out: &mut [Row<u16>]);
    /// Copies one eighth of a plane.
    pub fn read_eighth(plane: &Mask, eighth: usize, out: &mut BlockBits);
    /// Overwrites one eighth of a plane.
    pub fn write_eighth(bits: &BlockBits, eighth: usize, plane: &mut Mask);
    /// Copies the border of `plane`, which is of the leaf at `side`, for [`Halo::set_border`]. Of a
    /// face across x, the cells whose y is not in `heights` may be left out.
    pub fn border(plane: &Mask, side: Offset, heights: Range<usize>, out: &mut Slab);

    /// Keeps the cells for which `at_least` of the cells at the offsets `at` are set in `halo`, and
    /// returns whether any is left. There may be up to 27 offsets.
    pub fn keep_with_neighbours(cells: &mut Mask, halo: &Halo, at: &[Offset], at_least: u8) -> bool;
    /// Packs side masks into `out`, and returns how many words they take. In the slabs whose bits are
    /// set in `stale`, they are the faces of `cells` that no cover hides; in the others, as in `old`.
    pub fn exposed_faces(cells: &Mask, covers: &[Cover<'_>], old: PackedSides<'_>, stale: u32, out: &mut SideWords) -> usize;
    /// Writes a plain mask for each of [`FACES`](crate::FACES).
    pub fn unpack_sides(sides: PackedSides<'_>, out: &mut [Mask; 6]);
    /// Writes to `out` the cells whose side mask differs.
    pub fn side_differences(old: PackedSides<'_>, new: PackedSides<'_>, out: &mut Mask);

    /// Keeps the cells for which [`Dice::hits`] holds.
    pub fn keep_by_chance(cells: &mut Mask, dice: Dice, chance: Chance);
    /// Says that [`Simd::keep_earlier`] will soon read these times.
    pub fn prefetch_times(bits: &[u64], times: &[u64]);
    /// Keeps each bit of `bits` whose time is under `cutoff`. There are 64 times for each word, and
    /// no time is over `i64::MAX`.
    pub fn keep_earlier(bits: &mut [u64], times: &[u64], cutoff: u64);
}

// On a mapblock's cells.
kernels! {
    crate::backend::Avx512::narrow;

    /// Writes a word to `out` for each row: the cells whose id is in `set`.
    pub fn members(ids: &[Row<u16>], set: &[u16], out: &mut [u32]);
    /// Writes a word to `out` for each row: the cells whose byte is in `range`.
    pub fn in_range(bytes: &[Row<u8>], range: ByteRange, out: &mut [u32]);
    /// How many cells hold `id`.
    pub fn count_id(ids: &[Row<u16>], id: u16) -> usize;
    /// Whether any cell holds `id`.
    pub fn contains_id(ids: &[Row<u16>], id: u16) -> bool;
    /// The ids that occur, in rising order.
    pub fn distinct_ids(ids: &[Row<u16>]) -> Vec<u16>;
    /// Writes to `out` the cells of `open` that are not among `cells` but share a face with one, in
    /// this mapblock or in those `beside` each of [`FACES`](crate::FACES). Returns whether there is any.
    pub fn grow(cells: &BlockMask, beside: &[&BlockMask; 6], open: &BlockMask, out: &mut BlockMask) -> bool;
    /// Gives each of `cells` the bits of all the `parts` that it is in.
    pub fn write_bits(bytes: &mut Block<u8>, parts: &[(u8, &BlockMask)], cells: &BlockMask);
}
