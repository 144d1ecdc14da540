//! Runs each enabled worker once over a whole world, obeying and writing labels.
//!
//! A worker reads a snapshot of the world as the one before left it, so the leaves can be taken a
//! window at a time with no margin.

use foldhash::HashMap;
use voxherd_kernels::eighths;
use voxherd_storage::MapblockPos;
use voxherd_storage::labels::{ChunkIndex, ColumnKey};

use super::{Cause, Draft, LabelPlan, World};
use crate::exec::{Batch, CompiledWorker, Executor, Scope};
use crate::{Area, ChunkId, Error, LeafId, Rules};

const WINDOW_LEAVES: usize = 256;

/// How [`World::apply`] runs.
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct ApplyOptions<'a> {
    seed: u64,
    area: Area,
    ignore_labels: bool,
    progress: Option<&'a (dyn Fn(u64, u64) -> bool + Sync)>,
}

/// What [`World::apply`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Applied {
    /// Each worker that ran, and the cells whose node or param2 it changed.
    pub workers: Vec<(String, u64)>,
    /// The leaves whose cells, masks or attachments differ now, sorted.
    pub leaves: Vec<LeafId>,
    /// Sources that matched nothing.
    pub warnings: Vec<String>,
}

impl<'a> ApplyOptions<'a> {
    /// The whole world, with seed 0.
    pub fn new() -> ApplyOptions<'a> {
        ApplyOptions::default()
    }

    /// Seeds the chance rolls.
    pub fn seed(self, seed: u64) -> ApplyOptions<'a> {
        ApplyOptions { seed, ..self }
    }

    /// The cells that may change or be found. A chunk that is only partly selected gets no
    /// `not_found` labels, since the rest of it was not looked at.
    pub fn area(self, area: Area) -> ApplyOptions<'a> {
        ApplyOptions { area, ..self }
    }

    /// Runs workers whatever their label conditions, and writes no label.
    pub fn ignore_labels(self, ignore_labels: bool) -> ApplyOptions<'a> {
        ApplyOptions { ignore_labels, ..self }
    }

    /// Is told the visits to leaves that are done and their total, and returns whether to go on.
    pub fn progress(self, progress: &'a (dyn Fn(u64, u64) -> bool + Sync)) -> ApplyOptions<'a> {
        ApplyOptions { progress: Some(progress), ..self }
    }
}

impl World {
    /// Runs each enabled worker once, now, on the current rayon pool: one batch, all or nothing.
    ///
    /// Periods and tiers are ignored, and chance rolls as at game time 0, as they do on any saved
    /// world. Labels are added at the world's game time.
    pub fn apply(&mut self, rules: &Rules, options: ApplyOptions<'_>) -> Result<Applied, Error> {
        rules.check()?;
        let mut leaves =
            options.area.bounds().map_or_else(|| self.leaf_ids(), |cells| self.leaves_in(cells));
        leaves.retain(|id| options.area.touches(id.cells()));
        let workers: Vec<_> = rules.workers.iter().filter(|worker| rules.enables(worker)).collect();
        if let Some(custom) = workers.iter().find(|worker| worker.hooks.custom.is_some()) {
            return Err(Error::CustomWorker(custom.name.clone()));
        }
        let (total, mut done) = ((leaves.len() * workers.len()) as u64, 0);
        let mut advance = |leaves: usize| {
            done += leaves as u64;
            options
                .progress
                .is_none_or(|progress| progress(done, total))
                .then_some(())
                .ok_or(Error::Cancelled)
        };

        let (mut draft, mut applied) = (self.draft()?, Applied::default());
        let mut labelled = Vec::new();
        draft.parallel = true;
        for worker in workers {
            let worker = CompiledWorker::new(worker, rules);
            let (cells, labels) = run_worker(&mut draft, &worker, &leaves, options, &mut advance)?;
            labelled.extend(labels.into_iter().filter(|_| self.journal.is_some()));
            applied.workers.push((worker.spec().name.clone(), cells));
            applied.warnings.extend(worker.unmatched_sources(self.names()));
        }
        applied.leaves = self.finish(draft, Cause::Worker)?;
        if let Some(journal) = &mut self.journal {
            labelled.into_iter().for_each(|(key, index)| journal.label(key, index));
        }
        self.tags.extend(rules.tags.iter().cloned());
        Ok(applied)
    }
}

/// Returns the cells that it changed, and the labels that it set.
fn run_worker(
    draft: &mut Draft,
    worker: &CompiledWorker,
    leaves: &[LeafId],
    options: ApplyOptions<'_>,
    advance: &mut dyn FnMut(usize) -> Result<(), Error>,
) -> Result<(u64, Vec<(ColumnKey, ChunkIndex)>), Error> {
    let plan = (!options.ignore_labels)
        .then(|| LabelPlan::new(worker.spec(), &mut draft.now.state.labels));
    let before = draft.now.clone();
    let (grid, table, area) = (before.chunk_grid(), &before.state.labels, options.area);
    let exec =
        Executor { simd: before.simd, names: before.names(), seed: options.seed, time: 0, area };
    let visits = |id: LeafId, eighth: usize| {
        let allows =
            |plan: &LabelPlan| plan.allows(table, table.index(grid.chunk_of_eighth(id, eighth)));
        area.touches(MapblockPos::in_leaf(id, eighth).cells())
            && (!worker.spec().has_label_conditions() || plan.as_ref().is_none_or(allows))
    };

    let (mut found, mut cells_changed) = (HashMap::<ChunkId, bool>::default(), 0);
    for window in leaves.chunks(WINDOW_LEAVES) {
        let (mut batch, mut scopes) = (Batch::default(), Vec::new());
        for &id in window {
            let leaf = before.leaf_or_blank(id);
            let visited = eighths(leaf.present).filter(|&eighth| visits(id, eighth));
            scopes.push(Scope::new(visited.fold(0, |set, eighth| set | 1 << eighth), worker));
            batch.push(id, leaf.clone());
        }
        let outcomes = exec.run(worker, &mut batch, &scopes, &before)?;
        for ((work, scope), outcome) in batch.into_leaves().into_iter().zip(scopes).zip(outcomes) {
            for eighth in eighths(scope.eighths).filter(|_| worker.spec().writes_labels()) {
                *found.entry(grid.chunk_of_eighth(work.id, eighth)).or_default() |=
                    outcome.found >> eighth & 1 != 0;
            }
            cells_changed += u64::from(outcome.cells_changed);
            if outcome.cells_changed > 0 {
                draft.put(work.id, Some(work.leaf))?;
            }
        }
        if leaves.len() > WINDOW_LEAVES {
            draft.release_pages(window);
        }
        advance(window.len())?;
    }

    let (table, time) = (&mut draft.now.state.labels, before.state.time);
    let mut found = Vec::from_iter(
        found.into_iter().filter(|&(chunk, found)| found || area.covers(grid.cells(chunk))),
    );
    found.sort_unstable();
    let mut labelled = Vec::new();
    for (chunk, found) in found {
        for (key, add) in plan.iter().flat_map(|plan| plan.edits(found)) {
            let index = table.ensure_index(chunk);
            table.set(key, index, add.then_some(time));
            labelled.push((key, index));
        }
    }
    Ok((cells_changed, labelled))
}
