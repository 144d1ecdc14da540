//! Kernels that say what a plane holds.

use super::TABLE_FROM;
use crate::backend::{Backend, Vector};
use crate::{HALF, Mask, ROWS, Row};

#[inline(always)]
pub(crate) fn count_id<B: Backend>(b: B, ids: &[Row<u16>], id: u16) -> usize {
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
pub(crate) fn contains_id<B: Backend>(b: B, ids: &[Row<u16>], id: u16) -> bool {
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
pub(crate) fn distinct_ids<B: Backend>(b: B, ids: &[Row<u16>]) -> Vec<u16> {
    let mut seen: Vec<u16> = Vec::new();
    for row in ids {
        let (low, high) = (b.load(row), b.load(&row[HALF..]));
        let (mut known_low, mut known_high) = (b.zero(), b.zero());
        for &id in &seen {
            known_low = known_low | low.eq16(b.splat16(id));
            known_high = known_high | high.eq16(b.splat16(id));
        }
        if (known_low & known_high).bits8() != u32::MAX {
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

/// Takes the back end only to be compiled with its population count.
#[inline(always)]
pub(crate) fn count_cells<B: Backend>(_: B, cells: &Mask) -> usize {
    let mut count = 0;
    for row in &cells.0 {
        count += row.count_ones();
    }
    count as usize
}
