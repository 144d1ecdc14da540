//! The general way to edit a map: decode a window into leaves, run the executor, encode what changed.
//!
//! Workers run on the margin too. Its outer cells come out wrong, for lack of their neighbours, but
//! each worker spreads that error inwards only by its own reach, so the core is exact.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rayon::prelude::*;
use voxherd::exec::{Batch, CompiledWorker, Nothing, Reach, Scope, Sky, Work};
use voxherd::{CellBox, LeafId, Mask, NodeId};
use voxherd_formats::luanti::{BlockError, Mapblock, Row};
use voxherd_storage::{Leaf, MapblockPos};

use super::edit::{Edited, Editing};
use super::hold_back::HoldBack;
use super::leaves::{LeafBuilder, Survey, ids_of, world_ids};
use super::read::SMALL_EXTRAS;
use super::sky::{Daylight, note_flags};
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

/// A block of the core, which may have to be written.
struct Original {
    /// Its place among the window's rows.
    row: usize,
    eighth: usize,
    /// If it is held. A block that is too large to hold a window's worth of never is.
    decoded: Option<Arc<Decoded>>,
}

/// One leaf of a window, with what it was made from.
#[derive(Default)]
struct Loaded {
    sky: Sky,
    originals: Vec<Original>,
    /// How many of the originals are in the job's area.
    selected: u64,
    damaged: Vec<Damaged>,
}

/// A window that the workers are done with.
struct Worked {
    window: Window,
    batch: Batch,
    /// For each leaf of the batch.
    loaded: Vec<Loaded>,
    cells_changed: Vec<u64>,
}

/// A block that differs after the workers.
struct Change {
    pos: MapblockPos,
    blob: Option<Vec<u8>>,
    nodes_changed: bool,
    cells_with_old_metadata: usize,
    cells_relit: usize,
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
    let mut write = |turn: Turn, edited: Edited, report: &mut EditReport| {
        held.push(margin.last_reader(turn, job), editing.account(edited, report))?;
        release(&mut held, turn).map(|()| true)
    };
    let work = |window| work(editing, margin, &loader, window);
    if margin.relights {
        // Sunlight goes from window to window, so light is computed in their order.
        let (mut daylight, done) = (Daylight::default(), Mutex::new(None));
        report.cells_relit.get_or_insert(0);
        let light = |mut worked: Worked| {
            let (turn, undefined) = (worked.window.turn, &mut report.undefined);
            let edited = job.pool.install(|| {
                let nodes = relight(editing, &mut daylight, &mut worked)?;
                undefined
                    .extend(nodes.into_iter().map(|id| census::name_of(editing.exec.names, id)));
                if worked.window.ends_column(job.area) && !daylight.falls_below(&worked.window) {
                    *done.lock() = Some(worked.window.column());
                }
                finish(editing, &loader, worked)
            })?;
            write(turn, edited, report)
        };
        let read = || {
            let done = *done.lock();
            windows.next(done)
        };
        job.stream(WINDOWS_QUEUED, read, work, light)?;
        report.notes.warnings.extend(job.game.warn_of_undefined(&report.undefined));
    } else {
        let work = |window: Window| Ok((window.turn, finish(editing, &loader, work(window)?)?));
        let write = |(turn, edited)| write(turn, edited, report);
        job.stream(WINDOWS_QUEUED, || windows.next(None), work, write)?;
    }
    release(&mut held, [i32::MAX; 3])
}

/// Decodes a window and runs the workers on it.
fn work(
    editing: &Editing<'_>,
    margin: Margin,
    loader: &Loader,
    window: Window,
) -> Result<Worked, JobError> {
    let mut rows_by_leaf = BTreeMap::<LeafId, Vec<(usize, usize)>>::new();
    for (index, row) in window.rows.iter().enumerate() {
        let (leaf, eighth) = row.pos.leaf()?;
        rows_by_leaf.entry(leaf).or_default().push((eighth, index));
    }
    let leaves = Vec::from_iter(rows_by_leaf);
    let load = |(_, rows): &(LeafId, Vec<_>)| load_leaf(editing, loader, &window, rows);
    let built: Vec<(Leaf, Loaded)> = leaves.par_iter().map(load).collect::<Result<_, _>>()?;

    let (mut batch, mut loaded) = (Batch::default(), Vec::new());
    for ((id, _), (leaf, from)) in leaves.iter().zip(built) {
        batch.push(*id, leaf);
        loaded.push(from);
    }
    let cells_changed = run_workers(editing, margin, window.core, &mut batch)?;
    Ok(Worked { window, batch, loaded, cells_changed })
}

/// Returns the undefined nodes that the light met.
fn relight(
    editing: &Editing<'_>,
    daylight: &mut Daylight,
    worked: &mut Worked,
) -> Result<Vec<NodeId>, JobError> {
    for work in worked.batch.leaves_mut().iter_mut().filter(|_| editing.relights_area) {
        let cells = work.dirty.insert(Box::new(Mask::of_eighths(work.leaf.present)));
        editing.job.area.clip(work.id, cells);
    }
    let skies =
        worked.batch.leaves().iter().zip(&worked.loaded).map(|(work, it)| (work.id, it.sky));
    let skies = skies.collect();
    daylight.relight(&editing.exec, &worked.window, &mut worked.batch, &skies)
}

