//! The AVX-512 back end.
//!
//! Every `unsafe` block here has one argument. The intrinsics take and give plain values, so all
//! they need is a CPU that has them. [`Avx512::detect`] checks that, is the only way to make an
//! [`Avx512`], and an `Avx512` is the only way to make a [`Lanes`].
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::Pod;

use super::{Avx2, Backend, Vector, read, write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Avx512(Avx2);

#[derive(Clone, Copy)]
pub(crate) struct Lanes(__m512i);

impl Avx512 {
    pub(crate) fn detect() -> Option<Avx512> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        Avx2::detect().filter(|_| present).map(Avx512)
    }

    /// The back end for kernels on a mapblock's cells.
    pub(crate) fn narrow(self) -> Avx2 {
        self.0
    }

    /// Calls `kernel`, which must inline, with the instruction set enabled.
    #[inline(always)]
    pub(crate) fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,popcnt")]
        fn enabled<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `self` exists, so the CPU has all of these features.
        unsafe { enabled(kernel) }
    }
}

/// Evaluates intrinsics where an `Avx512` or a `Lanes` is at hand.
macro_rules! avx512 {
    ($intrinsics:expr) => {
        // SAFETY: see the top of the file.
        unsafe { $intrinsics }
    };
}

macro_rules! binary {
    ($($method:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $method(self, other: Lanes) -> Lanes {
            Lanes(avx512!($intrinsic(self.0, other.0)))
        }
    )*};
}

impl Lanes {
    /// Packing and unpacking work within 128-bit quarters, so the eighths must change places.
    #[inline(always)]
    fn shuffle64(self, lanes: [u64; 8]) -> Lanes {
        Lanes(avx512!(_mm512_permutexvar_epi64(read(&lanes), self.0)))
    }
}

impl Backend for Avx512 {
    type Vector = Lanes;

    #[inline(always)]
    fn load<T: Pod>(self, values: &[T]) -> Lanes {
        Lanes(read(values))
    }

    #[inline(always)]
    fn splat32(self, value: u32) -> Lanes {
        Lanes(avx512!(_mm512_set1_epi32(value as i32)))
    }

    #[inline(always)]
    fn spread8(self, bits: u64) -> Lanes {
        Lanes(avx512!(_mm512_movm_epi8(bits)))
    }

    #[inline(always)]
    fn spread32(self, bits: u32) -> Lanes {
        Lanes(avx512!(_mm512_movm_epi32(bits as u16)))
    }

    #[inline(always)]
    fn load_kept32(self, words: &[u32], kept: u32) -> Lanes {
        Lanes(avx512!(_mm512_maskz_expand_epi32(kept as u16, read(words))))
    }

    #[inline(always)]
    fn table(self, entries: [u8; 16]) -> Lanes {
        self.load(&[entries; 4])
    }

    #[inline(always)]
    fn prefetch<T>(self, value: &T) {
        self.0.prefetch(value);
    }
}

impl Vector for Lanes {
    binary!(look_up8 = _mm512_shuffle_epi8, add32 = _mm512_add_epi32, mul32 = _mm512_mullo_epi32);

    #[inline(always)]
    fn store<T: Pod>(self, values: &mut [T]) {
        write(self.0, values);
    }

    #[inline(always)]
    fn without(self, other: Lanes) -> Lanes {
        Lanes(avx512!(_mm512_andnot_si512(other.0, self.0)))
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.nonzero32() == 0
    }

    #[inline(always)]
    fn top_bits8(self) -> u64 {
        avx512!(_mm512_movepi8_mask(self.0))
    }

    #[inline(always)]
    fn widen8(self, high: Lanes) -> [Lanes; 2] {
        const DEALT: [u64; 8] = [0, 4, 1, 5, 2, 6, 3, 7];
        let low = self.shuffle64(DEALT).0;
        let high = high.shuffle64(DEALT).0;
        [
            Lanes(avx512!(_mm512_unpacklo_epi8(low, high))),
            Lanes(avx512!(_mm512_unpackhi_epi8(low, high))),
        ]
    }

    #[inline(always)]
    fn low_bytes16(self, second: Lanes) -> Lanes {
        let byte = Lanes(avx512!(_mm512_set1_epi16(0xff)));
        let packed = Lanes(avx512!(_mm512_packus_epi16((self & byte).0, (second & byte).0)));
        packed.shuffle64([0, 2, 4, 6, 1, 3, 5, 7])
    }

    #[inline(always)]
    fn shl32(self, by: u32) -> Lanes {
        Lanes(avx512!(_mm512_sll_epi32(self.0, _mm_cvtsi32_si128(by as i32))))
    }

    #[inline(always)]
    fn shr32(self, by: u32) -> Lanes {
        Lanes(avx512!(_mm512_srl_epi32(self.0, _mm_cvtsi32_si128(by as i32))))
    }

    #[inline(always)]
    fn top_bits32(self) -> u32 {
        avx512!(_mm512_movepi32_mask(self.0)).into()
    }

    #[inline(always)]
    fn nonzero32(self) -> u32 {
        avx512!(_mm512_test_epi32_mask(self.0, self.0)).into()
    }

    #[inline(always)]
    fn store_kept32(self, words: &mut [u32], kept: u32) {
        // In a register: compressing straight to memory is very slow on Zen 4.
        Lanes(avx512!(_mm512_maskz_compress_epi32(kept as u16, self.0))).store(words);
    }

    #[inline(always)]
    fn under64(self, other: Lanes) -> u32 {
        avx512!(_mm512_cmplt_epu64_mask(self.0, other.0)).into()
    }
}

impl BitAnd for Lanes {
    type Output = Lanes;
    binary!(bitand = _mm512_and_si512);
}

impl BitOr for Lanes {
    type Output = Lanes;
    binary!(bitor = _mm512_or_si512);
}

impl BitXor for Lanes {
    type Output = Lanes;
    binary!(bitxor = _mm512_xor_si512);
}
