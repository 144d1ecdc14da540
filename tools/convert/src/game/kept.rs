//! What a converted world remembers of its game, so that no later job takes it for another's.
//!
//! The names of the values and the setting are **stored formats**.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use voxherd::{ChunkGrid, Snapshot, World};
use voxherd_formats::luanti::{Settings, create_folder};

use super::{Game, MINETEST_GAME, NODES_FILE};
use crate::error::Doing;
use crate::{Job, JobError, Warning, WorldPath};

/// A store's `gameid`, unless that is Minetest Game's.
pub(super) const GAME_ID: &str = "luanti/game";
/// The file of definitions, in a store that keeps no other files.
const NODES_TEXT: &str = "luanti/nodes";
/// The path of what was newer than the definitions when a store was made.
const NEWER_THAN_NODES: &str = "luanti/newer";
/// In `world.mt`: the nodes have Minecraft's names, whatever game it names.
const MINECRAFTS_NAMES: &str = "voxherd_minecraft_names";

impl Job {
    /// Lets a store that is made from `source` remember its game.
    pub(crate) fn mark_game(
        &self,
        source: &WorldPath,
        store: &mut World,
        keeps_files: bool,
    ) -> Result<(), JobError> {
        match &self.game {
            Game::BuiltIn { other_game: Some(id) } => {
                store.set_value(GAME_ID, Some(id.as_bytes()))?;
            }
            Game::Written(_) => {
                let text = self.kept_nodes.as_deref().filter(|_| !keeps_files);
                store.set_value(NODES_TEXT, text.map(str::as_bytes))?;
                let newer = match self.doubt_of_definitions(source)? {
                    Some(Warning::OldDefinitions { newer }) => Some(newer.as_str().to_owned()),
                    _ => None,
                };
                store.set_value(NEWER_THAN_NODES, newer.as_deref().map(str::as_bytes))?;
            }
            _ => {}
        }
        Ok(())
    }
}

impl Game {
    /// Writes the settings of a new world of this game.
    pub(crate) fn create_folder(&self, folder: &Path, grid: ChunkGrid) -> Result<(), JobError> {
        let id = match self {
            // A store's value could hold a second line of settings.
            Game::BuiltIn { other_game: Some(id) } => id.lines().next().unwrap_or_default(),
            _ => MINETEST_GAME,
        };
        create_folder(folder, id, grid.chunk_size()).doing("create", folder)?;
        if let Game::Minecraft = self {
            let settings = File::options().append(true).open(folder.join("world.mt"));
            settings
                .and_then(|mut file| writeln!(file, "{MINECRAFTS_NAMES} = true"))
                .doing("write in", folder)?;
        }
        Ok(())
    }
}

/// Gives a world folder the file of definitions that its store was made with, if there was one.
pub(crate) fn restore_nodes(store: &Snapshot, folder: &Path) -> Result<(), JobError> {
    let file = folder.join(NODES_FILE);
    store.value(NODES_TEXT).map_or(Ok(()), |text| fs::write(&file, text).doing("write", &file))
}

/// The warning for a store that was made with definitions that were out of date.
pub(super) fn old_definitions(store: &Snapshot) -> Option<Warning> {
    let newer = String::from_utf8_lossy(store.value(NEWER_THAN_NODES)?);
    Some(Warning::OldDefinitions { newer: newer.as_ref().into() })
}

pub(super) fn has_minecrafts_names(folder: &Path) -> bool {
    let settings = Settings::read(&folder.join("world.mt"));
    settings.is_ok_and(|settings| settings.get(MINECRAFTS_NAMES) == Some("true"))
}
