//! Kernels that make and read packed side masks; `crate::sides` has their layout.

use smallvec::SmallVec;

use super::neighbours::shifted;
use super::{Vectors, load_slab, store_slab, union};
use crate::backend::{Backend, MAX_SLAB_VECTORS, MAX_WORDS, Vector};
use crate::sides::{HEAD, MAX_SLAB_WORDS};
use crate::{Cover, FACES, Mask, PackedSides, SIDE, SideWords};

/// One slab's words, with room to read a vector from any of them.
type Padded = [u32; MAX_SLAB_WORDS + MAX_WORDS];

#[inline(always)]
pub(crate) fn exposed_faces<B: Backend>(
    b: B,
    cells: &Mask,
    covers: &[Cover<'_>],
    old: PackedSides<'_>,
    stale: u32,
    out: &mut SideWords,
) -> usize {
    let mut end = HEAD;
    for z in 0..SIDE {
        if stale >> z & 1 == 0 {
            let words = old.slab(z);
            out[end..][..words.len()].copy_from_slice(words);
            end += words.len();
        } else if !union::<B>(load_slab(b, &cells.slabs()[z])).is_zero() {
            let words = &mut out[end..].as_chunks_mut().0[0];
            let mut len = FACES.len();
            let mut hiding = SmallVec::<[_; 8]>::new();
            for cover in covers {
                if !union::<B>(load_slab(b, &cover.among.slabs()[z])).is_zero() {
                    hiding.push(cover);
                }
            }
            let covers = &hiding[..];
            // With the faces spelled out, there is no branch on their steps.
            len = add_face::<B, 0>(b, cells, covers, z, words, len);
            len = add_face::<B, 1>(b, cells, covers, z, words, len);
            len = add_face::<B, 2>(b, cells, covers, z, words, len);
            len = add_face::<B, 3>(b, cells, covers, z, words, len);
            len = add_face::<B, 4>(b, cells, covers, z, words, len);
            len = add_face::<B, 5>(b, cells, covers, z, words, len);
            end += if len > FACES.len() { len } else { 0 };
        }
        out[z] = end as u32;
    }
    if end > HEAD { end } else { 0 }
}

/// Appends one face's rows to a slab that has `len` words so far, and returns its new length.
#[inline(always)]
fn add_face<B: Backend, const FACE: usize>(
    b: B,
    cells: &Mask,
    covers: &[&Cover<'_>],
    z: usize,
    words: &mut Padded,
    mut len: usize,
) -> usize {
    let mut exposed = load_slab(b, &cells.slabs()[z]);
    for cover in covers {
        if cover.faces >> FACE & 1 != 0 {
            let among = load_slab(b, &cover.among.slabs()[z]);
            let beside = shifted(b, cover.halo, z, FACES[FACE]);
            for i in 0..B::SLAB_VECTORS {
                exposed[i] = exposed[i].without(beside[i] & among[i]);
            }
        }
    }
    let mut present = 0;
    for (i, rows) in exposed[..B::SLAB_VECTORS].iter().enumerate() {
        let kept = rows.nonzero32();
        rows.store_kept32(&mut words[len.min(MAX_SLAB_WORDS)..], kept);
        len += kept.count_ones() as usize;
        present |= kept << (i * B::WORDS);
    }
    words[FACE] = present;
    len
}

#[inline(always)]
pub(crate) fn unpack_sides<B: Backend>(b: B, sides: PackedSides<'_>, out: &mut [Mask; 6]) {
    let mut slab = Reader::new();
    for z in 0..SIDE {
        slab.start(sides.slab(z));
        for (face, out) in out.iter_mut().enumerate() {
            store_slab::<B>(slab.next_face(b, face), &mut out.slabs_mut()[z]);
        }
    }
}

#[inline(always)]
pub(crate) fn side_differences<B: Backend>(
    b: B,
    old: PackedSides<'_>,
    new: PackedSides<'_>,
    out: &mut Mask,
) {
    let mut old_slab = Reader::new();
    let mut new_slab = Reader::new();
    for (z, out) in out.slabs_mut().iter_mut().enumerate() {
        let mut differs = [b.zero(); MAX_SLAB_VECTORS];
        if old.slab(z) != new.slab(z) {
            old_slab.start(old.slab(z));
            new_slab.start(new.slab(z));
            for face in 0..FACES.len() {
                let old = old_slab.next_face(b, face);
                let new = new_slab.next_face(b, face);
                for i in 0..B::SLAB_VECTORS {
                    differs[i] = differs[i] | (old[i] ^ new[i]);
                }
            }
        }
        store_slab::<B>(differs, out);
    }
}

/// Unpacks the faces of a slab in their order.
struct Reader {
    words: Padded,
    next: usize,
}

impl Reader {
    #[inline(always)]
    fn new() -> Reader {
        Reader { words: [0; _], next: 0 }
    }

    #[inline(always)]
    fn start(&mut self, slab: &[u32]) {
        self.words[..FACES.len()].fill(0);
        self.words[..slab.len()].copy_from_slice(slab);
        self.next = FACES.len();
    }

    #[inline(always)]
    fn next_face<B: Backend>(&mut self, b: B, face: usize) -> Vectors<B> {
        let mut rows = [b.zero(); MAX_SLAB_VECTORS];
        for (i, rows) in rows[..B::SLAB_VECTORS].iter_mut().enumerate() {
            let kept = self.words[face] >> (i * B::WORDS) & ((1 << B::WORDS) - 1);
            *rows = b.load_kept32(&self.words[self.next.min(MAX_SLAB_WORDS)..], kept);
            self.next += kept.count_ones() as usize;
        }
        rows
    }
}
