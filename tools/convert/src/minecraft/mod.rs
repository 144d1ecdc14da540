//! Jobs on Minecraft Java worlds.
//!
//! Reading a world and making a store of it keep Minecraft's names and coordinates. Only a
//! conversion to Luanti maps the one and turns the other.

mod column;
mod contents;
mod import;
mod mapping;
mod read;
mod rows;
mod shard;
mod source;
mod spawn;
mod to_luanti;
mod unit;
mod warning;

use std::collections::BTreeMap;

use voxherd_formats::anvil::AnvilError;

pub(crate) use import::{import, is_origin_of, set_origin};
pub use mapping::map_states;
pub(crate) use read::{positions, scan};
pub(crate) use shard::{Files, Sharded};
pub(crate) use to_luanti::{to_luanti, with_few_threads, write_world};
pub use warning::MinecraftWarning;

use crate::JobError;

/// The light of a cell under the open sky, far from any lamp.
const SUNLIT: u8 = 0x0f;

/// A Minecraft world cannot be read or converted.
#[derive(Debug, thiserror::Error)]
pub enum MinecraftError {
    /// Its files cannot be found or read.
    #[error(transparent)]
    Anvil(#[from] AnvilError),
}

/// What a conversion did not carry over as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Losses {
    /// For each block that the mapping lacks, the cells that got a fallback.
    pub unmapped: BTreeMap<String, u64>,
    /// For each item that the mapping lacks, how many were left out of containers.
    pub unmapped_items: BTreeMap<String, u64>,
    /// How many of each other thing were left out. None is listed with 0.
    pub left_out: BTreeMap<LeftOut, u64>,
}

/// A kind of thing that a conversion leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "`describe` is the documentation")]
pub enum LeftOut {
    UnfinishedChunks,
    FarChunks,
    Dimensions,
    Entities,
    EntityChunks,
    Players,
    BlockEntities,
    LootTables,
    Stacks,
    ItemData,
}

impl LeftOut {
    pub(crate) const ALL: [LeftOut; 10] = [
        LeftOut::UnfinishedChunks,
        LeftOut::FarChunks,
        LeftOut::Dimensions,
        LeftOut::Entities,
        LeftOut::EntityChunks,
        LeftOut::Players,
        LeftOut::BlockEntities,
        LeftOut::LootTables,
        LeftOut::Stacks,
        LeftOut::ItemData,
    ];

    /// Its key in JSON, and what it is.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            LeftOut::UnfinishedChunks => {
                ("unfinished_chunks", "chunks that Minecraft has not finished generating")
            }
            LeftOut::FarChunks => ("far_chunks", "chunks beyond the edge of a Luanti map"),
            LeftOut::Dimensions => ("dimensions", "other dimensions; choose one with --dimension"),
            LeftOut::Entities => ("entities", "entities, such as animals and item frames"),
            LeftOut::EntityChunks => ("entity_chunks", "chunks of entities that cannot be counted"),
            LeftOut::Players => ("players", "players, with what they carry"),
            LeftOut::BlockEntities => {
                ("block_entities", "blocks' own data that has no place, such as a banner's pattern")
            }
            LeftOut::LootTables => ("loot_tables", "loot in containers that nobody has opened"),
            LeftOut::Stacks => ("stacks", "stacks of items for which the node has no slot"),
            LeftOut::ItemData => ("item_data", "items' wear, enchantments, names and contents"),
        }
    }
}

impl Losses {
    /// Keeps the lists bounded, whatever names a world has. The rest are counted under `*`.
    const MAX_NAMES: usize = 10_000;

    fn leave_out(&mut self, what: LeftOut, count: u64) {
        if count > 0 {
            *self.left_out.entry(what).or_default() += count;
        }
    }

    fn tally(list: &mut BTreeMap<String, u64>, name: &str, count: u64) {
        let has_room = list.len() < Losses::MAX_NAMES || list.contains_key(name);
        *list.entry(if has_room { name } else { "*" }.to_owned()).or_default() += count;
    }

    pub(crate) fn merge(&mut self, more: Losses) {
        for (name, cells) in &more.unmapped {
            Losses::tally(&mut self.unmapped, name, *cells);
        }
        for (name, items) in &more.unmapped_items {
            Losses::tally(&mut self.unmapped_items, name, *items);
        }
        more.left_out.into_iter().for_each(|(what, count)| self.leave_out(what, count));
    }
}

impl From<AnvilError> for JobError {
    fn from(error: AnvilError) -> JobError {
        match error {
            AnvilError::OneDimension(_) => JobError::Usage(
                "--dimension needs the folder of a whole world, and these are one dimension's regions",
            ),
            error => MinecraftError::from(error).into(),
        }
    }
}
