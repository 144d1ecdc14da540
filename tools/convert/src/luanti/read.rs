//! Reads the selected mapblocks of a map.

use std::sync::Arc;

use parking_lot::Mutex;
use voxherd_formats::luanti::{BlockError, Map, MapSource, Mapblock, Row, Scan};
use voxherd_storage::MapblockPos;

use crate::memo::Memo;
use crate::scan::{Reading, Scanned};
use crate::{Damaged, Job, JobError};

/// A block with more than this besides its cells is decoded again rather than held.
pub(crate) const SMALL_EXTRAS: usize = 8 << 10;

/// Decodes rows, and repeated blobs only once.
pub(crate) struct Decoder(Memo<Arc<Mapblock>>);

impl Decoder {
    pub(crate) fn new() -> Decoder {
        Decoder(Memo::new())
    }

    pub(crate) fn decode(&self, row: &Row) -> Result<Arc<Mapblock>, BlockError> {
        let blob = row.blob.as_ref().map_err(BlockError::clone)?;
        self.0.get(
            blob,
            || Mapblock::decode(blob).map(Arc::new),
            |block| block.extra_bytes() <= SMALL_EXTRAS,
        )
    }
}

/// Streams the selected rows through `work` and `write`. Returns the number of stray rows.
pub(crate) fn stream_rows<O: Send>(
    map: &Mutex<Map>,
    job: &Job,
    phase: &'static str,
    work: impl Fn(Vec<Row>) -> Result<O, JobError> + Sync,
    write: impl FnMut(O) -> Result<bool, JobError>,
) -> Result<u64, JobError> {
    if job.progress.is_some() {
        let mut total = 0;
        positions(&mut map.lock(), job, |_| total += 1)?;
        job.start(phase, Some(total));
    }
    let mut scan = Scan::new(job.area.bounds());
    let read = || {
        let mut rows = map.lock().next_rows(&mut scan)?;
        rows.iter_mut().for_each(|rows| rows.retain(|row| job.area.touches(row.pos.cells())));
        Ok(rows)
    };
    job.stream(job.depth(), read, work, write)?;
    Ok(scan.strays())
}

/// Runs a [`Reading`]. Returns the number of stray rows.
pub(crate) fn scan<R: Reading>(
    source: &MapSource,
    job: &Job,
    reading: &R,
    take: impl FnMut(Scanned<R::Part>) -> Result<bool, JobError>,
) -> Result<u64, JobError> {
    let (map, decoder) = (Mutex::new(Map::open(source)?), Decoder::new());
    let work = |rows: Vec<Row>| {
        let mut scanned = Scanned::default();
        for row in rows {
            job.check_cancel()?;
            match decoder.decode(&row) {
                Ok(block) => {
                    reading.read(row.pos, &block.cube, &mut scanned.part)?;
                    scanned.blocks += 1;
                }
                Err(error) => scanned.damaged.push(Damaged::mapblock(row.pos, &error)),
            }
        }
        Ok(scanned)
    };
    let strays = stream_rows(&map, job, "reading", work, take)?;
    map.into_inner().commit()?;
    Ok(strays)
}

/// Calls `each` for every selected mapblock, from the index alone.
pub(crate) fn positions(
    map: &mut Map,
    job: &Job,
    mut each: impl FnMut(MapblockPos),
) -> Result<(), JobError> {
    job.start("listing", None);
    let mut scan = Scan::new(job.area.bounds()).positions_only();
    while let Some(rows) = map.next_rows(&mut scan)? {
        job.check_cancel()?;
        job.advance(rows.len() as u64);
        rows.iter()
            .map(|row| row.pos)
            .filter(|pos| job.area.touches(pos.cells()))
            .for_each(&mut each);
    }
    Ok(())
}

/// As [`positions`], of the map at `path`.
pub(crate) fn positions_in(
    source: &MapSource,
    job: &Job,
    each: impl FnMut(MapblockPos),
) -> Result<(), JobError> {
    positions(&mut Map::open(source)?, job, each)
}
