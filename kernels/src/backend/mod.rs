//! The small vector trait that every kernel is written over.
//!
//! A [`Backend`] value proves that the CPU has its instructions, and is the only way to make a
//! [`Vector`], so holding a vector proves it too. All methods must inline: a kernel is compiled
//! inside a function that enables the back end's instruction set.

use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2;
pub(crate) use portable::Portable;

/// Bytes in a vector.
pub(crate) const WIDTH: usize = 32;

pub(crate) trait Backend: Copy {
    type Vector: Vector;

    /// The first 32 bytes of `values`. Panics if there are fewer.
    fn load<T: Pod>(self, values: &[T]) -> Self::Vector;
    fn splat32(self, value: u32) -> Self::Vector;

    /// All ones in byte `i` where bit `i` is set.
    fn spread8(self, bits: u32) -> Self::Vector;

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat32(0)
    }

    #[inline(always)]
    fn splat16(self, value: u16) -> Self::Vector {
        self.splat32(u32::from(value) * 0x0001_0001)
    }

    #[inline(always)]
    fn splat8(self, value: u8) -> Self::Vector {
        self.splat32(u32::from(value) * 0x0101_0101)
    }

    /// All ones in 16-bit lane `i` where bit `i` is set.
    #[inline(always)]
    fn spread16(self, bits: u16) -> Self::Vector {
        const LANE_BITS: [u16; 16] =
            [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768];
        let lane_bits = self.load(&LANE_BITS);
        (self.splat16(bits) & lane_bits).eq16(lane_bits)
    }
}

/// 256 bits. The number in a method's name is the lane size; arithmetic wraps, and a comparison
/// gives all ones in the lanes where it holds.
pub(crate) trait Vector:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    /// Overwrites the first 32 bytes of `values`. Panics if there are fewer.
    fn store<T: Pod>(self, values: &mut [T]);
    /// `self & !other`.
    fn without(self, other: Self) -> Self;
    fn is_zero(self) -> bool;

    fn eq8(self, other: Self) -> Self;
    fn sub8(self, other: Self) -> Self;
    fn min8(self, other: Self) -> Self;
    /// A bit for each byte of a comparison's result.
    fn bits8(self) -> u32;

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

    /// The low byte of each 16-bit lane of two vectors, `self` first.
    fn low_bytes(self, high: Self) -> Self;

    fn eq32(self, other: Self) -> Self;
    fn add32(self, other: Self) -> Self;
    fn mul32(self, other: Self) -> Self;
    fn shl32<const N: i32>(self) -> Self;
    fn shr32<const N: i32>(self) -> Self;

    fn sub64(self, other: Self) -> Self;
    /// The top bit of each lane.
    fn signs64(self) -> u32;

    #[inline(always)]
    fn sum16(self) -> usize {
        let mut lanes = [0u16; WIDTH / 2];
        self.store(&mut lanes);
        lanes.iter().map(|&lane| usize::from(lane)).sum()
    }
}

/// The first 32 bytes of `values`, as a vector type.
#[inline(always)]
fn read<V: Pod, T: Pod>(values: &[T]) -> V {
    bytemuck::pod_read_unaligned(&bytemuck::cast_slice::<T, u8>(values)[..WIDTH])
}

/// The inverse of [`read`].
#[inline(always)]
fn write<V: Pod, T: Pod>(vector: V, values: &mut [T]) {
    bytemuck::cast_slice_mut::<T, u8>(values)[..WIDTH].copy_from_slice(bytemuck::bytes_of(&vector));
}
