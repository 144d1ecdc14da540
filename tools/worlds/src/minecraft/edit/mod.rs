//! One dimension as records, which jobs compare, edit and delete.

mod block_entities;
mod codec;
mod compact;
mod cut;
mod files;
mod layout;
mod lock;
mod parts;
mod records;
mod swap;
mod targets;

use std::path::PathBuf;

pub(super) use block_entities::{BlockEntities, cell_of, moved};
pub(super) use codec::ChunkCodec;
pub(super) use compact::compact;
pub(super) use cut::cut;
pub(super) use layout::{Layout, dimension};
pub(super) use parts::Parts;
pub(super) use records::open;
pub(super) use swap::is_unsettled;
pub(super) use targets::check_targets;

use super::anvil::ChunkPos;
use crate::Text;

/// A Minecraft world cannot be changed. It is as it was.
#[derive(Debug, thiserror::Error)]
pub(super) enum EditError {
    #[error("Minecraft has this world open, since it holds {}; close the game or stop the server", .0.display())]
    Running(PathBuf),
    #[error("{} changed during the job, so nothing was changed; close the game, and run the job again", .0.display())]
    ChangedMeanwhile(PathBuf),
    #[error("{} lies outside the folder that -o would copy; name the folder that really holds it", .0.display())]
    NotInCopy(PathBuf),
    #[error(
        "chunk {0} is so large that it needs a .mcc file beside its region file; name the folder, \
         not the single file"
    )]
    NeedsFolder(ChunkPos),
    #[error(
        "chunk {0} would be in a region that is missing or in another format; name the world's folder, with .mca files"
    )]
    NoRegion(ChunkPos),
    #[error("chunk {0} would take more than 1 MiB, which Minecraft reads only from 1.15 on")]
    TooLargeForVersion(ChunkPos),
    #[error("the data for chunk {0} is not in a format that this version of voxherd can write")]
    NotAChunk(ChunkPos),
    #[error(
        "a job on this world is saving, or was killed while it saved, so a copy would have only \
         some of its changes; any command with --in-place undoes a killed job"
    )]
    HalfAJob,
    #[error("{} says what a killed job had changed, and cannot be read: {cause}", path.display())]
    Journal { path: PathBuf, cause: String },
    #[error(
        "{0:?} cannot be a block in Minecraft, where one is like \"minecraft:oak_log[axis=y]\", \
         in lower case and with no spaces"
    )]
    NotABlock(Text),
}

crate::particular_errors!(EditError);
