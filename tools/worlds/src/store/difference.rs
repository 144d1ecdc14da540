//! How a store differs after a job, for the job's report.

use rayon::prelude::*;
use voxherd::tools::{SnapshotTools, WorldTools, renamed_eighths};
use voxherd::{Applied, Damage, LeafId, Snapshot, World};
use voxherd_kernels::{CELLS, Mask, MaskBuf, eighths};
use voxherd_storage::{Anchor, Leaf, MapblockPos};

use super::read::undecoded_in;
use crate::luanti::Attached;
use crate::{Cube, Damaged, EditReport, Job, JobError, Warning};

/// Leaves that are compared before their pages are given back.
const STEP: usize = 1024;

/// How the workers left a leaf.
#[derive(Default)]
struct Difference {
    eighths: u8,
    nodes_changed: bool,
    cells_with_old_metadata: u64,
    cells_relit: u64,
    lost_stacks: bool,
}

/// Adds to a report how the changed leaves differ, and the mapblocks that no worker could read.
pub(super) fn report(
    before: &Snapshot,
    world: &World,
    applied: &Applied,
    job: &Job,
    report: &mut EditReport,
) -> Result<(), JobError> {
    let after: &Snapshot = world;
    for step in applied.leaves.chunks(STEP) {
        job.check_cancel()?;
        let versions = |&id| Some((id, before.stored_leaf(id)?, after.stored_leaf(id)?));
        let leaves = Vec::from_iter(step.iter().filter_map(versions));
        let compare =
            |&(id, old, new): &_| Difference::of(id, [old, new], renamed_eighths(applied, id), job);
        let differences: Result<Vec<_>, _> =
            job.pool.install(|| leaves.par_iter().map(compare).collect());
        for difference in differences? {
            report.blocks_changed += u64::from(difference.eighths.count_ones());
            report.cells_with_old_metadata += difference.cells_with_old_metadata;
            report.cells_relit.iter_mut().for_each(|cells| *cells += difference.cells_relit);
            if difference.lost_stacks {
                job.warn(&mut report.notes.warnings, Warning::DeletesInventories)?;
            }
            report.light_is_old |= difference.nodes_changed;
        }
        world.release_pages();
    }
    let skipped = |id: LeafId| {
        let found =
            after.stored_leaf(id).map_or(Ok(Vec::new()), |leaf| undecoded_in(id, leaf, job));
        found.unwrap_or_else(|damage| vec![Damaged::leaf(&damage)])
    };
    let skipped =
        job.pool.install(|| after.leaf_ids().into_par_iter().flat_map_iter(skipped).collect());
    report.notes.add_damaged(skipped);
    Ok(())
}

impl Difference {
    /// `renamed` is the eighths that have other nodes, if they are known.
    fn of(
        id: LeafId,
        [old, new]: [&Leaf; 2],
        renamed: Option<u8>,
        job: &Job,
    ) -> Result<Difference, Damage> {
        let simd = job.simd;
        let eighths = match renamed {
            Some(eighths) => eighths,
            None => simd.outline(&*old.nodes.differences(simd, &new.nodes)?).eighths,
        };
        let mut difference = Difference { eighths, ..Difference::default() };
        difference.nodes_changed = difference.eighths != 0;
        if !(old.light.is_same(&new.light) && old.param2.is_same(&new.param2)) {
            let mut cells = MaskBuf::empty();
            old.light.add_differences(simd, &new.light, &mut cells)?;
            difference.cells_relit = simd.count_cells(&cells) as u64;
            old.param2.add_differences(simd, &new.param2, &mut cells)?;
            difference.eighths |= simd.outline(&cells).eighths;
        }
        let has_same_data = old.has_same_extras(new);
        if difference.nodes_changed || !has_same_data {
            let kept = cells_with_data(new)?;
            for &cell in &kept {
                let is_stale = old.nodes.get(cell)? != new.nodes.get(cell)?;
                difference.cells_with_old_metadata += u64::from(is_stale);
            }
            if !has_same_data {
                let mut cleared = Mask::EMPTY;
                cells_with_data(old)?.into_iter().for_each(|cell| cleared.set(cell, true));
                kept.into_iter().for_each(|cell| cleared.set(cell, false));
                difference.eighths |= cleared.eighths();
                difference.lost_stacks = has_stacks_in(id, old, &cleared)?;
            }
        }
        Ok(difference)
    }
}

/// Whether any of `cells` has an inventory from Luanti that holds something.
fn has_stacks_in(id: LeafId, leaf: &Leaf, cells: &Mask) -> Result<bool, Damage> {
    let attachments = leaf.attachments()?;
    Ok(eighths(cells.eighths()).any(|eighth| {
        let pos = MapblockPos::in_leaf(id, eighth);
        let block = Attached::new(&attachments, eighth).mapblock(Cube::filled("air".into()));
        block
            .is_ok_and(|it| it.has_stacks_in(|cell| cells.contains(pos.cell(cell).index_in_leaf())))
    }))
}

/// Once each.
fn cells_with_data(leaf: &Leaf) -> Result<Vec<usize>, Damage> {
    let cell =
        |anchor| if let Anchor::Cell(cell) = anchor { Some(usize::from(cell)) } else { None };
    let mut cells =
        Vec::from_iter(leaf.attachments()?.into_iter().filter_map(|it| cell(it.anchor)));
    cells.retain(|&cell| cell < CELLS);
    cells.sort_unstable();
    cells.dedup();
    Ok(cells)
}
