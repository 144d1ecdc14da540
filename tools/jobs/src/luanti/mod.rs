//! Upkeep of a Luanti world: jobs on what is stored besides the nodes, and its copy.

mod clear;
mod copy;
mod items;
mod pass;

use voxherd::CellPos;
use voxherd_storage::MapblockPos;

pub use clear::{Chore, tidy};
pub(crate) use copy::copy;
pub use items::{ItemEdit, Replaced, replace_items};
pub use pass::Tidied;

/// An upkeep job cannot be done.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum UpkeepError {
    #[error("cell {0} would be copied to outside a Luanti map, which runs from -30,992 to 31,007")]
    OutOfBounds(CellPos),
    #[error("mapblock {0} would hold more {1} than can be stored")]
    Overfull(MapblockPos, &'static str),
}

voxherd_worlds::particular_errors!(UpkeepError);
