//! Leaf layout, bit planes and the SIMD loops over them.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.
//!
//! Plain slices go in and out: no I/O, threads or names. Each kernel is a method of [`Simd`] and
//! exists twice: as the naive per-cell loop in `scalar`, which defines the right answer, and once
//! in `vector` over the traits in `backend`.

mod backend;
mod block_mask;
mod buffer;
mod codes;
mod dice;
mod halo;
mod kernels;
mod layout;
mod mask;
mod outline;
mod pattern;
mod scalar;
mod sides;
mod simd;
mod vector;

pub use block_mask::{BLOCK_CELLS, Block, BlockBits, BlockMask, Layer};
pub use buffer::MaskBuf;
pub use codes::{Output, Planes};
pub use dice::{Chance, Dice, mix};
pub use halo::{Cover, FACES, Halo, Offset, all_steps, keep_heights, sides_reached};
pub use kernels::{Blended, ByteRange};
pub use layout::*;
pub use mask::Mask;
pub use outline::{Outline, widened};
pub use pattern::Pattern;
pub use sides::{MAX_SIDE_WORDS, PackedSides, SideWords};
pub use simd::{Simd, SimdError};
