//! The `blocks` table as a whole: its shape, what other tools added to it, and its size.

use postgres::{Client, NoTls};

use super::error::Context;
use super::{PostgresError, PostgresMap};
use crate::luanti::MapError;
use crate::luanti::map::watch::{Proceed, watched};

pub(super) const AXES: [&str; 3] = ["posx", "posy", "posz"];

/// A row's header, key and index entry, roughly.
const ROW_OVERHEAD: u64 = 60;

impl PostgresMap {
    /// The columns, indexes and triggers that other tools added to the table, such as `column mtime`.
    pub fn additions(&mut self) -> Result<Vec<String>, PostgresError> {
        let sql = "SELECT 'column ' || attname FROM pg_attribute \
            WHERE attrelid = 'blocks'::regclass AND attnum > 0 AND NOT attisdropped \
            AND attname NOT IN ('posx', 'posy', 'posz', 'data') \
            UNION ALL SELECT 'index ' || indexrelid::regclass FROM pg_index \
            WHERE indrelid = 'blocks'::regclass AND NOT indisprimary \
            UNION ALL SELECT 'trigger ' || tgname FROM pg_trigger \
            WHERE tgrelid = 'blocks'::regclass AND NOT tgisinternal";
        Ok(self.client.query(sql, &[]).at(&self.place)?.iter().map(|row| row.get(0)).collect())
    }

    /// The bytes that the table and its indexes take on the server's disk.
    pub fn size(&mut self) -> Result<u64, PostgresError> {
        self.number(
            "SELECT sum(pg_total_relation_size(oid))::int8 FROM pg_class \
             WHERE oid = 'blocks'::regclass \
             OR oid IN (SELECT inhrelid FROM pg_inherits WHERE inhparent = 'blocks'::regclass)",
        )
    }

    /// Roughly the bytes that the rows need. The server reads the whole table for it.
    pub fn needed_bytes(&mut self, proceed: Proceed<'_>) -> Result<u64, MapError> {
        let row = format!("coalesce(pg_column_size(data), 0) + {ROW_OVERHEAD}");
        let sql = format!("SELECT coalesce(sum({row}), 0)::int8 FROM blocks");
        self.until_stopped(proceed, |map| map.number(&sql))
    }

    /// Refuses a user for whom [`PostgresMap::vacuum`] would silently do nothing.
    pub fn check_owner(&mut self) -> Result<(), PostgresError> {
        let sql = "SELECT count(*) FROM pg_class, pg_database \
            WHERE pg_class.oid = 'blocks'::regclass AND datname = current_database() \
            AND (pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE'))";
        match self.number(sql)? {
            0 => Err(PostgresError::NotOwner(self.place.clone())),
            _ => Ok(()),
        }
    }

    /// After the commit, has the server write the table anew, all or nothing.
    pub fn vacuum(&mut self, proceed: Proceed<'_>) -> Result<(), MapError> {
        let settings = "SET lock_timeout = '3s'; SET statement_timeout = 0";
        self.client.batch_execute(settings).at(&self.place)?;
        self.until_stopped(proceed, |map| {
            map.client.batch_execute("VACUUM FULL blocks").at(&map.place)
        })
    }

    fn until_stopped<T>(
        &mut self,
        proceed: Proceed<'_>,
        work: impl FnOnce(&mut Self) -> Result<T, PostgresError>,
    ) -> Result<T, MapError> {
        let token = self.client.cancel_token();
        let stop = || drop(token.cancel_query(NoTls));
        let outcome = watched(proceed, stop, || work(self));
        outcome.map_err(|error| if proceed() { error.into() } else { MapError::Cancelled })
    }

    fn number(&mut self, sql: &str) -> Result<u64, PostgresError> {
        let row = self.client.query_one(sql, &[]).at(&self.place)?;
        Ok(row.get::<_, i64>(0).unsigned_abs())
    }
}

pub(super) fn exists(client: &mut Client) -> Result<bool, postgres::Error> {
    Ok(client.query_one("SELECT to_regclass('blocks') IS NOT NULL", &[])?.get(0))
}

/// Checks the table, and returns the axes in the order of its key.
pub(super) fn inspect(client: &mut Client, place: &str) -> Result<[usize; 3], PostgresError> {
    let sql = "SELECT attname::text, atttypid::regtype::text, \
        (SELECT array_position(conkey, attnum) FROM pg_constraint \
         WHERE conrelid = attrelid AND contype = 'p' AND cardinality(conkey) = 3) \
        FROM pg_attribute WHERE attrelid = to_regclass('blocks') AND attnum > 0 AND NOT attisdropped";
    let rows = client.query(sql, &[]).at(place)?;
    let column = |name: &str, types: &[&str]| {
        rows.iter().find(|row| row.get::<_, &str>(0) == name && types.contains(&row.get(1)))
    };
    let not_a_map = |reason| PostgresError::NotAMap { place: place.to_owned(), reason };
    if rows.is_empty() {
        return Err(not_a_map("it has no `blocks` table, so nothing was generated yet"));
    }
    column("data", &["bytea"])
        .ok_or(not_a_map("its `blocks` table has no `data` of type bytea"))?;
    let mut key_axes = [0; 3];
    for (axis, name) in AXES.into_iter().enumerate() {
        let row = column(name, &["smallint", "integer", "bigint"]);
        let row = row.ok_or(not_a_map("its `blocks` table has no integer posx, posy and posz"))?;
        let Some(rank @ 1..=3) = row.get::<_, Option<i32>>(2) else {
            return Err(not_a_map("the primary key of its `blocks` table is not posx, posy, posz"));
        };
        key_axes[rank as usize - 1] = axis;
    }
    Ok(key_axes)
}
