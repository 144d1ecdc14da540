//! Runs each enabled worker once over a whole world, obeying and writing labels.
//!
//! A worker reads a snapshot of the world as the one before left it, so the leaves can be taken a
//! window at a time. Only a move needs a margin, since it reads what it has written.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use voxherd_kernels::eighths;
use voxherd_storage::labels::{ChunkIndex, ColumnKey};
use voxherd_storage::{Area, MapblockPos};

use super::light::Dirty;
use super::{Cause, Draft, LabelPlan, Origin, Snapshot, World, Writing};
use crate::exec::{Batch, CompiledWorker, Executor, Optics, Reach, Recording, Records, Work};
use crate::{CellBox, ChunkId, Error, LeafId, Name, NodeDefs, Rules};

/// A window is 8 x 4 x 8 leaves.
const WINDOW_BITS: [i32; 3] = [3, 2, 3];

/// How [`World::apply`] runs.
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct ApplyOptions<'a> {
    seed: u64,
    pub(super) area: Area,
    ignore_labels: bool,
    relight: bool,
    defs: Option<&'a Arc<NodeDefs>>,
    progress: Option<&'a (dyn Fn(u64, u64) -> bool + Sync)>,
}

/// What [`World::apply`] or [`World::relight`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Applied {
    /// Each worker that ran, in order.
    pub workers: Vec<AppliedWorker>,
    /// The leaves whose cells, masks or attachments differ now, sorted.
    pub leaves: Vec<LeafId>,
    /// Sources that matched nothing.
    pub warnings: Vec<String>,
    /// The nodes near recomputed light that have no definition, and were taken as opaque.
    pub undefined: Vec<Name>,
    /// For each leaf in which workers wrote, the eighths that have other nodes now, if that is known.
    pub(crate) renamed: HashMap<LeafId, Option<u8>>,
}

/// What one worker did in [`World::apply`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AppliedWorker {
    /// Its name.
    pub name: String,
    /// The cells whose node or param2 it changed.
    pub cells_changed: u64,
    /// The nodes that it had to turn others into.
    pub(crate) targets: Vec<Name>,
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

    /// Only the cells in a box may change or be found. A chunk that is only partly selected gets no
    /// `not_found` labels, since the rest of it was not looked at.
    pub fn inside(self, cells: CellBox) -> ApplyOptions<'a> {
        self.area(Area::Inside(cells))
    }

    /// In place of [`ApplyOptions::inside`]: only the cells that are not in a box.
    pub fn outside(self, cells: CellBox) -> ApplyOptions<'a> {
        self.area(Area::Outside(cells))
    }

    /// [`ApplyOptions::inside`], [`ApplyOptions::outside`] or the whole world, as one value.
    pub(crate) fn area(self, area: Area) -> ApplyOptions<'a> {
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

    /// Recomputes the light around the changes of every worker, not only of those that ask for it.
    pub fn relight(self, relight: bool) -> ApplyOptions<'a> {
        ApplyOptions { relight, ..self }
    }

    /// For a converted world: the game's definitions in place of the world's own.
    pub(crate) fn game(self, defs: &'a Arc<NodeDefs>) -> ApplyOptions<'a> {
        ApplyOptions { defs: Some(defs), ..self }
    }

    pub(super) fn optics(&self, world: &Snapshot) -> Arc<Optics> {
        let own = || Arc::clone(&world.shapes.optics);
        self.defs.map_or_else(own, |defs| Arc::new(Optics::new(Arc::clone(defs))))
    }

    /// Counts leaves towards `total`, and fails when it is told to stop.
    pub(super) fn counter(self, total: usize) -> impl FnMut(usize) -> Result<(), Error> + 'a {
        let mut done = 0;
        move |leaves| {
            done = total.min(done + leaves);
            let go_on = self.progress.is_none_or(|progress| progress(done as u64, total as u64));
            go_on.then_some(()).ok_or(Error::Cancelled)
        }
    }
}

impl fmt::Debug for ApplyOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApplyOptions")
            .field("seed", &self.seed)
            .field("area", &self.area)
            .finish_non_exhaustive()
    }
}

impl World {
    /// Runs each enabled worker once, now, on the current rayon pool: one batch, all or nothing.
    ///
    /// Periods and tiers are ignored, and chance rolls as at game time 0, as they do on any saved
    /// world. Labels are added at the world's game time.
    pub fn apply(&mut self, rules: &Rules, options: ApplyOptions<'_>) -> Result<Applied, Error> {
        let optics = options.optics(self);
        let rules = &rules.for_nodes(optics.defs(), Some(self.names()))?;
        let leaves = self.leaves_touching(options.area);
        let workers: Vec<_> = rules.workers.iter().filter(|worker| rules.enables(worker)).collect();
        if let Some(custom) = workers.iter().find(|worker| worker.hooks.custom.is_some()) {
            return Err(Error::CustomWorker(custom.name.clone()));
        }
        let mut advance = options.counter(leaves.len() * workers.len());

        let (mut draft, mut applied) = (self.draft()?, Applied::default());
        let mut labelled = Vec::new();
        let mut notes =
            Notes { records: self.has_audience().then(Records::default), ..Notes::default() };
        draft.parallel = true;
        for worker in workers {
            let worker = CompiledWorker::new(worker, rules);
            let (cells, labels) = run_worker(
                &mut draft,
                &worker,
                &leaves,
                (options, &optics),
                &mut notes,
                &mut advance,
            )?;
            labelled.extend(labels.into_iter().filter(|_| self.journal.is_some()));
            applied.workers.push(AppliedWorker {
                name: worker.spec().name.clone(),
                cells_changed: cells,
                targets: worker.targets_met(self.names()),
            });
            applied.warnings.extend(worker.unmatched_sources(self.names()));
        }
        applied.undefined = draft.relight(notes.dirty, &optics, &mut advance)?;
        applied.renamed = notes.renamed;
        let origin = Origin { records: notes.records.unwrap_or_default(), ..Cause::Worker.into() };
        applied.leaves = self.finish_as(draft, origin, Writing::Cells)?;
        if let Some(journal) = &mut self.journal {
            labelled.into_iter().for_each(|(key, index)| journal.label(key, index));
        }
        self.tags.extend(rules.tags.iter().cloned());
        Ok(applied)
    }

