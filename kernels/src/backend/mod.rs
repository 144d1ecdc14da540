//! The small vector traits that every kernel is written over.
//!
//! A [`Backend`] value proves that the CPU has its instructions, and is the only way to make a
//! [`Vector`], so holding a vector proves it too. All methods must inline: a kernel is compiled
//! inside a function that enables the back end's instruction set.
//!
//! Kernels on bit planes take vectors of any width. Kernels on a mapblock's cells need a
//! [`CellVector`], since one layer of a mapblock is 256 bits.

use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;

use crate::SIDE;

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2;
#[cfg(target_arch = "x86_64")]
pub(crate) use avx512::Avx512;
pub(crate) use portable::Portable;

/// The most vectors in a slab.
pub(crate) const MAX_SLAB_VECTORS: usize = 4;

/// The most words in a vector.
pub(crate) const MAX_WORDS: usize = 16;

pub(crate) trait Backend: Copy {
    type Vector: Vector;
    /// Bytes in a vector: a whole number of rows of bytes.
    const BYTES: usize = size_of::<Self::Vector>();
    /// Rows of a mask in a vector.
    const WORDS: usize = Self::BYTES / size_of::<u32>();
    /// Vectors in a slab of a mask.
    const SLAB_VECTORS: usize = SIDE / Self::WORDS;

    /// The first bytes of `values`. Panics if there are too few.
    fn load<T: Pod>(self, values: &[T]) -> Self::Vector;
    fn splat32(self, value: u32) -> Self::Vector;
    /// All ones in byte `i` where bit `i` is set.
    fn spread8(self, bits: u64) -> Self::Vector;
    /// All ones in word `i` where bit `i` is set.
    fn spread32(self, bits: u32) -> Self::Vector;
    /// The inverse of [`Vector::store_kept32`], with zeros in the other words. `words` must be as
    /// long as a vector.
    fn load_kept32(self, words: &[u32], kept: u32) -> Self::Vector;
    /// A table for [`Vector::look_up8`].
    fn table(self, entries: [u8; 16]) -> Self::Vector;

    /// Says that `value` will soon be read.
    #[inline(always)]
    fn prefetch<T>(self, _value: &T) {}

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat32(0)
    }

    /// All ones or all zeros.
    #[inline(always)]
    fn splat_bit(self, is_set: bool) -> Self::Vector {
        self.splat32(u32::from(is_set).wrapping_neg())
    }

    #[inline(always)]
    fn splat16(self, value: u16) -> Self::Vector {
        self.splat32(u32::from(value) * 0x0001_0001)
    }

    #[inline(always)]
    fn splat8(self, value: u8) -> Self::Vector {
        self.splat32(u32::from(value) * 0x0101_0101)
    }
}

/// The number in a method's name is the size of a lane in bits. Arithmetic wraps.
pub(crate) trait Vector:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    /// Overwrites the first bytes of `values`. Panics if there are too few.
    fn store<T: Pod>(self, values: &mut [T]);
    /// `self & !other`.
    fn without(self, other: Self) -> Self;
    fn is_zero(self) -> bool;

    /// The top bit of each lane.
    fn top_bits8(self) -> u64;
    /// The entry of this table for each lane of `indices`, which are under 16.
    fn look_up8(self, indices: Self) -> Self;
    /// The 16-bit lanes that have these low bytes and those high ones.
    fn widen8(self, high: Self) -> [Self; 2];
    /// The low byte of each 16-bit lane of two vectors, `self` first.
    fn low_bytes16(self, second: Self) -> Self;

    fn add32(self, other: Self) -> Self;
    fn mul32(self, other: Self) -> Self;
    fn shl32(self, by: u32) -> Self;
    fn shr32(self, by: u32) -> Self;
    /// The top bit of each lane.
    fn top_bits32(self) -> u32;
    /// A bit for each lane that is not zero.
    fn nonzero32(self) -> u32;
    /// Writes the lanes whose bits are set in `kept`, one after another. `words` must be as long as
    /// a vector, and the rest of that length gets any values.
    fn store_kept32(self, words: &mut [u32], kept: u32);

    /// A bit for each lane that is under `other`'s. Both are at most 2⁶³, and `self` is less.
    fn under64(self, other: Self) -> u32;

    /// `other` in the bits that are set in `mask`, and `self` in the rest.
    #[inline(always)]
    fn blend(self, other: Self, mask: Self) -> Self {
        self ^ ((self ^ other) & mask)
    }
}

/// 256 bits: a row of bytes, or a layer of a mapblock's mask. A comparison gives all ones in the
/// lanes where it holds.
pub(crate) trait CellVector: Vector {
    fn eq8(self, other: Self) -> Self;
    fn sub8(self, other: Self) -> Self;
    fn min8(self, other: Self) -> Self;

    fn eq16(self, other: Self) -> Self;
    fn sub16(self, other: Self) -> Self;
    fn shl16<const N: i32>(self) -> Self;
    fn shr16<const N: i32>(self) -> Self;
    /// Moves each lane to the next, and the last to the first.
    fn rotate16_up(self) -> Self;
    /// The inverse.
    fn rotate16_down(self) -> Self;
    /// A bit for each lane of two comparisons' results, `self` in the low half.
    fn bits16(self, high: Self) -> u32;

    #[inline(always)]
    fn sum16(self) -> usize {
        let mut lanes = [0u16; 16];
        self.store(&mut lanes);
        lanes.iter().map(|&lane| usize::from(lane)).sum()
    }
}

/// A back end whose vectors are [`CellVector`]s.
pub(crate) trait CellBackend: Backend<Vector: CellVector> {}

impl<B: Backend<Vector: CellVector>> CellBackend for B {}

/// The first bytes of `values`, as a vector type.
#[inline(always)]
fn read<V: Pod, T: Pod>(values: &[T]) -> V {
    bytemuck::pod_read_unaligned(&bytemuck::cast_slice::<T, u8>(values)[..size_of::<V>()])
}

/// The inverse of [`read`].
#[inline(always)]
fn write<V: Pod, T: Pod>(vector: V, values: &mut [T]) {
    let bytes = bytemuck::cast_slice_mut::<T, u8>(values);
    bytes[..size_of::<V>()].copy_from_slice(bytemuck::bytes_of(&vector));
}

/// For each set of eight lanes: its members in order, and for each lane how many come before it.
/// Shuffling by the first packs the set, and by the second spreads it again.
static KEPT_LANES: [[[u8; 8]; 2]; 256] = {
    let mut table = [[[0; 8]; 2]; 256];
    let mut set = 0;
    while set < table.len() {
        let mut count = 0;
        let mut lane = 0;
        while lane < 8 {
            table[set][1][lane] = count;
            if set >> lane & 1 != 0 {
                table[set][0][count as usize] = lane as u8;
                count += 1;
            }
            lane += 1;
        }
        set += 1;
    }
    table
};
