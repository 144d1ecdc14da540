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
mod vacuum;
mod write_back;

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use voxherd_storage::MapblockPos;

use error::Context;
pub use error::MapError;
pub use layout::Layout;
use layout::Table;
use open::Access;
use write_back::WriteBack;

use super::MAP_BOUNDS;

/// An open map. One that is open for writing is in a transaction until [`SqliteMap::commit`], and
/// dropping it undoes every write.
pub struct SqliteMap {
    connection: Connection,
    path: PathBuf,
    table: Table,
    access: Access,
    /// After `connection`, so that it is dropped after it.
    write_back: Option<WriteBack>,
}

/// Connects to another of a world's databases, without changing or making a file.
pub(crate) fn read_only(path: &Path) -> Result<Connection, MapError> {
    open::connect_read_only(path).map(|(connection, _)| connection)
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
        self.write(self.table.layout.insert(), pos, Some(blob))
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
        match run().on(&self.path)? {
            1 => Ok(()),
            rows => Err(MapError::Ambiguous { path: self.path.clone(), pos, rows }),
        }
    }
}
