//! Jobs on voxherd stores. Each is one commit.

mod change;
mod compact;
mod difference;
mod fill;
pub mod labels;
mod read;

use std::path::Path;

use voxherd::{Snapshot, World, WorldOptions};
use voxherd_storage::store::Files;

pub(crate) use change::Changing;
pub(crate) use compact::compact;
pub(crate) use fill::{check_tile, fill, put_map};
pub(crate) use read::{scan, selected, selected_blocks, undecoded};

use crate::{JobError, Notes, Warning};

pub(crate) fn is_store(path: &Path) -> bool {
    Files::exist_in(path)
}

/// Opens a store to read. No writer can open it meanwhile.
pub(crate) fn open(path: &Path) -> Result<World, JobError> {
    Ok(WorldOptions::new().open_read_only(path)?)
}

/// Warns of the named values that a server keeps in a store, which no other format has a place for.
pub(crate) fn warn_of_host_values(world: &Snapshot, notes: &mut Notes) {
    let is_ours =
        |name: &str| matches!(name.split_once('/'), Some(("voxherd" | "luanti" | "lvl", _)));
    let others = world.values().filter(|(name, _)| !is_ours(name)).count();
    notes.warn_of(others as u64, Warning::ValuesLeftOut);
}
