//! The general way to edit a map: decode a window into leaves, run the executor, encode what changed.
//!
//! Workers run on the margin too. Its outer cells come out wrong, for lack of their neighbours, but
//! each worker spreads that error inwards only by its own reach, so the core is exact.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;
use voxherd::exec::{Batch, Nothing, Reach, Scope, Work};
use voxherd::{CellBox, LeafId};
use voxherd_formats::luanti::{BlockError, Mapblock, Row};
use voxherd_storage::{Leaf, MapblockPos};

use super::edit::{Edited, Editing};
use super::hold_back::HoldBack;
use super::leaves::{LeafBuilder, Survey, ids_of, world_ids};
use super::read::SMALL_EXTRAS;
use super::window_plan::{Margin, Turn, Window, Windows};
use crate::memo::Memo;
use crate::{Damaged, EditReport, JobError, census};

/// Threads share a window's leaves, so memory does not follow their number.
const WINDOWS_QUEUED: usize = 1;
const HOLD_BACK_BYTES: usize = 16 << 20;

/// What windows learn from those before them.
struct Loader {
    known: Memo<Result<Arc<Decoded>, BlockError>>,
    /// Whether decoded blocks are held until they are written. Holding them all drives the leaves
    /// out of the cache, so when workers touch few, it is faster to decode those again.
    holds_blocks: AtomicBool,
}

struct Decoded {
    block: Mapblock,
    survey: Survey,
}

/// A selected block of the core, which may have to be written.
struct Original<'a> {
    row: &'a Row,
    eighth: usize,
    /// If it is held. A block that is too large to hold a window's worth of never is.
    decoded: Option<Arc<Decoded>>,
}

/// One leaf of a window, with what it was made from.
struct Loaded<'a> {
    leaf: Leaf,
    originals: Vec<Original<'a>>,
    damaged: Vec<Damaged>,
}

/// A block that differs after the workers.
struct Change {
    pos: MapblockPos,
    blob: Option<Vec<u8>>,
    nodes_changed: bool,
    cells_with_old_metadata: usize,
}

pub(super) fn run(
    editing: &Editing<'_>,
    margin: Margin,
    report: &mut EditReport,
) -> Result<(), JobError> {
    let (job, rewrite) = (editing.job, editing.rewrite);
    let loader = Loader { known: Memo::new(), holds_blocks: AtomicBool::new(true) };
    let mut windows = Windows::plan(&rewrite.map, job, margin)?;
    let mut held = HoldBack::new(rewrite.scratch_folder(), HOLD_BACK_BYTES);
    let release = |held: &mut HoldBack, turn: Turn| {
        while let Some(updates) = held.pop_before(turn)? {
            job.check_cancel()?;
            rewrite.write(&updates)?;
        }
        Ok::<_, JobError>(())
    };
    let work = |window: Window| Ok((window.turn, edit_window(editing, &loader, &window)?));
    let write = |(turn, edited)| {
        held.push(margin.last_reader(turn, job), editing.account(edited, report))?;
        release(&mut held, turn).map(|()| true)
    };
    job.stream(WINDOWS_QUEUED, || windows.next(), work, write)?;
    release(&mut held, [i32::MAX; 3])
}

fn edit_window(
    editing: &Editing<'_>,
    loader: &Loader,
    window: &Window,
) -> Result<Edited, JobError> {
    let mut rows_by_leaf = BTreeMap::<LeafId, Vec<(usize, &Row)>>::new();
    for row in &window.rows {
        let (leaf, eighth) = row.pos.leaf()?;
        rows_by_leaf.entry(leaf).or_default().push((eighth, row));
    }
    let leaves = Vec::from_iter(rows_by_leaf);
    let load = |(_, rows): &(LeafId, Vec<_>)| load_leaf(editing, loader, window.core, rows);
    let loaded: Vec<Loaded<'_>> = leaves.par_iter().map(load).collect::<Result<_, _>>()?;

    let (mut edited, mut batch, mut originals) = (Edited::default(), Batch::default(), Vec::new());
    for ((id, _), leaf) in leaves.iter().zip(loaded) {
        batch.push(*id, leaf.leaf);
        edited.blocks += leaf.originals.len() as u64;
        edited.damaged.extend(leaf.damaged);
        originals.push(leaf.originals);
    }
    edited.cells_changed = run_workers(editing, window.core, &mut batch)?;
    let touched = batch.leaves().iter().map(|work| u64::from(work.touched.count_ones()));
    loader.holds_blocks.store(touched.sum::<u64>() * 3 > edited.blocks, Relaxed);

    let blocks = batch.leaves().par_iter().zip(originals).flat_map_iter(|(work, originals)| {
        let touched = originals.into_iter().filter(|block| work.touched >> block.eighth & 1 != 0);
        touched.filter_map(|block| change(editing, work, block).transpose())
    });
    for change in blocks.collect::<Result<Vec<Change>, _>>()? {
        edited.blocks_changed += 1;
        edited.nodes_changed |= change.nodes_changed;
        edited.cells_with_old_metadata += change.cells_with_old_metadata as u64;
        edited.updates.extend(change.blob.map(|blob| (change.pos, blob)));
    }
    Ok(edited)
}

