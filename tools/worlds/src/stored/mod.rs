//! A store as the other formats see it: conversions fill one, and write one out.

mod fill;
mod origin;

use std::collections::BTreeMap;
use std::path::Path;

use voxherd::tools::SnapshotTools;
use voxherd::{ChunkId, LeafId, Snapshot, World, WorldOptions};
use voxherd_kernels::eighths;
use voxherd_storage::MapblockPos;

use crate::{Job, JobError, Notes, Warning};

pub use fill::{Filler, NewStore};
pub(crate) use origin::*;

/// Opens a store to read. No writer can open it meanwhile.
pub(crate) fn open(path: &Path) -> Result<World, JobError> {
    Ok(WorldOptions::new().open_read_only(path)?)
}

/// Those of a set of eighths that the job's area touches.
pub(crate) fn selected(
    id: LeafId,
    set: u8,
    job: &Job,
) -> impl Iterator<Item = (usize, MapblockPos)> {
    let all = eighths(set).map(move |eighth| (eighth, MapblockPos::in_leaf(id, eighth)));
    all.filter(|(_, pos)| job.area.touches(pos.cells()))
}

/// The stored mapblocks that the job's area touches. No leaf is read.
pub(crate) fn selected_blocks(world: &Snapshot, job: &Job) -> impl Iterator<Item = MapblockPos> {
    let present = |id| world.stored_leaf(id).map_or(0, |leaf| leaf.present);
    world
        .leaf_ids()
        .into_iter()
        .flat_map(move |id| selected(id, present(id), job))
        .map(|(_, pos)| pos)
}

/// A tag, and when it was last added to a chunk.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// The tag.
    pub tag: String,
    /// The game time in milliseconds.
    pub millis: u64,
}

/// Each chunk's labels, sorted by tag.
pub type Labels = BTreeMap<ChunkId, Vec<Label>>;

/// The labels of the chunks that the job's area touches.
pub(crate) fn labels_by_chunk(world: &Snapshot, job: &Job) -> Labels {
    let label = |label: voxherd::Label| Label { tag: label.name, millis: label.time.as_millis() };
    let chunks = world.labelled_chunks().into_iter();
    let selected = chunks.filter(|&chunk| job.area.touches(world.chunk_grid().cells(chunk)));
    selected.map(|chunk| (chunk, world.labels(chunk).into_iter().map(label).collect())).collect()
}

pub(crate) fn count_labels(labels: &Labels) -> u64 {
    labels.values().map(|labels| labels.len() as u64).sum()
}

/// Warns of the named values that a server keeps in a store, which no other format has a place for.
pub(crate) fn warn_of_host_values(world: &Snapshot, notes: &mut Notes) {
    let is_ours =
        |name: &str| matches!(name.split_once('/'), Some(("voxherd" | "luanti" | "lvl", _)));
    let others = world.values().filter(|(name, _)| !is_ours(name)).count();
    notes.warn_of(others as u64, Warning::ValuesLeftOut);
}
