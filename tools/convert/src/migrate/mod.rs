//! Jobs that move a Luanti map's rows to another table or database.

use std::path::Path;

use crate::{Conversion, Converted, Destination, Job, JobError, WorldPath, apply};

/// The table and database that a new map is to have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MapFormat {}

/// What was done to a map's rows.
#[derive(Clone, Debug, Default)]
pub struct Migrated {}

/// A map cannot be moved.
#[derive(Debug, thiserror::Error)]
pub enum MigrateError {}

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
