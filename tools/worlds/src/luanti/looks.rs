//! Looking for a running server, at the start of a job and at its end.

use std::path::Path;

use super::{Guard, MapSource};
use crate::{Job, JobError, MapWarning, Warning};

/// Refuses a world that a server is using, and warns where that is unclear.
pub(super) fn first_look(
    folder: Option<&Path>,
    source: &MapSource,
    force: bool,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<Guard, JobError> {
    let guard = Guard::new(folder, source, force)?;
    job.warn_all(warnings, guard.doubts().iter().map(MapWarning::from))?;
    Ok(guard)
}

/// As [`first_look`], just before the commit.
pub(super) fn last_look(
    guard: &mut Guard,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<(), JobError> {
    guard.check_again()?;
    job.warn_all(warnings, guard.doubts().iter().map(MapWarning::from))
}
