//! Jobs that delete or copy land.

mod copy;
mod delete;
mod prune;

use std::path::PathBuf;

use voxherd::Name;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{SavedWorld, Transaction};
use voxherd_worlds::{Job, JobError, Notes, Warning};

pub(crate) use copy::copy_columns;
pub use copy::{Copied, CopyPlan};
pub use delete::{Deleted, Repaired, delete_blocks, delete_damaged};
pub use prune::{Amount, PrunePlan, Pruned, Reason, prune};

#[derive(Debug, thiserror::Error)]
enum PruneError {
    #[error("nothing was pruned, since a misspelt --keep would delete builds: {}", Vec::from_iter(.0.iter().map(Warning::to_string)).join("; and "))]
    KeepUnmatched(Vec<Warning>),
    #[error("nothing was pruned: {}, line {line}: {word:?} is no name like \"mod:thing\" or \"mod:*\"", path.display())]
    KeepList { path: PathBuf, line: usize, word: Name },
    #[error("nothing was pruned, since {} names no node", .0.display())]
    EmptyKeepList(PathBuf),
    #[error("nothing was pruned, since nothing to keep was found, and the whole map would go")]
    NothingKept,
}

voxherd_worlds::particular_errors!(PruneError);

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
