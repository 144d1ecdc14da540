//! Copies a map, with whatever other tools added to it, without ever holding its lock for long.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use super::open::connect_new;
use super::{Context, Layout, MapError, SqliteMap};

const STEP_PAGES: i32 = 1024;
const STEP_ROWS: usize = 1024;

impl SqliteMap {
    /// Copies the map to a new file and opens that for writing. The caller syncs the file, and
    /// deletes it after any failure. The copy stops when `proceed` says no.
    pub fn copy_to(&self, path: &Path, proceed: &dyn Fn() -> bool) -> Result<SqliteMap, MapError> {
        let copy = self.explained(self.copy_into(path, proceed))?;
        let original = self.original.as_ref().unwrap_or(&self.path);
        let mut copy = match SqliteMap::scratch(copy, path, self.is_in_wal_mode()?) {
            Err(MapError::Corrupt(_)) => return Err(MapError::Corrupt(original.clone())),
            copy => copy?,
        };
        copy.original = Some(original.clone());
        Ok(copy)
    }

    fn copy_into(&self, path: &Path, proceed: &dyn Fn() -> bool) -> Result<Connection, MapError> {
        let mut copy = connect_new(path)?;
        if !self.copy_pages(&mut copy, path, proceed)? {
            drop(copy);
            fs::remove_file(path).on(path)?;
            copy = connect_new(path)?;
            self.copy_rows(&copy, path, proceed)?;
        }
        Ok(copy)
    }

    /// As [`SqliteMap::create`], with this map's page size, journal mode and the like.
    pub fn create_like(&self, path: &Path, layout: Layout) -> Result<SqliteMap, MapError> {
        let connection = connect_new(path)?;
        self.copy_pragmas(&connection, path)?;
        connection.execute_batch(layout.create()).on(path)?;
        SqliteMap::scratch(connection, path, self.is_in_wal_mode()?)
    }

    /// The exact and fast way. Gives up if the map is written meanwhile: SQLite then starts over,
    /// and beside a busy server it would never finish.
    fn copy_pages(
        &self,
        copy: &mut Connection,
        path: &Path,
        proceed: &dyn Fn() -> bool,
    ) -> Result<bool, MapError> {
        let backup = Backup::new(&self.connection, copy).on(path)?;
        let (mut copied, mut last_progress) = (0, Instant::now());
        while proceed() {
            let step = match backup.step(STEP_PAGES).on(path) {
                Err(MapError::Corrupt(_)) => return Err(MapError::Corrupt(self.path.clone())),
                step => step?,
            };
            match step {
                StepResult::Done => return Ok(true),
                StepResult::More => {
                    let progress = backup.progress();
                    let before =
                        std::mem::replace(&mut copied, progress.pagecount - progress.remaining);
                    if copied <= before {
                        return Ok(false);
                    }
                    last_progress = Instant::now();
                }
                _ if last_progress.elapsed() > Duration::from_secs(10) => {
                    return Err(MapError::Locked(self.path.clone()));
                }
                _ => thread::sleep(Duration::from_millis(20)),
            }
        }
        Err(MapError::Cancelled)
    }

    /// Each mapblock is copied whole, as it is when its turn comes.
    fn copy_rows(
        &self,
        copy: &Connection,
        path: &Path,
        proceed: &dyn Fn() -> bool,
    ) -> Result<(), MapError> {
        self.copy_pragmas(copy, path)?;
        // Indexes and triggers come last, so that no trigger fires on the copied rows.
        let schema = self.strings(
            "SELECT type, name, sql FROM sqlite_schema \
             WHERE sql NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY type != 'table', rowid",
            [],
        )?;
        copy.execute_batch("BEGIN").on(path)?;
        for [kind, name, sql] in schema {
            copy.execute_batch(&sql).on(path)?;
            if kind == "table" {
                self.copy_table(&name, copy, path, proceed)?;
            }
        }
        copy.execute_batch("COMMIT").on(path)
    }

    fn copy_pragmas(&self, copy: &Connection, path: &Path) -> Result<(), MapError> {
        for pragma in ["page_size", "auto_vacuum", "user_version", "application_id"] {
            copy.pragma_update(None, pragma, self.pragma::<i64>(pragma)?).on(path)?;
        }
        Ok(())
    }

