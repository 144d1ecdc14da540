//! Opens the map that a job changes, and makes the changes take effect, all or nothing.
//!
//! With `-o` the job runs on a copy, so there is one way to edit a map: in place, in one
//! transaction. The copy is always in SQLite.

use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use voxherd_formats::luanti::{
    Conninfo, Guard, Layout, MAP_FILE, Map, MapSource, Mapblock, Settings, SqliteMap, set_backend,
};
use voxherd_storage::MapblockPos;

use crate::migrate::rows::{check_room, move_rows};
use crate::output::{Staging, copy_folder, tree_size};
use crate::{Destination, Job, JobError, MapWarning, Warning, shard};

/// A mapblock's new bytes.
pub(crate) type Update = (MapblockPos, Vec<u8>);

/// Dropping it undoes everything.
pub(crate) struct Rewrite {
    /// The reader and the writer share one connection, and so one transaction.
    pub(crate) map: Mutex<Map>,
    /// Of a job in place. After `map`, so that it is dropped after it.
    guard: Option<Guard>,
    pub(crate) dry_run: bool,
    staging: Option<Staging>,
    folder: Option<PathBuf>,
    /// Where a shard's changes go instead of the map.
    shard: Option<Mutex<shard::Writer>>,
}

impl Rewrite {
    pub(crate) fn begin(
        folder: Option<&Path>,
        source: &MapSource,
        job: &Job,
        destination: &Destination,
        warnings: &mut Vec<Warning>,
    ) -> Result<Rewrite, JobError> {
        let mut guard = None;
        let (map, staging) = match destination {
            Destination::DryRun => (Map::open(source)?, None),
            Destination::InPlace { force } => {
                guard = Some(first_look(folder, source, *force, job, warnings)?);
                (Map::open_to_write(source, *force)?, None)
            }
            Destination::New(output) => {
                let needed = files_size(folder) + source.file().map_or(0, tree_size);
                let staging = stage_copy(folder, source, output, needed)?;
                // Before the copy: what is not a map should not cost one.
                check_room(&mut Map::open(source)?, &staging, job)?;
                let mut copy = staging.path();
                if let Some(folder) = folder {
                    staging.check_outside(folder)?;
                    copy_files(folder, &copy, None, job, warnings)?;
                    copy.push(MAP_FILE);
                }
                (copy_map(source, &copy, job, warnings)?, Some(staging))
            }
        };
        let dry_run = matches!(destination, Destination::DryRun);
        let folder = folder.map(Path::to_owned);
        Ok(Rewrite { map: Mutex::new(map), guard, dry_run, staging, folder, shard: None })
    }

    /// Changes a map that is open for writing, in an output that the caller publishes.
    pub(crate) fn of(map: Map, scratch_folder: &Path) -> Rewrite {
        let folder = Some(scratch_folder.to_owned());
        Rewrite {
            map: Mutex::new(map),
            guard: None,
            dry_run: false,
            staging: None,
            folder,
            shard: None,
        }
    }

    /// Reads `map`, and writes the changes to a shard.
    pub(crate) fn to_shard(map: Map, rows: shard::Writer) -> Rewrite {
        let (map, shard) = (Mutex::new(map), Some(Mutex::new(rows)));
        Rewrite { map, guard: None, dry_run: false, staging: None, folder: None, shard }
    }

    /// Ends a rewrite that [`Rewrite::to_shard`] began.
    pub(crate) fn into_shard(self) -> Result<shard::Writer, JobError> {
        self.map.into_inner().commit()?;
        Ok(self.shard.expect("the rewrite is a shard's").into_inner())
    }

    /// The bytes to store for a block that changed; none in a dry run.
    pub(crate) fn encode(&self, block: &mut Mapblock) -> Option<Vec<u8>> {
        block.flags |= Mapblock::DAY_NIGHT_DIFFERS;
        (!self.dry_run).then(|| block.encode())
    }

    pub(crate) fn write(&self, updates: &[Update]) -> Result<(), JobError> {
        if let Some(shard) = &self.shard {
            return shard.lock().write(updates);
        }
        let mut map = self.map.lock();
        Ok(updates.iter().try_for_each(|(pos, blob)| map.update(*pos, blob))?)
    }

    /// A folder for a temporary file: on the map's disk, or else on the world folder's.
    pub(crate) fn scratch_folder(&self) -> PathBuf {
        let Map::Sqlite(map) = &*self.map.lock() else {
            let is_writable = |folder: &PathBuf| tempfile::tempfile_in(folder).is_ok();
            let folder = self.folder.clone().filter(|folder| !self.dry_run && is_writable(folder));
            return folder.unwrap_or_else(std::env::temp_dir);
        };
        // A large map is often a link to a larger disk.
        let file = fs::canonicalize(map.path()).ok();
        file.as_deref().and_then(Path::parent).unwrap_or(Path::new(".")).to_owned()
    }

    pub(crate) fn commit(mut self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        job.check_cancel()?;
        job.start("saving", None);
        if let Some(guard) = &mut self.guard {
            self.map.get_mut().settle()?;
            last_look(guard, job, warnings)?;
        }
        self.map.into_inner().commit()?;
        self.staging.map_or(Ok(()), |staging| staging.publish(job))
    }
}

/// Refuses a world that a server is using, and warns where that is unclear.
pub(crate) fn first_look(
    folder: Option<&Path>,
    source: &MapSource,
    force: bool,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<Guard, JobError> {
    let guard = Guard::new(folder, source, force)?;
    job.warn_all(warnings, guard.doubts().iter().map(MapWarning::from))?;
    Ok(guard)
}

/// As [`first_look`], just before the commit.
pub(crate) fn last_look(
    guard: &mut Guard,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<(), JobError> {
    guard.check_again()?;
    job.warn_all(warnings, guard.doubts().iter().map(MapWarning::from))
}

/// A place for a new world of `needed` bytes that is made from this one.
pub(crate) fn stage_copy(
    folder: Option<&Path>,
    source: &MapSource,
    output: &Path,
    needed: u64,
) -> Result<Staging, JobError> {
    let staging = Staging::new(output, needed)?;
    Ok(match folder.or(source.file()) {
        Some(world) => staging.like(world),
        None => staging,
    })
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
    paths.map(|path| tree_size(&path)).sum()
}

fn copy_map(
    source: &MapSource,
    path: &Path,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<Map, JobError> {
    job.start("copying", None);
    match Map::open(source)? {
        Map::Sqlite(map) => Ok(Map::Sqlite(map.copy_to(path, &|| job.check_cancel().is_ok())?)),
        map => {
            let copy = Mutex::new(Map::Sqlite(SqliteMap::create(path, Layout::Pos)?));
            warnings.extend(move_rows(&Mutex::new(map), &copy, None, job)?.notes.warnings);
            Ok(copy.into_inner())
        }
    }
}

/// The map; its journal or WAL files, which would damage any other copy of it; or what a `compact`
/// that was killed left behind.
fn is_map_file(name: &str) -> bool {
    matches!(name.strip_prefix(MAP_FILE), Some("" | "-journal" | "-wal" | "-shm"))
        || name == ".map.sqlite-compact.voxherd-partial"
}
