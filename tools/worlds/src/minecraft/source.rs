//! The selected chunks of one dimension.

use std::collections::BTreeMap;
use std::path::Path;

use super::edit::{self, Layout, is_unsettled};
use super::unit;
use crate::losses::{LeftOut, Losses};
use crate::minecraft::anvil::{Chunk, ChunkError, ChunkPos, Dimension, Region, RegionPos, Wanted};
use crate::seam::Request;
use crate::{Damaged, Job, JobError, MinecraftWarning, Notes, Warning};

/// A dimension, with only the regions that the job's area touches.
pub(super) struct Selection {
    pub(super) dimension: Dimension,
    pub(super) job: Job,
    /// The sections by which it goes up in a conversion to Luanti.
    pub(super) rise: i32,
}

/// Some open regions, each with its file of entities if that is wanted.
pub(super) struct Regions<'a> {
    open: BTreeMap<RegionPos, (Region, Option<Region>)>,
    job: &'a Job,
}

/// What reading some chunks skipped.
#[derive(Default)]
pub(super) struct Skipped {
    /// The chunks that were looked at, whatever came of it.
    pub(super) chunks: u64,
    pub(super) damaged: Vec<Damaged>,
    pub(super) losses: Losses,
}

impl Selection {
    pub(super) fn open(
        path: &Path,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<Selection, JobError> {
        let mut dimension = edit::dimension(path, job, warnings)?;
        let is_unsettled = is_unsettled(&Layout::of(path, &dimension)?);
        job.warn_all(warnings, is_unsettled.then_some(MinecraftWarning::HalfAJob))?;
        dimension.regions.retain(|pos, _| job.area.touches(pos.cells()));
        Ok(Selection { dimension, job: job.clone(), rise: 0 })
    }

    /// As [`Selection::open`], for the source of a conversion to Luanti.
    pub(super) fn to_map(
        request: Request<'_>,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<Selection, JobError> {
        let source = Selection::open(request.source.path(), job, warnings)?;
        Ok(Selection { rise: unit::rise(source.dimension.kind(), request.options.game), ..source })
    }

    /// Calls `each` for every selected chunk, from the regions' tables alone.
    pub(super) fn list(&self, mut each: impl FnMut(ChunkPos)) -> Result<u64, JobError> {
        let mut total = 0;
        self.job.start("listing", None);
        for &pos in self.dimension.regions.keys() {
            self.job.check_cancel()?;
            for chunk in self.regions([pos], false)?.chunks() {
                total += 1;
                each(chunk);
            }
        }
        Ok(total)
    }

    /// Opens those of `wanted` that exist.
    pub(super) fn regions(
        &self,
        wanted: impl IntoIterator<Item = RegionPos>,
        with_entities: bool,
    ) -> Result<Regions<'_>, JobError> {
        let mut open = BTreeMap::new();
        for pos in wanted {
            if let Some(region) = self.dimension.region(pos)? {
                let entities = if with_entities { self.dimension.entities(pos)? } else { None };
                open.insert(pos, (region.for_area(self.job.area), entities));
            }
        }
        Ok(Regions { open, job: &self.job })
    }

    /// What a conversion of this dimension does not carry over, if it takes so many in all.
    pub(super) fn losses(&self, dimensions: usize) -> Losses {
        let mut losses = Losses::default();
        losses.leave_out(LeftOut::Players, self.dimension.players());
        losses
            .leave_out(LeftOut::Dimensions, (self.dimension.others.len() + 1 - dimensions) as u64);
        losses
    }
}

impl Regions<'_> {
    /// The selected chunks that the tables list.
    pub(super) fn chunks(&self) -> impl Iterator<Item = ChunkPos> {
        let all = self.open.values().flat_map(|(region, _)| region.chunks());
        all.filter(|pos| self.job.area.touches(pos.cells()))
    }

    /// The selected cells of a chunk, if it is stored, finished and sound.
    pub(super) fn chunk(
        &self,
        pos: ChunkPos,
        wanted: Wanted,
        skipped: &mut Skipped,
    ) -> Result<Option<Chunk>, JobError> {
        self.job.check_cancel()?;
        let is_selected = self.job.area.touches(pos.cells());
        let open = self.open.get(&pos.region()).filter(|open| is_selected && open.0.has(pos));
        let Some((region, entities)) = open else {
            return Ok(None);
        };
        skipped.chunks += 1;
        match region.chunk(pos, wanted)? {
            Ok(Some(mut chunk)) => {
                chunk.clip(self.job.area);
                skipped.losses.leave_out(LeftOut::Entities, chunk.entities);
                let file = entities.as_ref().filter(|file| wanted.block_entities && file.has(pos));
                match file.map(|file| file.entities(pos)).transpose()? {
                    Some(Ok(count)) => skipped.losses.leave_out(LeftOut::Entities, count),
                    Some(Err(_)) => skipped.losses.leave_out(LeftOut::EntityChunks, 1),
                    None => {}
                }
                return Ok(Some(chunk));
            }
            Ok(None) => skipped.losses.leave_out(LeftOut::UnfinishedChunks, 1),
            Err(error) => skipped.damaged.push(damaged(region, pos, &error)),
        }
        Ok(None)
    }
}

impl Skipped {
    pub(super) fn merge(&mut self, more: Skipped) {
        self.chunks += more.chunks;
        self.damaged.extend(more.damaged);
        self.losses.merge(more.losses);
    }

    /// Adds it to a job's totals and progress.
    pub(super) fn report(self, job: &Job, notes: &mut Notes, losses: &mut Losses) {
        job.advance(self.chunks);
        notes.add_damaged(self.damaged);
        losses.merge(self.losses);
    }
}

/// A chunk is listed as its section at y = 0.
fn damaged(region: &Region, pos: ChunkPos, error: &ChunkError) -> Damaged {
    let file = region.path().file_name().unwrap_or_default().to_string_lossy();
    let unsupported = error.is_unsupported();
    let error = format!("the whole chunk {pos} of {}: {error}", file.escape_debug());
    Damaged { block: pos.section(0), leaf: None, error, unsupported }
}
