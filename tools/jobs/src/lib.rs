//! Whole-world jobs, written once against the seam of `voxherd-worlds`, and streamed so that memory
//! does not follow the size of the world. Only those in [`luanti`] know a format.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.

mod apply;
mod convert;
mod count;
mod edit;
mod find;
pub mod luanti;
mod render;
pub mod shard;

pub use apply::{apply, relight};
pub use convert::{Conversion, convert};
pub use count::{Count, count, count_unknown};
pub use find::find;
pub use render::{Picture, render, save_picture};
