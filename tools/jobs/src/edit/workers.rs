//! Builds leaves where a worker may write, and runs the executor on them.
//!
//! A block that no worker can change is *idle*. One is put in a leaf only if a test may read it.
//! Workers run on the margin too. Its outer cells come out wrong, for lack of their neighbours, but
//! each worker spreads that error inwards only by its own reach, so the core is exact.

use std::collections::BTreeMap;

use foldhash::HashSet;
use rayon::prelude::*;
use voxherd::tools::{Batch, CompiledWorker, Nothing, Outlook, Reach, Surroundings, Work};
use voxherd::{CellBox, Damage, LeafId, NodeId, Unwritten};
use voxherd_storage::{Leaf, LeafBuilder, MapblockPos};
use voxherd_worlds::JobError;
use voxherd_worlds::leaves::fill_with_air;

use super::Editing;
use super::survey::{Block, Surveyed, Surveyor};

/// The leaves of a window, once the workers are done.
#[derive(Default)]
pub(super) struct Worked {
    pub(super) batch: Batch,
    /// The cells of the core that each worker changed.
    pub(super) cells_changed: Vec<u64>,
}

/// Where unwritten space is air.
struct OpenAir(Leaf);

impl Surroundings for OpenAir {
    fn leaf(&self, _: LeafId) -> Result<Option<&Leaf>, Damage> {
        Ok(Some(&self.0))
    }
}

impl Worked {
    /// The leaf of a block and which eighth of it that is, if a worker may have changed the block.
    pub(super) fn touched(&self, pos: MapblockPos) -> Option<(&Work, usize)> {
        let (id, eighth) = pos.leaf().ok()?;
        let work = &self.batch.leaves()[self.batch.position(id)?];
        (work.touched >> eighth & 1 != 0).then_some((work, eighth))
    }
}

pub(super) fn run(
    editing: &Editing<'_>,
    surveyor: &Surveyor<'_>,
    window: &Surveyed,
) -> Result<Worked, JobError> {
    if editing.workers.is_empty() {
        return Ok(Worked::default());
    }
    let is_busy = find_busy(editing, window);
    meet_idle(editing, window, &is_busy)?;
    let tested =
        editing.workers.iter().map(CompiledWorker::reach).fold(Reach::default(), Reach::max);
    let mut is_needed = is_busy.clone();
    for (block, _) in window.blocks.iter().zip(&is_busy).filter(|(_, is_busy)| **is_busy) {
        mark_around(window, block.pos, tested, 1, &mut is_needed);
    }

    let mut by_leaf = BTreeMap::<LeafId, (u8, Vec<(usize, Block)>)>::new();
    for (index, &block) in window.blocks.iter().enumerate().filter(|(index, _)| is_needed[*index]) {
        let (id, eighth) = block.pos.leaf()?;
        let (busy, blocks) = by_leaf.entry(id).or_default();
        *busy |= u8::from(is_busy[index]) << eighth;
        blocks.push((eighth, block));
    }
    let build =
        |(_, (_, blocks)): (_, &(u8, Vec<_>))| build_leaf(editing, surveyor, window, blocks);
    let leaves: Vec<Leaf> = by_leaf.par_iter().map(build).collect();
    let mut batch = Batch::default();
    for (&id, leaf) in by_leaf.keys().zip(leaves) {
        batch.push(id, leaf);
    }
    let busy_eighths = |id| by_leaf.get(&id).map_or(0, |(busy, _)| *busy);
    let cells_changed = run_each(editing, window.window.core, &mut batch, busy_eighths)?;
    Ok(Worked { batch, cells_changed })
}

