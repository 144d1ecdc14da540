//! A Luanti map in SQLite.
//!
//! Other tools add columns, indexes and triggers, so every statement names its columns, and the
//! schema and journal mode are left as they are. A running server aborts when its database stays
//! locked for 3 s, so a map that is only read is read in short transactions.

mod copy;
mod error;
mod extras;
mod layout;
mod open;
mod scan;
mod stamp;
mod table;
mod vacuum;

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use voxherd_storage::MapblockPos;

use error::Context;
pub use error::MapError;
use open::Access;
use table::Table;

use super::MAP_BOUNDS;
use crate::database::Layout;
use crate::write_back::WriteBack;

/// An open map. One that is open for writing is in a transaction until [`SqliteMap::commit`], and
/// dropping it undoes every write.
pub struct SqliteMap {
    connection: Connection,
    path: PathBuf,
    /// The user's map, if this one is a copy of its pages, and so has the same damage.
    original: Option<PathBuf>,
    table: Table,
    access: Access,
    /// After `connection`, so that it is dropped after it.
    write_back: Option<WriteBack>,
}

/// Runs `read` on another of a world's databases, without changing or making a file.
pub(crate) fn read_only<T>(
    path: &Path,
    read: impl FnOnce(&Connection) -> T,
) -> Result<T, MapError> {
    let (connection, access) = open::connect_read_only(path)?;
    let found = read(&connection);
    access.check_unchanged(path).map(|()| found)
}

/// Connects to another of a world's databases, to change it durably.
pub(crate) fn writable(path: &Path) -> Result<Connection, MapError> {
    open::connect_to_write(path)
}

impl SqliteMap {
    /// The database file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Which of the two tables the map has.
    pub fn layout(&self) -> Layout {
        self.table.layout
    }

    /// Replaces the data of a stored mapblock.
    pub fn update(&mut self, pos: MapblockPos, blob: &[u8]) -> Result<(), MapError> {
        self.write(self.table.layout.update(), pos, Some(blob))
    }

    /// Stores a mapblock that is not stored yet.
    pub fn insert(&mut self, pos: MapblockPos, blob: &[u8]) -> Result<(), MapError> {
        self.write(self.table.insert(), pos, Some(blob))
    }

    /// Deletes a stored mapblock.
    pub fn delete(&mut self, pos: MapblockPos) -> Result<(), MapError> {
        self.write(self.table.layout.delete(), pos, None)
    }

    fn write(&mut self, sql: &str, pos: MapblockPos, blob: Option<&[u8]>) -> Result<(), MapError> {
        if !MAP_BOUNDS.covers(pos.cells()) {
            return Err(MapError::OutOfBounds(pos));
        }
        if let Some(write_back) = &mut self.write_back {
            write_back.wrote(blob.map_or(0, <[u8]>::len));
        }
        let run = || {
            let mut statement = self.connection.prepare_cached(sql)?;
            statement.raw_bind_parameter(1, blob)?;
            self.table.layout.bind(&mut statement, 2, pos)?;
            statement.raw_execute()
        };
        match self.explained(run().on(&self.path))? {
            1 => Ok(()),
            rows => Err(MapError::Ambiguous { path: self.path.clone(), pos, rows }),
        }
    }

    /// Gives the true cause of a result. A file that changes while it is read without locks gives
    /// wrong rows, or looks damaged; and the damage of a copy is its original's.
    fn explained<T>(&self, result: Result<T, MapError>) -> Result<T, MapError> {
        self.access.check_unchanged(&self.path)?;
        match (result, &self.original) {
            (Err(MapError::Corrupt(_)), Some(original)) => Err(MapError::Corrupt(original.clone())),
            (result, _) => result,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::luanti::Scan;
    use crate::write_back::STEP_BYTES;

    #[test]
    fn a_map_that_was_synced_early_still_commits_or_rolls_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("map.sqlite");
        let positions = || (0..24).map(|x| MapblockPos { x, y: 0, z: 0 });
        let mut map = SqliteMap::create(&path, Layout::Pos).unwrap();
        positions().for_each(|pos| map.insert(pos, &vec![0; STEP_BYTES / 2]).unwrap());
        map.commit().unwrap();

        for (byte, commits, expected) in [(1, false, 0), (2, true, 2)] {
            let mut map = SqliteMap::open_to_write(&path).unwrap();
            positions().for_each(|pos| map.update(pos, &vec![byte; STEP_BYTES / 2]).unwrap());
            let write_back = map.write_back.as_mut().unwrap();
            assert!(write_back.has_begun());
            write_back.finish().unwrap();
            #[cfg(target_os = "linux")]
            {
                let inode = std::os::unix::fs::MetadataExt::ino(&path.metadata().unwrap());
                let locks = std::fs::read_to_string("/proc/locks").unwrap();
                assert!(locks.contains(&format!(":{inode} ")), "the map lost its lock");
            }
            if commits {
                map.commit().unwrap()
            } else {
                drop(map)
            }

            let (map, mut scan) = (SqliteMap::open(&path).unwrap(), Scan::new(None));
            let rows = std::iter::from_fn(|| map.next_rows(&mut scan).unwrap()).flatten();
            let expected = Ok(vec![expected; STEP_BYTES / 2]);
            assert_eq!(rows.filter(|row| row.blob == expected).count(), 24);
            assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn another_database_that_changes_while_it_is_read_without_locks_is_not_believed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mod_storage.sqlite");
        let write = |sql| Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        write("PRAGMA journal_mode = WAL; CREATE TABLE entries (value)");
        assert!(read_only(&path, |_| ()).is_ok());
        let read = read_only(&path, |_| write("INSERT INTO entries VALUES (zeroblob(99999))"));
        assert!(matches!(read, Err(MapError::ChangedWhileRead(_))));
    }
}
