//! Moves labels, and the count of their purges, between Mapchunk Shepherd's storage and a store.

use std::path::Path;

use voxherd::tools::{PurgeReasonTools, WorldTools};
use voxherd::{CellBox, ChunkGrid, ChunkLabels, GameTime, Label, PurgeReason, Snapshot, World};

use crate::luanti::ModStorageError;
use crate::luanti::shepherd::{self, Format, Labels, Shepherd};
use crate::{Job, JobError, MapWarning, Notes, stored};

/// Gives a new store the labels of the chunks that the job's area touches, and returns how many.
/// What cannot be read stays in the world's files, which the store keeps.
pub(crate) fn read_labels(
    folder: &Path,
    world: &mut World,
    job: &Job,
    notes: &mut Notes,
) -> Result<u64, JobError> {
    let (grid, mut count, mut unreadable) = (world.chunk_grid(), 0, 0);
    let shepherd = match open(folder, grid) {
        Err(why) => {
            notes.warnings.push(MapWarning::LabelsNotRead(why.into()).into());
            return Ok(0);
        }
        Ok((_, Format::Legacy)) => {
            notes.warnings.push(MapWarning::LegacyLabels.into());
            world.purge(PurgeReason::Migration)?;
            return Ok(0);
        }
        Ok((shepherd, _)) => shepherd,
    };
    if let (Some(mut purge), Some((seq, reason))) = (world.last_purge(), shepherd.last_purge()) {
        (purge.purge_seq, purge.reason) = (seq, PurgeReason::from_name(reason));
        world.record_purge(&purge)?;
    }
    let label = |shepherd::Label { tag, millis }| Label::new(tag, GameTime::from_millis(millis));
    for (chunk, labels) in
        shepherd.chunks().filter(|(chunk, _)| job.area.touches(grid.cells(*chunk)))
    {
        match labels.filter(|_| CellBox::WORLD.intersection(grid.cells(chunk)).is_some()) {
            Some(labels) => {
                count += labels.len() as u64;
                world.import_labels(chunk, &ChunkLabels::new(labels.into_iter().map(label)))?;
            }
            None => unreadable += 1,
        }
    }
    notes.warn_of(unreadable, MapWarning::LabelChunksNotRead);
    Ok(count)
}

/// Makes `labels`, which are of `world`, those of a world in the making. Returns how many were written.
pub(super) fn write_labels(
    folder: &Path,
    labels: Labels,
    world: &Snapshot,
    notes: &mut Notes,
) -> Result<u64, JobError> {
    let count = stored::count_labels(&labels);
    match open(folder, world.chunk_grid()) {
        Err(why) => {
            notes.warn_of(count, |count| MapWarning::LabelsLeftOut { why: why.into(), count })
        }
        Ok((_, Format::Absent | Format::Legacy)) if count == 0 => {}
        Ok((mut shepherd, format)) => {
            let known = shepherd.last_purge().map_or(0, |(seq, _)| seq);
            match world.last_purge() {
                Some(purge)
                    if purge.purge_seq > known && purge.reason != PurgeReason::Initialize =>
                {
                    shepherd.purge(purge.purge_seq, purge.reason.name());
                }
                _ if format == Format::Legacy => {
                    shepherd.purge(known.saturating_add(1), "migration")
                }
                _ => {}
            }
            match shepherd.write(labels, world.chunk_grid().chunk_size()) {
                Ok(()) => return Ok(count),
                Err(why @ ModStorageError::Shared) => {
                    notes
                        .warnings
                        .push(MapWarning::LabelsNotWritten(why.to_string().into()).into());
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
    Ok(0)
}

/// The error says why labels for chunks of `grid` can be neither read nor written here.
fn open(folder: &Path, grid: ChunkGrid) -> Result<(Shepherd, Format), String> {
    let shepherd = Shepherd::read(folder).map_err(|error| error.to_string())?;
    match shepherd.format(grid.chunk_size()) {
        Format::Newer(version) => {
            Err(format!("the mod's storage is of version {version}, and voxherd knows version 1"))
        }
        Format::OtherChunkSize(size) => Err(format!(
            "the mod's storage is for a chunk size of {size}, and the world's is {}",
            grid.chunk_size()
        )),
        format => Ok((shepherd, format)),
    }
}
