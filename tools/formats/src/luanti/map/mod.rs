//! The table of a world's mapblocks, in whichever database holds it.

mod folder;
pub(super) mod sqlite;

use std::path::{Path, PathBuf};

use voxherd_storage::MapblockPos;

pub use folder::{FolderError, MAP_FILE, create_folder, map_of_folder};
pub use sqlite::{Blob, Layout, MAP_BOUNDS, MapError, Row, Scan, SqliteMap};

/// Where a map is.
#[derive(Clone, Debug)]
pub enum MapSource {
    /// In this SQLite file.
    Sqlite(PathBuf),
}

/// An open map. One that is open for writing is in a transaction until [`Map::commit`], and
/// dropping it undoes every write. Its scans see its writes.
pub enum Map {
    /// In SQLite.
    Sqlite(SqliteMap),
}

impl MapSource {
    /// The map's file, if it is one.
    pub fn file(&self) -> Option<&Path> {
        let MapSource::Sqlite(path) = self;
        Some(path)
    }
}

impl Map {
    /// Opens a map to read, changing no byte.
    pub fn open(source: &MapSource) -> Result<Map, MapError> {
        let MapSource::Sqlite(path) = source;
        SqliteMap::open(path).map(Map::Sqlite)
    }

    /// Opens a map to write. Without `force`, not one that another process has open.
    pub fn open_to_write(source: &MapSource, force: bool) -> Result<Map, MapError> {
        let MapSource::Sqlite(path) = source;
        SqliteMap::open_to_write(path, force).map(Map::Sqlite)
    }

    /// The next batch of a scan, which may be empty; `None` when the scan is over.
    pub fn next_rows(&mut self, scan: &mut Scan) -> Result<Option<Vec<Row>>, MapError> {
        let Map::Sqlite(map) = self;
        map.next_rows(scan)
    }

    /// Replaces the data of a stored mapblock.
    pub fn update(&mut self, pos: MapblockPos, blob: &[u8]) -> Result<(), MapError> {
        let Map::Sqlite(map) = self;
        map.update(pos, blob)
    }

    /// Stores a mapblock that is not stored yet.
    pub fn insert(&mut self, pos: MapblockPos, blob: &[u8]) -> Result<(), MapError> {
        let Map::Sqlite(map) = self;
        map.insert(pos, blob)
    }

    /// Deletes a stored mapblock.
    pub fn delete(&mut self, pos: MapblockPos) -> Result<(), MapError> {
        let Map::Sqlite(map) = self;
        map.delete(pos)
    }

    /// Makes the writes take effect; or, of a map that was only read, checks that it held still.
    pub fn commit(self) -> Result<(), MapError> {
        let Map::Sqlite(map) = self;
        map.commit()
    }
}
