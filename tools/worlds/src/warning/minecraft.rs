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
         mapped and turned, convert the Minecraft world itself"
    )]
    StoreIsNotMapped,
}

impl MinecraftWarning {
    /// See [`crate::Warning::is_doubt`].
    pub fn is_doubt(&self) -> bool {
        matches!(self, MinecraftWarning::UndefinedNodes(_))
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
