//! What each of Minecraft's blocks and items becomes in Luanti.

mod checks;
mod parse;
mod pattern;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::RwLock;
use voxherd::tools::{nearest, toml_value};
use voxherd::{Name, NameTable, NodeDefs, NodeId};

use self::checks::Checks;
use self::parse::Parsed;
use self::pattern::{Conditions, Pattern};
use crate::game::Game;
use crate::minecraft::anvil::AIR;
use crate::seam::Options;
use crate::{JobError, Listed, MinecraftWarning, Warning, split_state};

const SHIPPED: &str = voxherd_games::minetest_game::MAPPING;
/// More block states than a world without mods has.
const MAX_REMEMBERED: usize = 1 << 15;
/// How many unused patterns are warned of.
const LISTED: usize = 10;

/// The node and param2 that the text of a mapping file, on its own, gives each block state.
pub fn map_states(text: &str, states: &[Name]) -> Result<Vec<(Name, u8)>, JobError> {
    let (defs, mut parsed) = (crate::game::minetest_game(), Parsed::default());
    parsed.add(text, Some(&Checks::new(defs, false)))?;
    let mapping = BlockMapping::of(parsed, defs.clone());
    let named = |target: Mapped| Some((mapping.names.name(target.node)?, target.param2));
    Ok(mapping.targets(states)?.into_iter().filter_map(named).collect())
}

/// The shipped mapping, and a user's on top of it or in its place. Threads may share it.
pub(super) struct BlockMapping {
    /// The entries are sorted so that the first that matches wins.
    parsed: Parsed,
    /// The names of the targets' nodes.
    pub(super) names: NameTable,
    /// What those do to light.
    pub(super) defs: Arc<NodeDefs>,
    targets: RwLock<HashMap<Name, Mapped>>,
    items: RwLock<HashMap<String, Option<usize>>>,
}

/// What one block state becomes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mapped {
    pub(super) node: NodeId,
    pub(super) param2: u8,
    pub(super) is_unmapped: bool,
    /// The index of its entry, if that has [`Extras`].
    extras: Option<u32>,
}

/// What a node needs besides its name, which placing it in the game would have given it.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Extras {
    pub(super) fields: Vec<(String, String)>,
    /// The name and the slots of each inventory list.
    pub(super) lists: Vec<(String, u16)>,
    pub(super) timer_millis: Option<i32>,
}

struct Entry {
    pattern: Pattern,
    node: String,
    param2: Param2,
    extras: Option<Arc<Extras>>,
    is_fallback: bool,
    is_users: bool,
    is_in_set: bool,
}

#[derive(Clone)]
enum Param2 {
    Fixed(u8),
    By(Arc<Table>),
}

/// Of the rows that hold, the one with the most conditions counts. With none, param2 is 0.
type Table = Vec<(Conditions, u8)>;

impl BlockMapping {
    /// Reads the user's mapping, if there is one.
    pub(super) fn load(options: Options<'_>, game: &Game) -> Result<BlockMapping, JobError> {
        let defs = game.defs();
        let mut parsed = Parsed::default();
        parsed.add(SHIPPED, None)?;
        if let Some(shipped) = options.game {
            parsed.add(shipped.mapping, None)?;
        }
        if let Some(path) = options.mapping {
            let checks = Checks::new(defs, matches!(game, Game::Written(_)));
            toml_value::load(path, |text| parsed.add(text, Some(&checks)))?;
        }
        Ok(BlockMapping::of(parsed, defs.clone()))
    }

    fn of(mut parsed: Parsed, defs: Arc<NodeDefs>) -> BlockMapping {
        for entries in [&mut parsed.blocks, &mut parsed.items] {
            // Of equals, the later wins.
            entries.reverse();
            entries.sort_by_cached_key(|entry| Reverse((entry.is_users, entry.pattern.rank())));
        }
        let (names, targets, items) = Default::default();
        BlockMapping { parsed, names, defs, targets, items }
    }

    /// The `gameid` of the world.
    pub(super) fn game(&self) -> &str {
        &self.parsed.game
    }

    /// The target of each name of a palette.
    pub(super) fn targets(&self, states: &[Name]) -> Result<Vec<Mapped>, JobError> {
        let known = self.targets.read();
        let found = Vec::from_iter(states.iter().map(|state| known.get(state).copied()));
        drop(known);
        let add = |state: &Name| {
            let target = self.resolve(&state.to_text())?;
            let mut known = self.targets.write();
            if known.len() >= MAX_REMEMBERED {
                known.clear();
            }
            known.insert(state.clone(), target);
            Ok(target)
        };
        found
            .into_iter()
            .zip(states)
            .map(|(found, state)| found.map_or_else(|| add(state), Ok))
            .collect()
    }

