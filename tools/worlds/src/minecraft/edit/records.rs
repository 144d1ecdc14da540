//! A dimension's chunks as records, and the light that goes stale beside those that change.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use parking_lot::RwLock;
use rayon::prelude::*;
use voxherd::{CellBox, Name};
use voxherd_storage::{MapblockPos, points};

use super::codec::unlit;
use super::files::Files;
use super::parts::LAND;
use super::{ChunkCodec, EditError, Layout, Parts, targets};
use crate::minecraft::anvil::{ChunkPos, RegionPos};
use crate::minecraft::facts;
use crate::seam::{
    Access, Batches, Blob, Change, Codec, Commit, Facts, FollowUp, NoData, Record, Records,
};
use crate::{Job, JobError, Warning};

/// The chunks in one item of work.
const BATCH: usize = 8;
/// Chunks whose light goes at once are this many for each thread, or have this many bytes.
const UNLIT_AT_ONCE: usize = 16;
const UNLIT_BYTES: usize = 32 << 20;

struct ChunkRecords {
    /// A chunk is never read while another is written, for both may have had the same sectors.
    files: RwLock<Files>,
    /// As it was before the job.
    first_layout: Layout,
    changed: RwLock<BTreeSet<ChunkPos>>,
}

struct Scan<'a> {
    records: &'a ChunkRecords,
    cells: Option<CellBox>,
    with_bytes: bool,
    regions: VecDeque<RegionPos>,
    chunks: VecDeque<ChunkPos>,
}

pub(in crate::minecraft) fn open(
    path: &Path,
    job: &Job,
    access: Access<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<Box<dyn Records>, JobError> {
    let files = Files::open(path, job, access, warnings)?;
    let first_layout = files.layout.clone();
    Ok(Box::new(ChunkRecords {
        files: RwLock::new(files),
        first_layout,
        changed: RwLock::default(),
    }))
}

fn chunk_at(pos: MapblockPos) -> ChunkPos {
    ChunkPos { x: pos.x, z: pos.z }
}

impl ChunkRecords {
    fn blob(&self, pos: ChunkPos) -> Result<Option<Blob>, JobError> {
        let files = self.files.read();
        if !files.has(pos)? {
            return Ok(None);
        }
        Ok(Some(files.parts(pos)?.map(|parts| parts.encode()).ok_or(NoData::TooLarge)))
    }

    /// Takes the light away from those of some chunks that have any.
    fn unlight(&self, chunks: &[ChunkPos], job: &Job, write: FollowUp<'_>) -> Result<(), JobError> {
        let mut chunks = chunks.iter().peekable();
        while chunks.peek().is_some() {
            job.check_cancel()?;
            let mut batch = Vec::new();
            let mut bytes = 0;
            for &pos in chunks.by_ref() {
                job.advance(1);
                let Some(blob) = self.blob(pos)? else { continue };
                bytes += blob.as_ref().map_or(0, Vec::len);
                batch.push(Record { pos: pos.section(0), blob });
                if batch.len() >= UNLIT_AT_ONCE * job.threads() || bytes >= UNLIT_BYTES {
                    break;
                }
            }
            let changes: Vec<_> =
                job.pool.install(|| batch.par_iter().map(|it| unlit(&it.blob)).collect());
            for (old, new) in batch.iter().zip(changes) {
                new.map_or(Ok(()), |new| write(self, old, &new))?;
            }
        }
        Ok(())
    }
}

impl Records for ChunkRecords {
    fn facts(&self) -> Facts {
        facts()
    }

    fn codec(&self) -> &dyn Codec {
        &ChunkCodec
    }

    fn scan(&self, cells: Option<CellBox>, with_bytes: bool) -> Box<dyn Batches + '_> {
        let is_wanted =
            |pos: &RegionPos| cells.is_none_or(|it| it.intersection(pos.cells()).is_some());
        let regions = self.files.read().layout.names.keys().copied().filter(is_wanted).collect();
        Box::new(Scan { records: self, cells, with_bytes, regions, chunks: VecDeque::new() })
    }

    fn get(&self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, JobError> {
        positions.iter().map(|&pos| self.blob(chunk_at(pos))).collect()
    }

    fn put(&self, pos: MapblockPos, change: Change<'_>) -> Result<(), JobError> {
        if !matches!(change, Change::Delete) {
            self.changed.write().insert(chunk_at(pos));
        }
        self.put_back(pos, change)
    }

    fn put_back(&self, pos: MapblockPos, change: Change<'_>) -> Result<(), JobError> {
        let pos = chunk_at(pos);
        let parts = match change {
            Change::Update(bytes) | Change::Insert(Some(bytes)) => Parts::decode(bytes),
            Change::Insert(None) => None,
            Change::Delete => Some(Parts::default()),
        };
        self.files.write().put(pos, &parts.ok_or(EditError::NotAChunk(pos))?)
    }

    fn scratch_folder(&self) -> PathBuf {
        self.first_layout.folders[LAND].clone()
    }

    fn may_have_changed(&self) -> bool {
        true
    }

    fn check_targets(&self, targets: &[Name], job: &Job) -> Result<Vec<Warning>, JobError> {
        targets::in_world(&self.first_layout, targets, job)
    }
}

impl Commit for ChunkRecords {
    /// Light reaches 15 cells, and so into the eight chunks around one.
    fn follow_up(&self, job: &Job, write: FollowUp<'_>) -> Result<(), JobError> {
        let changed = std::mem::take(&mut *self.changed.write());
        job.start_counting("removing old light", None, "chunks");
        if job.relight {
            let mut scan = self.scan(None, false);
            while let Some(batch) = scan.next_batch()? {
                let chunks = batch.iter().map(|record| chunk_at(record.pos));
                self.unlight(
                    &Vec::from_iter(chunks.filter(|pos| !changed.contains(pos))),
                    job,
                    write,
                )?;
            }
            return Ok(());
        }
        let around = |pos: &ChunkPos| points([pos.x - 1, 0, pos.z - 1], [pos.x + 1, 0, pos.z + 1]);
        let beside = changed.iter().flat_map(around).map(|[x, _, z]| ChunkPos { x, z });
        let mut beside =
            Vec::from_iter(BTreeSet::from_iter(beside.filter(|pos| !changed.contains(pos))));
        beside.sort_by_key(|pos| pos.region());
        self.unlight(&beside, job, write)
    }

    fn commit(self: Box<Self>, _: &Job, _: &mut Vec<Warning>) -> Result<(), JobError> {
        self.files.into_inner().commit()
    }
}

impl Batches for Scan<'_> {
    fn next_batch(&mut self) -> Result<Option<Vec<Record>>, JobError> {
        if self.chunks.is_empty() {
            let Some(pos) = self.regions.pop_front() else { return Ok(None) };
            let region = self.records.files.read().region((LAND, pos))?;
            let is_wanted =
                |pos: &ChunkPos| self.cells.is_none_or(|it| it.intersection(pos.cells()).is_some());
            self.chunks =
                region.iter().flat_map(|region| region.chunks()).filter(is_wanted).collect();
        }
        let count = if self.with_bytes { self.chunks.len().min(BATCH) } else { self.chunks.len() };
        let mut batch = Vec::new();
        for pos in self.chunks.drain(..count) {
            let blob = if self.with_bytes { self.records.blob(pos)? } else { Some(Ok(Vec::new())) };
            batch.extend(blob.map(|blob| Record { pos: pos.section(0), blob }));
        }
        Ok(Some(batch))
    }
}
