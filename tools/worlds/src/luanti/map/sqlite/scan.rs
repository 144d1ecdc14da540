//! Reads rows a batch at a time, each batch in a short transaction of its own.
//!
//! A box is read by skipping along the key's index: on meeting a row outside the box, the scan
//! seeks to the next key inside it. So the cost follows the stored rows, never the box's volume.
//!
//! A whole map is read in file order, which is fastest. But a server gives a block that it saves a
//! new place in the file. So when a writer arrives, the scan starts again along the index, and skips
//! the blocks that it has given.

use rusqlite::Transaction;
use rusqlite::types::ValueRef;
use voxherd_storage::MapblockPos;

use super::{Access, Context, MapError, SqliteMap};
use crate::luanti::map::scan::{Cursor, RowBatch};
use crate::luanti::map::seen::Seen;
use crate::luanti::{MAP_BOUNDS, MAX_BLOCK_BYTES, Scan};
use crate::seam::{Blob, NoData, Record};

impl SqliteMap {
    /// The next batch of a scan, which may be empty; `None` when the scan is over.
    pub fn next_rows(&self, scan: &mut Scan) -> Result<Option<Vec<Record>>, MapError> {
        self.explained(self.next_batch(scan))
    }

    /// The data of each of some mapblocks, if it is stored.
    pub fn get(&self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, MapError> {
        self.explained(self.look_up(positions).on(&self.path))
    }

    fn look_up(&self, positions: &[MapblockPos]) -> rusqlite::Result<Vec<Option<Blob>>> {
        let _reading = self.lock_for_batch()?;
        let sql = format!(
            "SELECT {} FROM blocks WHERE ({}) = ({})",
            data_column(),
            self.table.key_columns(),
            self.table.key_parameters(),
        );
        let mut statement = self.connection.prepare_cached(&sql)?;
        let get = |&pos: &MapblockPos| {
            if !MAP_BOUNDS.covers(pos.cells()) {
                return Ok(None);
            }
            self.table.layout.bind(&mut statement, 1, pos)?;
            statement.raw_query().next()?.map(|row| row.get_ref(0).map(blob)).transpose()
        };
        positions.iter().map(get).collect()
    }

    fn next_batch(&self, scan: &mut Scan) -> Result<Option<Vec<Record>>, MapError> {
        let Some(cells) = scan.cells.unwrap_or(MAP_BOUNDS).intersection(MAP_BOUNDS) else {
            return Ok(None);
        };
        let [min, max] = [cells.min(), cells.max()].map(|cell| self.key_of(MapblockPos::of(cell)));
        if matches!(scan.next, Cursor::Postgres(_) | Cursor::Done) {
            return Ok(None);
        }
        let _reading = self.lock_for_batch().on(&self.path)?;
        let by_rowid = self.goes_by_rowid(scan)?;
        let rows = match scan.next {
            Cursor::Start if by_rowid => self.by_rowid(scan, i64::MIN),
            Cursor::Start if scan.cells.is_none() => {
                scan.strays += self.rows_before(min).on(&self.path)?;
                self.by_key(scan, min, min, max)
            }
            Cursor::Start => self.by_key(scan, min, min, max),
            Cursor::Rowid(first) => self.by_rowid(scan, first),
            Cursor::Key(first) => self.by_key(scan, first, min, max),
            Cursor::Postgres(_) | Cursor::Done => return Ok(None),
        };
        let mut rows = rows.on(&self.path)?;
        if let Some(seen) = &scan.seen
            && !by_rowid
        {
            rows.retain(|row| !seen.has(row.pos));
        }
        Ok(Some(rows))
    }

    /// One lock for all of a batch's statements. A writer has one already.
    fn lock_for_batch(&self) -> rusqlite::Result<Option<Transaction<'_>>> {
        self.connection.is_autocommit().then(|| self.connection.unchecked_transaction()).transpose()
    }

    /// Whether the next batch comes in file order. If a writer has ended that, the scan is reset.
    fn goes_by_rowid(&self, scan: &mut Scan) -> Result<bool, MapError> {
        let can = match scan.next {
            Cursor::Start => scan.cells.is_none() && scan.with_data && self.table.has_rowid,
            Cursor::Rowid(_) => true,
            _ => false,
        };
        let (true, Access::Read { alone }) = (can, self.access) else { return Ok(can) };
        if !alone {
            return Ok(false);
        }
        let version = self.pragma("data_version")?;
        let seen = scan.seen.get_or_insert_with(|| Seen::new(version));
        if seen.version == version {
            return Ok(true);
        }
        if !seen.is_complete() {
            return Err(MapError::ChangedWhileRead(self.path.clone()));
        }
        scan.next = Cursor::Start;
        scan.strays = 0;
        Ok(false)
    }

