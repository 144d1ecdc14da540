//! Whole-world jobs, streamed so that memory does not follow the size of the world.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.

mod apply;
mod census;
mod convert;
mod count;
mod demo;
mod error;
mod find;
mod game;
mod job;
mod luanti;
mod lvl;
mod memo;
pub mod migrate;
pub mod minecraft;
mod output;
mod render;
mod report;
mod scan;
pub mod shard;
mod simulate;
mod store;
mod stream;
pub mod upkeep;
mod warning;
mod world;

pub use apply::{Edit, apply, relight};
pub use convert::{Conversion, Converted, Kind, convert};
pub use count::{Count, count, count_unknown};
pub use demo::{Demo, demo};
pub use error::JobError;
pub use find::find;
pub use game::{NODES_FILE, install_nodes_mod, minetest_game};
pub use job::{Job, Progress};
pub use output::Destination;
pub use render::{Picture, render};
pub use report::{Damaged, EditReport, Notes};
pub use simulate::{Simulation, SimulationReport, simulate};
pub use store::labels;
pub use warning::{Listed, MapWarning, Text, Unmatched, Warner, Warning};
pub use world::WorldPath;
