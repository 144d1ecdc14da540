//! Saved worlds of every format, behind one [seam].
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.
//!
//! The modules stand in layers, and none imports one that imports it: first what any job needs,
//! then the seam, then a folder for each format, and last the list of those.
#![allow(missing_docs, reason = "messages and plain names say what many items are")]

mod block_set;
pub mod census;
mod cube;
pub mod database;
mod edit;
mod error;
pub mod extras;
mod formats;
pub mod game;
pub mod hub;
mod job;
pub mod leaves;
pub mod log;
pub mod losses;
pub mod luanti;
pub mod lvl;
pub mod memo;
pub mod minecraft;
pub mod mts;
pub mod output;
pub mod places;
pub mod platform;
mod report;
pub mod schematic;
pub mod seam;
pub mod share;
mod states;
pub mod store;
mod stored;
mod stream;
pub mod turn;
mod warning;
mod write_back;

pub use block_set::BlockSet;
pub use cube::{Cells, Cube};
pub use edit::Edit;
pub use error::{Context, JobError, read_text};
pub use formats::{FORMATS, recognise, recognise_among};
pub use job::{Job, Progress};
pub use report::{Damaged, EditReport, Notes};
pub use states::{block_of, split_state, turned_state};
pub use warning::{
    Listed, MapWarning, MinecraftWarning, REPLACE_WORKER, Text, UndoWarning, Unmatched, Warner,
    Warning,
};
