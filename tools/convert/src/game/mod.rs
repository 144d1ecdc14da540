//! The node definitions of a world's game, which worlds do not store.

mod aliases;
mod file;
mod kept;
mod targets;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use voxherd::{Mistake, Name, NodeDefs, RuleError, Snapshot};
use voxherd_formats::luanti::Settings;

pub use file::{NODES_FILE, install_nodes_mod};
pub(crate) use kept::restore_nodes;
pub(crate) use targets::Lacking;

use crate::luanti::kept_files;
use crate::{Job, JobError, Warning, WorldPath, minecraft, store};

pub(crate) const MINETEST_GAME: &str = "minetest";

/// Node definitions, and how far they can be trusted.
#[derive(Clone, Debug)]
pub(crate) enum Game {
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
        let defs = NodeDefs::parse(include_str!("../../nodes/minetest_game.toml"));
        Arc::new(defs.expect("a test reads the built-in definitions"))
    });
    &DEFS
}

impl Job {
    /// The job with the definitions for `world`: those of [`Job::nodes`], else those that the mod
    /// wrote in its folder, else Minetest Game's. Each job's entry point calls it, once.
    pub(crate) fn for_world(&self, world: &WorldPath) -> Result<Job, JobError> {
        world.check(self)?;
        let folder = luanti_folder(world);
        let found = folder.as_ref().map(|it| it.join(NODES_FILE)).filter(|file| file.exists());
        let game = match self.nodes.clone().or(found) {
            Some(file) => match NodeDefs::load(&file)? {
                defs if defs.is_empty() => {
                    let mistake = RuleError::from(Mistake::new("the file defines no node"));
                    return Err(mistake.in_file(&file).into());
                }
                defs => Game::Written(Arc::new(defs)),
            },
            None if folder.as_deref().is_some_and(kept::has_minecrafts_names) => Game::Minecraft,
            None => {
                // A store keeps the files of the world that it was made from.
                let kept = matches!(world, WorldPath::Store(_)).then(|| kept_files(world.path()));
                let id = folder.or(kept).and_then(|folder| game_id(&folder));
                Game::BuiltIn { other_game: None }.for_id(id.as_deref().unwrap_or(MINETEST_GAME))
            }
        };
        Ok(Job { game, ..self.clone() })
    }

    /// The definitions for the names that `world` has. Unlike [`Job::for_world`], it opens a store.
    pub(crate) fn game_of(&self, world: &WorldPath) -> Result<Game, JobError> {
        Ok(match (&self.game, world) {
            (Game::BuiltIn { .. }, WorldPath::Store(path)) => self.game.or_of(&*store::open(path)?),
            (Game::BuiltIn { .. }, WorldPath::Minecraft(_)) => Game::Minecraft,
            (game, _) => game.clone(),
        })
    }

    /// Before a job that would do harm with the wrong definitions: refuses those of another game,
    /// and warns if they may not fit the world's mods.
    pub(crate) fn check_game(
        &self,
        world: &WorldPath,
        warnings: &mut Vec<Warning>,
    ) -> Result<Game, JobError> {
        let game = self.game_of(world)?;
        game.check_is_known()?;
        self.warn_all(warnings, self.doubt_of_definitions(world)?)?;
        Ok(game)
    }

    /// Why the definitions that were found for a world may not be its own, if they may not.
    pub(crate) fn doubt_of_definitions(
        &self,
        world: &WorldPath,
    ) -> Result<Option<Warning>, JobError> {
        let of_mods = |folder: &Path| {
            (file::has_mods(folder) == Some(true)).then_some(Warning::NoDefinitionsOfMods)
        };
        Ok(match (world, &self.game) {
            _ if self.nodes.is_some() => None,
            (WorldPath::Luanti { .. }, Game::Written(_)) => file::newer_than_nodes(world.files())
                .map(|newer| Warning::OldDefinitions { newer: newer.as_path().into() }),
            (WorldPath::Luanti { .. }, _) => of_mods(world.files()),
            (WorldPath::Store(path), _) => match &*store::open(path)? {
                store if store.node_defs().is_empty() => of_mods(&kept_files(path)),
                store => kept::old_definitions(store),
            },
            _ => None,
        })
    }

    /// Why a Luanti world may store nodes under old names that the definitions do not know.
    pub(crate) fn doubt_of_aliases(&self, world: &WorldPath) -> Result<Option<Warning>, JobError> {
        match &self.game {
            Game::BuiltIn { other_game: Some(id) } => {
                Ok(Some(Warning::NoAliasesOfGame(id.as_str().into())))
            }
            _ => self.doubt_of_definitions(world),
        }
    }
}

impl Game {
    pub(crate) fn defs(&self) -> &Arc<NodeDefs> {
        match self {
            Game::Written(defs) | Game::Stored(defs) => defs,
            Game::BuiltIn { .. } | Game::Minecraft => minetest_game(),
        }
    }

    /// The same definitions, for a world whose `gameid` is `id`.
    pub(crate) fn for_id(&self, id: &str) -> Game {
        match self {
            Game::BuiltIn { .. } if usual_id(id) != MINETEST_GAME => {
                Game::BuiltIn { other_game: Some(id.to_owned()) }
            }
            game => game.clone(),
        }
    }

    /// What a store says of its game comes before the built-in definitions.
    pub(crate) fn or_of(&self, store: &Snapshot) -> Game {
        if !matches!(self, Game::BuiltIn { .. }) {
            self.clone()
        } else if !store.node_defs().is_empty() {
            Game::Stored(Arc::new(store.node_defs().clone()))
        } else if minecraft::is_origin_of(store) {
            Game::Minecraft
        } else {
            store
                .value(kept::GAME_ID)
                .map_or(self.clone(), |id| self.for_id(&String::from_utf8_lossy(id)))
        }
    }

    /// For a job that would do harm with the definitions of the wrong game.
    pub(crate) fn check_is_known(&self) -> Result<(), JobError> {
        match self {
            Game::BuiltIn { other_game: Some(id) } => Err(JobError::UnknownGame(id.clone())),
            Game::Minecraft => Err(JobError::MinecraftNames),
            _ => Ok(()),
        }
    }

    pub(crate) fn has(&self, node: &Name) -> bool {
        *node == "ignore" || self.defs().get(node).is_some()
    }

    /// Says which nodes light took as opaque.
    pub(crate) fn warn_of_undefined(&self, nodes: &BTreeSet<Name>) -> Option<Warning> {
        let has_all_nodes = matches!(self, Game::Written(_));
        (!nodes.is_empty())
            .then(|| Warning::UndefinedNodes { nodes: nodes.iter().collect(), has_all_nodes })
    }
}

/// The game that the `world.mt` in a folder names.
pub(crate) fn game_id(folder: &Path) -> Option<String> {
    let settings = Settings::read(&folder.join("world.mt")).ok()?;
    settings.get("gameid").map(|id| usual_id(id).to_owned())
}

/// Luanti takes a game's id with or without this ending.
fn usual_id(id: &str) -> &str {
    id.strip_suffix("_game").unwrap_or(id)
}

/// Where the settings and mods of a Luanti world are.
fn luanti_folder(world: &WorldPath) -> Option<PathBuf> {
    matches!(world, WorldPath::Luanti { .. }).then(|| world.files().to_owned())
}
