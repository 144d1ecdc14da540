//! The AVX2 back end.
//!
//! Every `unsafe` block here has one argument. The intrinsics take and give plain values, so all
//! they need is a CPU that has them. [`Avx2::detect`] checks that, is the only way to make an
//! [`Avx2`], and an `Avx2` is the only way to make a [`Lanes`].
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;

use super::{Backend, CellVector, KEPT_LANES, Vector, read, write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx2(());

#[derive(Clone, Copy)]
pub(crate) struct Lanes(__m256i);

impl Avx2 {
    pub(crate) fn detect() -> Option<Avx2> {
        let present = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt");
        present.then_some(Avx2(()))
    }

    /// Calls `kernel`, which must inline, with the instruction set enabled.
    #[inline(always)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,popcnt")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `self` exists, so the CPU has both features.
        unsafe { enabled(kernel) }
    }
}

/// Evaluates intrinsics where an `Avx2` or a `Lanes` is at hand.
macro_rules! avx2 {
    ($intrinsics:expr) => {
        // SAFETY: see the top of the file.
        unsafe { $intrinsics }
    };
}

macro_rules! binary {
    ($($method:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Lanes) -> Lanes {
            Lanes(avx2!($intrinsic(self.0, other.0)))
        }
    )*};
}

/// Packing and unpacking work within 128-bit halves, so the middle quarters must change places.
const SWAP_MIDDLE: i32 = 0b11_01_10_00;

impl Lanes {
    #[inline(always)]
    fn shuffle32(self, lanes: [u8; 8]) -> Lanes {
        let lanes = avx2!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(lanes))));
        Lanes(avx2!(_mm256_permutevar8x32_epi32(self.0, lanes)))
    }
}

impl Backend for Avx2 {
    type Vector = Lanes;

    #[inline(always)]
    fn load<T: Pod>(self, values: &[T]) -> Lanes {
        Lanes(read(values))
    }

    #[inline(always)]
    fn splat32(self, value: u32) -> Lanes {
        Lanes(avx2!(_mm256_set1_epi32(value as i32)))
    }

    #[inline(always)]
    fn splat16(self, value: u16) -> Lanes {
        Lanes(avx2!(_mm256_set1_epi16(value as i16)))
    }

    #[inline(always)]
    fn spread8(self, bits: u64) -> Lanes {
        let which_byte = self.load(&[[0u8; 8], [1; 8], [2; 8], [3; 8]]);
        let lane_bits = self.load(&[[1u8, 2, 4, 8, 16, 32, 64, 128]; 4]);
        let bytes = self.splat32(bits as u32).look_up8(which_byte);
        (bytes & lane_bits).eq8(lane_bits)
    }

    #[inline(always)]
    fn spread32(self, bits: u32) -> Lanes {
        let lane_bits = self.load(&[1u32, 2, 4, 8, 16, 32, 64, 128]);
        let own_bits = self.splat32(bits) & lane_bits;
        Lanes(avx2!(_mm256_cmpeq_epi32(own_bits.0, lane_bits.0)))
    }

    #[inline(always)]
    fn load_kept32(self, words: &[u32], kept: u32) -> Lanes {
        self.load(words).shuffle32(KEPT_LANES[usize::from(kept as u8)][1]) & self.spread32(kept)
    }

    #[inline(always)]
    fn table(self, entries: [u8; 16]) -> Lanes {
        self.load(&[entries; 2])
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        avx2!(_mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()));
    }
}

impl Vector for Lanes {
    binary!(look_up8 = _mm256_shuffle_epi8, add32 = _mm256_add_epi32, mul32 = _mm256_mullo_epi32);

    #[inline(always)]
    fn store<T: Pod>(self, values: &mut [T]) {
        write(self.0, values);
    }

    #[inline(always)]
    fn without(self, other: Lanes) -> Lanes {
        Lanes(avx2!(_mm256_andnot_si256(other.0, self.0)))
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        avx2!(_mm256_testz_si256(self.0, self.0)) != 0
    }

    #[inline(always)]
    fn top_bits8(self) -> u64 {
        u64::from(avx2!(_mm256_movemask_epi8(self.0)) as u32)
    }

