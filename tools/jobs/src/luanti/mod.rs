//! Upkeep of a Luanti world: jobs on what is stored besides the nodes, and jobs that delete or copy.

mod clear;
mod copy;
mod delete;
mod items;
mod mapchunks;
mod pass;
mod prune;

use std::path::PathBuf;

use voxherd::{CellPos, Name};
use voxherd_storage::MapblockPos;
use voxherd_worlds::Warning;
use voxherd_worlds::luanti::ClaimsError;

pub use clear::{Chore, tidy};
pub use copy::{Copied, CopyPlan, copy};
pub use delete::{Deleted, Repaired, delete_blocks, delete_damaged};
pub use items::{ItemEdit, Replaced, replace_items};
pub use pass::Tidied;
pub use prune::{Amount, PrunePlan, Pruned, Reason, prune};

/// An upkeep job cannot be done.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum UpkeepError {
    #[error("nothing was pruned, since a misspelt --keep would delete builds: {}", Vec::from_iter(.0.iter().map(Warning::to_string)).join("; and "))]
    KeepUnmatched(Vec<Warning>),
    #[error("nothing was pruned, since the land claims in {} cannot be read: {source}", path.display())]
    Claims { path: PathBuf, source: ClaimsError },
    #[error("nothing was pruned: {}, line {line}: {word:?} is no name like \"mod:thing\" or \"mod:*\"", path.display())]
    KeepList { path: PathBuf, line: usize, word: Name },
    #[error("nothing was pruned, since {} names no node", .0.display())]
    EmptyKeepList(PathBuf),
    #[error("nothing was pruned, since nothing to keep was found, and the whole map would go")]
    NothingKept,
    #[error("map_meta.txt has chunksize = {0:?}, which is no size that a mapchunk can have")]
    ChunkSize(Name),
    #[error("cell {0} would be copied to outside a Luanti map, which runs from -30,992 to 31,007")]
    OutOfBounds(CellPos),
    #[error("mapblock {0} would hold more {1} than can be stored")]
    Overfull(MapblockPos, &'static str),
}

voxherd_worlds::particular_errors!(UpkeepError);
