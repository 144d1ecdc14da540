//! What a job allows, but the user should know.
//!
//! A warning is a value, and becomes a sentence only when it is shown. A shard keeps each one both
//! ways, so a voxherd that does not know a variant can still show it.

mod map;
mod minecraft;
mod text;
mod undo;
mod unmatched;

use serde::{Deserialize, Serialize};

pub use map::MapWarning;
pub use minecraft::MinecraftWarning;
pub use text::hint;
pub use text::{Listed, Text};
pub use undo::UndoWarning;
pub use unmatched::Unmatched;

use voxherd_games::NODES_FILE;

/// The name of the worker that `replace` makes of its pairs.
pub const REPLACE_WORKER: &str = "replace";

const REGENERATES: &str = "Luanti generates a mapchunk again when one of its blocks is missing, \
    and its caves, ores and trees can then cut into the blocks that stayed";
const NODES_MOD: &str = "to get the definitions of its mods, run `voxherd nodes-mod` on the world and start its server once";

/// Something that is allowed, but may not be meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Warning {
    #[error(transparent)]
    Map(#[from] MapWarning),
    #[error(transparent)]
    Minecraft(#[from] MinecraftWarning),
    #[error(transparent)]
    Undo(#[from] UndoWarning),
    /// A finished sentence: from the `voxherd` crate, or from a shard of another release.
    #[error("{0}")]
    Sentence(String),

    // Rules and names.
    #[error("{0}")]
    Unmatched(Unmatched),
    #[error("no worker is enabled with these parameters")]
    NoWorkerEnabled,
    #[error("{}the game has no node {node:?}{}", lead(worker), hint(nearest))]
    MissingTarget { worker: Text, node: Text, nearest: Option<Text> },
    #[error("{0:?} is also placed as a node, and stays; {0}=air removes that too")]
    StillPlaced(Text),
    #[error(
        "the map also has {node:?} under its old name {alias:?}, which was not matched; name that too"
    )]
    StoredAsAlias { alias: Text, node: Text },
    #[error(
        "{absent} of the area's {all} mapblocks are not stored, and were not filled; let the \
         server generate the area first"
    )]
    NotFilled { absent: u64, all: u64 },

    // Node definitions.
    #[error("light took undefined nodes as opaque: {nodes}{}", if *has_all_nodes { String::new() } else { format!("; {NODES_MOD}") })]
    UndefinedNodes { nodes: Listed, has_all_nodes: bool },
    #[error(
        "only Minetest Game's nodes are known, so those of other mods are listed even if they are \
         installed; {NODES_MOD}"
    )]
    OnlyBuiltInNodes,
    #[error(
        "the list may be incomplete, since only Minetest Game's nodes are known, and this world's \
         game may lack some of them; {NODES_MOD}"
    )]
    AllClearIsUnsure,
    #[error("the world has mods, and only Minetest Game's nodes are known; {NODES_MOD}")]
    NoDefinitionsOfMods,
    #[error(
        "the nodes of the game {0:?} are not known, so land is not kept for a node that is stored \
         under an old name; {NODES_MOD}"
    )]
    NoAliasesOfGame(Text),
    #[error(
        "{newer:?} is newer than the world's {NODES_FILE}, which may still have the nodes of \
         removed mods and lack those of new ones; start the server once with the mod of \
         `voxherd nodes-mod`"
    )]
    OldDefinitions { newer: Text },

    #[error(
        "only the node is shown: voxherd does not read this kind of world's metadata and objects"
    )]
    ExtrasNotRead,

    // Labels.
    #[error(
        "labels were neither read nor written, so the world's own labels may now be out of date"
    )]
    LabelsIgnored,
    #[error("no selected chunk has the label {tag:?}{}", hint(nearest))]
    NoSuchLabel { tag: Text, nearest: Option<Text> },

    // Deleting and copying.
    #[error("the target of {0:?} is empty, so its stacks are deleted")]
    EmptyTarget(Text),
    #[error("this deletes the stacks whose target is \"air\"")]
    AirDeletesStacks,
    #[error("this deletes the inventories of nodes, with the stacks that they hold")]
    DeletesInventories,
    #[error(
        "after the copy, mapblock {block} has {objects} objects; Luanti deletes all objects of a \
         block that has more than max_objects_per_block, which is {limit} by default"
    )]
    TooManyObjects { block: Text, objects: u64, limit: u64 },
    #[error("the copy brings nodes that the world's game does not have: {0}")]
    CopyBringsUnknownNodes(Listed),
    #[error(
        "the source is a world of the game {from:?}, and the world that is changed is of {to:?}"
    )]
    CopyFromOtherGame { from: Text, to: Text },
    #[error("this deletes parts of mapchunks: {REGENERATES}; `prune` deletes whole ones")]
    DeletesPartsOfChunks,
    #[error(
        "{REGENERATES}; to get the old land back, run `copy --from` with a backup before you start the server"
    )]
    DamageDeleted,
    #[error("no map_meta.txt gives a chunksize, so the default of 5 is used")]
    ChunkSizeAssumed,
    #[error("nothing is stored in the --keep-area {0}")]
    EmptyKeepArea(Text),
    #[error(
        "this deletes nodes that have an owner ({count}), such as {example}; to keep them, add to \
         --keep: {nodes}"
    )]
    PrunesOwnedNodes { count: u64, example: Text, nodes: Listed },
    #[error("names in the list that match no node, and so keep nothing: {0}")]
    ListedNamesUnmatched(Listed),
    #[error("unknown names that would be read as patterns, and are left as they are: {0}")]
    UnknownNamesSkipped(Listed),
    #[error("the source has no stored mapblock in the area")]
    NothingToCopy,
    #[error(
        "Luanti will put terrain around the copy, since {0} of its mapblocks are not generated yet"
    )]
    CopyInUnfinishedBlocks(u64),
    #[error(
        "the copy makes new blocks in mapchunks that it does not fill; if those are not generated, \
         Luanti's caves, ores and trees will cut into it. Let the server generate {0} first, or \
         copy whole mapchunks"
    )]
    CopyFillsPartsOfChunks(Text),

    // Schematics and rotating.
    #[error("cells in which the world has no land, and the schematic has air: {0}")]
    SchematicHasNoLand(u64),
    #[error(
        "cells of the schematic that are left out, since they would replace more than air; --only-over '*' forces them in: {0}"
    )]
    CellsNotForced(u64),
    #[error("nodes that moved with their cells, but whose facing could not be rotated: {0}")]
    FacingNotTurned(Listed),

    // What a conversion leaves out.
    #[error(
        "--area cuts through mapchunks, and Luanti generates a partly stored one again, over what \
         is there; whole ones run from {0}"
    )]
    AreaCutsChunks(Text),
    #[error("named values that are left out, since only a store has any: {0}")]
    ValuesLeftOut(u64),
    #[error("chunks whose labels are left out, since only a world folder has any: {0}")]
    LabelsNeedFolder(u64),
    #[error("Subspace maps whose picture and eLVL metadata are left out: {0}")]
    PicturesLeftOut(u64),
    #[error("attachments that are left out, since they are not Luanti's: {0}")]
    AttachmentsLeftOut(u64),
    #[error(
        "unreadable mapblocks that are replaced, since new cells were written in their place: {0}"
    )]
    UnreadableOverwritten(u64),
    #[error("a .lvl has no light, metadata, objects or timers")]
    LvlHasOnlyTiles,
    #[error("chunks whose labels are left out, since a .lvl has none: {0}")]
    LvlHasNoLabels(u64),
    #[error("cells whose param2 is left out, since a .lvl has none: {0}")]
    LvlHasNoParam2(u64),
    #[error("cells that are left out, since a .lvl holds only {floor}: {cells}")]
    OffLvlFloor { floor: Text, cells: u64 },

    // Pictures.
    #[error(
        "the land lies so far apart that a pixel is {scale} cells wide, and the picture is almost \
         empty; --area {area} shows the part with the most land"
    )]
    LandIsScattered { scale: u32, area: Text },
}