/// For each block, whether some worker may change it. Once one may, the next must expect any node.
fn find_busy(editing: &Editing<'_>, window: &Surveyed) -> Vec<bool> {
    const AIR: Outlook<'static> = Outlook { nodes: Some(&[NodeId::AIR]), brightest: 0 };
    let unwritten = (editing.facts.unwritten == Unwritten::Air).then_some(AIR);
    let mut is_busy = vec![false; window.blocks.len()];
    for worker in editing.workers {
        let outlook = |index: usize| {
            let stored = window.summary(window.blocks[index]).outlook();
            if is_busy[index] { Outlook { nodes: None, ..stored } } else { stored }
        };
        let may_select = |&index: &usize| {
            let pos = window.blocks[index].pos;
            let beside = |step: [i8; 3]| {
                let next =
                    MapblockPos::from([0, 1, 2].map(|i| pos.to_array()[i] + i32::from(step[i])));
                window.find(next).map(outlook).or(unwritten)
            };
            editing.exec.may_select(worker, outlook(index), beside)
                && editing.job.area.touches(pos.cells())
        };
        for index in Vec::from_iter((0..window.blocks.len()).filter(may_select)) {
            is_busy[index] = true;
            if worker.is_move() {
                // One move makes room for the next, as far as the worker reaches.
                let Reach { low, high } = worker.reach();
                let furthest = low.into_iter().chain(high).fold(1, u32::max);
                mark_around(
                    window,
                    window.blocks[index].pos,
                    Reach::all_round(furthest),
                    u32::MAX,
                    &mut is_busy,
                );
            }
        }
    }
    is_busy
}

/// Marks the blocks that are within `reach` of one, and at most `limit` cells from it.
fn mark_around(window: &Surveyed, pos: MapblockPos, reach: Reach, limit: u32, marks: &mut [bool]) {
    let [low, high] = [reach.low, reach.high].map(|cells| cells.map(|cells| cells.min(limit)));
    for index in
        (Reach { low, high }).around(pos.cells()).mapblocks().filter_map(|pos| window.find(pos))
    {
        marks[index] = true;
    }
}

/// A source that matches a node in an idle block is no typo, so the workers must know of those.
fn meet_idle(editing: &Editing<'_>, window: &Surveyed, is_busy: &[bool]) -> Result<(), JobError> {
    let mut nodes = HashSet::<NodeId>::default();
    for (&block, _) in window.blocks.iter().zip(is_busy).filter(|(_, is_busy)| !**is_busy) {
        if editing.job.area.touches(block.pos.cells()) {
            nodes.extend(window.summary(block).nodes());
        }
    }
    for worker in editing.workers {
        for &node in &nodes {
            worker.matches(node, editing.exec.names)?;
        }
    }
    Ok(())
}

fn build_leaf(
    editing: &Editing<'_>,
    surveyor: &Surveyor<'_>,
    window: &Surveyed,
    blocks: &[(usize, Block)],
) -> Leaf {
    let mut builder = LeafBuilder::new(editing.exec.simd);
    let mut present = 0;
    for &(eighth, Block { slot, cube, .. }) in blocks {
        let opened = surveyor.open(&window.slots[slot]);
        builder.add(eighth, opened.surveys[cube].cells(&opened.decoded.cubes()[cube]));
        present |= 1 << eighth;
    }
    if editing.facts.unwritten == Unwritten::Air {
        fill_with_air(editing.exec.simd, &mut builder);
    }
    let mut leaf = builder.finish();
    leaf.present = present;
    leaf
}

fn run_each(
    editing: &Editing<'_>,
    core: CellBox,
    batch: &mut Batch,
    busy_eighths: impl Fn(LeafId) -> u8,
) -> Result<Vec<u64>, JobError> {
    let air = OpenAir(Leaf::filled(NodeId::AIR));
    let outside: &dyn Surroundings =
        if editing.facts.unwritten == Unwritten::Air { &air } else { &Nothing };
    let is_in_core = |work: &Work| core.contains(work.id.corner());
    let last_reader = editing.workers.iter().rposition(|worker| worker.reach() != Reach::default());
    let run = |(index, worker): (usize, &CompiledWorker)| {
        // The margin matters only while something that reads it is still to come.
        let margin_matters = editing.margin.relights
            || last_reader.is_some_and(|last| index < last)
            || worker.is_move();
        let visited = |work: &Work| {
            if margin_matters || is_in_core(work) { busy_eighths(work.id) } else { 0 }
        };
        let outcomes = editing.exec.run_in(worker, batch, visited, outside)?;
        let counted = outcomes.iter().zip(batch.leaves()).filter(|(_, work)| is_in_core(work));
        Ok(counted.map(|(outcome, _)| u64::from(outcome.cells_changed)).sum())
    };
    editing.workers.iter().enumerate().map(run).collect()
}
