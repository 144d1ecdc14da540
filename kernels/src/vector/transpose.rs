//! Kernels that move bits between planes and other layouts: flat values, mapblocks and borders.

use std::ops::Range;

use crate::backend::{Backend, Vector};
use crate::halo::source_range;
use crate::{BlockBits, HALF, Mask, Offset, ROWS, Row, SIDE, Slab, eighth_corner};

#[inline(always)]
pub(crate) fn pack_bit<B: Backend>(b: B, bytes: &[Row<u8>], bit: u32, out: &mut [Slab]) {
    let rows = B::BYTES / SIDE;
    for (bytes, slab) in bytes.as_chunks::<SIDE>().0.iter().zip(out) {
        for y in (0..SIDE).step_by(rows) {
            let bits = b.load(&bytes[y..]).shl32(7 - bit).top_bits8();
            slab[y..][..rows].copy_from_slice(&[bits as u32, (bits >> SIDE) as u32][..rows]);
        }
    }
}

#[inline(always)]
pub(crate) fn unpack_bytes<B: Backend>(
    b: B,
    planes: &[(u8, &[Slab])],
    base: u8,
    out: &mut [Row<u8>],
) {
    const GROUP: usize = 8;
    let rows = B::BYTES / SIDE;
    for (z, out) in out.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
        for first in (0..SIDE).step_by(GROUP * rows) {
            let mut values = [b.splat8(base); GROUP];
            for &(bit, plane) in planes {
                let words = &plane[z][first..][..GROUP * rows];
                for (value, words) in values.iter_mut().zip(words.chunks_exact(rows)) {
                    let second = words.get(1).map_or(0, |&word| u64::from(word) << SIDE);
                    *value = *value | b.spread8(u64::from(words[0]) | second) & b.splat8(bit);
                }
            }
            for (i, value) in values.into_iter().enumerate() {
                value.store(&mut out[first + i * rows..]);
            }
        }
    }
}

#[inline(always)]
pub(crate) fn narrow_ids<B: Backend>(b: B, ids: &[Row<u16>], shift: u32, out: &mut [Row<u8>]) {
    let ids = ids.as_flattened().chunks_exact(B::BYTES);
    for (ids, out) in ids.zip(out.as_flattened_mut().chunks_exact_mut(B::BYTES)) {
        let second = b.load(&ids[B::BYTES / 2..]).shr32(shift);
        b.load(ids).shr32(shift).low_bytes16(second).store(out);
    }
}

#[inline(always)]
pub(crate) fn widen_codes<B: Backend>(
    b: B,
    codes: &[Row<u8>],
    values: &[u16; 16],
    out: &mut [Row<u16>],
) {
    let low = b.table(values.map(|value| value as u8));
    let high = b.table(values.map(|value| (value >> 8) as u8));
    let codes = codes.as_flattened().chunks_exact(B::BYTES);
    for (codes, out) in codes.zip(out.as_flattened_mut().chunks_exact_mut(B::BYTES)) {
        let codes = b.load(codes);
        let [first, second] = low.look_up8(codes).widen8(high.look_up8(codes));
        first.store(out);
        second.store(&mut out[B::BYTES / 2..]);
    }
}

/// The compiler vectorises this and its inverse, for the back end's instruction set.
#[inline(always)]
pub(crate) fn read_eighth<B: Backend>(_: B, plane: &Mask, eighth: usize, out: &mut BlockBits) {
    let [x, y, z] = eighth_corner(eighth);
    let out: &mut [[u16; HALF]; HALF] = bytemuck::cast_mut(out);
    for (out, slab) in out.iter_mut().zip(&plane.slabs()[z..]) {
        for (out, row) in out.iter_mut().zip(&slab[y..][..HALF]) {
            *out = (row >> x) as u16;
        }
    }
}

#[inline(always)]
pub(crate) fn write_eighth<B: Backend>(_: B, bits: &BlockBits, eighth: usize, plane: &mut Mask) {
    let [x, y, z] = eighth_corner(eighth);
    let bits: &[[u16; HALF]; HALF] = bytemuck::cast_ref(bits);
    for (bits, slab) in bits.iter().zip(&mut plane.slabs_mut()[z..]) {
        for (&bits, row) in bits.iter().zip(&mut slab[y..][..HALF]) {
            *row = *row & !(0xffff << x) | u32::from(bits) << x;
        }
    }
}

#[inline(always)]
pub(crate) fn border<B: Backend>(
    b: B,
    plane: &Mask,
    side: Offset,
    heights: Range<usize>,
    out: &mut Slab,
) {
    let [xs, ys, zs] = side.map(source_range);
    match side {
        [0, 0, _] => *out = plane.slabs()[zs.start],
        [0, _, 0] => *out = std::array::from_fn(|z| plane.0[(z * SIDE + ys.start) % ROWS]),
        [_, 0, 0] => {
            *out = [0; SIDE];
            let end = b.splat32(1 << xs.start);
            for y in (0..SIDE).step_by(B::WORDS) {
                if y < heights.end && heights.start < y + B::WORDS {
                    for (out, slab) in out.iter_mut().zip(plane.slabs()) {
                        let bits = (b.load(&slab[y..]) & end).nonzero32();
                        put_bits::<B>(bits, y, out);
                    }
                }
            }
        }
        // An edge or a corner has at most 32 cells.
        _ => {
            *out = [0; SIDE];
            for (out, slab) in out.iter_mut().zip(&plane.slabs()[zs]) {
                let rows = slab[ys.clone()].iter().rev();
                *out = match side[0] {
                    0 => slab[ys.start],
                    _ => rows.fold(0, |bits, row| bits << 1 | row >> xs.start & 1),
                };
            }
        }
    }
}

/// Writes a bit for each word of a vector into `word`, from bit `first` on, and reads nothing.
#[inline(always)]
fn put_bits<B: Backend>(bits: u32, first: usize, word: &mut u32) {
    let len = B::WORDS / 8;
    bytemuck::bytes_of_mut(word)[first / 8..][..len].copy_from_slice(&bits.to_le_bytes()[..len]);
}
