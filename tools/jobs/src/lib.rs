//! Whole-world jobs, written once against the seam of `voxherd-worlds`, and streamed so that memory
//! does not follow the size of the world. Only those in [`luanti`] know a format.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.

mod apply;
mod convert;
mod copy;
mod count;
mod diff;
mod edit;
mod find;
mod info;
pub mod luanti;
mod named;
mod render;
pub mod shard;
mod show;
mod things;
mod undo;
mod unknown;
pub mod upkeep;

pub use apply::{apply, relight};
pub use convert::{Conversion, convert};
pub use copy::copy;
pub use count::{Count, count, count_selected};
pub use diff::{Diff, MetadataChange, diff};
pub use find::find;
pub use info::{Info, info};
pub use named::{Kind, Selection};
pub use render::{Picture, render, save_picture};
pub use show::{Shown, show};
pub use things::{Holder, Thing, Things, count_things, find_things};
pub use undo::{forget, undo};
pub use unknown::{Unknown, list_unknown};
