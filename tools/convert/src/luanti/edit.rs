//! Runs workers over a map.

use std::path::Path;

use voxherd::NameTable;
use voxherd::exec::{CompiledWorker, Executor};
use voxherd_formats::luanti::{MapSource, Mapblock};
use voxherd_storage::Area;

use super::rewrite::{Rewrite, Update};
use super::window_plan::Margin;
use super::{rename, window};
use crate::{Damaged, Destination, EditReport, Job, JobError};

/// What both ways of editing are given.
pub(super) struct Editing<'a> {
    pub(super) job: &'a Job,
    pub(super) exec: Executor<'a>,
    pub(super) workers: &'a [CompiledWorker],
    pub(super) rewrite: &'a Rewrite,
}

/// What was done to some mapblocks.
#[derive(Default)]
pub(super) struct Edited {
    pub(super) blocks: u64,
    pub(super) damaged: Vec<Damaged>,
    /// For each worker; may be empty if all are 0.
    pub(super) cells_changed: Vec<u64>,
    pub(super) blocks_changed: u64,
    pub(super) cells_with_old_metadata: u64,
    pub(super) nodes_changed: bool,
    pub(super) updates: Vec<Update>,
}

pub(crate) fn edit(
    folder: Option<&Path>,
    map: &MapSource,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    // Before a copy is made for nothing.
    Margin::of(workers)?;
    let mut report = EditReport::default();
    let rewrite = Rewrite::begin(folder, map, job, destination, &mut report.notes.warnings)?;
    edit_in(&rewrite, job, workers, seed, &mut report)?;
    rewrite.commit(job)?;
    Ok(report)
}

/// Runs the workers as one step of a rewrite.
pub(crate) fn edit_in(
    rewrite: &Rewrite,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
    report: &mut EditReport,
) -> Result<(), JobError> {
    report.workers = workers.iter().map(|worker| (worker.spec().name().to_owned(), 0)).collect();
    let names = NameTable::default();
    let exec = Executor { simd: job.simd, names: &names, seed, time: 0, area: job.area };
    let editing = Editing { job, exec, workers, rewrite };
    if job.area == Area::Everywhere && workers.iter().all(CompiledWorker::is_plain_rename) {
        rename::run(&editing, report)?;
    } else {
        window::run(&editing, Margin::of(workers)?, report)?;
    }
    let unmatched = workers.iter().flat_map(|worker| worker.unmatched_sources(&names));
    report.notes.warnings.extend(unmatched);
    Ok(())
}

impl Editing<'_> {
    /// The bytes to store for a block that changed; none in a dry run.
    pub(super) fn encode(&self, block: &mut Mapblock) -> Option<Vec<u8>> {
        block.flags |= Mapblock::DAY_NIGHT_DIFFERS;
        (!self.rewrite.dry_run).then(|| block.encode())
    }

    /// Adds to the report, and returns the blocks to write.
    pub(super) fn account(&self, edited: Edited, report: &mut EditReport) -> Vec<Update> {
        self.job.advance(edited.blocks + edited.damaged.len() as u64);
        report.blocks += edited.blocks;
        report.blocks_changed += edited.blocks_changed;
        report.cells_with_old_metadata += edited.cells_with_old_metadata;
        report.light_is_old |= edited.nodes_changed;
        report.workers.iter_mut().zip(edited.cells_changed).for_each(|(sum, cells)| sum.1 += cells);
        report.notes.add_damaged(edited.damaged);
        edited.updates
    }
}
