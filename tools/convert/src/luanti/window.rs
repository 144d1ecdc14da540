//! The general way to edit a map: decode a window into leaves, run the executor, encode what changed.
//!
//! Workers run on the margin too. Its outer cells come out wrong, for lack of their neighbours, but
//! each worker spreads that error inwards only by its own reach, so the core is exact.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use voxherd::exec::{Batch, Nothing, Reach, Scope, Work};
use voxherd::{CellBox, LeafId};
use voxherd_formats::luanti::{Mapblock, Row};
use voxherd_storage::{Leaf, MapblockPos};

use super::edit::{Edited, Editing};
use super::hold_back::HoldBack;
use super::leaves::{LeafBuilder, ids_of, world_ids};
use super::read::{Decoder, SMALL_EXTRAS};
use super::window_plan::{Margin, Turn, Window, Windows};
use crate::{Damaged, EditReport, JobError, census};

/// Threads share a window's leaves, so memory does not follow their number.
const WINDOWS_QUEUED: usize = 1;
const HOLD_BACK_BYTES: usize = 16 << 20;

/// A selected block of the core, which may have to be written.
struct Original<'a> {
    row: &'a Row,
    eighth: usize,
    /// Unless it is too large to hold a window's worth of.
    decoded: Option<Arc<Mapblock>>,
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
    let (job, rewrite, decoder) = (editing.job, editing.rewrite, Decoder::new());
    let mut windows = Windows::plan(&rewrite.map, job, margin)?;
    let mut held = HoldBack::new(rewrite.scratch_folder(), HOLD_BACK_BYTES);
    let release = |held: &mut HoldBack, turn: Turn| {
        while let Some(updates) = held.pop_before(turn)? {
            job.check_cancel()?;
            rewrite.write(&updates)?;
        }
        Ok::<_, JobError>(())
    };
    let work = |window: Window| Ok((window.turn, edit_window(editing, &decoder, &window)?));
    let write = |(turn, edited)| {
        held.push(margin.last_reader(turn, job), editing.account(edited, report))?;
        release(&mut held, turn).map(|()| true)
    };
    job.stream(WINDOWS_QUEUED, || windows.next(), work, write)?;
    release(&mut held, [i32::MAX; 3])
}

fn edit_window(
    editing: &Editing<'_>,
    decoder: &Decoder,
    window: &Window,
) -> Result<Edited, JobError> {
    let mut rows_by_leaf = BTreeMap::<LeafId, Vec<(usize, &Row)>>::new();
    for row in &window.rows {
        let (leaf, eighth) = row.pos.leaf()?;
        rows_by_leaf.entry(leaf).or_default().push((eighth, row));
    }
    let leaves = Vec::from_iter(rows_by_leaf);
    let load = |(_, rows): &(LeafId, Vec<_>)| load_leaf(editing, decoder, window.core, rows);
    let loaded: Vec<Loaded<'_>> = leaves.par_iter().map(load).collect::<Result<_, _>>()?;

    let (mut edited, mut batch, mut originals) = (Edited::default(), Batch::default(), Vec::new());
    for ((id, _), leaf) in leaves.iter().zip(loaded) {
        batch.push(*id, leaf.leaf);
        edited.blocks += leaf.originals.len() as u64;
        edited.damaged.extend(leaf.damaged);
        originals.push(leaf.originals);
    }
    edited.cells_changed = run_workers(editing, window.core, &mut batch)?;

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
    decoder: &Decoder,
    core: CellBox,
    rows: &[(usize, &'a Row)],
) -> Result<Loaded<'a>, JobError> {
    let (mut builder, mut originals, mut damaged) = (LeafBuilder::new(), Vec::new(), Vec::new());
    for &(eighth, row) in rows {
        editing.job.check_cancel()?;
        let selected = core.contains(row.pos.corner()) && editing.job.area.touches(row.pos.cells());
        match decoder.decode(row) {
            Ok(block) => {
                builder.add(editing.exec.simd, eighth, &block.cube, editing.exec.names)?;
                let decoded = Some(block).filter(|block| block.extra_bytes() <= SMALL_EXTRAS);
                originals.extend(selected.then_some(Original { row, eighth, decoded }));
            }
            Err(error) => damaged.extend(selected.then(|| Damaged::mapblock(row.pos, &error))),
        }
    }
    Ok(Loaded { leaf: builder.finish()?, originals, damaged })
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
    let Ok(mut block) =
        original.decoded.map(Arc::unwrap_or_clone).map_or_else(|| original.row.decode(), Ok)
    else {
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