    fn copy_table(
        &self,
        name: &str,
        copy: &Connection,
        path: &Path,
        proceed: &dyn Fn() -> bool,
    ) -> Result<(), MapError> {
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let columns = self.strings("SELECT name FROM pragma_table_info(?1)", [name])?;
        let columns: Vec<String> = columns.iter().map(|[column]| quoted(column)).collect();
        let (table, list, marks) =
            (quoted(name), columns.join(", "), vec!["?"; columns.len()].join(", "));
        // A server saves a block by replacing its row, which the copy then meets a second time.
        let insert = format!("INSERT OR REPLACE INTO {table} ({list}) VALUES ({marks})");
        let mut insert = copy.prepare(&insert).on(path)?;
        let in_steps = format!(
            "SELECT {list}, rowid FROM {table} WHERE rowid > ?1 ORDER BY rowid LIMIT {STEP_ROWS}"
        );
        let at_once = format!("SELECT {list}, NULL FROM {table} WHERE ?1 NOT NULL");
        let prepare = |sql: &str| self.connection.prepare(sql);
        let mut select = prepare(&in_steps).or_else(|_| prepare(&at_once)).on(&self.path)?;

        let mut after = Some(i64::MIN);
        while let Some(rowid) = after.take() {
            if !proceed() {
                return Err(MapError::Cancelled);
            }
            let mut rows = select.query([rowid]).on(&self.path)?;
            let mut count = 0;
            while let Some(row) = rows.next().on(&self.path)? {
                count += 1;
                let value = |i| row.get_ref(i).unwrap_or(ValueRef::Null);
                insert.execute(params_from_iter((0..columns.len()).map(value))).on(path)?;
                if count == STEP_ROWS {
                    after = row.get(columns.len()).on(&self.path)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn pragma<T: rusqlite::types::FromSql>(&self, name: &str) -> Result<T, MapError> {
        let value = self.connection.pragma_query_value(None, name, |row| row.get(0));
        self.explained(value.on(&self.path))
    }

    fn strings<const N: usize>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Vec<[String; N]>, MapError> {
        let texts =
            |row: &rusqlite::Row<'_>| Ok(std::array::from_fn(|i| row.get(i).unwrap_or_default()));
        let read = || {
            self.connection
                .prepare(sql)?
                .query_map(parameters, texts)?
                .collect::<rusqlite::Result<_>>()
        };
        read().on(&self.path)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_map_that_is_saved_to_all_the_while_is_still_copied() {
        let folder = tempfile::tempdir().unwrap();
        let (source, target) = (folder.path().join("a"), folder.path().join("b"));
        let server = Connection::open(&source).unwrap();
        server
            .execute_batch(
                "PRAGMA synchronous = OFF; PRAGMA user_version = 7;
                 CREATE TABLE blocks (pos INT PRIMARY KEY, data BLOB, mtime);
                 CREATE TABLE notes (k PRIMARY KEY, v) WITHOUT ROWID;
                 INSERT INTO notes VALUES ('a', 1.5);
                 WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2999)
                 INSERT INTO blocks SELECT i, zeroblob(4000), 5 FROM n;
                 CREATE TRIGGER stamp AFTER INSERT ON blocks
                 BEGIN UPDATE blocks SET mtime = 9 WHERE pos = new.pos; END;",
            )
            .unwrap();
        let saves = Cell::new(0);
        let save = || {
            saves.set(saves.get() + 1);
            server.execute("REPLACE INTO blocks (pos, data) VALUES (0, x'01')", []).unwrap();
            saves.get() < 100
        };
        SqliteMap::open(&source).unwrap().copy_to(&target, &save).unwrap().commit().unwrap();

        let copy = Connection::open(&target).unwrap();
        let number = |sql| copy.query_row(sql, [], |row| row.get::<_, f64>(0)).unwrap();
        assert_eq!(number("SELECT count(*) FROM blocks"), 3000.0);
        assert_eq!(number("SELECT count(*) FROM blocks WHERE mtime = 5"), 2999.0);
        assert_eq!(number("SELECT v FROM notes"), 1.5);
        assert_eq!(number("SELECT count(*) FROM sqlite_schema WHERE name = 'stamp'"), 1.0);
        assert_eq!(number("PRAGMA user_version"), 7.0);
    }
}
