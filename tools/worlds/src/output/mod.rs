//! Where a job's changes go, and how a new world is made.

mod folder;
mod staging;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(crate) use folder::{UNDO_FOLDER, is_sqlite, is_undo_folder};
pub use folder::{copy_folder, tree_size};
pub use staging::{Staging, check_space};

/// Where a job's changes go.
#[derive(Clone, Debug)]
pub enum Destination {
    /// Into a new world of the same kind.
    New(PathBuf),
    /// Into the world itself.
    InPlace {
        /// Even if another process is using it.
        force: bool,
        /// How to keep what they replace, unless that is not wanted.
        undo: Option<Undo>,
    },
    /// Nowhere: they are only counted.
    DryRun,
}

/// Asks a job to keep a record from which it can be taken back.
#[derive(Clone, Debug)]
pub struct Undo {
    /// The most bytes that all records of the world may take.
    pub budget: u64,
    /// What the job is called in a list of records.
    pub command: String,
    /// Set once the record is there. A job that changes nothing, or has no room, keeps none.
    pub is_kept: Arc<AtomicBool>,
}

impl Destination {
    /// In place, with no record.
    pub const fn unrecorded(force: bool) -> Destination {
        Destination::InPlace { force, undo: None }
    }
}
