//! Jobs that delete or copy land.

mod copy;
mod delete;
mod prune;

use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{SavedWorld, Transaction};
use voxherd_worlds::{Job, JobError, Notes};

pub(crate) use copy::copy_columns;
pub use copy::{Copied, CopyPlan};
pub use delete::{Deleted, Repaired, delete_blocks, delete_damaged};
pub use prune::{Amount, PrunePlan, Pruned, Reason, prune};

/// Runs `work` on the world, all or nothing.
pub(crate) fn in_transaction<T>(
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
    notes: &mut Notes,
    work: impl FnOnce(&mut Transaction, &mut Notes) -> Result<T, JobError>,
) -> Result<T, JobError> {
    world.check(job)?;
    job.warn_all(&mut notes.warnings, world.warnings())?;
    let mut transaction = Transaction::begin(world, job, destination, &mut notes.warnings)?;
    let result = work(&mut transaction, notes)?;
    transaction.commit(job, &mut notes.warnings)?;
    notes.damaged.sort();
    Ok(result)
}
