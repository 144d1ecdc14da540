//! SQLite's errors, in words that say what to do.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{ErrorCode, ffi};
use voxherd_storage::MapblockPos;

use crate::luanti::{PostgresError, Sign};

/// A map cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum MapError {
    #[error("cannot open {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is not a Luanti map: {reason}", path.display())]
    NotAMap { path: PathBuf, reason: &'static str },
    #[error("{} is locked by another process; stop the server or wait for the other tool", .0.display())]
    Locked(PathBuf),
    #[error(
        "{0}, which would write over the changes; stop it, write a copy with -o, or override with --force"
    )]
    InUse(Sign),
    #[error(
        "the world came into use during the job, so nothing was changed: {0}; stop it, and run the job again"
    )]
    CameIntoUse(Sign),
    #[error("{} was moved or replaced during the job, so nothing was changed; run the job again", .0.display())]
    Replaced(PathBuf),
    #[error("the world.mt of {} no longer names the map that the job began with, so nothing was changed", .0.display())]
    OtherMap(PathBuf),
    #[error(
        "the `blocks` table of {} has both `pos` and `x`, `y`, `z`, and they do not agree. Luanti uses \
         x, y and z from 5.12 on, and `pos` before; fill in or remove the columns that your server does not use",
        .0.display()
    )]
    TwoKeys(PathBuf),
    #[error(
        "{} has the journal of an interrupted write, and a command that only reads cannot roll it back. \
         Keep the -journal file: the next writable open restores the map, such as starting the server \
         or any command with --in-place",
        .0.display()
    )]
    HotJournal(PathBuf),
    #[error("{} or its folder is read-only", .0.display())]
    ReadOnly(PathBuf),
    #[error("the disk is full: no space to write {}", .0.display())]
    DiskFull(PathBuf),
    #[error("cannot write {} ({source}); the disk may be full, or a size limit reached", path.display())]
    Write { path: PathBuf, source: rusqlite::Error },
    #[error("cannot write {} to the disk: {source}", path.display())]
    Sync { path: PathBuf, source: io::Error },
    #[error("the database {} is damaged as a SQLite file, not only in single mapblocks; `sqlite3 FILE .recover` may save it", .0.display())]
    Corrupt(PathBuf),
    #[error("{} was written by another process while it was read; try again", .0.display())]
    ChangedWhileRead(PathBuf),
    #[error("{} has {rows} rows for mapblock {pos}, and should have one", path.display())]
    Ambiguous { path: PathBuf, pos: MapblockPos, rows: usize },
    #[error("mapblock {0} is outside a Luanti map, which ends 32,768 cells from the origin")]
    OutOfBounds(MapblockPos),
    #[error("interrupted")]
    Cancelled,
    #[error("{}: {source}", path.display())]
    Sqlite { path: PathBuf, source: rusqlite::Error },
    #[error(transparent)]
    Postgres(#[from] PostgresError),
}

impl MapError {
    /// Whether a commit that fails in this way may have taken effect.
    pub(crate) fn leaves_doubt(&self) -> bool {
        match self {
            MapError::Postgres(error) => matches!(error, PostgresError::LostInCommit { .. }),
            MapError::Write { source, .. } | MapError::Sqlite { source, .. } => {
                let code = source.sqlite_error().map(|error| error.extended_code.get());
                matches!(code, Some(ffi::SQLITE_IOERR_FSYNC | ffi::SQLITE_IOERR_DIR_FSYNC))
            }
            _ => false,
        }
    }
}

/// Says which file an error is about.
pub(super) trait Context<T> {
    fn on(self, path: &Path) -> Result<T, MapError>;
}

impl<T> Context<T> for io::Result<T> {
    fn on(self, path: &Path) -> Result<T, MapError> {
        self.map_err(|source| MapError::Io { path: path.to_owned(), source })
    }
}

impl<T> Context<T> for rusqlite::Result<T> {
    fn on(self, path: &Path) -> Result<T, MapError> {
        self.map_err(|source| {
            let path = path.to_owned();
            match source.sqlite_error().map(|error| (error.code, error.extended_code.get())) {
                Some((ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked, _)) => {
                    MapError::Locked(path)
                }
                Some((_, ffi::SQLITE_READONLY_ROLLBACK)) => MapError::HotJournal(path),
                Some((_, ffi::SQLITE_READONLY_DBMOVED)) => MapError::Replaced(path),
                Some((ErrorCode::ReadOnly, _)) => MapError::ReadOnly(path),
                Some((ErrorCode::DiskFull, _)) => MapError::DiskFull(path),
                Some((
                    _,
                    ffi::SQLITE_IOERR_WRITE | ffi::SQLITE_IOERR_FSYNC | ffi::SQLITE_IOERR_SHMSIZE,
                )) => MapError::Write { path, source },
                Some((ErrorCode::DatabaseCorrupt, _)) => MapError::Corrupt(path),
                Some((ErrorCode::NotADatabase, _)) => {
                    MapError::NotAMap { path, reason: "it is not a SQLite database" }
                }
                _ => MapError::Sqlite { path, source },
            }
        })
    }
}
