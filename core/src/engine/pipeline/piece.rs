//! A part of a job: all its workers on a few chunks, or the undoing of that.
//!
//! The workers run on the world as it was when the job began, and around the chunks as far as a later
//! worker reads what an earlier one wrote. So no border between pieces shows. A move needs both of
//! its cells as they are, so a job that has one runs on the world as it is.

use std::sync::Arc;

use voxherd_storage::Area;
use voxherd_storage::labels::ColumnKey;

use super::light::relight;
use super::stages::Computed;
use super::visit::by_leaf;
use super::{Attempt, Effects, Failure, Patch, Round, Settings};
use crate::exec::{Author, Batch, CompiledWorker, ExecError, Executor, Reach, Record, Work};
use crate::world::{LabelPlan, Origin};
use crate::{Cause, CellBox, ChunkId, JobId, Snapshot};

pub(in crate::engine) struct Piece {
    pub(in crate::engine) job: JobId,
    pub(in crate::engine) work: PieceWork,
    /// Whether any worker wakes on changes.
    pub(in crate::engine) wakes: bool,
}

#[allow(clippy::large_enum_variant, reason = "it lives in a task, which is on the heap")]
pub(in crate::engine) enum PieceWork {
    Rules { script: Arc<Script>, start: Snapshot, chunks: Vec<ChunkId> },
    Undo { patches: Arc<[Patch]>, ignores_protection: bool },
}

/// A job's enabled workers, and where they run.
pub(in crate::engine) struct Script {
    pub(in crate::engine) workers: Vec<(CompiledWorker, LabelPlan)>,
    pub(in crate::engine) cells: CellBox,
    pub(in crate::engine) seed: u64,
}

#[derive(Default)]
pub(in crate::engine) struct PieceEffects {
    /// What takes the piece back.
    pub(in crate::engine) undo: Vec<Patch>,
    /// The cells that were left, because something else had changed them or they are protected.
    pub(in crate::engine) cells_kept: u64,
    /// In order: a chunk, a tag, and whether that is added.
    pub(in crate::engine) labels: Vec<(ChunkId, ColumnKey, bool)>,
}

pub(super) fn run(
    settings: &Settings,
    round: &Round,
    piece: &Piece,
    attempt: &Attempt,
) -> Result<Computed, Failure> {
    let _span = tracing::debug_span!("job", id = piece.job.0).entered();
    let world = &round.world;
    let mut effects = PieceEffects::default();
    let patches = match &piece.work {
        PieceWork::Rules { script, start, chunks } => {
            let mut source = if script.has_moves() { world.clone() } else { start.clone() };
            source.protection.clone_from(&world.protection);
            script.run(source, chunks, attempt, &mut effects)?
        }
        PieceWork::Undo { patches, ignores_protection } => {
            undoing(world, patches, *ignores_protection, &mut effects)
        }
    };
    let mut batch = Batch::default();
    for (patch, mut record) in patches {
        let index = batch.push(patch.id, world.leaf_or_blank(patch.id).clone());
        let work = &mut batch.leaves_mut()[index];
        let undo = patch.apply(world.simd, work)?;
        let written = undo.as_ref().map_or(&crate::Mask::EMPTY, |undo| &undo.cells);
        effects.cells_kept +=
            (world.simd.count_cells(&patch.cells) - world.simd.count_cells(written)) as u64;
        record.keep(written);
        work.record = record;
        effects.undo.extend(undo);
    }
    relight(settings, world, &mut batch)?;
    let origin = Origin { job: Some(piece.job), ..Cause::Job.into() };
    let mut computed =
        Computed::of(batch, origin, Effects { piece: effects, ..Effects::default() });
    computed.wake_near(|_| piece.wakes);
    Ok(computed)
}

