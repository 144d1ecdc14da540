//! The node definitions of a world's game, which worlds do not store.

mod aliases;
mod items;
mod targets;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use voxherd::{Name, NodeDefs};

use crate::{JobError, Warning};

pub use items::Items;
pub use targets::Lacking;
pub use voxherd_games::{SHIPPED, Shipped};

pub const MINETEST_GAME: &str = "minetest";

/// Node definitions, and how far they can be trusted.
#[derive(Clone, Debug)]
pub enum Game {
    /// From a file, so they are all that the game has.
    Written(Arc<NodeDefs>),
    /// A store's own, which may be only those that side masks need.
    Stored(Arc<NodeDefs>),
    /// Minetest Game's, for lack of others. The world may have more mods, or be of this other game.
    BuiltIn { other_game: Option<String> },
    /// None: the world has Minecraft's names.
    Minecraft,
}

/// The definitions of every node of Minetest Game.
pub fn minetest_game() -> &'static Arc<NodeDefs> {
    static DEFS: LazyLock<Arc<NodeDefs>> = LazyLock::new(|| {
        let defs = NodeDefs::parse(voxherd_games::minetest_game::NODES);
        Arc::new(defs.expect("a test reads the built-in definitions"))
    });
    &DEFS
}

impl Game {
    pub fn shipped(game: &Shipped) -> Game {
        Game::Written(Arc::new(
            NodeDefs::parse(game.nodes).expect("a test reads the shipped definitions"),
        ))
    }

    pub fn defs(&self) -> &Arc<NodeDefs> {
        match self {
            Game::Written(defs) | Game::Stored(defs) => defs,
            Game::BuiltIn { .. } | Game::Minecraft => minetest_game(),
        }
    }

    /// The same definitions, for a world whose `gameid` is `id`.
    pub fn for_id(&self, id: &str) -> Game {
        match self {
            Game::BuiltIn { .. } if usual_id(id) != MINETEST_GAME => {
                Game::BuiltIn { other_game: Some(id.to_owned()) }
            }
            game => game.clone(),
        }
    }

    /// For a job that would do harm with the definitions of the wrong game.
    pub fn check_is_known(&self) -> Result<(), JobError> {
        match self {
            Game::BuiltIn { other_game: Some(id) } => Err(JobError::UnknownGame(id.clone())),
            Game::Minecraft => Err(JobError::MinecraftNames),
            _ => Ok(()),
        }
    }

    pub fn has(&self, node: &Name) -> bool {
        *node == "ignore" || self.defs().get(node).is_some()
    }

    /// Says which nodes light took as opaque.
    pub fn warn_of_undefined(&self, nodes: &BTreeSet<Name>) -> Option<Warning> {
        let has_all_nodes = matches!(self, Game::Written(_));
        (!nodes.is_empty())
            .then(|| Warning::UndefinedNodes { nodes: nodes.iter().collect(), has_all_nodes })
    }
}

/// Luanti takes a game's id with or without this ending.
pub(crate) fn usual_id(id: &str) -> &str {
    id.strip_suffix("_game").unwrap_or(id)
}