    /// The rows that a scan from `key` never meets, since they sort before it or have no key.
    fn rows_before(&self, key: [i32; 3]) -> rusqlite::Result<u64> {
        let (columns, values) = (self.table.key_columns(), self.table.key_parameters());
        let first = columns.split(',').next().unwrap_or(&columns);
        let mut statement = self.connection.prepare(&format!(
            "SELECT (SELECT count(*) FROM blocks WHERE ({columns}) < ({values}))
                  + (SELECT count(*) FROM blocks WHERE {first} IS NULL)"
        ))?;
        self.table.layout.bind(&mut statement, 1, self.pos_of(key))?;
        let count: i64 = statement.raw_query().next()?.map_or(Ok(0), |row| row.get(0))?;
        Ok(count as u64)
    }

    fn by_rowid(&self, scan: &mut Scan, first: i64) -> rusqlite::Result<Vec<Record>> {
        let columns = self.table.layout.position_columns();
        let sql = format!(
            "SELECT {}, rowid, {columns} FROM blocks WHERE rowid >= ?1 ORDER BY rowid",
            data_column()
        );
        let mut statement = self.connection.prepare_cached(&sql)?;
        let mut found = statement.query([first])?;
        let mut batch = RowBatch::default();
        scan.next = Cursor::Done;
        while let Some(row) = found.next()? {
            if batch.is_full() {
                scan.next = Cursor::Rowid(row.get(1)?);
                break;
            }
            match self.table.layout.position(row, 2) {
                Some(pos) => batch.push(Record { pos, blob: blob(row.get_ref(0)?) }),
                None => scan.strays += 1,
            }
        }
        if let Some(seen) = &mut scan.seen {
            batch.rows.iter().for_each(|row| seen.add(row.pos));
        }
        Ok(batch.rows)
    }

    fn by_key(
        &self,
        scan: &mut Scan,
        first: [i32; 3],
        min: [i32; 3],
        max: [i32; 3],
    ) -> rusqlite::Result<Vec<Record>> {
        let (layout, key) = (self.table.layout, self.table.key_columns());
        let sql = format!(
            "SELECT {}, {} FROM blocks WHERE ({key}) >= ({}) ORDER BY {key}",
            if scan.with_data { data_column() } else { "x''".to_owned() },
            layout.position_columns(),
            self.table.key_parameters(),
        );
        let mut statement = self.connection.prepare_cached(&sql)?;
        let (mut batch, mut seek) = (RowBatch::default(), Some(first));
        while let Some(from) = seek.filter(|_| !batch.is_full()) {
            layout.bind(&mut statement, 1, self.pos_of(from))?;
            let mut found = statement.raw_query();
            seek = None;
            while let Some(row) = found.next()? {
                let Some(pos) = layout.position(row, 1) else {
                    scan.strays += u64::from(scan.cells.is_none());
                    continue;
                };
                let key = self.key_of(pos);
                // A key before `from` means an index that is out of order; never go round in circles.
                let wanted = first_inside(key.max(from), min, max);
                batch.steps += 1;
                if key < from {
                    continue;
                } else if wanted != Some(key) || batch.is_full() {
                    seek = wanted;
                    break;
                }
                batch.push(Record { pos, blob: blob(row.get_ref(0)?) });
            }
        }
        scan.next = seek.map_or(Cursor::Done, Cursor::Key);
        Ok(batch.rows)
    }

    fn key_of(&self, pos: MapblockPos) -> [i32; 3] {
        self.table.key_axes.map(|axis| pos.to_array()[axis])
    }

    fn pos_of(&self, key: [i32; 3]) -> MapblockPos {
        let mut pos = [0; 3];
        self.table.key_axes.into_iter().zip(key).for_each(|(axis, part)| pos[axis] = part);
        pos.into()
    }
}

/// Asks for the length first, so that an oversized blob is never loaded.
fn data_column() -> String {
    format!("CASE WHEN octet_length(data) > {MAX_BLOCK_BYTES} THEN 0.5 ELSE data END")
}

fn blob(value: ValueRef<'_>) -> Blob {
    match value {
        ValueRef::Blob(bytes) | ValueRef::Text(bytes) => Ok(bytes.to_vec()),
        ValueRef::Real(0.5) => Err(NoData::TooLarge),
        _ => Err(NoData::Null),
    }
}

/// The least key that is `key` or later and lies from `min` to `max` along every axis.
fn first_inside(key: [i32; 3], min: [i32; 3], max: [i32; 3]) -> Option<[i32; 3]> {
    let Some(outside) = (0..3).find(|&i| !(min[i]..=max[i]).contains(&key[i])) else {
        return Some(key);
    };
    let mut next = min;
    if key[outside] < min[outside] {
        next[..outside].copy_from_slice(&key[..outside]);
    } else {
        let carry = (0..outside).rfind(|&i| key[i] < max[i])?;
        next[..=carry].copy_from_slice(&key[..=carry]);
        next[carry] += 1;
    }
    Some(next)
}
