//! Reads rows a batch at a time.
//!
//! The whole map is read in the order of the server's disk. A box is read by hopping along the
//! key's index, from each stored value of its first two columns to the next, so the cost follows
//! the stored rows and never the box's volume. A large blob comes by itself when its turn comes,
//! which bounds the bytes of a fetch.

use std::collections::VecDeque;

use foldhash::HashMap;
use postgres::Statement;
use postgres::types::ToSql;
use voxherd_storage::{CellBox, MapblockPos};

use super::error::Context;
use super::table::AXES;
use super::{PostgresError, PostgresMap};
use crate::luanti::map::scan::{Cursor, RowBatch, position};
use crate::luanti::{MAP_BOUNDS, MAX_BLOCK_BYTES, Scan};
use crate::seam::{Blob, NoData, Record};

const FETCH_ROWS: usize = 2048;
/// A larger blob is not fetched with the others.
const SMALL_BYTES: usize = 8 << 10;

/// What the scans of one map share.
pub(super) struct Scans {
    key_axes: [usize; 3],
    /// The query for a small box, without data and with it.
    small_box: [Option<Statement>; 2],
    large_blob: Option<Statement>,
    cursors: u64,
}

/// A scan under way. It does not see later writes, except perhaps to large blobs.
#[derive(Debug, Default)]
pub(in crate::luanti::map) struct Portal {
    /// A blob that is `None` is still to be fetched.
    fetched: VecDeque<(MapblockPos, Option<Blob>)>,
    /// The server's cursor and the statement that fetches from it, while it has more rows.
    cursor: Option<(String, Statement)>,
}

impl Scans {
    pub(super) fn new(key_axes: [usize; 3]) -> Scans {
        Scans { key_axes, small_box: [None, None], large_blob: None, cursors: 0 }
    }

    /// Its parameters are the least and the greatest value of each column of the key.
    fn box_query(&self, with_data: bool) -> String {
        let ([a, b, c], columns) = (self.key_axes.map(|axis| AXES[axis]), columns(with_data));
        let first = |column, filter: String| {
            format!("(SELECT {column} FROM blocks WHERE {filter} ORDER BY {a}, {b}, {c} LIMIT 1)")
        };
        format!(
            "WITH RECURSIVE slabs (slab) AS (SELECT {} UNION ALL \
               SELECT {} FROM slabs WHERE slab IS NOT NULL) \
             SELECT found.* FROM slabs, LATERAL (WITH RECURSIVE lines (line) AS (SELECT {} UNION ALL \
               SELECT {} FROM lines WHERE line IS NOT NULL) SELECT line FROM lines) AS lines, \
             LATERAL (SELECT {columns} FROM blocks WHERE {a} = slab AND {b} = line \
               AND {c} BETWEEN $5::int4 AND $6::int4 OFFSET 0) AS found",
            first(a, format!("{a} BETWEEN $1::int4 AND $2::int4")),
            first(a, format!("{a} > slab AND {a} <= $2::int4")),
            first(b, format!("{a} = slab AND {b} BETWEEN $3::int4 AND $4::int4")),
            first(b, format!("{a} = slab AND {b} > line AND {b} <= $4::int4")),
        )
    }
}

impl PostgresMap {
    /// The next batch of a scan, which may be empty; `None` when the scan is over.
    pub fn next_rows(&mut self, scan: &mut Scan) -> Result<Option<Vec<Record>>, PostgresError> {
        let mut portal = match std::mem::replace(&mut scan.next, Cursor::Done) {
            Cursor::Start => {
                self.flush()?;
                self.start(scan).at(&self.place)?
            }
            Cursor::Postgres(portal) => portal,
            _ => return Ok(None),
        };
        let rows = self.batch(&mut portal, scan).at(&self.place)?;
        if portal.cursor.is_some() || !portal.fetched.is_empty() {
            scan.next = Cursor::Postgres(portal);
        }
        Ok(Some(rows))
    }

