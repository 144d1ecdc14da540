//! The node definitions of a world's game, which worlds do not store.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use voxherd::exec::nearest;
use voxherd::{Mistake, Name, NodeDefs, RuleError, Snapshot};
use voxherd_formats::luanti::Settings;

use crate::error::Doing;
use crate::luanti::kept_files;
use crate::output::Staging;
use crate::{Job, JobError, Listed, Warning, WorldPath};

/// What the mod writes in a world folder.
pub const NODES_FILE: &str = "voxherd-nodes.toml";
const MOD_NAME: &str = "voxherd_nodes";
const MOD_FILES: [(&str, &str); 2] = [
    ("mod.conf", include_str!("../nodes/voxherd_nodes/mod.conf")),
    ("init.lua", include_str!("../nodes/voxherd_nodes/init.lua")),
];

/// Node definitions, and how far they can be trusted.
#[derive(Clone, Debug)]
pub(crate) enum Game {
    /// From a file, so they are all that the game has.
    Written(Arc<NodeDefs>),
    /// A store's own, which may be only those that side masks need.
    Stored(Arc<NodeDefs>),
    /// Minetest Game's, for lack of others. The world may have more mods, or be of this other game.
    BuiltIn { other_game: Option<String> },
}

/// The definitions of every node of Minetest Game.
pub fn minetest_game() -> &'static Arc<NodeDefs> {
    static DEFS: LazyLock<Arc<NodeDefs>> = LazyLock::new(|| {
        let defs = NodeDefs::parse(include_str!("../nodes/minetest_game.toml"));
        Arc::new(defs.expect("a test reads the built-in definitions"))
    });
    &DEFS
}

/// Writes the mod into a world's `worldmods`, or into a folder of mods. Returns where it is.
pub fn install_nodes_mod(folder: &Path, job: &Job) -> Result<PathBuf, JobError> {
    fs::read_dir(folder).doing("open the folder", folder)?;
    let is_world = folder.join("world.mt").exists();
    let mods = if is_world { folder.join("worldmods") } else { folder.to_owned() };
    fs::create_dir_all(&mods).doing("create", &mods)?;
    let path = mods.join(MOD_NAME);
    let staging = Staging::new(&path, 0)?;
    fs::create_dir(staging.path()).doing("create", &path)?;
    for (name, text) in MOD_FILES {
        fs::write(staging.path().join(name), text).doing("write in", &path)?;
    }
    staging.publish(job).map(|()| path)
}

impl Job {
    /// The job with the definitions for `world`: those of [`Job::nodes`], else those that the mod
    /// wrote in its folder, else Minetest Game's. Each job's entry point calls it, once.
    pub(crate) fn for_world(&self, world: &WorldPath) -> Result<Job, JobError> {
        world.check(self)?;
        let folder = matches!(world, WorldPath::Luanti { .. }).then(|| world.files());
        let found = folder.map(|folder| folder.join(NODES_FILE)).filter(|file| file.exists());
        let game = match self.nodes.clone().or(found) {
            Some(file) => match NodeDefs::load(&file)? {
                defs if defs.is_empty() => {
                    let mistake = RuleError::from(Mistake::new("the file defines no node"));
                    return Err(mistake.in_file(&file).into());
                }
                defs => Game::Written(Arc::new(defs)),
            },
            None => {
                // A store keeps the files of the world that it was made from.
                let kept = matches!(world, WorldPath::Store(_)).then(|| kept_files(world.path()));
                let folder = folder.or(kept.as_deref());
                let settings = folder.and_then(|it| Settings::read(&it.join("world.mt")).ok());
                let id = settings.as_ref().and_then(|settings| settings.get("gameid"));
                Game::BuiltIn { other_game: None }.for_id(id.unwrap_or("minetest"))
            }
        };
        Ok(Job { game, ..self.clone() })
    }

    /// Gives the new world `folder` the definitions that it is converted with, if there are any.
    pub(crate) fn keep_nodes(&self, folder: &Path) -> Result<(), JobError> {
        let Some(text) = &self.kept_nodes else { return Ok(()) };
        let file = folder.join(NODES_FILE);
        fs::write(&file, text.as_bytes()).doing("write", &file)
    }

    /// As [`Job::keep_nodes`], once all other files of the world `_source` are in `copy`.
    pub(crate) fn keep_nodes_of(&self, _source: &Path, copy: &Path) -> Result<(), JobError> {
        self.keep_nodes(copy)
    }
}

impl Game {
    pub(crate) fn defs(&self) -> &Arc<NodeDefs> {
        match self {
            Game::Written(defs) | Game::Stored(defs) => defs,
            Game::BuiltIn { .. } => minetest_game(),
        }
    }

    /// The same definitions, for a world whose `gameid` is `id`.
    pub(crate) fn for_id(&self, id: &str) -> Game {
        match self {
            Game::BuiltIn { .. } if !["minetest", "minetest_game"].contains(&id) => {
                Game::BuiltIn { other_game: Some(id.to_owned()) }
            }
            game => game.clone(),
        }
    }

    /// A store's own definitions come before the built-in ones.
    pub(crate) fn or_of(&self, store: &Snapshot) -> Game {
        match self {
            Game::BuiltIn { .. } if !store.node_defs().is_empty() => {
                Game::Stored(Arc::new(store.node_defs().clone()))
            }
            game => game.clone(),
        }
    }

    /// For a job that would do harm with the definitions of the wrong game.
    pub(crate) fn check_is_known(&self) -> Result<(), JobError> {
        match self {
            Game::BuiltIn { other_game: Some(id) } => Err(JobError::UnknownGame(id.clone())),
            _ => Ok(()),
        }
    }

    pub(crate) fn has(&self, node: &Name) -> bool {
        *node == "ignore" || self.defs().get(node).is_some()
    }

    /// A warning for each of a worker's targets that the game surely lacks.
    pub(crate) fn missing(&self, worker: &str, targets: &[Name]) -> Vec<Warning> {
        let mod_of = |node: &Name| node.to_text().split_once(':').map(|(name, _)| name.to_owned());
        let is_sure = |node: &Name| match (self, mod_of(node)) {
            (Game::Written(_), _) => true,
            (Game::BuiltIn { other_game: None }, name @ Some(_)) => {
                self.defs().iter().any(|(other, _)| mod_of(other) == name)
            }
            _ => false,
        };
        let warn = |node: &Name| {
            let near = nearest(&node.to_text(), self.defs().iter().map(|def| def.0.to_text()));
            Warning::MissingTarget {
                worker: worker.into(),
                node: node.into(),
                nearest: near.map(Into::into),
            }
        };
        let missing = targets.iter().filter(|node| !self.has(node) && is_sure(node));
        missing.take(Listed::SHOWN).map(warn).collect()
    }

    /// Says which nodes light took as opaque.
    pub(crate) fn warn_of_undefined(&self, nodes: &BTreeSet<Name>) -> Option<Warning> {
        let has_all_nodes = matches!(self, Game::Written(_));
        (!nodes.is_empty())
            .then(|| Warning::UndefinedNodes { nodes: nodes.iter().collect(), has_all_nodes })
    }
}
