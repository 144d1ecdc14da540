//! Tests of a plane's values, which yield masks.

use super::{MASK_ROWS, TABLE_FROM};
use crate::backend::{Backend, Vector};
use crate::{ByteRange, HALF, Mask, Row, Rows, SIDE};

#[inline(always)]
pub(crate) fn members<B: Backend>(b: B, ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    let len = ids.len().min(out.len());
    out[..len].fill(!0);
    keep_members(b, ids, set, false, out);
}

#[inline(always)]
pub(crate) fn keep_members<B: Backend>(
    b: B,
    ids: &[Row<u16>],
    set: &[u16],
    invert: bool,
    bits: &mut [u32],
) {
    let flip = u32::from(invert).wrapping_neg();
    if set.len() >= TABLE_FROM {
        return keep_by_table(ids, set, flip, bits);
    }
    let len = ids.len().min(bits.len());
    let ((groups, rest), (bit_groups, rest_bits)) =
        (ids[..len].as_chunks::<MASK_ROWS>(), bits[..len].as_chunks_mut::<MASK_ROWS>());
    unrolled!(set => {
        for (rows, bits) in groups.iter().zip(bit_groups) {
            if !b.load(bits).is_zero() {
                for (row, bits) in rows.iter().zip(bits) {
                    *bits &= row_members(b, row, set) ^ flip;
                }
            }
        }
    });
    for (row, bits) in rest.iter().zip(rest_bits) {
        *bits &= row_members(b, row, set) ^ flip;
    }
}

#[inline(always)]
fn row_members<B: Backend>(b: B, row: &Row<u16>, set: &[u16]) -> u32 {
    let (low, high) = (b.load(row), b.load(&row[HALF..]));
    let (mut in_low, mut in_high) = (b.zero(), b.zero());
    for &id in set {
        in_low = in_low | low.eq16(b.splat16(id));
        in_high = in_high | high.eq16(b.splat16(id));
    }
    in_low.bits16(in_high)
}

/// A slab's ids are packed to bytes once, so a set costs half the comparisons and no packing.
#[inline(always)]
pub(crate) fn sort_cells<B: Backend>(
    b: B,
    ids: &[Row<u16>],
    known: &[u16],
    sets: &[Vec<u16>],
    out: &mut [u32],
) {
    let mut bytes = [0u64; 4];
    known.iter().for_each(|&id| bytes[usize::from(id as u8 / 64)] |= 1 << (id % 64));
    if bytes.iter().map(|word| word.count_ones()).sum::<u32>() < known.len() as u32 {
        for (set, out) in sets.iter().zip(out.chunks_exact_mut(ids.len())) {
            members(b, ids, set, out);
        }
        return;
    }
    for (first, slab) in (0..).step_by(SIDE).zip(ids.as_chunks::<SIDE>().0) {
        let mut packed = [b.zero(); SIDE];
        for (packed, row) in packed.iter_mut().zip(slab) {
            *packed = b.load(row).low_bytes(b.load(&row[HALF..]));
        }
        for (index, set) in sets.iter().enumerate() {
            let (set, out) = (&set[..], &mut out[index * ids.len() + first..][..SIDE]);
            unrolled!(set => {
                for (out, packed) in out.iter_mut().zip(packed) {
                    let mut hit = b.zero();
                    for &id in set {
                        hit = hit | packed.eq8(b.splat8(id as u8));
                    }
                    *out = hit.bits8();
                }
            });
        }
    }
}

fn keep_by_table(ids: &[Row<u16>], set: &[u16], flip: u32, bits: &mut [u32]) {
    let mut table = vec![false; set.iter().max().map_or(0, |&max| usize::from(max) + 1)];
    set.iter().for_each(|&id| table[usize::from(id)] = true);
    for (row, bits) in ids.iter().zip(bits).filter(|(_, bits)| **bits != 0) {
        let member = |id: &u16| u32::from(table.get(usize::from(*id)) == Some(&true));
        *bits &= row.iter().rev().fold(0, |bits, id| bits << 1 | member(id)) ^ flip;
    }
}

#[inline(always)]
pub(crate) fn in_range<B: Backend>(b: B, bytes: &[Row<u8>], range: ByteRange, out: &mut [u32]) {
    let Some(span) = range.max.checked_sub(range.min) else {
        return out.fill(0);
    };
    let (bits, min, span) = (b.splat8(range.bits), b.splat8(range.min), b.splat8(span));
    for (row, out) in bytes.iter().zip(out) {
        // A value under `min` wraps round to one over `span`.
        let above_min = (b.load(row) & bits).sub8(min);
        *out = above_min.min8(span).eq8(above_min).bits8();
    }
}

#[inline(always)]
pub(crate) fn add_id_differences<B: Backend>(b: B, p: &Rows<u16>, q: &Rows<u16>, out: &mut Mask) {
    for ((p, q), out) in p.iter().zip(q).zip(&mut out.0) {
        let high = b.load(&p[HALF..]).eq16(b.load(&q[HALF..]));
        *out |= !b.load(p).eq16(b.load(q)).bits16(high);
    }
}

#[inline(always)]
pub(crate) fn add_byte_differences<B: Backend>(b: B, p: &Rows<u8>, q: &Rows<u8>, out: &mut Mask) {
    for ((p, q), out) in p.iter().zip(q).zip(&mut out.0) {
        *out |= !b.load(p).eq8(b.load(q)).bits8();
    }
}

#[inline(always)]
pub(crate) fn keep_earlier<B: Backend>(b: B, bits: &mut [u64], times: &[u64], cutoff: u64) {
    let (limit, cutoff) = (cutoff, b.load(&[cutoff.min(1 << 63); 4]));
    for (word, times) in bits.iter_mut().zip(times.as_chunks::<64>().0) {
        // A few times are cheaper to read one by one than their word's eight cache lines.
        if word.count_ones() <= 12 {
            let mut left = *word;
            while left != 0 {
                let bit = left.trailing_zeros() % 64;
                *word ^= u64::from(times[bit as usize] >= limit) << bit;
                left &= left - 1;
            }
        } else {
            let mut earlier = 0;
            for i in (0..64).step_by(4) {
                earlier |= u64::from(b.load(&times[i..]).sub64(cutoff).signs64()) << i;
            }
            *word &= earlier;
        }
    }
}
