//! Runs workers and light over the records of any format.
//!
//! The world is cut into windows. Each is read with a margin, as it was before the job, and surveyed.
//! Leaves are built only where a worker may write, light looks only around what changed, and the
//! records that differ are patched. Workers that only rename take a shortcut.

mod daylight;
mod drive;
mod light;
mod patch;
mod plan;
mod rename;
mod survey;
mod waiting;
mod workers;

use std::collections::BTreeSet;
use std::sync::Arc;

use voxherd::tools::{CompiledWorker, Executor, Optics, WorkerTools};
use voxherd::{Name, NameTable};
use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::log::Update;
use voxherd_worlds::seam::{Blob, Decoded, Facts, Light, Names, Needs, Transaction, Unreadable};
use voxherd_worlds::{Damaged, EditReport, Job, JobError, MinecraftWarning, Warning};

pub(crate) use plan::Margin;

/// What all parts of an edit are given.
struct Editing<'a> {
    job: &'a Job,
    exec: Executor<'a>,
    /// With none, all selected cells are relit.
    workers: &'a [CompiledWorker],
    margin: Margin,
    facts: Facts,
    needs: Needs,
    transaction: &'a Transaction,
}

/// What was done to some records.
#[derive(Default)]
struct Edited {
    blocks: u64,
    damaged: Vec<Damaged>,
    /// For each worker; may be empty if all are 0.
    cells_changed: Vec<u64>,
    blocks_changed: u64,
    cells_with_old_metadata: u64,
    cells_without_param2: u64,
    nodes_changed: bool,
    deletes_stacks: bool,
    cells_relit: u64,
    /// The nodes with no definition that light met.
    undefined: BTreeSet<Name>,
    updates: Vec<Update>,
}

/// Runs the workers as one step of a transaction.
pub(crate) fn edit_in(
    transaction: &Transaction,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
    report: &mut EditReport,
) -> Result<(), JobError> {
    let unmatched = run_workers(transaction, job, workers, seed, report)?;
    report.notes.warnings.extend(unmatched);
    report.note_relit(workers.iter().map(CompiledWorker::spec), job.relight);
    Ok(())
}

/// As [`edit_in`], without the conclusions that need the whole world. Returns a warning for each
/// source that matched nothing here.
pub(crate) fn run_workers(
    transaction: &Transaction,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
    report: &mut EditReport,
) -> Result<Vec<Warning>, JobError> {
    let facts = transaction.records().facts();
    report.workers = workers.iter().map(|worker| (worker.spec().name().to_owned(), 0)).collect();
    let check_targets = |targets: &[Name], report: &mut EditReport| {
        job.warn_all(&mut report.notes.warnings, transaction.records().check_targets(targets, job)?)
    };
    if facts.names == Names::States {
        check_targets(&whole_targets(workers), report)?;
    }
    let names = run(transaction, job, workers, seed, Margin::of(workers, job, facts)?, report)?;
    if facts.names == Names::States {
        for worker in workers {
            let whole = whole_targets(std::slice::from_ref(worker));
            let met = worker.targets_met(&names).into_iter();
            check_targets(&Vec::from_iter(met.filter(|it| !whole.contains(it))), report)?;
        }
    }
    if facts.names == Names::Luanti {
        for worker in workers {
            let targets = worker.targets_met(&names);
            let missing =
                job.game.missing(targets.iter().map(|target| (worker.spec().name(), target)));
            job.warn_all(&mut report.notes.warnings, missing)?;
        }
        let met = workers.iter().flat_map(|worker| worker.met(&names));
        let is_wanted = |node: &Name| workers.iter().any(|worker| worker.has_source_for(node));
        job.warn_all(&mut report.notes.warnings, job.game.missed_aliases(met, is_wanted))?;
    }
    let unmatched = workers.iter().flat_map(|worker| worker.unmatched(&names));
    Ok(Warning::unmatched(unmatched.collect(), "node"))
}

/// The targets that are known before the work, since they have no `*`.
fn whole_targets(workers: &[CompiledWorker]) -> Vec<Name> {
    let mut targets = Vec::new();
    for worker in workers.iter().map(CompiledWorker::spec) {
        let whole =
            worker.all_pairs().filter(|(old, new)| old != new && !new.as_bytes().contains(&b'*'));
        targets.extend(whole.map(|(_, target)| target.clone()));
    }
    targets
}

/// Recomputes the light in the job's area, and wherever that reaches, as one step of a transaction.
pub(crate) fn relight_in(
    transaction: &Transaction,
    job: &Job,
    report: &mut EditReport,
) -> Result<(), JobError> {
    run(transaction, job, &[], 0, Margin::of_light_alone(), report).map(drop)
}

/// Returns the names that the workers' ids are of.
fn run(
    transaction: &Transaction,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
    margin: Margin,
    report: &mut EditReport,
) -> Result<NameTable, JobError> {
    let mut defs = Arc::default();
    if margin.relights {
        job.game.check_is_known()?;
        defs = Arc::clone(job.game.defs());
    }
    let names = NameTable::default();
    let optics = Optics::new(defs);
    let exec = Executor {
        seed,
        area: job.area,
        relight: job.relight && margin.relights,
        ..Executor::new(job.simd, &names, &optics)
    };
    let facts = transaction.records().facts();
    let only_renames = workers.iter().all(CompiledWorker::is_plain_rename);
    let takes_shortcut = job.area == Area::Everywhere && only_renames && !margin.relights;
    let needs = Needs {
        light: workers.iter().any(CompiledWorker::may_read_light),
        air: !takes_shortcut || workers.iter().any(|worker| worker.has_source_for(&"air".into())),
    };
    let editing = Editing { job, exec, workers, margin, facts, needs, transaction };
    if takes_shortcut {
        rename::run(&editing, report)?;
    } else {
        drive::run(&editing, report)?;
    }
    Ok(names)
}

impl Editing<'_> {
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable> {
        self.transaction.records().codec().decode_to_edit(blob, self.needs)
    }

    /// The bytes to store for a record that changed; none in a dry run.
    fn encode(
        &self,
        pos: MapblockPos,
        decoded: &mut dyn Decoded,
    ) -> Result<Option<Vec<u8>>, JobError> {
        decoded.check(pos)?;
        Ok((!self.transaction.is_dry_run()).then(|| decoded.patched()))
    }

    /// Adds to the report, and returns the records to write.
    fn account(&self, edited: Edited, report: &mut EditReport) -> Result<Vec<Update>, JobError> {
        self.job.advance(edited.blocks + edited.damaged.len() as u64);
        report.blocks += edited.blocks;
        report.blocks_changed += edited.blocks_changed;
        report.cells_with_old_metadata += edited.cells_with_old_metadata;
        if let Some(cells) = &mut report.cells_relit {
            *cells += edited.cells_relit;
        }
        report.undefined.extend(edited.undefined);
        report.light_is_old |= edited.nodes_changed && self.facts.light == Light::DayAndNight;
        report.workers.iter_mut().zip(edited.cells_changed).for_each(|(sum, cells)| sum.1 += cells);
        report.notes.add_damaged(edited.damaged);
        if edited.deletes_stacks {
            let has_states = self.facts.names == Names::States;
            let warning = if has_states {
                MinecraftWarning::DeletesContents.into()
            } else {
                Warning::DeletesInventories
            };
            self.job.warn(&mut report.notes.warnings, warning)?;
        }
        Ok(edited.updates)
    }
}
