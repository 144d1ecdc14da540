//! Every kernel, written once over [`crate::backend::Backend`]. [`crate::Simd`] documents them.
//!
//! Vector operations stay out of closures and iterator adaptors here: one that failed to inline
//! would be compiled without the back end's instruction set.

/// Calls `$kernel` with the ids or pairs in an array where they are few, so that they stay in registers.
macro_rules! unrolled {
    ($pairs:ident => $kernel:expr) => {
        match *$pairs {
            [p] => {
                let $pairs = &[p];
                $kernel
            }
            [p, q] => {
                let $pairs = &[p, q];
                $kernel
            }
            [p, q, r] => {
                let $pairs = &[p, q, r];
                $kernel
            }
            [p, q, r, s] => {
                let $pairs = &[p, q, r, s];
                $kernel
            }
            _ => {
                let $pairs = $pairs;
                $kernel
            }
        }
    };
}

mod census;
mod chance;
mod compare;
mod light;
mod neighbours;
mod replace;

pub(crate) use census::*;
pub(crate) use chance::*;
pub(crate) use compare::*;
pub(crate) use light::*;
pub(crate) use neighbours::*;
pub(crate) use replace::*;

/// Rows of a mask in one vector.
const MASK_ROWS: usize = crate::backend::WIDTH / size_of::<u32>();

/// Vectors in the 32 rows of a mask that share their z.
const SLAB_VECTORS: usize = crate::SIDE / MASK_ROWS;

/// From this many ids on, one table look-up a cell beats a vector comparison for each id.
const TABLE_FROM: usize = 28;
