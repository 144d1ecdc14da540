//! What the end-to-end tests share.
//!
//! All of it but the toy format is written from the formats and the meaning of rules, plainly and slowly. It takes
//! only the dice from the product, so that one mistake cannot sit on both sides of a comparison.

pub mod block;
pub mod cells;
pub mod compare;
#[cfg(unix)]
pub mod mishap;
pub mod naive;
#[cfg(unix)]
pub mod postgres;
pub mod random;
pub mod run;
pub mod server;
pub mod toy;
pub mod world;

use std::path::{Path, PathBuf};

pub use block::Block;
pub use cells::{Cell, Cells, Pos};
pub use run::Outcome;
pub use world::{Table, World};

/// A file of the samples: real worlds that other people made, kept outside the repository.
///
/// # Panics
/// If it is missing, so that no test passes by doing nothing.
pub fn sample(name: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/samples");
    let path = std::env::var_os("VOXHERD_SAMPLES").map_or_else(beside, PathBuf::from).join(name);
    assert!(path.exists(), "{} is missing; set VOXHERD_SAMPLES to its folder", path.display());
    path
}
