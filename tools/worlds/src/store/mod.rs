//! voxherd's own stores. Each job on one is one commit.

mod change;
mod compact;
mod difference;
pub mod labels;
mod pairs;
mod read;
mod undo;
mod world;

pub(crate) use change::{OpenStore, begin};
pub use world::{Store, StoreWorld};
