//! The naive oracle: every kernel, one cell at a time. It is also the `scalar` level.

use std::ops::Range;

use crate::halo::source_range;
use crate::pattern::Term;
use crate::{
    BLOCK_CELLS, Blended, Block, BlockBits, BlockMask, ByteRange, CELLS, Chance, Cover, Dice,
    FACES, HALF, Halo, Mask, Offset, Outline, PackedSides, ROWS, Row, SIDE, SideWords, Slab,
    cell_at, cell_index, eighth_corner, eighth_of,
};

fn bit(slabs: &[Slab], cell: usize) -> bool {
    slabs.as_flattened()[cell / SIDE] >> (cell % SIDE) & 1 != 0
}

fn set_bit(slabs: &mut [Slab], cell: usize, is_set: bool) {
    let row = &mut slabs.as_flattened_mut()[cell / SIDE];
    *row = *row & !(1 << (cell % SIDE)) | u32::from(is_set) << (cell % SIDE);
}

fn fits(planes: &[&[Slab]], terms: &[Term], cell: usize) -> bool {
    let code = planes.iter().rev().fold(0, |code, plane| code << 1 | u16::from(bit(plane, cell)));
    terms.iter().any(|term| code & term.bits == term.value)
}

pub(crate) fn keep_fitting(
    planes: &[&[Slab]],
    terms: &[Term],
    invert: bool,
    cells: &mut [Slab],
) -> bool {
    for cell in 0..cells.len() * ROWS {
        set_bit(cells, cell, bit(cells, cell) && fits(planes, terms, cell) != invert);
    }
    cells.as_flattened().iter().any(|&row| row != 0)
}

pub(crate) fn any_fitting(
    planes: &[&[Slab]],
    terms: &[Term],
    invert: bool,
    cells: &[Slab],
) -> bool {
    (0..cells.len() * ROWS).any(|cell| bit(cells, cell) && fits(planes, terms, cell) != invert)
}

pub(crate) fn blend(old: &Mask, new: &Mask, cells: &Mask, out: &mut Mask) -> Blended {
    for cell in 0..CELLS {
        out.set(cell, if cells.contains(cell) { new.contains(cell) } else { old.contains(cell) });
    }
    match count_cells(out) {
        _ if out == old => Blended::Unchanged,
        0 => Blended::Uniform(false),
        CELLS => Blended::Uniform(true),
        _ => Blended::Mixed,
    }
}

pub(crate) fn fill_slabs(cells: &mut Mask, set: u32) {
    (0..CELLS).for_each(|cell| cells.set(cell, set >> cell_at(cell)[2] & 1 != 0));
}

pub(crate) fn fill_eighths(cells: &mut Mask, set: u8) {
    (0..CELLS).for_each(|cell| cells.set(cell, set >> eighth_of(cell_at(cell)) & 1 != 0));
}

pub(crate) fn add_differences(a: &Mask, b: &Mask, out: &mut Mask) {
    for cell in (0..CELLS).filter(|&cell| a.contains(cell) != b.contains(cell)) {
        out.set(cell, true);
    }
}

pub(crate) fn add_cells(cells: &Mask, out: &mut Mask) -> bool {
    let overlaps = cells.cells().any(|cell| out.contains(cell));
    cells.cells().for_each(|cell| out.set(cell, true));
    overlaps
}

pub(crate) fn remove_cells(cells: &Mask, out: &mut Mask) -> bool {
    cells.cells().for_each(|cell| out.set(cell, false));
    out.cells().next().is_some()
}

pub(crate) fn take_shared(cells: &mut Mask, other: &mut Mask) -> [bool; 2] {
    for cell in 0..CELLS {
        other.set(cell, cells.contains(cell) && other.contains(cell));
    }
    [remove_cells(other, cells), other.cells().next().is_some()]
}

pub(crate) fn outline(cells: &Mask) -> Outline {
    let mut outline = Outline::default();
    for cell @ [x, y, z] in cells.cells().map(cell_at) {
        outline.eighths |= 1 << eighth_of(cell);
        outline.slabs |= 1 << z;
        outline.layers |= 1 << y;
        outline.ends[0] |= u32::from(x == 0) << y;
        outline.ends[1] |= u32::from(x == SIDE - 1) << y;
    }
    outline
}

pub(crate) fn count_cells(cells: &Mask) -> usize {
    cells.cells().count()
}

pub(crate) fn pack_bit(bytes: &[Row<u8>], place: u32, out: &mut [Slab]) {
    for (cell, byte) in bytes.as_flattened().iter().enumerate() {
        set_bit(out, cell, byte >> place & 1 != 0);
    }
}

pub(crate) fn unpack_bytes(planes: &[(u8, &[Slab])], base: u8, out: &mut [Row<u8>]) {
    for (cell, byte) in out.as_flattened_mut().iter_mut().enumerate() {
        let set = planes.iter().filter(|(_, plane)| bit(plane, cell));
        *byte = set.fold(base, |byte, (bits, _)| byte | bits);
    }
}

pub(crate) fn narrow_ids(ids: &[Row<u16>], shift: u32, out: &mut [Row<u8>]) {
    for (byte, id) in out.as_flattened_mut().iter_mut().zip(ids.as_flattened()) {
        *byte = (id >> shift) as u8;
    }
}

