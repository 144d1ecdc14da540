//! The C library of voxherd. `include/voxherd.h` is made from this crate, and states the contract
//! that a caller keeps; `docs/c-api.md` is the manual. Rust programs use the `voxherd` crate.
//!
//! Invariants:
//! - Every function that can fail runs inside `status::guard`, so no panic leaves it.
//! - Raw pointers are read and written in `pointers` only.
//! - Arguments are checked before anything is changed, except that the limits of an engine's
//!   options are checked once its world is open.

#![allow(unsafe_code, reason = "exporting symbols and taking pointers is this crate's job")]
#![allow(clippy::missing_safety_doc, reason = "the header's opening comment covers every function")]
#![allow(missing_docs, reason = "fields such as x need none, and the header is the documentation")]

mod attachments;
mod backup;
mod cells;
mod details;
mod engine;
mod events;
mod jobs;
mod labels;
mod lending;
mod loads;
mod options;
mod pending;
mod players;
mod pointers;
mod protection;
mod rules;
mod stats;
mod status;
mod types;

/// For the Luanti mod's library, which adds functions to this one.
#[doc(hidden)]
pub mod extend {
    pub use crate::engine::{VoxherdEngine, with};
    pub use crate::pointers::{VoxherdString, array, lend_list, required};
    pub use crate::status::{Failure, Outcome, VoxherdStatus, bad_argument, found, guard};
    pub use crate::types::{VoxherdBytes, VoxherdCell, VoxherdChunk, VoxherdPos};
}
