//! Reads the selected mapblocks of a map.

use std::sync::Arc;

use parking_lot::Mutex;
use voxherd::CellBox;
use voxherd::exec::Reach;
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
        positions(&mut map.lock(), job, |pos| total += u64::from(job.owns(pos.corner())))?;
        job.start(phase, Some(total));
    }
    let mut scans = match job.share {
        Some(share) => {
            let boxes = share.around(job.area.bounds(), Reach::default());
            boxes.into_iter().map(|cells| Scan::new(Some(cells))).collect()
        }
        None => vec![Scan::new(job.area.bounds())],
    };
    let mut unfinished = scans.iter_mut().peekable();
    let read = || {
        while let Some(scan) = unfinished.peek_mut() {
            if let Some(mut rows) = map.lock().next_rows(scan)? {
                rows.retain(|row| job.area.touches(row.pos.cells()));
                return Ok(Some(rows));
            }
            unfinished.next();
        }
        Ok(None)
    };
    job.stream(job.depth(), read, work, write)?;
    Ok(scans.iter().map(Scan::strays).sum())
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

/// Calls `each` for every selected mapblock, from the index alone. Of a shard, it lists those in
/// and beside its share, and may list more.
pub(crate) fn positions(
    map: &mut Map,
    job: &Job,
    each: impl FnMut(MapblockPos),
) -> Result<(), JobError> {
    positions_and_strays(map, job, each).map(drop)
}

/// As [`positions`]. Returns the number of stray rows.
pub(crate) fn positions_and_strays(
    map: &mut Map,
    job: &Job,
    mut each: impl FnMut(MapblockPos),
) -> Result<u64, JobError> {
    job.start("listing", None);
    let mut bounds = job.area.bounds();
    if let Some(share) = job.share {
        let near = share.around(bounds, Reach::all_round(MapblockPos::SIDE as u32));
        let Some(hull) = near.into_iter().reduce(CellBox::hull) else { return Ok(0) };
        bounds = Some(hull);
    }
    let mut scan = Scan::new(bounds).positions_only();
    while let Some(rows) = map.next_rows(&mut scan)? {
        job.check_cancel()?;
        job.advance(rows.len() as u64);
        rows.iter()
            .map(|row| row.pos)
            .filter(|pos| job.area.touches(pos.cells()))
            .for_each(&mut each);
    }
    Ok(scan.strays())
}

/// As [`positions`], of a map that is not open yet.
pub(crate) fn positions_in(
    source: &MapSource,
    job: &Job,
    each: impl FnMut(MapblockPos),
) -> Result<(), JobError> {
    positions(&mut Map::open(source)?, job, each)
}
