//! The naive oracle: every kernel, one cell at a time. It is also the `scalar` level.

use crate::{
    Block, BlockMask, ByteRange, CELLS, Chance, Cover, Dice, FACES, HALF, Halo, Mask, Offset, Row,
    Rows, SIDE, cell_at,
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

pub(crate) fn grow(
    cells: &BlockMask,
    beside: &[&BlockMask; 6],
    open: &BlockMask,
    out: &mut BlockMask,
) -> bool {
    *out = BlockMask::EMPTY;
    for cell @ [x, y, z] in
        block_cells().filter(|&cell| open.contains(cell) && !cells.contains(cell))
    {
        let is_lit = |(step, other): (&Offset, &&BlockMask)| {
            let near = [0, 1, 2].map(|i| cell[i].wrapping_add_signed(step[i].into()));
            let mask = if near.iter().all(|&part| part < HALF) { cells } else { other };
            mask.contains(near.map(|part| part % HALF))
        };
        out.0[y].0[z] |= u16::from(FACES.iter().zip(beside).any(is_lit)) << x;
    }
    *out != BlockMask::EMPTY
}

pub(crate) fn write_bits(bytes: &mut Block<u8>, parts: &[(u8, &BlockMask)], cells: &BlockMask) {
    for (byte, cell) in bytes.iter_mut().zip(block_cells()).filter(|it| cells.contains(it.1)) {
        *byte = parts.iter().filter(|part| part.1.contains(cell)).fold(0, |all, part| all | part.0);
    }
}

/// The cells of a [`Block`], in its order.
fn block_cells() -> impl Iterator<Item = [usize; 3]> {
    (0..HALF * HALF * HALF).map(|index| [index % HALF, index / HALF % HALF, index / HALF / HALF])
}
