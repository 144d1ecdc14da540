//! Runs workers over a map.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use voxherd::exec::{CompiledWorker, Executor, Optics};
use voxherd::{Name, NameTable};
use voxherd_formats::luanti::{MapSource, Mapblock};
use voxherd_storage::Area;

use super::rewrite::{Rewrite, Update};
use super::window_plan::Margin;
use super::{rename, window};
use crate::{Damaged, Destination, EditReport, Job, JobError, Warning};

/// What both ways of editing are given.
pub(super) struct Editing<'a> {
    pub(super) job: &'a Job,
    pub(super) exec: Executor<'a>,
    pub(super) workers: &'a [CompiledWorker],
    pub(super) rewrite: &'a Rewrite,
    /// Those that the threads have come upon.
    warnings: Mutex<Vec<Warning>>,
}

impl Editing<'_> {
    /// Drops the metadata and timers of some cells, and returns whether there were any.
    pub(super) fn clear_cells(
        &self,
        block: &mut Mapblock,
        is_cleared: impl Fn(usize) -> bool,
    ) -> Result<bool, JobError> {
        if block.has_stacks_in(&is_cleared) {
            self.job.warn(&mut self.warnings.lock(), Warning::DeletesInventories)?;
        }
        Ok(block.clear_cells(is_cleared))
    }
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
    /// The nodes with no definition that light met.
    pub(super) undefined: BTreeSet<Name>,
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
    rewrite.commit(job, &mut report.notes.warnings)?;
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
) -> Result<Vec<Warning>, JobError> {
    report.workers = workers.iter().map(|worker| (worker.spec().name().to_owned(), 0)).collect();
    let margin = Margin::of(workers, job.relight)?;
    let (names, optics) = (NameTable::default(), optics(job, margin)?);
    let exec = Executor {
        seed,
        area: job.area,
        relight: job.relight,
        ..Executor::new(job.simd, &names, &optics)
    };
    let editing = Editing { job, exec, workers, rewrite, warnings: Mutex::default() };
    let only_renames = workers.iter().all(CompiledWorker::is_plain_rename);
    if job.area == Area::Everywhere && only_renames && !margin.relights {
        rename::run(&editing, report)?;
    } else {
        window::run(&editing, margin, report)?;
    }
    job.warn_all(&mut report.notes.warnings, editing.warnings.into_inner())?;
    for worker in workers {
        let targets = worker.targets_met(&names);
        let missing = job.game.missing(targets.iter().map(|target| (worker.spec().name(), target)));
        job.warn_all(&mut report.notes.warnings, missing)?;
    }
    let met = workers.iter().flat_map(|worker| worker.met(&names));
    let is_wanted = |node: &Name| workers.iter().any(|worker| worker.has_source_for(node));
    job.warn_all(&mut report.notes.warnings, job.game.missed_aliases(met, is_wanted))?;
    let unmatched = workers.iter().flat_map(|worker| worker.unmatched(&names));
    Ok(Warning::unmatched(unmatched.collect(), "node"))
}

pub(super) fn optics(job: &Job, margin: Margin) -> Result<Optics, JobError> {
    if !margin.relights {
        return Ok(Optics::new(Arc::default()));
    }
    job.game.check_is_known()?;
    Ok(Optics::new(Arc::clone(job.game.defs())))
}

impl Edited {
    /// Adds to the report, and returns the blocks to write.
    pub(super) fn account(self, job: &Job, report: &mut EditReport) -> Vec<Update> {
        job.advance(self.blocks + self.damaged.len() as u64);
        report.blocks += self.blocks;
        report.blocks_changed += self.blocks_changed;
        report.cells_with_old_metadata += self.cells_with_old_metadata;
        report.cells_relit.iter_mut().for_each(|cells| *cells += self.cells_relit);
        report.undefined.extend(self.undefined);
        report.light_is_old |= self.nodes_changed;
        report.workers.iter_mut().zip(self.cells_changed).for_each(|(sum, cells)| sum.1 += cells);
        report.notes.add_damaged(self.damaged);
        self.updates
    }
}
