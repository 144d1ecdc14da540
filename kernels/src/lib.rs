//! Leaf layout, row masks and the SIMD loops over them.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.
//!
//! Plain slices go in and out: no I/O, threads or names. Each kernel is a method of [`Simd`] and
//! exists twice: as the naive per-cell loop in `scalar`, which defines the right answer, and once
//! in `vector` over the trait in `backend`.

mod backend;
mod block_mask;
mod dice;
mod halo;
mod layout;
mod mask;
mod scalar;
mod simd;
mod vector;

pub use block_mask::{BLOCK_CELLS, Block, BlockMask, Layer};
pub use dice::{Chance, Dice, mix};
pub use halo::{Cover, FACES, Halo, Offset, all_steps, sides_reached};
pub use layout::*;
pub use mask::{Faces, Mask};
pub use simd::{ByteRange, Simd, SimdError};
