//! Readers and writers of other programs' worlds.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.

pub mod anvil;
mod cube;
pub mod luanti;
pub mod lvl;

pub use cube::{Cells, Cube};
