//! Gives a map's unused space back, in the two steps of SQLite's own `VACUUM`: build a packed copy,
//! then write that over the map in one transaction.
//!
//! Taking them apart lets a job change the copy in between, and keeps the copy on the map's disk
//! and out of the system's temporary folder. The map stays the same file, with its owner and links.

use std::fs::File;
use std::path::Path;

use rusqlite::ErrorCode;
use rusqlite::backup::{Backup, StepResult};

use super::open::{DURABLE, connect_existing, uri};
use super::{Access, Context, MapError, SqliteMap, WriteBack};
use crate::luanti::map::watch::{Proceed, watched};

const STEP_BYTES: i64 = 1 << 20;

impl SqliteMap {
    /// As [`SqliteMap::open_to_write`], but for [`SqliteMap::replace_with`] alone: the map is locked
    /// until it is dropped, and in no transaction.
    pub fn open_to_replace(path: &Path) -> Result<SqliteMap, MapError> {
        let map = SqliteMap::open_to_write(path)?;
        // In WAL mode only a transaction that starts after the pragma takes the lasting lock.
        let sql = "PRAGMA locking_mode = EXCLUSIVE; COMMIT; BEGIN EXCLUSIVE; COMMIT";
        map.connection.execute_batch(sql).on(path)?;
        Ok(map)
    }

    /// Writes a packed copy of a map that is new or open to replace, with all that other tools
    /// added. The caller syncs the file, and deletes it after any failure.
    pub fn pack_into(&self, path: &Path, proceed: Proceed<'_>) -> Result<(), MapError> {
        if matches!(self.access, Access::Scratch { .. }) {
            self.explained(self.connection.execute_batch("COMMIT").on(&self.path))?;
        }
        File::create_new(path).on(path)?;
        // SQLite syncs the copy as it would the map, and that is left to the caller.
        self.connection.execute_batch("PRAGMA synchronous = OFF").on(&self.path)?;
        let (handle, target) = (self.connection.get_interrupt_handle(), uri(path)?);
        let pack = || self.connection.execute("VACUUM INTO ?1", [target]);
        let packed = watched(proceed, move || handle.interrupt(), pack);
        self.connection.execute_batch(DURABLE).on(&self.path)?;
        match packed {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::OperationInterrupted) => {
                return Err(MapError::Cancelled);
            }
            packed => self.explained(packed.on(&self.path))?,
        };
        if self.access == (Access::Scratch { wal: true }) {
            connect_existing(path)?.execute_batch("PRAGMA journal_mode = WAL").on(path)?;
        }
        Ok(())
    }

    /// Makes the database in `packed` this map's content, all or nothing. `last_look` is called
    /// before each step that may be the commit.
    pub fn replace_with<E: From<MapError>>(
        mut self,
        packed: &Path,
        proceed: Proceed<'_>,
        mut last_look: impl FnMut() -> Result<(), E>,
    ) -> Result<(), E> {
        let (source, pages) =
            (connect_existing(packed)?, STEP_BYTES / self.pragma::<i64>("page_size")?);
        let path = &self.path;
        // The first step of a small map is also its last.
        last_look()?;
        // Dropping it before its last step rolls back.
        let backup = Backup::new(&source, &mut self.connection).on(path)?;
        while proceed() {
            match backup.step(pages as i32).on(path)? {
                StepResult::Done => return Ok(()),
                StepResult::More if i64::from(backup.progress().remaining) > pages => {
                    self.write_back.iter_mut().for_each(|early| early.wrote(STEP_BYTES as usize));
                }
                // The next step commits.
                StepResult::More => {
                    let synced = self.write_back.as_mut().map_or(Ok(()), WriteBack::finish);
                    synced.map_err(|source| MapError::Sync { path: path.clone(), source })?;
                    last_look()?;
                }
                _ => return Err(MapError::Locked(path.clone()).into()),
            }
        }
        Err(MapError::Cancelled.into())
    }
}
