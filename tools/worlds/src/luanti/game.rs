//! Which game a world folder is of.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use voxherd::ChunkGrid;

use super::{Settings, create_folder};
use crate::JobError;
use crate::error::Context;
use crate::game::{Game, MINETEST_GAME, usual_id};

/// In `world.mt`: the nodes have Minecraft's names, whatever game it names. **A stored format.**
const MINECRAFTS_NAMES: &str = "voxherd_minecraft_names";

impl Game {
    /// Writes the settings of a new world of this game.
    pub(crate) fn create_folder(&self, folder: &Path, grid: ChunkGrid) -> Result<(), JobError> {
        let id = match self {
            // A store's value could hold a second line of settings.
            Game::BuiltIn { other_game: Some(id) } => id.lines().next().unwrap_or_default(),
            _ => MINETEST_GAME,
        };
        create_folder(folder, id, grid.chunk_size()).context("create", folder)?;
        if let Game::Minecraft = self {
            let settings = File::options().append(true).open(folder.join("world.mt"));
            settings
                .and_then(|mut file| writeln!(file, "{MINECRAFTS_NAMES} = true"))
                .context("write in", folder)?;
        }
        Ok(())
    }
}

/// The game that the `world.mt` in a folder names.
pub fn game_id(folder: &Path) -> Option<String> {
    let settings = Settings::read(&folder.join("world.mt")).ok()?;
    settings.get("gameid").map(|id| usual_id(id).to_owned())
}

/// Minetest Game's definitions, and whether they fit the world in `folder`.
pub(crate) fn built_in_for(folder: &Path) -> Game {
    let id = game_id(folder);
    Game::BuiltIn { other_game: None }.for_id(id.as_deref().unwrap_or(MINETEST_GAME))
}

pub(super) fn has_minecrafts_names(folder: &Path) -> bool {
    let settings = Settings::read(&folder.join("world.mt"));
    settings.is_ok_and(|settings| settings.get(MINECRAFTS_NAMES) == Some("true"))
}
