//! Reads the selected sections of a world. One that is all air counts as not stored.

use std::path::Path;
use std::sync::Arc;

use voxherd::CellBox;
use voxherd_storage::MapblockPos;

use super::source::{Regions, Selection, Skipped};
use crate::losses::{LeftOut, Losses};
use crate::minecraft::anvil::{ChunkPos, Wanted};
use crate::seam::{AnyReading, Facts, Reader, Take};
use crate::{Job, JobError, MinecraftWarning, Notes};

/// The side of the square of chunks that is one item of work. Even, so that it is whole leaves.
const BATCH: i32 = 2;

pub(super) struct SectionReader<'a> {
    pub(super) path: &'a Path,
    pub(super) job: &'a Job,
    pub(super) facts: Facts,
}

impl Reader for SectionReader<'_> {
    fn facts(&self) -> Facts {
        self.facts
    }

    fn extent(&self) -> Result<Option<CellBox>, JobError> {
        let mut hull: Option<CellBox> = None;
        positions(self.path, self.job, |pos| {
            hull = Some(hull.map_or(pos.cells(), |it| it.hull(pos.cells())))
        })?;
        Ok(hull)
    }

    fn scan(self: Box<Self>, reading: &dyn AnyReading, take: Take<'_>) -> Result<Notes, JobError> {
        scan(self.path, self.job, reading, take)
    }
}

/// Runs a reading until `take` returns `false`, and returns the notes.
fn scan(
    path: &Path,
    job: &Job,
    reading: &dyn AnyReading,
    take: Take<'_>,
) -> Result<Notes, JobError> {
    let (mut notes, mut losses) = (Notes::default(), Losses::default());
    let source = Selection::open(path, job, &mut notes.warnings)?;
    let work = |regions: &Regions<'_>, chunks: &[ChunkPos]| {
        let (mut scanned, mut skipped) = (reading.start_batch(), Skipped::default());
        for &pos in chunks {
            let chunk = regions.chunk(pos, Wanted::default(), &mut skipped)?;
            for section in chunk.into_iter().flat_map(|chunk| chunk.sections) {
                reading.add_cube(pos.section(section.y), &section.to_cube(), &mut scanned)?;
            }
        }
        Ok((scanned, skipped))
    };
    stream(&source, "reading", false, work, |(scanned, skipped)| {
        skipped.report(job, &mut notes, &mut losses);
        take(scanned)
    })?;
    let unfinished = losses.left_out.get(&LeftOut::UnfinishedChunks).copied().unwrap_or(0);
    notes.warn_of(unfinished, MinecraftWarning::UnfinishedChunks);
    Ok(notes)
}

/// Calls `each` for the lowest and highest selected section of every finished chunk. A table does
/// not say which chunks those are, so this reads them all.
fn positions(path: &Path, job: &Job, mut each: impl FnMut(MapblockPos)) -> Result<(), JobError> {
    let work = |regions: &Regions<'_>, chunks: &[ChunkPos]| {
        let (mut ends, mut skipped) = (Vec::new(), Skipped::default());
        for &pos in chunks {
            if let Some(chunk) = regions.chunk(pos, Wanted::default(), &mut skipped)? {
                let both = chunk.sections.first().into_iter().chain(chunk.sections.last());
                ends.extend(both.map(|section| pos.section(section.y)));
            }
        }
        job.advance(skipped.chunks);
        Ok(ends)
    };
    stream(&Selection::open(path, job, &mut Vec::new())?, "measuring", false, work, |ends| {
        ends.into_iter().for_each(&mut each);
        Ok(true)
    })
}

/// Streams the selected chunks through `work` and `write`, a column of leaves at a time.
pub(super) fn stream<O: Send>(
    source: &Selection,
    phase: &'static str,
    with_entities: bool,
    work: impl Fn(&Regions<'_>, &[ChunkPos]) -> Result<O, JobError> + Sync,
    write: impl FnMut(O) -> Result<bool, JobError>,
) -> Result<(), JobError> {
    let job = &source.job;
    if job.progress.is_some() {
        job.start_counting(phase, Some(source.list(|_| ())?), "chunks");
    }
    let (mut regions, mut batches) = (source.dimension.regions.keys(), Vec::new());
    let read = || {
        while batches.is_empty() {
            let Some(&pos) = regions.next() else {
                return Ok(None);
            };
            let open = Arc::new(source.regions([pos], with_entities)?);
            let batch = |pos: &ChunkPos| (pos.z.div_euclid(BATCH), pos.x.div_euclid(BATCH));
            let mut chunks = Vec::from_iter(open.chunks());
            chunks.sort_by_key(batch);
            let groups = chunks.chunk_by(|a, b| batch(a) == batch(b));
            batches.extend(groups.rev().map(|chunks| (open.clone(), chunks.to_vec())));
        }
        Ok(batches.pop())
    };
    job.stream(job.depth(), read, |(open, chunks)| work(&open, &chunks), write)
}
