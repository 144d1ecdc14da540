//! The back end that every CPU has: `wide` picks SSE2 or NEON at compile time.

use bytemuck::{Pod, cast};
use wide::{i8x16, i8x32, i16x8, i16x16, i32x8, i64x4, u8x16, u8x32, u16x16, u32x4, u32x8};

use super::{Backend, CellVector, KEPT_LANES, Vector, read, write};

#[derive(Clone, Copy)]
pub(crate) struct Portable;

/// [`KEPT_LANES`] for sets of four words, as shuffles of their bytes.
static KEPT_BYTES: [[[u8; 16]; 2]; 16] = {
    let mut table = [[[0; 16]; 2]; 16];
    let mut entry = 0;
    while entry < 16 * 2 * 16 {
        let (set, way, byte) = (entry / 32, entry / 16 % 2, entry % 16);
        table[set][way][byte] = KEPT_LANES[set][way][byte / 4] * 4 + (byte % 4) as u8;
        entry += 1;
    }
    table
};

/// Packs or spreads four words. SSE2 has no shuffle by a table, and moves whole words faster than
/// `wide` would move their bytes.
#[inline(always)]
fn shuffle_kept(words: u32x4, kept: u32, way: usize) -> u32x4 {
    let set = kept as usize & 15;
    if cfg!(target_arch = "x86_64") {
        let words = words.to_array();
        let word = |lane: usize| words[usize::from(KEPT_LANES[set][way][lane]) % 4];
        return u32x4::from_array([word(0), word(1), word(2), word(3)]);
    }
    cast(cast::<_, u8x16>(words).shuffle(u8x16::from_array(KEPT_BYTES[set][way])))
}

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
    fn spread8(self, bits: u64) -> u32x8 {
        // Each round doubles every byte.
        let bytes: u8x16 = cast(u32x4::splat(bits as u32));
        let twice = bytes.interleave_low(bytes);
        let four_times = twice.interleave_low(twice);
        let eight_times =
            [four_times.interleave_low(four_times), four_times.interleave_high(four_times)];
        let lane_bits: u32x8 = cast([[1u8, 2, 4, 8, 16, 32, 64, 128]; 4]);
        (cast::<_, u32x8>(eight_times) & lane_bits).eq8(lane_bits)
    }

    #[inline(always)]
    fn spread32(self, bits: u32) -> u32x8 {
        let lane_bits = u32x8::from_array([1, 2, 4, 8, 16, 32, 64, 128]);
        (u32x8::splat(bits) & lane_bits).simd_eq(lane_bits)
    }

    #[inline(always)]
    fn load_kept32(self, words: &[u32], kept: u32) -> u32x8 {
        let low = shuffle_kept(read(words), kept, 1);
        let high = shuffle_kept(read(&words[(kept & 15).count_ones() as usize..]), kept >> 4, 1);
        cast::<_, u32x8>([low, high]) & self.spread32(kept)
    }

    #[inline(always)]
    fn table(self, entries: [u8; 16]) -> u32x8 {
        cast([entries; 2])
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
        let [low, high]: [u32x4; 2] = cast(self);
        low | high == u32x4::splat(0)
    }

    #[inline(always)]
    fn top_bits8(self) -> u64 {
        cast::<_, i8x32>(self).to_bitmask().into()
    }

    #[inline(always)]
    fn look_up8(self, indices: Self) -> Self {
        let [table, _]: [u8x16; 2] = cast(self);
        let [low, high]: [u8x16; 2] = cast(indices);
        cast([table.shuffle(low), table.shuffle(high)])
    }

    #[inline(always)]
    fn widen8(self, high: Self) -> [Self; 2] {
        let [a, b]: [u8x16; 2] = cast(self);
        let [c, d]: [u8x16; 2] = cast(high);
        cast([a.interleave_low(c), a.interleave_high(c), b.interleave_low(d), b.interleave_high(d)])
    }

    #[inline(always)]
    fn low_bytes16(self, second: Self) -> Self {
        let byte = u32x8::splat(0x00ff_00ff);
        let [a, b, c, d]: [i16x8; 4] = cast([self & byte, second & byte]);
        cast([u8x16::narrow_i16x8(a, b), u8x16::narrow_i16x8(c, d)])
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
    fn shl32(self, by: u32) -> Self {
        self << by
    }

    #[inline(always)]
    fn shr32(self, by: u32) -> Self {
        self >> by
    }

    #[inline(always)]
    fn top_bits32(self) -> u32 {
        cast::<_, i32x8>(self).to_bitmask()
    }

    #[inline(always)]
    fn nonzero32(self) -> u32 {
        self.simd_eq(u32x8::splat(0)).top_bits32() ^ 0xff
    }

    #[inline(always)]
    fn store_kept32(self, words: &mut [u32], kept: u32) {
        let [low, high]: [u32x4; 2] = cast(self);
        write(shuffle_kept(low, kept, 0), words);
        write(shuffle_kept(high, kept >> 4, 0), &mut words[(kept & 15).count_ones() as usize..]);
    }

    #[inline(always)]
    fn under64(self, other: Self) -> u32 {
        (cast::<_, i64x4>(self) - cast::<_, i64x4>(other)).to_bitmask()
    }
}

impl CellVector for u32x8 {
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
}
