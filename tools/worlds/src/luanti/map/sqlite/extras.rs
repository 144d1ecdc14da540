//! What a map holds besides sound mapblocks, for a conversion that must account for all of it.

use voxherd_storage::MapblockPos;

use super::{Access, Context, Layout, MapError, SqliteMap};

impl SqliteMap {
    /// The columns, tables, indexes, views and triggers that other tools added, such as `column mtime`.
    pub fn additions(&self) -> Result<Vec<String>, MapError> {
        let own = match self.table.layout {
            Layout::Pos => "'pos', 'data'",
            Layout::Xyz => "'x', 'y', 'z', 'data'",
        };
        let sql = format!(
            "SELECT 'column ' || name FROM pragma_table_info('blocks') WHERE lower(name) NOT IN ({own}) \
             UNION ALL SELECT type || ' ' || name FROM sqlite_schema \
             WHERE lower(name) != 'blocks' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
        );
        let read = || self.connection.prepare(&sql)?.query_map([], |row| row.get(0))?.collect();
        self.explained(rusqlite::Result::on(read(), &self.path))
    }

    /// The bytes of the database.
    pub fn size(&self) -> Result<u64, MapError> {
        Ok(self.pragma::<i64>("page_count")? as u64 * self.pragma::<i64>("page_size")? as u64)
    }

    /// The bytes of its pages that are in use.
    pub fn needed_bytes(&self) -> Result<u64, MapError> {
        let free = self.pragma::<i64>("freelist_count")? * self.pragma::<i64>("page_size")?;
        Ok(self.size()?.saturating_sub(free as u64))
    }

    /// Whether the map is in WAL mode.
    pub fn is_in_wal_mode(&self) -> Result<bool, MapError> {
        let mode: String = self.pragma("journal_mode")?;
        // Only a map in WAL mode is read unlocked, and SQLite does not report the mode then.
        Ok(mode == "wal" || matches!(self.access, Access::ReadUnlocked { .. }))
    }

    /// Has the commit of a new map put it in WAL mode.
    pub fn end_in_wal_mode(&mut self) {
        if let Access::Scratch { wal } = &mut self.access {
            *wal = true;
        }
    }

    /// Stores a row whose data is NULL; or is empty, in the table that allows no NULL.
    pub fn insert_null(&mut self, pos: MapblockPos) -> Result<(), MapError> {
        let sql = "SELECT \"notnull\" FROM pragma_table_info('blocks') WHERE name = 'data' COLLATE NOCASE";
        let needs_data: bool =
            self.connection.query_row(sql, [], |row| row.get(0)).on(&self.path)?;
        self.write(self.table.insert(), pos, needs_data.then_some(&[]))
    }
}
