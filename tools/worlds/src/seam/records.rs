//! A world's bytes by position.

use std::path::PathBuf;

use voxherd::tools::Reach;
use voxherd::{CellBox, Name};
use voxherd_storage::MapblockPos;

use super::{Codec, Commit, Facts};
use crate::{Job, JobError, Warning};

/// A record's bytes, or why there are none to decode.
pub type Blob = Result<Vec<u8>, NoData>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoData {
    /// The database has something else in their place.
    Null,
    /// There are too many to load.
    TooLarge,
}

/// What a format stores as one piece.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub pos: MapblockPos,
    pub blob: Blob,
}

/// What becomes of one record.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// It is stored, and gets these bytes.
    Update(&'a [u8]),
    /// It is not stored yet. With no bytes, it is [`NoData::Null`].
    Insert(Option<&'a [u8]>),
    Delete,
}

/// An open world. A scan sees the changes made before its first batch, and may see later ones.
pub trait Records: Commit + Send + Sync {
    fn facts(&self) -> Facts;

    fn codec(&self) -> &dyn Codec;

    /// The records that `cells` touches, or all, in no promised order. Without `bytes`, each blob
    /// may be empty.
    fn scan(&self, cells: Option<CellBox>, bytes: bool) -> Box<dyn Batches + '_>;

    /// The bytes of the record at each of some different positions, if there is one.
    fn get(&self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, JobError>;

    /// Only a [`Transaction`](super::Transaction) calls this.
    fn put(&self, pos: MapblockPos, change: Change<'_>) -> Result<(), JobError>;

    /// As [`Records::put`], for what was stored there before. It needs no
    /// [follow-up](Commit::follow_up).
    fn put_back(&self, pos: MapblockPos, change: Change<'_>) -> Result<(), JobError> {
        self.put(pos, change)
    }

    /// Warns of the targets that its game may lack, and refuses those that it cannot have. It is
    /// only asked of a format with [`Names::States`](super::Names).
    fn check_targets(&self, _targets: &[Name], _job: &Job) -> Result<Vec<Warning>, JobError> {
        Ok(Vec::new())
    }

    /// Where temporary files go.
    fn scratch_folder(&self) -> PathBuf;

    /// The records that `cells` touches, unless they have more than `limit` bytes.
    fn read(&self, cells: CellBox, limit: usize) -> Result<Option<Vec<Record>>, JobError> {
        let mut scan = self.scan(Some(cells), true);
        read_box(limit, || scan.next_batch())
    }

    /// Whether several threads can [`read`](Records::read) at once, until the next change.
    fn reads_in_parallel(&self) -> bool {
        false
    }

    /// Whether another program may have changed the records since they were opened to read.
    fn may_have_changed(&self) -> bool {
        false
    }
}

/// A scan under way.
pub trait Batches: Send {
    /// It may be empty, and is `None` when the scan is over.
    fn next_batch(&mut self) -> Result<Option<Vec<Record>>, JobError>;

    /// How many records were skipped because they have no valid position.
    fn strays(&self) -> u64 {
        0
    }
}

impl Change<'_> {
    /// The change that gives a record the bytes `wanted`, or deletes it.
    pub fn to(wanted: Option<&Blob>, is_stored: bool) -> Change<'_> {
        match wanted {
            None => Change::Delete,
            Some(Ok(bytes)) if is_stored => Change::Update(bytes),
            Some(blob) => Change::Insert(blob.as_deref().ok()),
        }
    }
}

impl Record {
    /// The stored size.
    pub fn bytes(&self) -> usize {
        self.blob.as_ref().map_or(0, Vec::len)
    }
}

/// Joins batches, unless they have more than `limit` bytes.
pub fn read_box(
    limit: usize,
    mut next_batch: impl FnMut() -> Result<Option<Vec<Record>>, JobError>,
) -> Result<Option<Vec<Record>>, JobError> {
    let mut all = Vec::new();
    let mut bytes = 0;
    while let Some(batch) = next_batch()? {
        bytes += batch.iter().map(Record::bytes).sum::<usize>();
        if bytes > limit {
            return Ok(None);
        }
        all.extend(batch);
    }
    Ok(Some(all))
}

/// Streams the selected records through `work` and `write`. Returns the number of strays.
pub fn stream_records<O: Send>(
    records: &dyn Records,
    job: &Job,
    phase: &'static str,
    work: impl Fn(Vec<Record>) -> Result<O, JobError> + Sync,
    write: impl FnMut(O) -> Result<bool, JobError>,
) -> Result<u64, JobError> {
    if job.progress.is_some() {
        let mut total = 0;
        list_records(records, job, |pos| total += u64::from(job.owns(pos.corner())))?;
        job.start(phase, Some(total));
    }
    let boxes = match job.share {
        Some(share) => {
            Vec::from_iter(share.around(job.area.bounds(), Reach::default()).into_iter().map(Some))
        }
        None => vec![job.area.bounds()],
    };
    let mut scans = Vec::from_iter(boxes.into_iter().map(|cells| records.scan(cells, true)));
    let mut unfinished = scans.iter_mut().peekable();
    let facts = records.facts();
    let read = || {
        while let Some(scan) = unfinished.peek_mut() {
            if let Some(mut batch) = scan.next_batch()? {
                batch.retain(|record| job.area.touches(facts.cells_of(record.pos)));
                return Ok(Some(batch));
            }
            unfinished.next();
        }
        Ok(None)
    };
    job.stream(job.depth(), read, work, write)?;
    Ok(scans.iter().map(|scan| scan.strays()).sum())
}

/// Calls `each` for every selected record, and reads no bytes. Of a shard, it lists those in and
/// beside its share, and may list more. Returns the number of strays.
pub fn list_records(
    records: &dyn Records,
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
    let facts = records.facts();
    let mut scan = records.scan(bounds, false);
    while let Some(batch) = scan.next_batch()? {
        job.check_cancel()?;
        job.advance(batch.len() as u64);
        let positions = batch.iter().map(|record| record.pos);
        positions.filter(|&pos| job.area.touches(facts.cells_of(pos))).for_each(&mut each);
    }
    Ok(scan.strays())
}