/// A damaged block is left out, so to its neighbours it is not stored.
fn load_leaf<'a>(
    editing: &Editing<'_>,
    loader: &Loader,
    core: CellBox,
    rows: &[(usize, &'a Row)],
) -> Result<Loaded<'a>, JobError> {
    let (mut builder, mut originals, mut damaged) = (LeafBuilder::new(), Vec::new(), Vec::new());
    let holds_blocks = loader.holds_blocks.load(Relaxed);
    for &(eighth, row) in rows {
        editing.job.check_cancel()?;
        let selected = core.contains(row.pos.corner()) && editing.job.area.touches(row.pos.cells());
        match loader.decode(editing, row)? {
            Ok(decoded) => {
                builder.add_surveyed(eighth, &decoded.block.cube, &decoded.survey)?;
                let decoded = Some(decoded).filter(|decoded| holds_blocks && decoded.is_small());
                originals.extend(selected.then_some(Original { row, eighth, decoded }));
            }
            Err(error) => damaged.extend(selected.then(|| Damaged::mapblock(row.pos, &error))),
        }
    }
    Ok(Loaded { leaf: builder.finish()?, originals, damaged })
}

impl Loader {
    /// Repeated blobs are decoded and surveyed only once.
    fn decode(
        &self,
        editing: &Editing<'_>,
        row: &Row,
    ) -> Result<Result<Arc<Decoded>, BlockError>, JobError> {
        let compute = || match row.decode() {
            Ok(block) => Survey::of(editing.exec.simd, &block.cube, editing.exec.names)
                .map(|survey| Ok(Arc::new(Decoded { block, survey }))),
            Err(error) => Ok(Err(error)),
        };
        let blob = row.blob.as_deref().unwrap_or_default();
        self.known.get(blob, compute, |result| result.as_ref().is_ok_and(|it| it.is_small()))
    }
}

impl Decoded {
    fn is_small(&self) -> bool {
        self.block.extra_bytes() <= SMALL_EXTRAS
    }
}

/// Returns the cells of the core that each worker changed.
fn run_workers(
    editing: &Editing<'_>,
    core: CellBox,
    batch: &mut Batch,
) -> Result<Vec<u64>, JobError> {
    let in_core: Vec<bool> =
        batch.leaves().iter().map(|work| core.contains(work.id.corner())).collect();
    let last_reader = editing.workers.iter().rposition(|worker| worker.reach() != Reach::default());
    let run = |(index, worker)| {
        // The margin matters only while a worker that reads it is still to come.
        let margin_matters = last_reader.is_some_and(|last| index < last);
        let scope =
            |&in_core: &bool| Scope::new(if in_core || margin_matters { 0xff } else { 0 }, worker);
        let scopes: Vec<Scope> = in_core.iter().map(scope).collect();
        let outcomes = editing.exec.run(worker, batch, &scopes, &Nothing)?;
        let counted = outcomes.iter().zip(&in_core).filter(|(_, in_core)| **in_core);
        Ok(counted.map(|(outcome, _)| u64::from(outcome.cells_changed)).sum())
    };
    editing.workers.iter().enumerate().map(run).collect()
}

/// What became of a block, unless it ended up as it began.
fn change(
    editing: &Editing<'_>,
    work: &Work,
    original: Original<'_>,
) -> Result<Option<Change>, JobError> {
    let (simd, names, pos) = (editing.exec.simd, editing.exec.names, original.row.pos);
    let held = original.decoded.map(|decoded| {
        Arc::try_unwrap(decoded).map_or_else(|shared| shared.block.clone(), |own| own.block)
    });
    let Ok(mut block) = held.map_or_else(|| original.row.decode(), Ok) else {
        unreachable!("the same bytes were decoded when the leaf was loaded");
    };
    let (before, after) = (
        world_ids(simd, &block.cube, names, &mut Vec::new())?,
        ids_of(&work.leaf, original.eighth)?,
    );
    let old_param2 = block.cube.cells.param2;
    work.leaf.param2.view()?.copy_eighth(original.eighth, &mut block.cube.cells.param2);
    let cleared = work.cleared.as_ref();
    let lost_data = block.clear_cells(|cell| {
        cleared.is_some_and(|mask| mask.contains(pos.cell(cell).index_in_leaf()))
    });
    let nodes_changed = before != after;
    if !(nodes_changed || lost_data || old_param2 != block.cube.cells.param2) {
        return Ok(None);
    }
    census::set_nodes(simd, &mut block.cube, &after, names);
    let cells_with_old_metadata =
        block.cells_with_data().into_iter().filter(|&c| before[c] != after[c]).count();
    Ok(Some(Change {
        pos,
        blob: editing.encode(&mut block),
        nodes_changed,
        cells_with_old_metadata,
    }))
}