    /// The data of each of some mapblocks, if it is stored.
    pub fn get(&mut self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, PostgresError> {
        if positions.iter().any(|pos| self.pending.has(pos)) {
            self.flush()?;
        }
        self.look_up(positions).at(&self.place)
    }

    fn look_up(&mut self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, postgres::Error> {
        let sql = format!(
            "SELECT {} FROM unnest($1::int4[], $2::int4[], $3::int4[]) AS given (x, y, z) \
             JOIN blocks ON posx = given.x AND posy = given.y AND posz = given.z",
            columns(true)
        );
        let [x, y, z] =
            [0, 1, 2].map(|axis| Vec::from_iter(positions.iter().map(|pos| pos.to_array()[axis])));
        let mut portal = Portal::default();
        portal.take_in(&self.client.query(&sql, &[&x, &y, &z])?, &mut Scan::new(None))?;
        let mut found = HashMap::from_iter(portal.fetched);
        let get = |&pos: &MapblockPos| match found.remove(&pos) {
            Some(None) => self.large_blob(pos),
            small => Ok(small.flatten()),
        };
        positions.iter().map(get).collect()
    }

    fn start(&mut self, scan: &mut Scan) -> Result<Portal, postgres::Error> {
        let cells = match scan.cells.map(|cells| cells.intersection(MAP_BOUNDS)) {
            None => {
                return self
                    .declare(&format!("SELECT {} FROM blocks", columns(scan.with_data)), &[]);
            }
            Some(None) => return Ok(Portal::default()),
            Some(Some(cells)) => cells,
        };
        let limits = limits(cells, self.scans.key_axes);
        let parameters =
            Vec::from_iter(limits.as_flattened().iter().map(|n| n as &(dyn ToSql + Sync)));
        let volume: u64 =
            limits.iter().map(|[min, max]| u64::from(max.abs_diff(*min)) + 1).product();
        if volume > FETCH_ROWS as u64 {
            return self.declare(&self.scans.box_query(scan.with_data), &parameters);
        }
        // Jobs read thousands of these, so each is one round trip with no planning.
        let statement = match self.scans.small_box[usize::from(scan.with_data)].take() {
            Some(statement) => statement,
            None => self.client.prepare(&self.scans.box_query(scan.with_data))?,
        };
        let statement = self.scans.small_box[usize::from(scan.with_data)].insert(statement);
        let mut portal = Portal::default();
        portal.take_in(&self.client.query(statement, &parameters)?, scan)?;
        Ok(portal)
    }

    fn declare(
        &mut self,
        query: &str,
        parameters: &[&(dyn ToSql + Sync)],
    ) -> Result<Portal, postgres::Error> {
        self.scans.cursors += 1;
        let name = format!("scan_{}", self.scans.cursors);
        self.client.execute(&format!("DECLARE {name} NO SCROLL CURSOR FOR {query}"), parameters)?;
        let fetch = self.client.prepare(&format!("FETCH {FETCH_ROWS} FROM {name}"))?;
        Ok(Portal { fetched: VecDeque::new(), cursor: Some((name, fetch)) })
    }

    fn batch(
        &mut self,
        portal: &mut Portal,
        scan: &mut Scan,
    ) -> Result<Vec<Record>, postgres::Error> {
        if let Some((name, fetch)) = portal.cursor.take_if(|_| portal.fetched.is_empty()) {
            let rows = self.client.query(&fetch, &[])?;
            portal.take_in(&rows, scan)?;
            if rows.len() == FETCH_ROWS {
                portal.cursor = Some((name, fetch));
            } else {
                self.client.batch_execute(&format!("CLOSE {name}"))?;
            }
        }
        let mut batch = RowBatch::default();
        while !batch.is_full()
            && let Some((pos, blob)) = portal.fetched.pop_front()
        {
            if let Some(blob) = blob.map_or_else(|| self.large_blob(pos), |blob| Ok(Some(blob)))? {
                batch.push(Record { pos, blob });
            }
        }
        Ok(batch.rows)
    }

    /// `None` if this transaction has deleted the row since the scan began.
    fn large_blob(&mut self, pos: MapblockPos) -> Result<Option<Blob>, postgres::Error> {
        let sql =
            "SELECT data FROM blocks WHERE posx = $1::int4 AND posy = $2::int4 AND posz = $3::int4";
        let statement =
            self.scans.large_blob.take().map_or_else(|| self.client.prepare(sql), Ok)?;
        let statement = self.scans.large_blob.insert(statement);
        let row = self.client.query_opt(statement, &[&pos.x, &pos.y, &pos.z])?;
        row.map(|row| Ok(row.try_get::<_, Option<_>>(0)?.ok_or(NoData::Null))).transpose()
    }
}

impl Portal {
    fn take_in(&mut self, rows: &[postgres::Row], scan: &mut Scan) -> Result<(), postgres::Error> {
        for row in rows {
            let Some(pos) = position([row.try_get(0)?, row.try_get(1)?, row.try_get(2)?]) else {
                scan.strays += 1;
                continue;
            };
            let blob = match row.try_get::<_, Option<i32>>(3)? {
                None => Some(Err(NoData::Null)),
                Some(bytes) if bytes as usize > MAX_BLOCK_BYTES => Some(Err(NoData::TooLarge)),
                Some(_) => row.try_get::<_, Option<_>>(4)?.map(Ok),
            };
            self.fetched.push_back((pos, blob));
        }
        Ok(())
    }
}

/// The position, the blob's length, and the blob if it is small. The length costs no read of it.
fn columns(with_data: bool) -> String {
    let data = match with_data {
        true => format!(
            "octet_length(data), CASE WHEN octet_length(data) <= {SMALL_BYTES} THEN data END"
        ),
        false => "0, ''::bytea".to_owned(),
    };
    format!("posx::int8, posy::int8, posz::int8, {data}")
}

fn limits(cells: CellBox, key_axes: [usize; 3]) -> [[i32; 2]; 3] {
    let corners = [cells.min(), cells.max()].map(|cell| MapblockPos::of(cell).to_array());
    key_axes.map(|axis| corners.map(|corner| corner[axis]))
}
