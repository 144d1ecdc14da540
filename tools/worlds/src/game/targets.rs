//! Whether a game has the nodes that a job would write, or can have them at all.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use voxherd::Name;
use voxherd::tools::Spellings;

use super::Game;
use crate::{JobError, Listed, Warning};

/// Tells which nodes a game surely lacks.
pub struct Lacking<'a> {
    game: &'a Game,
    /// Whether the definitions are of every node that the world's server has.
    is_complete: bool,
    /// If they are not: the mods of which they have every node, in lower case.
    mods: BTreeSet<Vec<u8>>,
}

impl<'a> Lacking<'a> {
    fn new(game: &'a Game) -> Lacking<'a> {
        let mut mods = BTreeSet::new();
        if let Game::BuiltIn { other_game: None } = game {
            mods.extend(game.defs().iter().map(|(node, _)| mod_of(node)));
        }
        Lacking { game, is_complete: matches!(game, Game::Written(_)), mods }
    }

    /// For nodes that come from another world. In Minetest Game with no mods, all nodes are known.
    pub fn in_world(game: &'a Game, has_no_mods: bool) -> Lacking<'a> {
        let mut lacking = Lacking::new(game);
        lacking.is_complete |= matches!(game, Game::BuiltIn { other_game: None }) && has_no_mods;
        lacking
    }

    pub fn contains(&self, node: &Name) -> bool {
        !self.game.has(node) && (self.is_complete || self.mods.contains(&mod_of(node)))
    }
}

impl Game {
    /// A warning for each of the first few targets that the game surely lacks. Each target comes
    /// with the name of its worker.
    pub fn missing<'a>(
        &self,
        targets: impl IntoIterator<Item = (&'a str, &'a Name)>,
    ) -> Vec<Warning> {
        let lacking = LazyCell::new(|| Lacking::new(self));
        let known = LazyCell::new(|| {
            Spellings::new(self.defs().iter().map(|(node, _)| node.to_text()).chain(["air".into()]))
        });
        let missing =
            targets.into_iter().filter(|(_, node)| !self.has(node) && lacking.contains(node));
        let warning = |(worker, node): (&str, &Name)| Warning::MissingTarget {
            worker: worker.into(),
            node: node.into(),
            nearest: known.nearest(&node.to_text()).map(Into::into),
        };
        BTreeSet::from_iter(missing).into_iter().take(Listed::SHOWN).map(warning).collect()
    }

    /// Refuses a target that Luanti would let no mod register. An odd name is fine if the game has
    /// it, or if it is its own source and so in the map already.
    pub fn check_target(&self, source: &Name, target: &Name) -> Result<(), JobError> {
        if is_possible(target.as_bytes()) || source == target || self.has(target) {
            return Ok(());
        }
        Err(JobError::NotANodeName { old: source.clone(), new: target.clone() })
    }
}

/// `MOD:NAME`, or one word, as `air` and many aliases are. A `*` stands for a part of the source.
fn is_possible(name: &[u8]) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-*".contains(byte);
    let is_word = |word: &[u8]| !word.is_empty() && word.iter().all(is_letter);
    name.splitn(2, |&byte| byte == b':').all(is_word)
}

/// Empty for a name of one word, which only a game's own aliases are likely to be.
fn mod_of(node: &Name) -> Vec<u8> {
    let end = node.as_bytes().iter().position(|&byte| byte == b':').unwrap_or(0);
    node.as_bytes()[..end].to_ascii_lowercase()
}
