//! Opening and closing a map: to read it without changing a byte, or to write all or nothing.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::stamp::Stamp;
use super::{Context, Layout, MapError, SqliteMap, Table, WriteBack};
use crate::platform;

/// How long to wait for a server to finish saving.
const PATIENCE: Duration = Duration::from_secs(3);

/// Deleting the journal is the commit, and at `FULL` a power cut could bring the journal back.
pub(super) const DURABLE: &str = "PRAGMA synchronous = EXTRA";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// Read under SQLite's locks. `alone` when no other process had it open.
    Read { alone: bool },
    /// Read without locks, so the file must turn out not to have changed.
    ReadUnlocked { stamp: Stamp },
    /// In one transaction.
    Write,
    /// A file that is thrown away on failure, so it needs no journal. It may get WAL mode back.
    Scratch { wal: bool },
}

impl Access {
    pub(super) fn check_unchanged(self, path: &Path) -> Result<(), MapError> {
        match self {
            Access::ReadUnlocked { stamp } if !stamp.holds_for(path) => {
                Err(MapError::ChangedWhileRead(path.to_owned()))
            }
            _ => Ok(()),
        }
    }
}

impl SqliteMap {
    /// Opens a map to read. No byte changes and no file appears, so the folder may be read-only.
    pub fn open(path: &Path) -> Result<SqliteMap, MapError> {
        let (connection, access) = connect_read_only(path)?;
        SqliteMap::over(connection, path, access)
    }

    /// Opens a map to change it in place, after a [`Guard`](crate::luanti::Guard) has looked.
    pub fn open_to_write(path: &Path) -> Result<SqliteMap, MapError> {
        is_wal(path)?;
        // If the file cannot be written, SQLite says why.
        let logs = ["-journal", "-wal"].map(|suffix| sibling(path, suffix));
        let write_back = WriteBack::new(path, logs.into()).ok();
        let connection = connect_to_write(path)?;
        let mut map = SqliteMap::over(connection, path, Access::Write)?;
        map.write_back = write_back;
        Ok(map)
    }

    /// Makes an empty map. The caller syncs the file, and deletes it after any failure.
    pub fn create(path: &Path, layout: Layout) -> Result<SqliteMap, MapError> {
        let connection = connect_new(path)?;
        connection.execute_batch(layout.create()).on(path)?;
        SqliteMap::scratch(connection, path, false)
    }

    pub(super) fn scratch(
        connection: Connection,
        path: &Path,
        wal: bool,
    ) -> Result<SqliteMap, MapError> {
        connection.execute_batch("PRAGMA journal_mode = OFF; BEGIN").on(path)?;
        SqliteMap::over(connection, path, Access::Scratch { wal })
    }

    fn over(connection: Connection, path: &Path, access: Access) -> Result<SqliteMap, MapError> {
        let table = Table::inspect(&connection, path);
        let table = access.check_unchanged(path).and(table)?;
        connection.execute_batch("PRAGMA cache_size = -8192").on(path)?;
        let path = path.to_owned();
        Ok(SqliteMap { connection, path, original: None, table, access, write_back: None })
    }

    /// Whether [`SqliteMap::twin`] may be used. A map that is read beside a server has no twins:
    /// their locks would overlap, and keep the server out for too long.
    pub(crate) fn can_have_twins(&self) -> bool {
        // All of a copy is in its file, unlike the table of a new map.
        self.access == Access::Write || self.original.is_some()
    }

