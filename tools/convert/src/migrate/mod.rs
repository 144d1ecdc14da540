//! Jobs that move a Luanti map's rows to another table or database.

pub(crate) mod rows;

use std::path::Path;

use voxherd_formats::luanti::{MAX_BLOCK_BYTES, MapError, PostgresError, Tally};
use voxherd_storage::MapblockPos;

use crate::{Conversion, Converted, Destination, Job, JobError, WorldPath, apply};

/// The table and database that a new map is to have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MapFormat {}

/// What was done to a map's rows.
#[derive(Clone, Debug, Default)]
pub struct Migrated {}

/// A map cannot be moved.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum MigrateError {
    #[error("mapblock {0} is stored in more than {max} MiB, which voxherd does not move to another table or database", max = MAX_BLOCK_BYTES >> 20)]
    TooLarge(MapblockPos),
    #[error(
        "the map's index lists {listed} mapblocks, and {read} were read; stop the server that writes it, or if none does, repair the index with REINDEX"
    )]
    SourceChanged { listed: u64, read: u64 },
    #[error("the new map was given {written}, and has {found}; it was not kept")]
    Differs { written: Tally, found: Tally },
}

impl From<PostgresError> for JobError {
    fn from(error: PostgresError) -> JobError {
        MapError::from(error).into()
    }
}

/// Converts a Luanti world to a Luanti world.
pub(crate) fn convert(
    source: &WorldPath,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let edit = conversion.edit.ok_or(JobError::Usage(
        "the world is of that kind already, and there are no --rules to apply",
    ))?;
    let report = apply(source, job, edit, &Destination::New(output.to_owned()))?;
    done.blocks = report.blocks;
    done.add_edit(report);
    Ok(())
}
