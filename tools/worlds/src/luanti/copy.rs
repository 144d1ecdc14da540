//! Copies a world for a job with `-o`. The map of the copy is always in SQLite.

use std::path::Path;

use super::records::MapRecords;
use super::rows::{check_room, move_rows};
use super::{LuantiWorld, MAP_FILE, Map, Settings, SqliteMap, set_backend};
use crate::database::{Conninfo, Layout};
use crate::output::{Staging, copy_folder, is_undo_folder, tree_size};
use crate::{Job, JobError, MapWarning, Warning};

/// Stages a copy of the world, and opens its map to write.
pub(super) fn copy_world(
    world: &LuantiWorld,
    staging: &Staging,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<Box<MapRecords>, JobError> {
    staging.check_space(files_size(world.folder()) + world.map.file().map_or(0, tree_size))?;
    // Before the copy: what is not a map should not cost one.
    check_room(&mut Map::open(&world.map)?, staging, job)?;
    let mut path = staging.path();
    if let Some(folder) = world.folder() {
        copy_files(folder, &path, None, job, warnings)?;
        path.push(MAP_FILE);
    }
    job.start("copying", None);
    match Map::open(&world.map)? {
        Map::Sqlite(map) => {
            Ok(MapRecords::new(Map::Sqlite(map.copy_to(&path, &|| job.check_cancel().is_ok())?)))
        }
        map => {
            let copy = MapRecords::new(Map::Sqlite(SqliteMap::create(&path, Layout::Pos)?));
            let (copy, moved) = move_rows(&MapRecords::new(map), copy, false, job)?;
            warnings.extend(moved.notes.warnings);
            Ok(copy)
        }
    }
}

/// Copies all of a world folder but its map. The copy's `world.mt` names `database`, or else SQLite,
/// and so never the live map.
pub(crate) fn copy_files(
    folder: &Path,
    copy: &Path,
    database: Option<&Conninfo>,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<(), JobError> {
    job.start("copying", None);
    copy_folder(folder, copy, &is_map_file, job, warnings)?;
    let settings = Settings::read(&folder.join("world.mt")).unwrap_or_default();
    if database.is_some() || settings.get("backend") == Some("postgresql") {
        set_backend(copy, database)?;
    }
    let others =
        settings.keys().filter(|key| key.starts_with("pgsql_") && *key != "pgsql_connection");
    job.warn_all(warnings, others.map(|key| MapWarning::SharedDatabase(key.into())))?;
    job.keep_nodes_of(folder, copy)
}

/// The bytes that [`copy_files`] copies.
pub(crate) fn files_size(folder: Option<&Path>) -> u64 {
    let entries =
        folder.into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let copied = entries.filter(|entry| !entry.file_name().to_str().is_some_and(is_map_file));
    let paths =
        copied.map(|entry| entry.path()).filter(|path| !(path.is_symlink() && path.is_dir()));
    paths.filter(|path| !is_undo_folder(path)).map(|path| tree_size(&path)).sum()
}

/// The map; its journal or WAL files, which would damage any other copy of it; or what a `compact`
/// that was killed left behind.
fn is_map_file(name: &str) -> bool {
    matches!(name.strip_prefix(MAP_FILE), Some("" | "-journal" | "-wal" | "-shm"))
        || name == ".map.sqlite-compact.voxherd-partial"
}
