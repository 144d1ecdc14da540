//! Warnings about a world's databases and files, and about outputs.

use serde::{Deserialize, Serialize};

use super::Text;

/// Something about a world's databases or files that the user should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum MapWarning {
    // The map.
    #[error("this file may not be the world's map: {0}")]
    MayNotBeTheMap(Text),
    #[error("{0} rows have no valid position, and were skipped")]
    StrayRows(u64),
    #[error("rows that are left out, since they have no valid position: {0}")]
    StrayRowsLeftOut(u64),
    #[error("rows whose NULL data became empty, as the xyz table has no NULL: {0}")]
    NullsEmptied(u64),
    #[error("what other tools added to the map is not carried over: {0}")]
    AdditionsLeftOut(Text),
    #[error("--area limits only --level and --upgrade")]
    AreaDoesNotLimitCompact,
    #[error(
        "the blocks are compressed again, but the space was not given back; \
         run `voxherd compact` with no level for that. The cause: {0}"
    )]
    SpaceNotFreed(Text),

    // Running servers.
    #[error(
        "Luanti is running ({0}), and voxherd cannot see on which world; if it is this one, \
         Luanti will save over the changes"
    )]
    UnknownServer(Text),
    #[error(
        "this system does not show voxherd all running programs; if a Luanti server is using \
         this world, it will save over the changes"
    )]
    HiddenPrograms,

    // The world's other files.
    #[error("{file:?} is open in {program}, so its copy may be damaged; stop the server first")]
    CopiedWhileOpen { file: Text, program: Text },
    #[error("{0:?} is neither a file nor a folder, and was not copied")]
    NotCopied(Text),
    #[error("{0:?} is a link to a folder, which the copy shares")]
    SharedFolder(Text),
    #[error("the copy's world.mt has {0}, so both worlds share that database")]
    SharedDatabase(Text),
    #[error("the world's other files are left out; write a folder to have them")]
    FilesLeftOut,
    #[error(
        "only a map was given, so the new world is of Minetest Game, with no players and no map \
         generator; name the world's folder to keep those"
    )]
    OnlyMapGiven,

    // Mapchunk Shepherd's storage.
    #[error("Mapchunk Shepherd's labels were not read: {0}")]
    LabelsNotRead(Text),
    #[error(
        "Mapchunk Shepherd's labels are in its legacy format, so the store starts without them, \
         after a migration purge"
    )]
    LegacyLabels,
    #[error(
        "chunks of Mapchunk Shepherd that were not read, since they have no list of labels or lie \
         outside the world: {0}"
    )]
    LabelChunksNotRead(u64),
    #[error("labels that are left out ({why}): {count}")]
    LabelsLeftOut { why: Text, count: u64 },
    #[error("the store's labels were not written: {0}")]
    LabelsNotWritten(Text),
}

impl MapWarning {
    /// See [`super::Warning::is_doubt`].
    pub(super) fn is_doubt(&self) -> bool {
        matches!(self, MapWarning::MayNotBeTheMap(_) | MapWarning::UnknownServer(_))
    }
}
