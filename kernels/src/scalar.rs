//! The naive oracle: every kernel, one cell at a time. It is also the `scalar` level.

use crate::surround::SPAN;
use crate::{
    ByteRange, CELLS, Chance, Cover, Dice, FACES, HALF, Halo, Mask, Offset, Row, Rows, SIDE,
    Surround, cell_at,
};

fn test_cells<T: Copy>(rows: &[Row<T>], out: &mut [u32], test: impl Fn(T) -> bool) {
    for (row, out) in rows.iter().zip(out) {
        *out = (0..SIDE).fold(0, |bits, x| bits | u32::from(test(row[x])) << x);
    }
}

fn target(id: u16, pairs: &[(u16, u16)]) -> u16 {
    pairs.iter().find(|pair| pair.0 == id).map_or(id, |pair| pair.1)
}

pub(crate) fn members(ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    test_cells(ids, out, |id| set.contains(&id));
}

pub(crate) fn in_range(bytes: &[Row<u8>], range: ByteRange, out: &mut [u32]) {
    test_cells(bytes, out, |byte| range.contains(byte));
}

pub(crate) fn replace(ids: &mut Rows<u16>, pairs: &[(u16, u16)]) -> usize {
    let mut changed = 0;
    for id in ids.as_flattened_mut() {
        let new = target(*id, pairs);
        changed += usize::from(new != *id);
        *id = new;
    }
    changed
}

pub(crate) fn replace_where(ids: &mut Rows<u16>, pairs: &[(u16, u16)], cells: &Mask) {
    let ids = ids.as_flattened_mut();
    cells.cells().for_each(|cell| ids[cell] = target(ids[cell], pairs));
}

pub(crate) fn fill_where<T: Copy>(plane: &mut Rows<T>, value: T, cells: &Mask) {
    cells.cells().for_each(|cell| plane.as_flattened_mut()[cell] = value);
}

pub(crate) fn add_differences<T: PartialEq>(a: &Rows<T>, b: &Rows<T>, out: &mut Mask) {
    for (cell, (a, b)) in a.as_flattened().iter().zip(b.as_flattened()).enumerate() {
        if a != b {
            out.set(cell, true);
        }
    }
}

pub(crate) fn count_id(ids: &[Row<u16>], id: u16) -> usize {
    ids.as_flattened().iter().filter(|&&other| other == id).count()
}

pub(crate) fn contains_id(ids: &[Row<u16>], id: u16) -> bool {
    ids.as_flattened().contains(&id)
}

pub(crate) fn distinct_ids(ids: &[Row<u16>]) -> Vec<u16> {
    let set: std::collections::BTreeSet<u16> = ids.as_flattened().iter().copied().collect();
    set.into_iter().collect()
}

pub(crate) fn count_cells(cells: &Mask) -> usize {
    cells.cells().count()
}

pub(crate) fn keep_with_neighbours(cells: &mut Mask, halo: &Halo, at: &[Offset], at_least: u8) {
    for cell in 0..CELLS {
        if cells.contains(cell) {
            let here = cell_at(cell);
            let passes = |step: &&Offset| {
                halo.contains([0, 1, 2].map(|axis| here[axis] as i32 + i32::from(step[axis])))
            };
            cells.set(cell, at.iter().filter(passes).count() >= usize::from(at_least));
        }
    }
}

pub(crate) fn keep_by_chance(cells: &mut Mask, dice: Dice, chance: Chance) {
    for cell in 0..CELLS {
        cells.set(cell, cells.contains(cell) && dice.hits(cell, chance));
    }
}

pub(crate) fn exposed_faces(cells: &Mask, covers: &[Cover<'_>], out: &mut [Mask; 6]) -> bool {
    for (face, out) in out.iter_mut().enumerate() {
        *out = *cells;
        for cover in covers.iter().filter(|cover| cover.faces >> face & 1 != 0) {
            let mut hidden = *cover.among;
            hidden &= out;
            keep_with_neighbours(&mut hidden, cover.halo, &[FACES[face]], 1);
            out.remove(&hidden);
        }
    }
    !out.iter().all(Mask::is_empty)
}

pub(crate) fn sort_cells(ids: &[Row<u16>], _: &[u16], sets: &[Vec<u16>], out: &mut [u32]) {
    sets.iter().zip(out.chunks_exact_mut(ids.len())).for_each(|(set, out)| members(ids, set, out));
}

pub(crate) fn choose_ids(ids: &mut Rows<u16>, values: [u16; 2], cells: &Mask) {
    for (cell, id) in ids.as_flattened_mut().iter_mut().enumerate() {
        *id = values[usize::from(cells.contains(cell))];
    }
}

pub(crate) fn keep_earlier(bits: &mut [u64], times: &[u64], cutoff: u64) {
    for (i, _) in times.iter().enumerate().filter(|(_, time)| **time >= cutoff) {
        bits[i / 64] &= !(1 << (i % 64));
    }
}

pub(crate) fn keep_members(ids: &[Row<u16>], set: &[u16], invert: bool, bits: &mut [u32]) {
    let mut kept = vec![0; ids.len()];
    test_cells(ids, &mut kept, |id| set.contains(&id) != invert);
    bits.iter_mut().zip(kept).for_each(|(bits, kept)| *bits &= kept);
}

pub(crate) fn grow(cells: &Surround, open: &Surround, within: usize, out: &mut Surround) -> bool {
    let has = |set: &Surround, [x, y, z]: [usize; 3]| x < SPAN && set.0[z][y] >> x & 1 != 0;
    let (near, mut grew) = (HALF - within..HALF + SIDE + within, false);
    for (z, y) in near.clone().flat_map(|z| near.clone().map(move |y| (z, y))) {
        out.0[z][y] = cells.0[z][y];
        for x in (0..SPAN).filter(|&x| has(open, [x, y, z]) && !has(cells, [x, y, z])) {
            let beside = |step: &Offset| {
                has(cells, [0, 1, 2].map(|i| [x, y, z][i].wrapping_add_signed(step[i].into())))
            };
            if FACES.iter().any(beside) {
                out.0[z][y] |= 1 << x;
                grew = true;
            }
        }
    }
    grew
}

pub(crate) fn write_bits(bytes: &mut Rows<u8>, bits: &[Mask; 8], cells: &Mask) {
    for cell in cells.cells() {
        let byte = bits.iter().rev().fold(0, |byte, bit| byte << 1 | u8::from(bit.contains(cell)));
        bytes.as_flattened_mut()[cell] = byte;
    }
}