    /// Another connection that reads this map. It is right only until this one first writes.
    pub(crate) fn twin(&self) -> Result<SqliteMap, MapError> {
        // Our own lock would keep the twin out, and it keeps the file as it is.
        let options = if self.is_in_wal_mode()? { "" } else { "immutable=1" };
        let connection = connect(&self.path, options, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        let mut twin = SqliteMap::over(connection, &self.path, Access::Read { alone: false })?;
        twin.original.clone_from(&self.original);
        Ok(twin)
    }

    /// Waits for the syncs that were started early.
    pub(crate) fn settle(&mut self) -> Result<(), MapError> {
        let synced = self.write_back.as_mut().map_or(Ok(()), WriteBack::finish);
        synced.map_err(|source| MapError::Sync { path: self.path.clone(), source })
    }

    /// Closes the map. Writes take effect; for a map that was read, says whether that was sound.
    pub fn commit(mut self) -> Result<(), MapError> {
        self.settle()?;
        let sql = match self.access {
            Access::Read { .. } | Access::ReadUnlocked { .. } => return self.explained(Ok(())),
            Access::Write | Access::Scratch { wal: false } => "COMMIT",
            Access::Scratch { wal: true } => "COMMIT; PRAGMA journal_mode = WAL",
        };
        self.explained(self.connection.execute_batch(sql).on(&self.path))
    }
}

impl Drop for SqliteMap {
    fn drop(&mut self) {
        if self.access == Access::Write {
            let _ = self.write_back.as_mut().map(WriteBack::finish);
            // After an I/O error SQLite leaves the rollback to the next read. If that fails too,
            // the journal stays and the next writable open does it.
            let _ = self.connection.execute_batch("ROLLBACK");
            let _ = self.connection.query_row("PRAGMA schema_version", [], |_| Ok(()));
        }
    }
}

/// Connects to any SQLite file without changing or making a file.
pub(super) fn connect_read_only(path: &Path) -> Result<(Connection, Access), MapError> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
    let alone = platform::other_holder(path).is_none();
    let unlocked = Access::ReadUnlocked { stamp: Stamp::of(path) };
    // SQLite makes a WAL database's two side files even to read it, unless told otherwise.
    let has = |suffix| sibling(path, suffix).exists();
    let (options, access) = match (is_wal(path)?, has("-wal"), has("-shm")) {
        (false, ..) => ("", Access::Read { alone }),
        (true, true, true) => ("readonly_shm=1", Access::Read { alone }),
        (true, true, false) => (platform::SQLITE_WITHOUT_LOCKS, unlocked),
        (true, false, _) => ("immutable=1", unlocked),
    };
    let connection = connect(path, options, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).on(path)?;
    if access == unlocked {
        // Keeps the index of the WAL in memory.
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE").on(path)?;
    }
    Ok((connection, access))
}

/// Its transaction is exclusive from the start, so that a reader cannot make the commit fail an
/// hour later.
pub(super) fn connect_to_write(path: &Path) -> Result<Connection, MapError> {
    let connection = connect(path, "", OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    if connection.is_readonly("main").on(path)? {
        return Err(MapError::ReadOnly(path.to_owned()));
    }
    connection.execute_batch(&format!("{DURABLE}; BEGIN EXCLUSIVE")).on(path)?;
    Ok(connection)
}

pub(super) fn connect_new(path: &Path) -> Result<Connection, MapError> {
    File::create_new(path).on(path)?;
    let connection = connect_existing(path)?;
    connection.execute_batch("PRAGMA journal_mode = OFF").on(path)?;
    Ok(connection)
}

/// Connects to a file of our own that is thrown away on failure.
pub(super) fn connect_existing(path: &Path) -> Result<Connection, MapError> {
    let connection = connect(path, "", OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.execute_batch("PRAGMA synchronous = OFF").on(path)?;
    Ok(connection)
}

/// Names a file that exists to SQLite, whatever bytes its path has.
pub(super) fn uri(path: &Path) -> Result<String, MapError> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.');
    let path = fs::canonicalize(path).on(path)?;
    Ok(format!("file:{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED)))
}

fn connect(path: &Path, options: &str, flags: OpenFlags) -> Result<Connection, MapError> {
    let uri = uri(path)?;
    let flags = flags | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("{uri}?{options}"), flags).on(path)?;
    connection.busy_timeout(PATIENCE).on(path)?;
    Ok(connection)
}

/// Also checks that the file is a database. Call it only before connecting: closing any handle of
/// a file drops the locks that this process holds on it.
fn is_wal(path: &Path) -> Result<bool, MapError> {
    let mut header = Vec::new();
    if fs::metadata(path).on(path)?.is_file() {
        File::open(path).and_then(|file| file.take(20).read_to_end(&mut header)).on(path)?;
    }
    match header.strip_prefix(b"SQLite format 3\0") {
        Some(&[_, _, _, read_version]) => Ok(read_version == 2),
        _ => {
            Err(MapError::NotAMap { path: path.to_owned(), reason: "it is not a SQLite database" })
        }
    }
}

/// SQLite keeps its side files beside the target of a link.
pub(super) fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deletion_of_the_journal_is_synced() {
        const EXTRA: i64 = 3;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("map.sqlite");
        SqliteMap::create(&path, Layout::Pos).unwrap().commit().unwrap();
        let level = |map: &SqliteMap| map.pragma::<i64>("synchronous").unwrap();
        assert_eq!(level(&SqliteMap::open_to_write(&path).unwrap()), EXTRA);

        let map = SqliteMap::open_to_replace(&path).unwrap();
        map.pack_into(&folder.path().join("packed"), &|| true).unwrap();
        assert_eq!(level(&map), EXTRA);
    }
}
