//! The general way to edit a map: decode a window into leaves, run the executor, encode what changed.
//!
//! Workers run on the margin too. Its outer cells come out wrong, for lack of their neighbours, but
//! each worker spreads that error inwards only by its own reach, so the core is exact.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use rayon::prelude::*;
use voxherd::exec::{
    Batch, BlockSky, CompiledWorker, Executor, Lighting, Nothing, Reach, Sky, Work,
};
use voxherd::{CellBox, LeafId, Name};
use voxherd_formats::luanti::{BlockError, Mapblock, Row};
use voxherd_storage::{Leaf, LeafBuilder, MapblockPos};

use super::edit::{Edited, Editing};
use super::leaves::{Survey, world_ids};
use super::read::SMALL_EXTRAS;
use super::sky::Daylight;
use super::window_plan::{Margin, Window};
use super::window_stream::WindowStream;
use crate::memo::Memo;
use crate::{Damaged, EditReport, JobError, census};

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
    let loader = Loader { known: Memo::new(), holds_blocks: AtomicBool::new(true) };
    let windows = WindowStream::plan(editing.rewrite, editing.job, margin, report)?;
    let work = |window: &Window| work(editing, margin, &loader, window);
    if !margin.relights {
        return windows.edit(|window| finish(editing, &loader, window, work(window)?), report);
    }
    let relight = |window: &Window, mut worked: Worked, daylight: &mut Daylight| {
        let undefined = relight(&editing.exec, window, &mut worked, daylight)?;
        Ok(Edited { undefined, ..finish(editing, &loader, window, worked)? })
    };
    windows.relight(work, relight, report)
}

/// Decodes a window and runs the workers on it.
fn work(
    editing: &Editing<'_>,
    margin: Margin,
    loader: &Loader,
    window: &Window,
) -> Result<Worked, JobError> {
    let mut rows_by_leaf = BTreeMap::<LeafId, Vec<(usize, usize)>>::new();
    for (index, row) in window.rows.iter().enumerate() {
        let (leaf, eighth) = row.pos.leaf()?;
        rows_by_leaf.entry(leaf).or_default().push((eighth, index));
    }
    let leaves = Vec::from_iter(rows_by_leaf);
    let load = |(_, rows): &(LeafId, Vec<_>)| load_leaf(editing, loader, window, rows);
    let built: Vec<(Leaf, Loaded)> = leaves.par_iter().map(load).collect::<Result<_, _>>()?;

    let (mut batch, mut loaded) = (Batch::default(), Vec::new());
    for ((id, _), (leaf, from)) in leaves.iter().zip(built) {
        batch.push(*id, leaf);
        loaded.push(from);
    }
    let cells_changed = run_workers(editing, margin, window.core, &mut batch)?;
    Ok(Worked { batch, loaded, cells_changed })
}

/// Relights the core around the cells that the workers changed. Returns the undefined nodes there.
fn relight(
    exec: &Executor<'_>,
    window: &Window,
    Worked { batch, loaded, .. }: &mut Worked,
    daylight: &mut Daylight,
) -> Result<BTreeSet<Name>, JobError> {
    // Further out, the workers lacked their neighbours, and nothing can reach the core anyway.
    for work in batch.leaves_mut() {
        work.dirty.iter_mut().for_each(|cells| **cells &= &window.lit_from().mask(work.id));
    }
    let skies = batch.leaves().iter().zip(loaded).map(|(work, leaf)| (work.id, leaf.sky));
    let skies = HashMap::from_iter(skies);
    let lighting = Lighting {
        sky: &|id, _| Ok(skies[&id]),
        given: daylight.enter(window),
        wanted: &|id| window.core.contains(id.corner()),
        parallel: true,
    };
    let relit = exec.relight(batch, &Nothing, lighting)?;
    daylight.leave(relit.handed_down);
    Ok(relit.undefined.iter().map(|&id| census::name_of(exec.names, id)).collect())
}

/// Encodes the blocks of the core that differ.
fn finish(
    editing: &Editing<'_>,
    loader: &Loader,
    window: &Window,
    worked: Worked,
) -> Result<Edited, JobError> {
    let Worked { batch, mut loaded, cells_changed } = worked;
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
    let (mut builder, mut loaded) = (LeafBuilder::new(editing.exec.simd), Loaded::default());
    let holds_blocks = loader.holds_blocks.load(Relaxed);
    for &(eighth, index) in rows {
        editing.job.check_cancel()?;
        let row = &window.rows[index];
        let in_core = window.wanted.intersection(row.pos.cells()).is_some();
        let selected = in_core && editing.job.area.touches(row.pos.cells());
        match loader.decode(editing, row)? {
            Ok(decoded) => {
                builder.add(eighth, decoded.survey.cells(&decoded.block.cube));
                loaded.sky[eighth] = BlockSky::of_flags(decoded.block.flags);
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
    Ok((builder.finish(), loaded))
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
        let margin_matters =
            margin.relights || last_reader.is_some_and(|last| index < last) || worker.is_move();
        let visited =
            |work: &Work| if margin_matters || core.contains(work.id.corner()) { 0xff } else { 0 };
        let outcomes = editing.exec.run_in(worker, batch, visited, &Nothing)?;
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
    let before = world_ids(simd, &block.cube, names)?;
    let mut after = [0; MapblockPos::CELLS];
    work.leaf.nodes.copy_eighth(simd, original.eighth, &mut after)?;
    let (old_light, light) = (block.cube.cells.light, &mut block.cube.cells.light);
    work.leaf.light.copy_eighth(simd, original.eighth, light)?;
    let cells_relit = match old_light == *light {
        true => 0,
        false => old_light.iter().zip(&*light).filter(|(old, new)| old != new).count(),
    };
    let old_param2 = block.cube.cells.param2;
    work.leaf.param2.copy_eighth(simd, original.eighth, &mut block.cube.cells.param2)?;
    let cleared = work.cleared.as_ref();
    let lost_data = editing.clear_cells(&mut block, |cell| {
        cleared.is_some_and(|mask| mask.contains(pos.cell(cell).index_in_leaf()))
    })?;
    let nodes_changed = before != after;
    if !(nodes_changed || lost_data || cells_relit > 0 || old_param2 != block.cube.cells.param2) {
        return Ok(None);
    }
    census::set_nodes(simd, &mut block.cube, &after, names);
    let cells_with_old_metadata =
        block.cells_with_data().into_iter().filter(|&c| before[c] != after[c]).count();
    Ok(Some(Change {
        pos,
        blob: editing.rewrite.encode(&mut block),
        nodes_changed,
        cells_with_old_metadata,
        cells_relit,
    }))
}
