//! Kernels on flat rows of ids and bytes, as codecs have them.

use crate::backend::{CellBackend, CellVector, Vector};
use crate::{ByteRange, HALF, ROWS, Row};

/// From this many ids on, one table look-up a cell beats a vector comparison for each id.
const TABLE_FROM: usize = 28;

#[inline(always)]
pub(crate) fn count_id<B: CellBackend>(b: B, ids: &[Row<u16>], id: u16) -> usize {
    let mut total = 0;
    // A leaf's worth at a time, so that no lane overflows.
    for rows in ids.chunks(ROWS) {
        let (mut low, mut high) = (b.zero(), b.zero());
        for row in rows {
            low = low.sub16(b.load(row).eq16(b.splat16(id)));
            high = high.sub16(b.load(&row[HALF..]).eq16(b.splat16(id)));
        }
        total += low.sum16() + high.sum16();
    }
    total
}

#[inline(always)]
pub(crate) fn contains_id<B: CellBackend>(b: B, ids: &[Row<u16>], id: u16) -> bool {
    let id = b.splat16(id);
    for rows in ids.chunks(16) {
        let mut found = b.zero();
        for row in rows {
            found = found | b.load(row).eq16(id) | b.load(&row[HALF..]).eq16(id);
        }
        if !found.is_zero() {
            return true;
        }
    }
    false
}

#[inline(always)]
pub(crate) fn distinct_ids<B: CellBackend>(b: B, ids: &[Row<u16>]) -> Vec<u16> {
    let mut seen: Vec<u16> = Vec::new();
    for row in ids {
        let (low, high) = (b.load(row), b.load(&row[HALF..]));
        let (mut known_low, mut known_high) = (b.zero(), b.zero());
        for &id in &seen {
            known_low = known_low | low.eq16(b.splat16(id));
            known_high = known_high | high.eq16(b.splat16(id));
        }
        if (known_low & known_high).top_bits8() != u32::MAX.into() {
            for id in row {
                if !seen.contains(id) {
                    seen.push(*id);
                }
            }
            if seen.len() >= TABLE_FROM {
                return distinct_by_table(ids);
            }
        }
    }
    seen.sort_unstable();
    seen
}

fn distinct_by_table(ids: &[Row<u16>]) -> Vec<u16> {
    let ids = ids.as_flattened();
    let last = ids.iter().copied().max().unwrap_or(0);
    let mut seen = vec![false; usize::from(last) + 1];
    ids.iter().for_each(|&id| seen[usize::from(id)] = true);
    (0..=last).filter(|&id| seen[usize::from(id)]).collect()
}

#[inline(always)]
pub(crate) fn members<B: CellBackend>(b: B, ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    match *set {
        [p] => few_members(b, ids, &[p], out),
        [p, q] => few_members(b, ids, &[p, q], out),
        _ if set.len() < TABLE_FROM => few_members(b, ids, set, out),
        _ => members_by_table(ids, set, out),
    }
}

#[inline(always)]
fn few_members<B: CellBackend>(b: B, ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    for (row, out) in ids.iter().zip(out) {
        let (low, high) = (b.load(row), b.load(&row[HALF..]));
        let (mut in_low, mut in_high) = (b.zero(), b.zero());
        for &id in set {
            in_low = in_low | low.eq16(b.splat16(id));
            in_high = in_high | high.eq16(b.splat16(id));
        }
        *out = in_low.bits16(in_high);
    }
}

fn members_by_table(ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    let mut table = vec![false; set.iter().max().map_or(0, |&max| usize::from(max) + 1)];
    set.iter().for_each(|&id| table[usize::from(id)] = true);
    let member = |id: &u16| u32::from(table.get(usize::from(*id)) == Some(&true));
    for (row, out) in ids.iter().zip(out) {
        *out = row.iter().rev().fold(0, |bits, id| bits << 1 | member(id));
    }
}

#[inline(always)]
pub(crate) fn in_range<B: CellBackend>(b: B, bytes: &[Row<u8>], range: ByteRange, out: &mut [u32]) {
    let Some(span) = range.max.checked_sub(range.min) else {
        return out.fill(0);
    };
    let (bits, min, span) = (b.splat8(range.bits), b.splat8(range.min), b.splat8(span));
    for (row, out) in bytes.iter().zip(out) {
        // A value under `min` wraps round to one over `span`.
        let above_min = (b.load(row) & bits).sub8(min);
        *out = above_min.min8(span).eq8(above_min).top_bits8() as u32;
    }
}
