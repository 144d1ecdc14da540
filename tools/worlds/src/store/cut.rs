//! Makes the copy of a store hold only a part of it.

use std::path::Path;
use std::sync::Arc;

use voxherd::{ChunkLabels, World};
use voxherd_storage::store::{Disk, Files, Store};

use crate::{Job, JobError};

/// Removes the mapblocks and the labels that the job's area does not touch.
pub(crate) fn keep_only_area(world: &mut World, job: &Job) -> Result<(), JobError> {
    for cells in world.leaf_ids().into_iter().map(|id| id.cells()) {
        job.check_cancel()?;
        let parts = if job.area.touches(cells) {
            cells.mapblocks().map(|pos| pos.cells()).collect()
        } else {
            vec![cells]
        };
        parts
            .into_iter()
            .filter(|&part| !job.area.touches(part))
            .try_for_each(|part| world.evict(part))?;
    }
    for chunk in world.labelled_chunks() {
        if !job.area.touches(world.chunk_grid().cells(chunk)) {
            world.import_labels(chunk, &ChunkLabels::default())?;
        }
    }
    Ok(())
}

/// Rewrites a store that nobody has open, so that no free page is left with what was removed.
pub(crate) fn drop_free_pages(path: &Path, job: &Job) -> Result<(), JobError> {
    let files: Arc<dyn Disk> = Arc::new(Files::open(path, true).map_err(voxherd::Error::from)?);
    Store::compact(&files, &|| job.check_cancel().is_ok()).map_err(voxherd::Error::from)?;
    Ok(())
}