pub(crate) fn widen_codes(codes: &[Row<u8>], values: &[u16; 16], out: &mut [Row<u16>]) {
    for (id, &code) in out.as_flattened_mut().iter_mut().zip(codes.as_flattened()) {
        *id = values[usize::from(code)];
    }
}

/// The index in a leaf of each cell of an eighth, in the order of a [`Block`].
fn eighth_cells(eighth: usize) -> impl Iterator<Item = usize> {
    let corner = eighth_corner(eighth);
    block_cells().map(move |cell| cell_index([0, 1, 2].map(|axis| corner[axis] + cell[axis])))
}

pub(crate) fn read_eighth(plane: &Mask, eighth: usize, out: &mut BlockBits) {
    eighth_cells(eighth).enumerate().for_each(|(at, cell)| set_bit(out, at, plane.contains(cell)));
}

pub(crate) fn write_eighth(bits: &BlockBits, eighth: usize, plane: &mut Mask) {
    eighth_cells(eighth).enumerate().for_each(|(at, cell)| plane.set(cell, bit(bits, at)));
}

pub(crate) fn border(plane: &Mask, side: Offset, _: Range<usize>, out: &mut Slab) {
    let [xs, ys, zs] = side.map(source_range);
    *out = [0; SIDE];
    for z in zs.clone() {
        for (x, y) in xs.clone().flat_map(|x| ys.clone().map(move |y| (x, y))) {
            let (word, place) = match side {
                [0, 0, _] => (y, x),
                [0, _, _] => (z - zs.start, x),
                _ => (z - zs.start, y - ys.start),
            };
            out[word] |= u32::from(plane.contains(cell_index([x, y, z]))) << place;
        }
    }
}

pub(crate) fn keep_with_neighbours(
    cells: &mut Mask,
    halo: &Halo,
    at: &[Offset],
    at_least: u8,
) -> bool {
    for cell in 0..CELLS {
        if cells.contains(cell) {
            let here = cell_at(cell);
            let passes = |step: &&Offset| {
                halo.contains([0, 1, 2].map(|axis| here[axis] as i32 + i32::from(step[axis])))
            };
            cells.set(cell, at.iter().filter(passes).count() >= usize::from(at_least));
        }
    }
    !cells.is_empty()
}

pub(crate) fn keep_by_chance(cells: &mut Mask, dice: Dice, chance: Chance) {
    for cell in 0..CELLS {
        cells.set(cell, cells.contains(cell) && dice.hits(cell, chance));
    }
}

pub(crate) fn exposed_faces(
    cells: &Mask,
    covers: &[Cover<'_>],
    old: PackedSides<'_>,
    stale: u32,
    out: &mut SideWords,
) -> usize {
    let mut sides = [Mask::EMPTY; 6];
    unpack_sides(old, &mut sides);
    for (face, side) in sides.iter_mut().enumerate() {
        let mut exposed = *cells;
        for cover in covers.iter().filter(|cover| cover.faces >> face & 1 != 0) {
            let mut hidden = *cover.among;
            hidden &= &exposed;
            keep_with_neighbours(&mut hidden, cover.halo, &[FACES[face]], 1);
            exposed.remove(&hidden);
        }
        for z in (0..SIDE).filter(|z| stale >> z & 1 != 0) {
            side.slabs_mut()[z] = exposed.slabs()[z];
        }
    }
    let words = PackedSides::pack(&sides);
    out[..words.len()].copy_from_slice(&words);
    words.len()
}

fn faces_of(sides: PackedSides<'_>, cell: usize) -> u8 {
    if sides.0.is_empty() { 0 } else { PackedSides::faces_of(cell, |word| sides.0[word]) }
}

pub(crate) fn unpack_sides(sides: PackedSides<'_>, out: &mut [Mask; 6]) {
    for cell in 0..CELLS {
        let faces = faces_of(sides, cell);
        (0..).zip(out.iter_mut()).for_each(|(face, out)| out.set(cell, faces >> face & 1 != 0));
    }
}

pub(crate) fn side_differences(old: PackedSides<'_>, new: PackedSides<'_>, out: &mut Mask) {
    (0..CELLS).for_each(|cell| out.set(cell, faces_of(old, cell) != faces_of(new, cell)));
}

pub(crate) fn prefetch_times(_: &[u64], _: &[u64]) {}

pub(crate) fn keep_earlier(bits: &mut [u64], times: &[u64], cutoff: u64) {
    for (i, _) in times.iter().enumerate().filter(|(_, time)| **time >= cutoff) {
        bits[i / 64] &= !(1 << (i % 64));
    }
}

fn test_cells<T: Copy>(rows: &[Row<T>], out: &mut [u32], test: impl Fn(T) -> bool) {
    for (row, out) in rows.iter().zip(out) {
        *out = (0..SIDE).fold(0, |bits, x| bits | u32::from(test(row[x])) << x);
    }
}

pub(crate) fn members(ids: &[Row<u16>], set: &[u16], out: &mut [u32]) {
    test_cells(ids, out, |id| set.contains(&id));
}

pub(crate) fn in_range(bytes: &[Row<u8>], range: ByteRange, out: &mut [u32]) {
    test_cells(bytes, out, |byte| range.contains(byte));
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
    (0..BLOCK_CELLS).map(|index| [index % HALF, index / HALF % HALF, index / HALF / HALF])
}
