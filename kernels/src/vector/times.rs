//! The comparison of many times with one.

use crate::backend::{Backend, Vector};

/// Times in a cache line.
const LINE: usize = 8;

#[inline(always)]
pub(crate) fn prefetch_times<B: Backend>(b: B, bits: &[u64], times: &[u64]) {
    for (word, times) in bits.iter().zip(times.as_chunks::<64>().0) {
        let mut left = *word;
        while left != 0 {
            let bit = left.trailing_zeros() as usize % 64;
            b.prefetch(&times[bit]);
            left &= !(0xff << (bit / LINE * LINE));
        }
    }
}

#[inline(always)]
pub(crate) fn keep_earlier<B: Backend>(b: B, bits: &mut [u64], times: &[u64], cutoff: u64) {
    let times = times.as_chunks::<64>().0;
    let lanes = B::BYTES / size_of::<u64>();
    let limit = b.load(&[cutoff.min(1 << 63); 8]);
    for (word, times) in bits.iter_mut().zip(times) {
        // A few times are cheaper to read one by one than their word's eight cache lines.
        if word.count_ones() <= 12 {
            let mut left = *word;
            while left != 0 {
                let bit = left.trailing_zeros() % 64;
                *word ^= u64::from(times[bit as usize] >= cutoff) << bit;
                left &= left - 1;
            }
        } else {
            let mut earlier = 0;
            for i in (0..64).step_by(lanes) {
                earlier |= u64::from(b.load(&times[i..]).under64(limit)) << i;
            }
            *word &= earlier;
        }
    }
}
