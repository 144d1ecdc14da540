//! Keeps what each job in place replaces, so that it can be taken back.
//!
//! A world and its records always agree, at the latest once the next job has opened it to write:
//!
//! 1. The record is written under a name that does not count, and synced.
//! 2. An *intent* says what is about to be committed, and how to tell whether it was.
//! 3. The players change, and then the world commits.
//! 4. The record gets its name, and the intent goes.
//!
//! Whoever finds an intent finishes step 4 if the world has the changes, and else puts the players
//! back. An undo takes the same steps, and in the last one deletes its record or sets it aside.

mod entry;
mod evidence;
mod file;
mod history;
mod intent;
mod keeper;
mod outcome;
mod recovery;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use entry::Versions;
pub use evidence::{Evidence, Probe};
pub use file::{Manifest, UndoFile};
pub use history::{History, Listed};
pub use keeper::Keeper;
pub(super) use keeper::change_all;
pub use outcome::{CellState, Undone, Verdict};

use super::{SavedWorld, Transaction};
use crate::output::{Destination, UNDO_FOLDER};
use crate::{Job, JobError, UndoWarning, Warning};

#[derive(Debug, thiserror::Error)]
pub enum UndoError {
    #[error("there is nothing to undo: no job has left a record in {}", .0.display())]
    Nothing(PathBuf),
    #[error("there is nothing to undo again: no undo has had to leave newer work")]
    NothingSetAside,
    #[error(
        "the undo record {} is damaged ({why}), so nothing was changed; delete that file to reach \
         the older records, or drop them all with `voxherd undo --forget`",
        path.display()
    )]
    Damaged { path: PathBuf, why: &'static str },
    #[error("the undo record {} has format {format}, which needs a later voxherd", path.display())]
    LaterFormat { path: PathBuf, format: u32 },
    #[error(
        "the undo record {} belongs to another world, so nothing was changed; `voxherd undo \
         --forget` drops all records",
        .0.display()
    )]
    OtherWorld(PathBuf),
    #[error(
        "another job changed the world just now, so nothing was undone; look at `voxherd undo --list`"
    )]
    Overtaken,
    #[error(
        "players' inventories changed during the job, so nothing was changed; stop the server, and run the job again"
    )]
    PlayersChanged,
}

crate::particular_errors!(UndoError);

/// `NAME.voxherd-undo`, beside what a link to a world leads to.
pub fn folder_beside(world: &Path) -> PathBuf {
    let world = world.canonicalize().unwrap_or_else(|_| world.to_owned());
    OsString::from_iter([world.as_os_str(), ".".as_ref(), UNDO_FOLDER.as_ref()]).into()
}

/// Settles a job that was killed, before one that needs that done and has no transaction yet. One
/// that does not write in place only warns.
pub fn settle_before(
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
    warnings: &mut Vec<Warning>,
) -> Result<(), JobError> {
    let is_unsettled = History::of(world, job).is_unsettled();
    match (destination, world.editor()) {
        // Always, since a database may have a journal to roll back.
        (Destination::InPlace { .. }, None) => {
            Transaction::begin(world, job, destination, warnings)?.commit(job, warnings)
        }
        _ if !is_unsettled => Ok(()),
        (Destination::InPlace { .. }, Some(editor)) => editor.touch(job, warnings),
        _ => job.warn(warnings, UndoWarning::Unsettled),
    }
}