/// The patches without what is protected now.
fn undoing(
    world: &Snapshot,
    patches: &[Patch],
    ignores_protection: bool,
    effects: &mut PieceEffects,
) -> Vec<(Patch, Record)> {
    let author = Arc::new(Author { name: "undo".to_owned(), is_move: false, ignores_protection });
    let protection = world.protection.as_ref().filter(|_| !ignores_protection);
    let allowed = |patch: &Patch| {
        let mut patch = patch.clone();
        if let Some(protected) = protection.and_then(|boxes| boxes.among(patch.id, &patch.cells)) {
            effects.cells_kept += world.simd.count_cells(&protected) as u64;
            patch.cells.remove(&protected);
        }
        let mut record = Record::default();
        record.add(world.simd, &author, &patch.cells);
        (patch, record)
    };
    patches.iter().map(allowed).collect()
}

impl Script {
    fn has_moves(&self) -> bool {
        self.workers.iter().any(|(worker, _)| worker.is_move())
    }

    /// How far around a piece the workers run too.
    pub(in crate::engine) fn margin(&self) -> Reach {
        let later = self.workers.iter().skip(1).filter(|_| !self.has_moves());
        later.fold(Reach::default(), |sum, (worker, _)| sum + worker.reach())
    }

    fn run(
        &self,
        mut source: Snapshot,
        chunks: &[ChunkId],
        attempt: &Attempt,
        effects: &mut PieceEffects,
    ) -> Result<Vec<(Patch, Record)>, ExecError> {
        let grid = source.chunk_grid();
        let blocks_within = |reach: Reach| {
            let boxes = chunks.iter().map(|&chunk| reach.around(grid.cells(chunk)));
            by_leaf(boxes.filter_map(|it| it.intersection(self.cells)).flat_map(CellBox::mapblocks))
        };
        let (own, visited) = (blocks_within(Reach::default()), blocks_within(self.margin()));
        let mut ids = Vec::from_iter(visited.keys().copied());
        ids.sort_unstable();
        let mut batch = Batch::default();
        for (id, leaf) in ids.into_iter().filter_map(|id| Some((id, source.stored_leaf(id)?))) {
            batch.push(id, leaf.clone());
        }

        for (worker, plan) in &self.workers {
            let scope = |work: &Work| {
                let set = work.leaf.present & visited.get(&work.id).unwrap_or(&0);
                plan.allowed_eighths(&source, work.id, set)
            };
            let exec =
                Executor { seed: self.seed, area: Area::Inside(self.cells), ..source.executor() };
            let outcomes = attempt.adapt(exec).run_in(worker, &mut batch, scope, &source)?;
            for &chunk in chunks.iter().filter(|_| worker.spec().writes_labels()) {
                let table = &mut source.state.labels;
                let has_found =
                    |(id, set)| batch.position(id).is_some_and(|at| outcomes[at].found & set != 0);
                let found = grid.leaves(chunk).any(has_found);
                // The rest of a chunk that is only partly in the box was not looked at.
                if plan.allows(table, table.index(chunk))
                    && (found || self.cells.covers(grid.cells(chunk)))
                {
                    for (key, add) in plan.edits(found) {
                        let index = table.ensure_index(chunk);
                        table.set(key, index, add.then_some(source.state.time));
                        effects.labels.push((chunk, key, add));
                    }
                }
            }
        }

        let mut patches = Vec::new();
        for work in batch.into_leaves().into_iter().filter(|work| !work.record.is_empty()) {
            let expected = source.leaf_or_blank(work.id).clone();
            let mut cells = expected.differences(source.simd, &work.leaf)?;
            work.cleared.iter().for_each(|cleared| *cells |= cleared);
            if !self.has_moves() {
                *cells &= &source.simd.mask_of_eighths(*own.get(&work.id).unwrap_or(&0));
            }
            let (id, reattached, dirty) = (work.id, work.cleared, work.dirty);
            patches.push((
                Patch { id, expected, wanted: work.leaf, cells, reattached, dirty },
                work.record,
            ));
        }
        Ok(patches)
    }
}
