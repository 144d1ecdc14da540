//! Warnings about undo records.

use serde::{Deserialize, Serialize};

use super::Text;

const GOES_ON: &str = "the job goes on, and cannot be undone";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum UndoWarning {
    #[error(
        "the undo record would take more than its budget of {:.1} MiB, so none is kept: {GOES_ON}; \
         --undo-budget raises the budget",
        *.0 as f64 / f64::from(1 << 20)
    )]
    OverBudget(u64),
    #[error(
        "no undo record can be kept in {folder} ({cause}): {GOES_ON}; a lower --undo-budget, or \
         `voxherd undo --forget`, makes room"
    )]
    Unwritable { folder: Text, cause: Text },
    #[error("a block is too large for an undo record, so none is kept: {GOES_ON}")]
    BlockTooLarge,
    #[error(
        "an earlier job was killed before it changed the map; what it did to players was undone"
    )]
    KilledJobTakenBack,
    #[error(
        "a job is saving, or was killed while it saved, so players and undo records may not match \
         the map; the next command with --in-place fixes that"
    )]
    Unsettled,
    #[error("a later job kept no record; its changes stay, and the job before it is undone")]
    LaterJobHasNoRecord,
    #[error("older undo records that were deleted, to keep within --undo-budget: {0}")]
    OlderRecordsDeleted(u64),
}