/// Encodes the blocks of the core that differ.
fn finish(editing: &Editing<'_>, loader: &Loader, worked: Worked) -> Result<Edited, JobError> {
    let Worked { window, batch, mut loaded, cells_changed } = worked;
    let mut edited = Edited { cells_changed, ..Edited::default() };
    for leaf in &mut loaded {
        edited.blocks += leaf.selected;
        edited.damaged.append(&mut leaf.damaged);
    }
    let in_core = batch.leaves().iter().filter(|work| window.core.contains(work.id.corner()));
    let touched: u64 = in_core.map(|work| u64::from(work.touched.count_ones())).sum();
    loader.holds_blocks.store(touched * 3 > edited.blocks, Relaxed);

    let blocks = batch.leaves().par_iter().zip(loaded).flat_map_iter(|(work, leaf)| {
        let touched =
            leaf.originals.into_iter().filter(|block| work.touched >> block.eighth & 1 != 0);
        touched
            .filter_map(|block| change(editing, work, &window.rows[block.row], block).transpose())
    });
    for change in blocks.collect::<Result<Vec<Change>, _>>()? {
        edited.blocks_changed += 1;
        edited.nodes_changed |= change.nodes_changed;
        edited.cells_with_old_metadata += change.cells_with_old_metadata as u64;
        edited.cells_relit += change.cells_relit as u64;
        edited.updates.extend(change.blob.map(|blob| (change.pos, blob)));
    }
    Ok(edited)
}

/// A damaged block is left out, so to its neighbours it is not stored.
fn load_leaf(
    editing: &Editing<'_>,
    loader: &Loader,
    window: &Window,
    rows: &[(usize, usize)],
) -> Result<(Leaf, Loaded), JobError> {
    let (mut builder, mut loaded) = (LeafBuilder::new(), Loaded::default());
    let holds_blocks = loader.holds_blocks.load(Relaxed);
    for &(eighth, index) in rows {
        editing.job.check_cancel()?;
        let row = &window.rows[index];
        let in_core = window.wanted.intersection(row.pos.cells()).is_some();
        let selected = in_core && editing.job.area.touches(row.pos.cells());
        match loader.decode(editing, row)? {
            Ok(decoded) => {
                builder.add_surveyed(eighth, &decoded.block.cube, &decoded.survey)?;
                note_flags(&mut loaded.sky, eighth, decoded.block.flags);
                let decoded = Some(decoded).filter(|decoded| holds_blocks && decoded.is_small());
                loaded.originals.extend(in_core.then_some(Original {
                    row: index,
                    eighth,
                    decoded,
                }));
                loaded.selected += u64::from(selected);
            }
            Err(error) => {
                loaded.damaged.extend(selected.then(|| Damaged::mapblock(row.pos, &error)))
            }
        }
    }
    Ok((builder.finish()?, loaded))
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
    margin: Margin,
    core: CellBox,
    batch: &mut Batch,
) -> Result<Vec<u64>, JobError> {
    let in_core: Vec<bool> =
        batch.leaves().iter().map(|work| core.contains(work.id.corner())).collect();
    let last_reader = editing.workers.iter().rposition(|worker| worker.reach() != Reach::default());
    let run = |(index, worker): (usize, &CompiledWorker)| {
        // The margin matters only while something that reads it is still to come.
        let margin_matters = margin.relights
            || last_reader.is_some_and(|last| index < last)
            || worker.steps().next().is_some();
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
    row: &Row,
    original: Original,
) -> Result<Option<Change>, JobError> {
    let (simd, names, pos) = (editing.exec.simd, editing.exec.names, row.pos);
    let held = original.decoded.map(|decoded| {
        Arc::try_unwrap(decoded).map_or_else(|shared| shared.block.clone(), |own| own.block)
    });
    let Ok(mut block) = held.map_or_else(|| row.decode(), Ok) else {
        unreachable!("the same bytes were decoded when the leaf was loaded");
    };
    let before = world_ids(simd, &block.cube, names, &mut Vec::new())?;
    let after = ids_of(&work.leaf, original.eighth)?;
    let (old_light, light) = (block.cube.cells.light, &mut block.cube.cells.light);
    work.leaf.light.view()?.copy_eighth(original.eighth, light);
    let cells_relit = match old_light == *light {
        true => 0,
        false => old_light.iter().zip(&*light).filter(|(old, new)| old != new).count(),
    };
    let old_param2 = block.cube.cells.param2;
    work.leaf.param2.view()?.copy_eighth(original.eighth, &mut block.cube.cells.param2);
    let cleared = work.cleared.as_ref();
    let lost_data = block.clear_cells(|cell| {
        cleared.is_some_and(|mask| mask.contains(pos.cell(cell).index_in_leaf()))
    });
    let nodes_changed = before != after;
    if !(nodes_changed || lost_data || cells_relit > 0 || old_param2 != block.cube.cells.param2) {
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
        cells_relit,
    }))
}
