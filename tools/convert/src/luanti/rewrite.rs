//! Opens the map that a job changes, and makes the changes take effect, all or nothing.
//!
//! With `-o` the job runs on a copy, so there is one way to edit a map: in place, in one
//! transaction.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use voxherd_formats::luanti::{MAP_FILE, Map, MapSource, Settings, SqliteMap};
use voxherd_storage::MapblockPos;

use crate::output::{Staging, copy_folder, tree_size};
use crate::{Destination, Job, JobError};

/// A mapblock's new bytes.
pub(crate) type Update = (MapblockPos, Vec<u8>);

/// Dropping it undoes everything.
pub(crate) struct Rewrite {
    /// The reader and the writer share one connection, and so one transaction.
    pub(crate) map: Mutex<Map>,
    pub(crate) dry_run: bool,
    staging: Option<Staging>,
}

impl Rewrite {
    pub(crate) fn begin(
        folder: Option<&Path>,
        source: &MapSource,
        job: &Job,
        destination: &Destination,
        warnings: &mut Vec<String>,
    ) -> Result<Rewrite, JobError> {
        let (map, staging) = match destination {
            Destination::DryRun => (Map::open(source)?, None),
            Destination::InPlace { force } => (Map::open_to_write(source, *force)?, None),
            Destination::New(output) => {
                let MapSource::Sqlite(map) = source;
                let staging = Staging::new(output, tree_size(folder.unwrap_or(map)))?;
                // Before the copy: a file that is not a map should not cost one.
                drop(SqliteMap::open(map)?);
                job.start("copying", None);
                let mut copy = staging.path();
                if let Some(folder) = folder {
                    staging.check_outside(folder)?;
                    copy_folder(folder, &copy, &is_map_file, job, warnings)?;
                    warnings.extend(shared_databases(folder));
                    copy.push(MAP_FILE);
                }
                let proceed = || job.check_cancel().is_ok();
                (Map::Sqlite(SqliteMap::open(map)?.copy_to(&copy, &proceed)?), Some(staging))
            }
        };
        let dry_run = matches!(destination, Destination::DryRun);
        Ok(Rewrite { map: Mutex::new(map), dry_run, staging })
    }

    pub(crate) fn write(&self, updates: &[Update]) -> Result<(), JobError> {
        let mut map = self.map.lock();
        Ok(updates.iter().try_for_each(|(pos, blob)| map.update(*pos, blob))?)
    }

    /// A folder on the map's disk, for a temporary file.
    pub(crate) fn scratch_folder(&self) -> PathBuf {
        let Map::Sqlite(map) = &*self.map.lock();
        let parent = map.path().parent().filter(|parent| *parent != Path::new(""));
        parent.unwrap_or(Path::new(".")).to_owned()
    }

    pub(crate) fn commit(self, job: &Job) -> Result<(), JobError> {
        job.check_cancel()?;
        job.start("saving", None);
        self.map.into_inner().commit()?;
        self.staging.map_or(Ok(()), |staging| staging.publish(job))
    }
}

/// The map, or its journal or WAL files, which would damage any other copy of it.
pub(crate) fn is_map_file(name: &str) -> bool {
    matches!(name.strip_prefix(MAP_FILE), Some("" | "-journal" | "-wal" | "-shm"))
}

/// A warning for each server-side database that a copy of `world.mt` still points at.
pub(crate) fn shared_databases(folder: &Path) -> Vec<String> {
    let settings = Settings::read(&folder.join("world.mt")).unwrap_or_default();
    let keys = ["player", "auth", "mod_storage"].map(|what| format!("pgsql_{what}_connection"));
    let warn = |key| format!("the copy's world.mt has {key}, so both worlds share that database");
    keys.into_iter().filter(|key| settings.get(key).is_some()).map(warn).collect()
}
