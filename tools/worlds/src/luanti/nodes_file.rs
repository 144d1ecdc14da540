//! The file of definitions in a world folder: the mod that writes it, and whether it is up to date.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use voxherd_games::NODES_FILE;

use crate::error::Context;
use crate::luanti::Settings;
use crate::output::Staging;
use crate::{Job, JobError};

const MOD_NAME: &str = "voxherd_nodes";
const WORLD_MODS: &str = "worldmods";
/// A pack, a mod in it, and that mod's files.
const MOD_DEPTH: u32 = 3;

/// Writes the mod into a world's `worldmods`, or into a folder of mods. Returns where it is.
pub fn install_nodes_mod(folder: &Path, job: &Job) -> Result<PathBuf, JobError> {
    fs::read_dir(folder).context("open the folder", folder)?;
    let is_world = folder.join("world.mt").exists();
    let mods = if is_world { folder.join(WORLD_MODS) } else { folder.to_owned() };
    fs::create_dir_all(&mods).context("create", &mods)?;
    let path = mods.join(MOD_NAME);
    let staging = Staging::new(&path, 0)?;
    fs::create_dir(staging.path()).context("create", &path)?;
    for (name, text) in voxherd_games::NODES_MOD {
        fs::write(staging.path().join(name), text).context("write in", &path)?;
    }
    staging.publish(job).map(|()| path)
}

impl Job {
    /// As [`Job::keep_nodes`], once all other files of the world `source` are in `copy`. Definitions
    /// that were copied stay as up to date as they were, whichever file was copied first.
    pub(crate) fn keep_nodes_of(&self, source: &Path, copy: &Path) -> Result<(), JobError> {
        if let Some(written) = modified(&source.join(NODES_FILE)) {
            let is_old = newer_than_nodes(source).is_some();
            let file = copy.join(NODES_FILE);
            let opened = File::options().write(true).open(&file);
            // Only a warning depends on it, and not every disk keeps times.
            let time = if is_old { written } else { SystemTime::now() };
            let _ = opened.and_then(|opened| opened.set_modified(time));
        }
        self.keep_nodes(copy)
    }
}

/// A world's list of mods, or a part of one of its mods, that changed after its definitions did.
pub(crate) fn newer_than_nodes(folder: &Path) -> Option<PathBuf> {
    let written = modified(&folder.join(NODES_FILE))?;
    newer(folder.join("world.mt"), written, 0)
        .or_else(|| newer(folder.join(WORLD_MODS), written, MOD_DEPTH))
}

fn newer(path: PathBuf, than: SystemTime, depth: u32) -> Option<PathBuf> {
    if modified(&path)? > than {
        return Some(path);
    }
    let depth = depth.checked_sub(1)?;
    visible_entries(&path).find_map(|entry| newer(entry, than, depth))
}

/// Whether a world has mods besides its game's, unless it has no `world.mt` to say so.
pub fn has_mods(folder: &Path) -> Option<bool> {
    let file = Some(folder.join("world.mt")).filter(|file| file.exists())?;
    let settings = Settings::read(&file).ok()?;
    let is_loaded = |key: &str| {
        key.strip_prefix("load_mod_").is_some_and(|name| name != MOD_NAME)
            && !matches!(settings.get(key), None | Some("" | "false" | "nil"))
    };
    let is_mod = |path: PathBuf| path.is_dir() && !path.ends_with(MOD_NAME);
    let has_own_game = folder.join("game").is_dir();
    Some(
        has_own_game
            || settings.keys().any(is_loaded)
            || visible_entries(&folder.join(WORLD_MODS)).any(is_mod),
    )
}

/// Luanti skips hidden ones too, such as `.git`.
fn visible_entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    visible.map(|entry| entry.path())
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}
