//! Warnings about a Minecraft world, and about its conversion.

use serde::{Deserialize, Serialize};

use super::{Listed, Text, hint};

/// Something about a Minecraft world or a mapping that the user should know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum MinecraftWarning {
    #[error("{0:?} is not a region named r.X.Z.mca, and was not read")]
    StrayFile(Text),
    #[error(
        "{0:?} also has regions of this dimension, and was not read; to read it, give that folder \
         as the world"
    )]
    TwinDimension(Text),
    #[error("chunks that are left out, since Minecraft has not finished them: {0}")]
    UnfinishedChunks(u64),
    /// `nearest` is `block` itself if only the properties differ.
    #[error("the mapping has {block:?}, and the world has no such block{}", if nearest.as_ref() == Some(block) { " with those properties".into() } else { hint(nearest) })]
    UnusedMapping { block: Text, nearest: Option<Text> },
    #[error("nodes with no definition, which were lit as opaque (--nodes gives a game's own): {0}")]
    UndefinedNodes(Listed),
    #[error(
        "a map alone has no spawn point, and does not stop the terrain generator; write a folder \
         to have both"
    )]
    MapAlone,
    #[error("the world is empty: no finished chunk has a selected block")]
    EmptyWorld,
    #[error(
        "the store has Minecraft's names and axes, and they are written as they are; to have them \
         mapped and rotated, convert the Minecraft world itself"
    )]
    StoreIsNotMapped,
    #[error("cells whose param2 was not set, since Minecraft has properties in its place: {0}")]
    NoParam2(u64),
    #[error(
        "{block:?} is not in this world, and is not a known block of its version of Minecraft; \
         the game turns an unknown block into air{}",
        hint(nearest)
    )]
    UnknownBlock { block: Text, nearest: Option<Text> },
    #[error(
        "a job is saving, or was killed while it saved, so only some regions may have its \
         changes; the next command with --in-place undoes a killed job"
    )]
    HalfAJob,
    #[error("an earlier job was killed while it saved, and has been undone")]
    KilledJobTakenBack,
    #[error(
        "the game has saved {0} since a killed job changed it, so it keeps that job's changes; if \
         it existed before, that version is beside it, with the ending .backup"
    )]
    PlayedOnHalfAJob(Text),
    #[error(
        "region files that stay as they are, since a chunk in them is damaged or unsupported: {0}"
    )]
    RegionsNotCompacted(u64),
    #[error(
        "chunks that nothing was copied into, since the world lacks them or the game has not finished them: {0}"
    )]
    CopyIntoMissingChunks(u64),
    #[error(
        "the source was saved by another version of Minecraft than the chunks that it goes into, \
         and is not upgraded; renamed blocks and what chests hold can be lost"
    )]
    CopyAcrossVersions,
    #[error("some blocks of the copy land above or below the world, and are left out")]
    CopyBeyondHeights,
    #[error(
        "this deletes or replaces what some blocks hold, such as the items in a chest or the text of a sign"
    )]
    DeletesContents,
    #[error(
        "Minecraft generates a deleted chunk again; to get the old land back, run `copy --from` \
         with a backup before you start the game"
    )]
    DamageDeleted,
    #[error(
        "the schematic has blocks and block entities; mobs, item frames, paintings, biomes and WorldEdit's anchor are left out"
    )]
    SchematicHasOnlyBlocks,
}

impl MinecraftWarning {
    /// See [`crate::Warning::is_doubt`].
    pub fn is_doubt(&self) -> bool {
        matches!(
            self,
            MinecraftWarning::UndefinedNodes(_)
                | MinecraftWarning::UnknownBlock { .. }
                | MinecraftWarning::CopyAcrossVersions
                | MinecraftWarning::CopyBeyondHeights
                | MinecraftWarning::CopyIntoMissingChunks(_)
                | MinecraftWarning::DeletesContents
        )
    }

    /// See [`crate::Warning::absorb`].
    pub fn absorb(&mut self, other: &MinecraftWarning) -> bool {
        match (self, other) {
            (MinecraftWarning::UndefinedNodes(own), MinecraftWarning::UndefinedNodes(more)) => {
                own.0.extend(more.0.iter().cloned());
                true
            }
            (own, other) => own == other,
        }
    }
}
