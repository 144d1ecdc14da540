//! Gathers writes, and sends each kind of them as one statement over arrays.

use foldhash::HashSet;
use postgres::Statement;
use postgres::types::ToSql;
use voxherd_storage::MapblockPos;

use super::error::Context;
use super::{PostgresError, PostgresMap};
use crate::luanti::{MAP_BOUNDS, MapError};

const BATCH_ROWS: usize = 2048;
const BATCH_BYTES: usize = 4 << 20;

const GIVEN: &str =
    "unnest($1::int4[], $2::int4[], $3::int4[], $4::bytea[]) AS given (x, y, z, blob)";
const SAME_POSITION: &str =
    "blocks.posx = given.x AND blocks.posy = given.y AND blocks.posz = given.z";

/// The writes that are not sent yet. Each is to another mapblock, so their order does not matter.
#[derive(Default)]
pub(super) struct Pending {
    batches: [Batch; 3],
    positions: HashSet<MapblockPos>,
    bytes: usize,
}

impl Pending {
    pub(super) fn has(&self, pos: &MapblockPos) -> bool {
        self.positions.contains(pos)
    }
}

#[derive(Clone, Copy)]
enum Write {
    Update,
    Insert,
    Delete,
}

#[derive(Default)]
struct Batch {
    axes: [Vec<i32>; 3],
    blobs: Vec<Option<Vec<u8>>>,
    statement: Option<Statement>,
}

/// A write that fails may be reported by a later call, up to the commit.
impl PostgresMap {
    /// Replaces the data of a stored mapblock.
    pub fn update(&mut self, pos: MapblockPos, blob: &[u8]) -> Result<(), MapError> {
        self.write(Write::Update, pos, Some(blob))
    }

    /// Stores a mapblock that is not stored yet. `None` is NULL.
    pub fn insert(&mut self, pos: MapblockPos, blob: Option<&[u8]>) -> Result<(), MapError> {
        self.write(Write::Insert, pos, blob)
    }

    /// Deletes a stored mapblock.
    pub fn delete(&mut self, pos: MapblockPos) -> Result<(), MapError> {
        self.write(Write::Delete, pos, None)
    }

    pub(crate) fn flush(&mut self) -> Result<(), PostgresError> {
        let (client, place) = (&mut self.client, &self.place);
        for write in [Write::Update, Write::Insert, Write::Delete] {
            let Batch { axes, blobs, statement } = &mut self.pending.batches[write as usize];
            if blobs.is_empty() {
                continue;
            }
            let prepared = statement.take().map_or_else(|| client.prepare(&write.sql()), Ok);
            let parameters: [&(dyn ToSql + Sync); 4] = [&axes[0], &axes[1], &axes[2], blobs];
            let found = client.execute(statement.insert(prepared.at(place)?), &parameters);
            let (found, expected) = (found.at(place)?, blobs.len() as u64);
            if found != expected {
                return Err(PostgresError::RowsMissed { place: place.clone(), expected, found });
            }
            axes.iter_mut().for_each(Vec::clear);
            blobs.clear();
        }
        self.pending.positions.clear();
        self.pending.bytes = 0;
        Ok(())
    }

    fn write(
        &mut self,
        write: Write,
        pos: MapblockPos,
        blob: Option<&[u8]>,
    ) -> Result<(), MapError> {
        if !MAP_BOUNDS.covers(pos.cells()) {
            return Err(MapError::OutOfBounds(pos));
        }
        let Pending { positions, bytes, .. } = &self.pending;
        if positions.len() >= BATCH_ROWS || *bytes >= BATCH_BYTES || positions.contains(&pos) {
            self.flush()?;
        }
        self.pending.positions.insert(pos);
        self.pending.bytes += blob.map_or(0, <[u8]>::len);
        let batch = &mut self.pending.batches[write as usize];
        batch.axes.iter_mut().zip(pos.to_array()).for_each(|(axis, part)| axis.push(part));
        batch.blobs.push(blob.map(<[u8]>::to_vec));
        Ok(())
    }
}

impl Write {
    fn sql(self) -> String {
        match self {
            Write::Update => {
                format!("UPDATE blocks SET data = given.blob FROM {GIVEN} WHERE {SAME_POSITION}")
            }
            Write::Insert => {
                format!("INSERT INTO blocks (posx, posy, posz, data) SELECT * FROM {GIVEN}")
            }
            Write::Delete => format!("DELETE FROM blocks USING {GIVEN} WHERE {SAME_POSITION}"),
        }
    }
}