    pub(super) fn extras(&self, target: Mapped) -> Option<&Extras> {
        self.parsed.blocks[target.extras? as usize].extras.as_deref()
    }

    /// What an item becomes: by `[items]`, or else as the block of that name.
    pub(super) fn item(&self, item: &str) -> Option<&str> {
        let entries = || self.parsed.items.iter().chain(&self.parsed.blocks);
        let known = self.items.read().get(item).copied();
        let index = known.unwrap_or_else(|| {
            let index = entries().position(|entry| entry.pattern.matches(item));
            let mut known = self.items.write();
            if known.len() < MAX_REMEMBERED {
                known.insert(item.to_owned(), index);
            }
            index
        });
        let entry = entries().nth(index?).filter(|entry| !entry.is_fallback && entry.node != "air");
        entry.map(|entry| &entry.node[..])
    }

    /// The first few of the user's patterns that were never met, now that the world has been read.
    pub(super) fn unused(&self) -> Vec<Warning> {
        let states = Vec::from_iter(self.targets.read().keys().map(Name::to_text));
        let blocks = BTreeSet::from_iter(states.iter().map(|state| split_state(state).0));
        let own =
            self.parsed.blocks.iter().rev().filter(|entry| entry.is_users && !entry.is_in_set);
        let unused = own.filter(|entry| !states.iter().any(|state| entry.pattern.matches(state)));
        Vec::from_iter(unused.take(LISTED).map(|Entry { pattern, .. }| {
            let nearest = nearest(&pattern.block, &blocks).map(Into::into);
            MinecraftWarning::UnusedMapping { block: pattern.block.as_str().into(), nearest }.into()
        }))
    }

    /// What else is probably not meant.
    pub(super) fn warnings(&self) -> Option<MinecraftWarning> {
        let mut undefined = self.names.to_vec();
        undefined.retain(|name| *name != "ignore" && self.defs.get(name).is_none());
        (!undefined.is_empty())
            .then(|| MinecraftWarning::UndefinedNodes(Listed::from_iter(&undefined)))
    }

    fn resolve(&self, state: &str) -> Result<Mapped, JobError> {
        let mut target = Mapped { node: NodeId::AIR, param2: 0, is_unmapped: false, extras: None };
        if state == AIR {
            return Ok(target);
        }
        let found =
            self.parsed.blocks.iter().zip(0..).find(|(entry, _)| entry.pattern.matches(state));
        target.is_unmapped = found.is_none_or(|(entry, _)| entry.is_fallback);
        let mut node = found.map_or(&self.parsed.fallback, |(entry, _)| &entry.node);
        if let Some((entry, index)) = found {
            target.extras = entry.extras.as_ref().map(|_| index);
            target.param2 = match &entry.param2 {
                Param2::Fixed(param2) => *param2,
                Param2::By(rows) => (rows.iter().filter(|row| row.0.hold_for(state)))
                    .max_by_key(|row| row.0.len())
                    .map_or(0, |row| row.1),
            };
        }
        if node == "air" && split_state(state).1.any(|property| property == ("waterlogged", "true"))
        {
            node = self.parsed.waterlogged.as_ref().unwrap_or(node);
        }
        Ok(Mapped { node: self.names.register(node)?, ..target })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_node_of_the_shipped_mapping_is_one_of_minetest_games_own() {
        let defs = crate::game::minetest_game();
        let mut parsed = Parsed::default();
        let checked = parsed.add(SHIPPED, Some(&Checks::new(defs, true)));
        checked.unwrap_or_else(|error| panic!("{error}"));
        assert!(parsed.blocks.len() > 1000);
    }

    #[test]
    fn every_node_of_another_games_mapping_is_one_of_its_own() {
        for shipped in voxherd_games::SHIPPED {
            let game = Game::shipped(shipped);
            let mut parsed = Parsed::default();
            parsed.add(SHIPPED, None).unwrap();
            let checked = parsed.add(shipped.mapping, Some(&Checks::new(game.defs(), true)));
            checked.unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(parsed.game, shipped.ids[0]);
        }
    }
}
