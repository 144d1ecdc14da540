//! What the tests of the store, the world and the engine share.

mod contents;
mod disk;
mod rng;
mod workload;

pub use contents::Contents;
pub use disk::{Counts, FakeDisk, Fate, Moment};
pub use rng::Rng;
pub use workload::Step;

use voxherd::{CellPos, LeafId};

pub fn at(x: i32, y: i32, z: i32) -> CellPos {
    CellPos::new(x, y, z)
}

pub fn leaf(x: i32, y: i32, z: i32) -> LeafId {
    LeafId::from_grid([x, y, z]).unwrap()
}
