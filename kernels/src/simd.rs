//! The choice of instruction set, and the kernels as its methods.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

#[cfg(target_arch = "x86_64")]
use crate::backend::Avx2;
use crate::backend::Portable;
use crate::{Block, BlockMask, Chance, Cover, Dice, Halo, Mask, Offset, Row, Rows, scalar, vector};

/// An instruction set that this CPU has: `scalar`, `portable` (SSE2 or NEON) or `avx2`.
///
/// Every level gives the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(Level);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    Scalar,
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
}

/// A level was asked for that does not exist, or that this CPU lacks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{asked:?} is not a SIMD level of this CPU; VOXHERD_SIMD can be {available}")]
pub struct SimdError {
    asked: String,
    available: String,
}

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

impl Simd {
    /// Every level that this CPU has, the fastest last.
    pub fn available() -> Vec<Simd> {
        let levels = [Level::Scalar, Level::Portable].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Avx2::detect().map(Level::Avx2));
        levels.map(Simd).collect()
    }

    /// The level that `VOXHERD_SIMD` names, or else the fastest. Decided on first use.
    pub fn detect() -> Result<Simd, SimdError> {
        static CHOSEN: OnceLock<Result<Simd, SimdError>> = OnceLock::new();
        let choose = || match std::env::var_os("VOXHERD_SIMD") {
            Some(name) if !name.is_empty() => name.to_string_lossy().parse(),
            _ => Ok(Simd::available().pop().unwrap_or(Simd(Level::Portable))),
        };
        CHOSEN.get_or_init(choose).clone()
    }

    /// Calls `loops`, so that the compiler may use this level for all that is inlined into it.
    #[doc(hidden)]
    #[inline(always)]
    pub fn widened<R>(self, loops: impl FnOnce() -> R) -> R {
        match self.0 {
            Level::Scalar | Level::Portable => loops(),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(avx2) => avx2.run(loops),
        }
    }

    /// The name that `VOXHERD_SIMD` takes for this level.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Scalar => "scalar",
            Level::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
        }
    }
}

impl FromStr for Simd {
    type Err = SimdError;

    fn from_str(name: &str) -> Result<Simd, SimdError> {
        let levels = Simd::available();
        let found = levels.iter().find(|level| level.name().eq_ignore_ascii_case(name.trim()));
        found.copied().ok_or_else(|| SimdError {
            asked: name.to_owned(),
            available: levels.iter().map(|level| level.name()).collect::<Vec<_>>().join(", "),
        })
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Declares each kernel as a method that runs `scalar::$oracle` or `vector::$name`.
macro_rules! kernels {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $kind:ty),*) $(-> $out:ty)? = $oracle:ident;)*) => {
        #[doc(hidden)]
        impl Simd {$(
            $(#[$doc])*
            pub fn $name(self, $($arg: $kind),*) $(-> $out)? {
                match self.0 {
                    Level::Scalar => scalar::$oracle($($arg),*),
                    Level::Portable => vector::$name(Portable, $($arg),*),
                    #[cfg(target_arch = "x86_64")]
                    Level::Avx2(avx2) => {
                        avx2.run(#[inline(always)] move || vector::$name(avx2, $($arg),*))
                    }
                }
            }
        )*}
    };
}

kernels! {
    /// Writes a word to `out` for each row: the cells whose id is in `set`.
    fn members(ids: &[Row<u16>], set: &[u16], out: &mut [u32]) = members;

    /// As [`Simd::members`] for several sets in one pass, each filling its share of `out`. The rows
    /// are whole slabs of 32, and `known` lists every id in them and in the sets, once.
    fn sort_cells(ids: &[Row<u16>], known: &[u16], sets: &[Vec<u16>], out: &mut [u32]) = sort_cells;

    /// Keeps the cells of `bits`, a word for each row, whose id is in `set`; or is not, if `invert`.
    /// Rows with no cell left are not read.
    fn keep_members(ids: &[Row<u16>], set: &[u16], invert: bool, bits: &mut [u32]) = keep_members;

    /// Writes a word to `out` for each row: the cells whose byte is in `range`.
    fn in_range(bytes: &[Row<u8>], range: ByteRange, out: &mut [u32]) = in_range;

    /// Turns each source id into its target and returns how many cells changed. No source may be
    /// listed twice. Pairs do not chain.
    fn replace(ids: &mut Rows<u16>, pairs: &[(u16, u16)]) -> usize = replace;

    /// As [`Simd::replace`], in `cells` only.
    fn replace_where(ids: &mut Rows<u16>, pairs: &[(u16, u16)], cells: &Mask) = replace_where;

    /// Gives each of `cells` the id `value`.
    fn fill_ids_where(ids: &mut Rows<u16>, value: u16, cells: &Mask) = fill_where;

    /// Gives each of `cells` the second of `values`, and every other cell the first.
    fn choose_ids(ids: &mut Rows<u16>, values: [u16; 2], cells: &Mask) = choose_ids;

    /// Gives each of `cells` the byte `value`.
    fn fill_where(bytes: &mut Rows<u8>, value: u8, cells: &Mask) = fill_where;

    /// Adds to `out` the cells where two planes of ids differ.
    fn add_id_differences(a: &Rows<u16>, b: &Rows<u16>, out: &mut Mask) = add_differences;

    /// Adds to `out` the cells where two planes of bytes differ.
    fn add_byte_differences(a: &Rows<u8>, b: &Rows<u8>, out: &mut Mask) = add_differences;

    /// How many cells hold `id`.
    fn count_id(ids: &[Row<u16>], id: u16) -> usize = count_id;

    /// Whether any cell holds `id`.
    fn contains_id(ids: &[Row<u16>], id: u16) -> bool = contains_id;

    /// The ids that occur, in rising order.
    fn distinct_ids(ids: &[Row<u16>]) -> Vec<u16> = distinct_ids;

    /// How many cells are in the set.
    fn count_cells(cells: &Mask) -> usize = count_cells;

    /// Keeps the cells for which `at_least` of the cells at the offsets `at` are set in `halo`.
    /// There may be up to 27 offsets.
    fn keep_with_neighbours(cells: &mut Mask, halo: &Halo, at: &[Offset], at_least: u8)
        = keep_with_neighbours;

    /// Writes to `out`, for each of [`FACES`](crate::FACES), those of `cells` whose face no cover
    /// hides. Returns whether there is any.
    fn exposed_faces(cells: &Mask, covers: &[Cover<'_>], out: &mut [Mask; 6]) -> bool = exposed_faces;

    /// Writes to `out` the cells of `open` that are not among `cells` but share a face with one, in
    /// this mapblock or in those `beside` each of [`FACES`](crate::FACES). Returns whether there is any.
    fn grow(cells: &BlockMask, beside: &[&BlockMask; 6], open: &BlockMask, out: &mut BlockMask) -> bool
        = grow;

    /// Gives each of `cells` the bits of all the `parts` that it is in.
    fn write_bits(bytes: &mut Block<u8>, parts: &[(u8, &BlockMask)], cells: &BlockMask) = write_bits;

    /// Keeps each bit of `bits` whose time is under `cutoff`. There are 64 times for each word, and
    /// no time is over `i64::MAX`.
    fn keep_earlier(bits: &mut [u64], times: &[u64], cutoff: u64) = keep_earlier;

    /// Keeps the cells for which [`Dice::hits`] holds.
    fn keep_by_chance(cells: &mut Mask, dice: Dice, chance: Chance) = keep_by_chance;
}
