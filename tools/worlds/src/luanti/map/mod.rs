//! The table of a world's mapblocks, in whichever database holds it.

mod folder;
mod guard;
pub(super) mod pgsql;
mod scan;
mod seen;
pub(super) mod sqlite;
mod watch;

use std::path::{Path, PathBuf};

use voxherd_storage::MapblockPos;

use crate::JobError;
use crate::database::Conninfo;
use crate::seam::{Blob, Record};

pub use folder::{FolderError, MAP_FILE, create_folder, map_of_folder, set_backend};
pub use guard::{Doubt, Guard, Sign};
pub use pgsql::{PostgresError, PostgresMap};
pub use scan::{MAP_BOUNDS, Scan};
pub use sqlite::{MapError, SqliteMap};
pub use watch::Proceed;

/// Where a map is.
#[derive(Clone, Debug)]
pub enum MapSource {
    /// In this SQLite file.
    Sqlite(PathBuf),
    /// In this PostgreSQL database.
    Postgres(Conninfo),
}

/// An open map. One that is open for writing is in a transaction until [`Map::commit`], and
/// dropping it undoes every write. A scan sees the writes made before its first batch, and may or
/// may not see later ones. A write that fails may be reported by a later call.
#[allow(clippy::large_enum_variant, reason = "a job has one or two")]
pub enum Map {
    /// In SQLite.
    Sqlite(SqliteMap),
    /// In PostgreSQL.
    Postgres(PostgresMap),
}

impl MapSource {
    /// The map's file, if it is one.
    pub fn file(&self) -> Option<&Path> {
        match self {
            MapSource::Sqlite(path) => Some(path),
            MapSource::Postgres(_) => None,
        }
    }
}

impl Map {
    /// Opens a map to read, changing no byte.
    pub fn open(source: &MapSource) -> Result<Map, MapError> {
        Ok(match source {
            MapSource::Sqlite(path) => Map::Sqlite(SqliteMap::open(path)?),
            MapSource::Postgres(conninfo) => Map::Postgres(PostgresMap::open(conninfo)?),
        })
    }

    /// Opens a map to write, after a [`Guard`] has looked. `force` allows a database other clients.
    pub fn open_to_write(source: &MapSource, force: bool) -> Result<Map, MapError> {
        Ok(match source {
            MapSource::Sqlite(path) => Map::Sqlite(SqliteMap::open_to_write(path)?),
            MapSource::Postgres(conninfo) => {
                Map::Postgres(PostgresMap::open_to_write(conninfo, force)?)
            }
        })
    }

    /// The next batch of a scan, which may be empty; `None` when the scan is over.
    pub fn next_rows(&mut self, scan: &mut Scan) -> Result<Option<Vec<Record>>, MapError> {
        match self {
            Map::Sqlite(map) => map.next_rows(scan),
            Map::Postgres(map) => Ok(map.next_rows(scan)?),
        }
    }

    /// The data of each of some mapblocks, if it is stored.
    pub fn get(&mut self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, MapError> {
        match self {
            Map::Sqlite(map) => map.get(positions),
            Map::Postgres(map) => Ok(map.get(positions)?),
        }
    }

    /// Replaces the data of a stored mapblock.
    pub fn update(&mut self, pos: MapblockPos, blob: &[u8]) -> Result<(), MapError> {
        match self {
            Map::Sqlite(map) => map.update(pos, blob),
            Map::Postgres(map) => map.update(pos, blob),
        }
    }

    /// Stores a mapblock that is not stored yet.
    pub fn insert(&mut self, pos: MapblockPos, blob: &[u8]) -> Result<(), MapError> {
        match self {
            Map::Sqlite(map) => map.insert(pos, blob),
            Map::Postgres(map) => map.insert(pos, Some(blob)),
        }
    }

    /// Stores a row whose data is NULL; or is empty, in the table that allows no NULL.
    pub fn insert_null(&mut self, pos: MapblockPos) -> Result<(), MapError> {
        match self {
            Map::Sqlite(map) => map.insert_null(pos),
            Map::Postgres(map) => map.insert(pos, None),
        }
    }

    /// Deletes a stored mapblock.
    pub fn delete(&mut self, pos: MapblockPos) -> Result<(), MapError> {
        match self {
            Map::Sqlite(map) => map.delete(pos),
            Map::Postgres(map) => map.delete(pos),
        }
    }

    /// What other tools added to the map, such as `column mtime` or `trigger stamp`.
    pub fn additions(&mut self) -> Result<Vec<String>, MapError> {
        match self {
            Map::Sqlite(map) => map.additions(),
            Map::Postgres(map) => Ok(map.additions()?),
        }
    }

    /// The bytes that the map takes on its disk.
    pub fn size(&mut self) -> Result<u64, MapError> {
        match self {
            Map::Sqlite(map) => map.size(),
            Map::Postgres(map) => Ok(map.size()?),
        }
    }

    /// Roughly the bytes of that which are in use.
    pub fn needed_bytes(&mut self, proceed: Proceed<'_>) -> Result<u64, MapError> {
        match self {
            Map::Sqlite(map) => map.needed_bytes(),
            Map::Postgres(map) => map.needed_bytes(proceed),
        }
    }

    /// Waits for the writes that are under way, so that the commit is short.
    pub fn settle(&mut self) -> Result<(), MapError> {
        match self {
            Map::Sqlite(map) => map.settle(),
            Map::Postgres(map) => Ok(map.flush()?),
        }
    }

    /// Makes the writes take effect; or, of a map that was only read, checks that it held still.
    pub fn commit(self) -> Result<(), MapError> {
        match self {
            Map::Sqlite(map) => map.commit(),
            Map::Postgres(mut map) => Ok(map.commit()?),
        }
    }
}

impl From<MapError> for JobError {
    fn from(error: MapError) -> JobError {
        match error {
            MapError::Cancelled => JobError::Cancelled,
            error if error.leaves_doubt() => JobError::Unsure(error.into()),
            error => JobError::Particular(Box::new(error)),
        }
    }
}

crate::particular_errors!(FolderError, PostgresError);
