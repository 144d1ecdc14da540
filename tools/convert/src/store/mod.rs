//! Jobs on voxherd stores. Each is one commit.

mod change;
mod fill;
pub mod labels;
mod read;

use std::path::Path;

use voxherd::{World, WorldOptions};
use voxherd_storage::store::Files;

pub(crate) use change::Changing;
pub(crate) use fill::{fill, put_map};
pub(crate) use read::{scan, selected, selected_blocks, undecoded};

use crate::JobError;

pub(crate) fn is_store(path: &Path) -> bool {
    Files::exist_in(path)
}

/// Opens a store to read. No writer can open it meanwhile.
pub(crate) fn open(path: &Path) -> Result<World, JobError> {
    Ok(WorldOptions::new().open_read_only(path)?)
}