    pub(super) fn leaves_touching(&self, area: Area) -> Vec<LeafId> {
        let mut leaves =
            area.bounds().map_or_else(|| self.leaf_ids(), |cells| self.leaves_in(cells));
        leaves.retain(|id| area.touches(id.cells()));
        leaves
    }
}

/// What the workers so far have left to do and to tell.
#[derive(Default)]
struct Notes {
    dirty: Vec<(LeafId, Dirty)>,
    renamed: HashMap<LeafId, Option<u8>>,
    /// Only kept for events.
    records: Option<Records>,
}

/// Returns the cells that it changed, and the labels that it set.
fn run_worker(
    draft: &mut Draft,
    worker: &CompiledWorker,
    leaves: &[LeafId],
    (options, optics): (ApplyOptions<'_>, &Optics),
    Notes { dirty, renamed, records }: &mut Notes,
    advance: &mut dyn FnMut(usize) -> Result<(), Error>,
) -> Result<(u64, Vec<(ColumnKey, ChunkIndex)>), Error> {
    let plan = (!options.ignore_labels)
        .then(|| LabelPlan::new(worker.spec(), &mut draft.now.state.labels));
    let before = draft.now.clone();
    let (grid, area) = (before.chunk_grid(), options.area);
    let exec = Executor {
        seed: options.seed,
        area,
        optics,
        relight: options.relight,
        recording: if records.is_some() { Recording::Cells } else { Recording::Nothing },
        ..before.executor()
    };
    let visited = |work: &Work| {
        let mut set = work.leaf.present;
        if !area.covers(work.id.cells()) {
            let is_outside =
                |&eighth: &usize| !area.touches(MapblockPos::in_leaf(work.id, eighth).cells());
            eighths(set).filter(is_outside).for_each(|eighth| set &= !(1 << eighth));
        }
        plan.as_ref().map_or(set, |plan| plan.allowed_eighths(&before, work.id, set))
    };
    let (mut found, mut cells_changed) = (HashMap::<ChunkId, bool>::default(), 0);
    let moves = worker.is_move();
    let windows = windows(&before, leaves, moves);
    for window in &windows {
        let mut batch = Batch::default();
        let hull = window.iter().map(|id| id.cells()).reduce(CellBox::hull).filter(|_| moves);
        let mut margin =
            hull.map_or(Vec::new(), |hull| before.leaves_in(worker.reach().around(hull)));
        margin.retain(|id| window.binary_search(id).is_err());
        for &id in window.iter().chain(&margin) {
            batch.push(id, before.leaf_or_blank(id).clone());
        }
        let outcomes = exec.run_in(worker, &mut batch, visited, &before)?;
        for (work, outcome) in batch.into_leaves().into_iter().zip(outcomes).take(window.len()) {
            dirty.extend(work.dirty.as_ref().map(|cells| (work.id, Dirty::of(cells))));
            for eighth in eighths(if worker.spec().writes_labels() { visited(&work) } else { 0 }) {
                *found.entry(grid.chunk_of_eighth(work.id, eighth)).or_default() |=
                    outcome.found >> eighth & 1 != 0;
            }
            cells_changed += u64::from(outcome.cells_changed);
            if outcome.cells_changed > 0 {
                let eighths = work.renamed.eighths(before.simd);
                renamed.entry(work.id).and_modify(|known| *known = None).or_insert(eighths);
                if let Some(records) = records {
                    records.entry(work.id).or_default().append(work.record);
                }
                draft.put(work.id, Some(work.leaf))?;
            }
        }
        if windows.len() > 1 {
            draft.release_pages();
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

/// The leaves that a worker can change, in sorted groups that lie close together.
fn windows(world: &Snapshot, leaves: &[LeafId], moves: bool) -> Vec<Vec<LeafId>> {
    let mut windows = BTreeMap::<[i32; 3], Vec<LeafId>>::new();
    let reached = |id: &LeafId| world.leaves_in(Reach::all_round(moves.into()).around(id.cells()));
    let mut leaves =
        if moves { leaves.iter().flat_map(reached).collect() } else { leaves.to_vec() };
    leaves.sort_unstable();
    leaves.dedup();
    for id in leaves {
        windows.entry([0, 1, 2].map(|i| id.grid()[i] >> WINDOW_BITS[i])).or_default().push(id);
    }
    windows.into_values().collect()
}
