//! Runs workers over a map.

use std::path::Path;
use std::sync::Arc;

use voxherd::NameTable;
use voxherd::exec::{CompiledWorker, Executor, Optics};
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
    /// Whether to relight all of the area, changed or not.
    pub(super) relights_area: bool,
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
    pub(super) cells_relit: u64,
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
    Margin::of(workers, job.relight)?;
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
    let unmatched = run_workers(rewrite, job, workers, seed, report)?;
    report.notes.warnings.extend(unmatched);
    report.note_relit(workers.iter().map(CompiledWorker::spec), job.relight);
    Ok(())
}

/// As [`edit_in`], without the conclusions that need the whole world. Returns a warning for each
/// source that matched nothing here.
pub(crate) fn run_workers(
    rewrite: &Rewrite,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
    report: &mut EditReport,
) -> Result<Vec<String>, JobError> {
    report.workers = workers.iter().map(|worker| (worker.spec().name().to_owned(), 0)).collect();
    let margin = Margin::of(workers, job.relight)?;
    let (names, optics) = (NameTable::default(), optics(job, margin)?);
    let exec = Executor {
        seed,
        area: job.area,
        relight: job.relight,
        ..Executor::new(job.simd, &names, &optics)
    };
    let editing = Editing { job, exec, workers, rewrite, relights_area: false };
    let only_renames = workers.iter().all(CompiledWorker::is_plain_rename);
    if job.area == Area::Everywhere && only_renames && !margin.relights {
        rename::run(&editing, report)?;
    } else {
        window::run(&editing, margin, report)?;
    }
    for worker in workers {
        let missing = job.game.missing(worker.spec().name(), &worker.targets_met(&names));
        report.notes.warnings.extend(missing);
    }
    Ok(workers.iter().flat_map(|worker| worker.unmatched_sources(&names)).collect())
}

/// Recomputes the light in the job's area, and wherever that reaches, as one step of a rewrite.
pub(crate) fn relight_in(
    rewrite: &Rewrite,
    job: &Job,
    report: &mut EditReport,
) -> Result<(), JobError> {
    let margin = Margin::of(&[], true)?;
    let (names, optics) = (NameTable::default(), optics(job, margin)?);
    let exec = Executor::new(job.simd, &names, &optics);
    window::run(&Editing { job, exec, workers: &[], rewrite, relights_area: true }, margin, report)
}

fn optics(job: &Job, margin: Margin) -> Result<Optics, JobError> {
    if !margin.relights {
        return Ok(Optics::new(Arc::default()));
    }
    job.game.check_is_known()?;
    Ok(Optics::new(Arc::clone(job.game.defs())))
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
        report.cells_relit.iter_mut().for_each(|cells| *cells += edited.cells_relit);
        report.light_is_old |= edited.nodes_changed;
        report.workers.iter_mut().zip(edited.cells_changed).for_each(|(sum, cells)| sum.1 += cells);
        report.notes.add_damaged(edited.damaged);
        edited.updates
    }
}