    #[inline(always)]
    fn widen8(self, high: Lanes) -> [Lanes; 2] {
        let low = avx2!(_mm256_permute4x64_epi64::<SWAP_MIDDLE>(self.0));
        let high = avx2!(_mm256_permute4x64_epi64::<SWAP_MIDDLE>(high.0));
        [
            Lanes(avx2!(_mm256_unpacklo_epi8(low, high))),
            Lanes(avx2!(_mm256_unpackhi_epi8(low, high))),
        ]
    }

    #[inline(always)]
    fn low_bytes16(self, second: Lanes) -> Lanes {
        let byte = Lanes(avx2!(_mm256_set1_epi16(0xff)));
        let packed = avx2!(_mm256_packus_epi16((self & byte).0, (second & byte).0));
        Lanes(avx2!(_mm256_permute4x64_epi64::<SWAP_MIDDLE>(packed)))
    }

    #[inline(always)]
    fn shl32(self, by: u32) -> Lanes {
        Lanes(avx2!(_mm256_sll_epi32(self.0, _mm_cvtsi32_si128(by as i32))))
    }

    #[inline(always)]
    fn shr32(self, by: u32) -> Lanes {
        Lanes(avx2!(_mm256_srl_epi32(self.0, _mm_cvtsi32_si128(by as i32))))
    }

    #[inline(always)]
    fn top_bits32(self) -> u32 {
        avx2!(_mm256_movemask_ps(_mm256_castsi256_ps(self.0))) as u32
    }

    #[inline(always)]
    fn nonzero32(self) -> u32 {
        Lanes(avx2!(_mm256_cmpeq_epi32(self.0, _mm256_setzero_si256()))).top_bits32() ^ 0xff
    }

    #[inline(always)]
    fn store_kept32(self, words: &mut [u32], kept: u32) {
        self.shuffle32(KEPT_LANES[usize::from(kept as u8)][0]).store(words);
    }

    #[inline(always)]
    fn under64(self, other: Lanes) -> u32 {
        avx2!(_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_sub_epi64(self.0, other.0)))) as u32
    }
}

impl CellVector for Lanes {
    binary!(
        eq8 = _mm256_cmpeq_epi8,
        sub8 = _mm256_sub_epi8,
        min8 = _mm256_min_epu8,
        eq16 = _mm256_cmpeq_epi16,
        sub16 = _mm256_sub_epi16
    );

    #[inline(always)]
    fn shl16<const N: i32>(self) -> Lanes {
        Lanes(avx2!(_mm256_slli_epi16::<N>(self.0)))
    }

    #[inline(always)]
    fn shr16<const N: i32>(self) -> Lanes {
        Lanes(avx2!(_mm256_srli_epi16::<N>(self.0)))
    }

    #[inline(always)]
    fn rotate16_up(self) -> Lanes {
        // Bytes shift only within 128-bit halves, so each half is joined with the other.
        let swapped = avx2!(_mm256_permute4x64_epi64::<0b01_00_11_10>(self.0));
        Lanes(avx2!(_mm256_alignr_epi8::<14>(self.0, swapped)))
    }

    #[inline(always)]
    fn rotate16_down(self) -> Lanes {
        let swapped = avx2!(_mm256_permute4x64_epi64::<0b01_00_11_10>(self.0));
        Lanes(avx2!(_mm256_alignr_epi8::<2>(swapped, self.0)))
    }

    #[inline(always)]
    fn bits16(self, high: Lanes) -> u32 {
        let packed = avx2!(_mm256_packs_epi16(self.0, high.0));
        Lanes(avx2!(_mm256_permute4x64_epi64::<SWAP_MIDDLE>(packed))).top_bits8() as u32
    }
}

impl BitAnd for Lanes {
    type Output = Lanes;
    binary!(bitand = _mm256_and_si256);
}

impl BitOr for Lanes {
    type Output = Lanes;
    binary!(bitor = _mm256_or_si256);
}

impl BitXor for Lanes {
    type Output = Lanes;
    binary!(bitxor = _mm256_xor_si256);
}
