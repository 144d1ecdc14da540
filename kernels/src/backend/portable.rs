//! The back end that every CPU has: `wide` picks SSE2 or NEON at compile time.

use bytemuck::{Pod, cast};
use wide::{i8x16, i8x32, i16x8, i16x16, i64x4, u8x16, u8x32, u16x16, u32x8};

use super::{Backend, Vector, read, write};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

impl Backend for Portable {
    type Vector = u32x8;

    #[inline(always)]
    fn load<T: Pod>(self, values: &[T]) -> u32x8 {
        read(values)
    }

    #[inline(always)]
    fn splat32(self, value: u32) -> u32x8 {
        u32x8::splat(value)
    }

    #[inline(always)]
    fn spread8(self, bits: u32) -> u32x8 {
        let [a, b, c, d] = bits.to_le_bytes();
        let bytes: u32x8 = cast([[a; 8], [b; 8], [c; 8], [d; 8]]);
        let lane_bits: u32x8 = cast([[1u8, 2, 4, 8, 16, 32, 64, 128]; 4]);
        (bytes & lane_bits).eq8(lane_bits)
    }
}

impl Vector for u32x8 {
    #[inline(always)]
    fn store<T: Pod>(self, values: &mut [T]) {
        write(self, values);
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        self & !other
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self == u32x8::splat(0)
    }

    #[inline(always)]
    fn eq8(self, other: Self) -> Self {
        cast(cast::<_, u8x32>(self).simd_eq(cast::<_, u8x32>(other)))
    }

    #[inline(always)]
    fn sub8(self, other: Self) -> Self {
        cast(cast::<_, u8x32>(self) - cast::<_, u8x32>(other))
    }

    #[inline(always)]
    fn min8(self, other: Self) -> Self {
        cast(cast::<_, u8x32>(self).min(cast::<_, u8x32>(other)))
    }

    #[inline(always)]
    fn bits8(self) -> u32 {
        cast::<_, i8x32>(self).to_bitmask()
    }

    #[inline(always)]
    fn eq16(self, other: Self) -> Self {
        cast(cast::<_, u16x16>(self).simd_eq(cast::<_, u16x16>(other)))
    }

    #[inline(always)]
    fn sub16(self, other: Self) -> Self {
        cast(cast::<_, u16x16>(self) - cast::<_, u16x16>(other))
    }

    #[inline(always)]
    fn shl16<const N: i32>(self) -> Self {
        cast(cast::<_, u16x16>(self) << N)
    }

    #[inline(always)]
    fn shr16<const N: i32>(self) -> Self {
        cast(cast::<_, u16x16>(self) >> N)
    }

    #[inline(always)]
    fn rotate16_up(self) -> Self {
        let [a, b, c, d, e, f, g, h] = self.to_array();
        self << 16 | u32x8::from_array([h, a, b, c, d, e, f, g]) >> 16
    }

    #[inline(always)]
    fn rotate16_down(self) -> Self {
        let [a, b, c, d, e, f, g, h] = self.to_array();
        self >> 16 | u32x8::from_array([b, c, d, e, f, g, h, a]) << 16
    }

    #[inline(always)]
    fn bits16(self, high: Self) -> u32 {
        let low = i8x16::from_i16x16_saturate(cast::<_, i16x16>(self));
        let high = i8x16::from_i16x16_saturate(cast::<_, i16x16>(high));
        low.to_bitmask() | high.to_bitmask() << 16
    }

    #[inline(always)]
    fn low_bytes(self, high: Self) -> Self {
        let byte = u32x8::splat(0x00ff_00ff);
        let [a, b, c, d]: [i16x8; 4] = cast([self & byte, high & byte]);
        cast([u8x16::narrow_i16x8(a, b), u8x16::narrow_i16x8(c, d)])
    }

    #[inline(always)]
    fn eq32(self, other: Self) -> Self {
        self.simd_eq(other)
    }

    #[inline(always)]
    fn add32(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        self * other
    }

    #[inline(always)]
    fn shl32<const N: i32>(self) -> Self {
        self << N
    }

    #[inline(always)]
    fn shr32<const N: i32>(self) -> Self {
        self >> N
    }

    #[inline(always)]
    fn sub64(self, other: Self) -> Self {
        cast(cast::<_, i64x4>(self) - cast::<_, i64x4>(other))
    }

    #[inline(always)]
    fn signs64(self) -> u32 {
        cast::<_, i64x4>(self).to_bitmask()
    }
}
