//! What a conversion did not carry over.

use std::collections::BTreeMap;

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
    Metadata,
    Timers,
}

impl LeftOut {
    pub const ALL: [LeftOut; 12] = [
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
        LeftOut::Metadata,
        LeftOut::Timers,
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
            LeftOut::Stacks => ("stacks", "stacks of items that have no slot to go to"),
            LeftOut::ItemData => ("item_data", "items' wear, enchantments, names and contents"),
            LeftOut::Metadata => {
                ("metadata", "nodes' metadata, such as owners and the text of signs")
            }
            LeftOut::Timers => ("timers", "nodes' timers"),
        }
    }
}

impl Losses {
    /// Keeps the lists bounded, whatever names a world has. The rest are counted under `*`.
    const MAX_NAMES: usize = 10_000;

    pub(crate) fn leave_out(&mut self, what: LeftOut, count: u64) {
        if count > 0 {
            *self.left_out.entry(what).or_default() += count;
        }
    }

    pub(crate) fn tally(list: &mut BTreeMap<String, u64>, name: &str, count: u64) {
        let has_room = list.len() < Losses::MAX_NAMES || list.contains_key(name);
        *list.entry(if has_room { name } else { "*" }.to_owned()).or_default() += count;
    }

    pub fn merge(&mut self, more: Losses) {
        for (name, cells) in &more.unmapped {
            Losses::tally(&mut self.unmapped, name, *cells);
        }
        for (name, items) in &more.unmapped_items {
            Losses::tally(&mut self.unmapped_items, name, *items);
        }
        more.left_out.into_iter().for_each(|(what, count)| self.leave_out(what, count));
    }
}
