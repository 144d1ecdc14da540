//! voxherd's own stores. Each job on one is one commit.

mod change;
mod compact;
mod cut;
mod difference;
pub mod labels;
mod pairs;
mod read;
mod undo;
mod world;

pub(crate) use change::{OpenStore, begin};
pub(crate) use cut::{drop_free_pages, keep_only_area};
pub use world::{Store, StoreWorld};
