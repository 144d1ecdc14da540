//! Tests of a plane's values, which yield masks.

use super::TABLE_FROM;
use crate::backend::{Backend, Vector};
use crate::{ByteRange, HALF, Mask, Row, Rows};

#[inline(always)]
pub(crate) fn members<B: Backend>(b: B, ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    match *set {
        [] => out.fill(0),
        [p] => members_of::<B, 1, false>(b, ids, [p], out),
        [p, q] => members_of::<B, 2, false>(b, ids, [p, q], out),
        [p, q, r] => members_of::<B, 3, false>(b, ids, [p, q, r], out),
        _ if set.len() >= TABLE_FROM => members_by_table(ids, set, out),
        _ => {
            out.fill(0);
            for group in set.chunks(4) {
                let mut padded = [group[0]; 4];
                padded[..group.len()].copy_from_slice(group);
                members_of::<B, 4, true>(b, ids, padded, out);
            }
        }
    }
}

#[inline(always)]
fn members_of<B: Backend, const N: usize, const ADD: bool>(
    b: B,
    ids: &[Row<u16>],
    set: [u16; N],
    out: &mut [u32],
) {
    for (row, out) in ids.iter().zip(out) {
        let (low, high) = (b.load(row), b.load(&row[HALF..]));
        let (mut in_low, mut in_high) = (b.zero(), b.zero());
        for id in set {
            in_low = in_low | low.eq16(b.splat16(id));
            in_high = in_high | high.eq16(b.splat16(id));
        }
        *out = in_low.bits16(in_high) | if ADD { *out } else { 0 };
    }
}

fn members_by_table(ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    let mut table = vec![false; set.iter().max().map_or(0, |&max| usize::from(max) + 1)];
    set.iter().for_each(|&id| table[usize::from(id)] = true);
    for (row, out) in ids.iter().zip(out) {
        let member = |id: &u16| u32::from(table.get(usize::from(*id)) == Some(&true));
        *out = row.iter().rev().fold(0, |bits, id| bits << 1 | member(id));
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
    let cutoff = b.load(&[cutoff.min(1 << 63); 4]);
    for (word, times) in bits.iter_mut().zip(times.as_chunks::<64>().0) {
        if *word != 0 {
            let mut earlier = 0;
            for i in (0..64).step_by(4) {
                earlier |= u64::from(b.load(&times[i..]).sub64(cutoff).signs64()) << i;
            }
            *word &= earlier;
        }
    }
}
