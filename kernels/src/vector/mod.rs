//! Every kernel, written once over [`crate::backend::Backend`]. [`crate::Simd`] documents them.
//!
//! Vector operations stay out of closures and iterator adaptors here: one that failed to inline
//! would be compiled without the back end's instruction set.

mod cells;
mod chance;
mod light;
mod masks;
mod matching;
mod neighbours;
mod sides;
mod times;
mod transpose;

pub(crate) use cells::*;
pub(crate) use chance::*;
pub(crate) use light::*;
pub(crate) use masks::*;
pub(crate) use matching::*;
pub(crate) use neighbours::*;
pub(crate) use sides::*;
pub(crate) use times::*;
pub(crate) use transpose::*;

use crate::Slab;
use crate::backend::{Backend, MAX_SLAB_VECTORS, Vector};

/// A slab in registers. Only the first `B::SLAB_VECTORS` are used, and the rest cost nothing.
type Vectors<B> = [<B as Backend>::Vector; MAX_SLAB_VECTORS];

#[inline(always)]
fn load_slab<B: Backend>(b: B, slab: &Slab) -> Vectors<B> {
    let mut vectors = [b.zero(); MAX_SLAB_VECTORS];
    for (i, vector) in vectors[..B::SLAB_VECTORS].iter_mut().enumerate() {
        *vector = b.load(&slab[i * B::WORDS..]);
    }
    vectors
}

#[inline(always)]
fn store_slab<B: Backend>(vectors: Vectors<B>, slab: &mut Slab) {
    for (i, vector) in vectors[..B::SLAB_VECTORS].iter().enumerate() {
        vector.store(&mut slab[i * B::WORDS..]);
    }
}

/// The bits that any of a slab's vectors has.
#[inline(always)]
fn union<B: Backend>(vectors: Vectors<B>) -> B::Vector {
    let mut any = vectors[0];
    for &vector in &vectors[1..B::SLAB_VECTORS] {
        any = any | vector;
    }
    any
}