/// Someone who only typed pairs has never heard of a worker.
fn written_by_user(worker: &Text) -> bool {
    worker.as_str() != REPLACE_WORKER
}

/// The start of a sentence about a worker.
fn lead(worker: &Text) -> String {
    if written_by_user(worker) { format!("worker {worker:?}: ") } else { String::new() }
}

/// Shows warnings while a job runs.
pub trait Warner: Send + Sync {
    /// The job's notes will have this warning too.
    fn warn(&self, warning: &Warning);
}

impl Warning {
    /// Whether it is of a doubtful target or deletion, which a strict job refuses.
    pub fn is_doubt(&self) -> bool {
        match self {
            Warning::Map(warning) => warning.is_doubt(),
            Warning::Minecraft(warning) => warning.is_doubt(),
            Warning::MissingTarget { .. }
            | Warning::Undo(UndoWarning::LaterJobHasNoRecord)
            | Warning::PrunesOwnedNodes { .. }
            | Warning::NoDefinitionsOfMods
            | Warning::NoAliasesOfGame(_)
            | Warning::OldDefinitions { .. }
            | Warning::EmptyTarget(_)
            | Warning::AirDeletesStacks
            | Warning::DeletesInventories
            | Warning::TooManyObjects { .. }
            | Warning::CopyBringsUnknownNodes(_)
            | Warning::CopyFromOtherGame { .. }
            | Warning::DeletesPartsOfChunks
            | Warning::ChunkSizeAssumed
            | Warning::EmptyKeepArea(_) => true,
            _ => false,
        }
    }

    /// The warnings of the `voxherd` crate, whose interface has them as text.
    pub fn sentences(texts: &[String]) -> impl Iterator<Item = Warning> {
        texts.iter().cloned().map(Warning::Sentence)
    }

    /// Takes in what another shard of the job says of the same thing. Returns whether it was that.
    pub fn absorb(&mut self, other: &Warning) -> bool {
        match (self, other) {
            (Warning::Minecraft(own), Warning::Minecraft(other)) => own.absorb(other),
            (own, other) => own == other,
        }
    }
}
