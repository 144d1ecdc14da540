//! Kernels that write to a plane.

use super::{MASK_ROWS, TABLE_FROM};
use crate::backend::{Backend, Vector};
use crate::{CELLS, HALF, Mask, Rows};

#[inline(always)]
pub(crate) fn replace<B: Backend>(b: B, ids: &mut Rows<u16>, pairs: &[(u16, u16)]) -> usize {
    if pairs.len() >= TABLE_FROM {
        return replace_by_table(ids, pairs, &Mask::FULL);
    }
    if let [(source, target)] = *pairs
        && source != target
    {
        return replace_one(b, ids, source, target);
    }
    unrolled!(pairs => {
        // A lane counts at most 1,024 cells, one a row.
        let (mut kept_low, mut kept_high) = (b.zero(), b.zero());
        for row in ids {
            let (low, high) = (b.load(row), b.load(&row[HALF..]));
            let (flip_low, flip_high) = flips(b, low, high, pairs);
            (low ^ flip_low).store(row);
            (high ^ flip_high).store(&mut row[HALF..]);
            kept_low = kept_low.sub16(flip_low.eq16(b.zero()));
            kept_high = kept_high.sub16(flip_high.eq16(b.zero()));
        }
        CELLS - kept_low.sum16() - kept_high.sum16()
    })
}

/// The comparison is also the count. A lane counts at most 2,048 cells.
#[inline(always)]
fn replace_one<B: Backend>(b: B, ids: &mut Rows<u16>, source: u16, target: u16) -> usize {
    let (source, flip, mut count) = (b.splat16(source), b.splat16(source ^ target), b.zero());
    for rows in ids.as_flattened_mut().as_chunks_mut::<{ 4 * HALF }>().0 {
        let old = [
            b.load(rows),
            b.load(&rows[HALF..]),
            b.load(&rows[2 * HALF..]),
            b.load(&rows[3 * HALF..]),
        ];
        let hit =
            [old[0].eq16(source), old[1].eq16(source), old[2].eq16(source), old[3].eq16(source)];
        for i in 0..4 {
            (old[i] ^ (hit[i] & flip)).store(&mut rows[i * HALF..]);
            count = count.sub16(hit[i]);
        }
    }
    count.sum16()
}

#[inline(always)]
pub(crate) fn replace_where<B: Backend>(
    b: B,
    ids: &mut Rows<u16>,
    pairs: &[(u16, u16)],
    cells: &Mask,
) {
    if pairs.len() >= TABLE_FROM {
        replace_by_table(ids, pairs, cells);
        return;
    }
    unrolled!(pairs => {
        // Eight rows are skipped together: a branch for each row would be mispredicted often.
        for (rows, masks) in ids.chunks_exact_mut(MASK_ROWS).zip(cells.0.chunks_exact(MASK_ROWS)) {
            if b.load(masks).is_zero() {
                continue;
            }
            for (row, &bits) in rows.iter_mut().zip(masks) {
                let (low, high) = (b.load(row), b.load(&row[HALF..]));
                let (flip_low, flip_high) = flips(b, low, high, pairs);
                (low ^ (flip_low & b.spread16(bits as u16))).store(row);
                (high ^ (flip_high & b.spread16((bits >> HALF) as u16))).store(&mut row[HALF..]);
            }
        }
    });
}

/// For the two halves of a row, the bits that turn each id into its target.
#[inline(always)]
fn flips<B: Backend>(
    b: B,
    low: B::Vector,
    high: B::Vector,
    pairs: &[(u16, u16)],
) -> (B::Vector, B::Vector) {
    let (mut flip_low, mut flip_high) = (b.zero(), b.zero());
    for &(source, target) in pairs {
        let (source, flip) = (b.splat16(source), b.splat16(source ^ target));
        flip_low = flip_low | (low.eq16(source) & flip);
        flip_high = flip_high | (high.eq16(source) & flip);
    }
    (flip_low, flip_high)
}

fn replace_by_table(ids: &mut Rows<u16>, pairs: &[(u16, u16)], cells: &Mask) -> usize {
    let last = pairs.iter().map(|pair| pair.0).max().unwrap_or(0);
    let mut flips = vec![0; usize::from(last) + 1];
    pairs.iter().for_each(|&(source, target)| flips[usize::from(source)] = source ^ target);
    let mut changed = 0;
    for (row, &bits) in ids.iter_mut().zip(&cells.0).filter(|(_, bits)| **bits != 0) {
        for (x, id) in row.iter_mut().enumerate() {
            let flip = flips.get(usize::from(*id)).copied().unwrap_or(0) * (bits >> x & 1) as u16;
            changed += usize::from(flip != 0);
            *id ^= flip;
        }
    }
    changed
}

#[inline(always)]
pub(crate) fn fill_where<B: Backend>(b: B, bytes: &mut Rows<u8>, value: u8, cells: &Mask) {
    for (row, &bits) in bytes.iter_mut().zip(&cells.0) {
        let chosen = b.spread8(bits);
        (b.load(row).without(chosen) | (b.splat8(value) & chosen)).store(row);
    }
}

#[inline(always)]
pub(crate) fn fill_ids_where<B: Backend>(b: B, ids: &mut Rows<u16>, value: u16, cells: &Mask) {
    let value = b.splat16(value);
    for (rows, masks) in ids.chunks_exact_mut(MASK_ROWS).zip(cells.0.chunks_exact(MASK_ROWS)) {
        if b.load(masks).is_zero() {
            continue;
        }
        // Reading the halves of a mask's rows from memory lets each be broadcast by its load.
        let halves: &[u16] = bytemuck::cast_slice(masks);
        for (half_row, &bits) in rows.as_flattened_mut().chunks_exact_mut(HALF).zip(halves) {
            let old = b.load(half_row);
            (old ^ ((old ^ value) & b.spread16(bits))).store(half_row);
        }
    }
}

#[inline(always)]
pub(crate) fn choose_ids<B: Backend>(b: B, ids: &mut Rows<u16>, values: [u16; 2], cells: &Mask) {
    let (outside, flip) = (b.splat16(values[0]), b.splat16(values[0] ^ values[1]));
    let halves: &[u16] = bytemuck::cast_slice(&cells.0);
    for (half_row, &bits) in ids.as_flattened_mut().chunks_exact_mut(HALF).zip(halves) {
        (outside ^ (flip & b.spread16(bits))).store(half_row);
    }
}
