//! Visits a chunk whose cells the host has lent, and lists what changed as edits.

use voxherd_storage::MapblockPos;

use super::stages::Computed;
use super::task::Prepare;
use super::visit::Visiting;
use super::{Attempt, Batch, Failure, Round, Settings};
use crate::engine::Edit;
use crate::exec::{Chains, LeafCells, Recording, Records, add_cells};
use crate::world::guarded;
use crate::{Cause, CellPos, Damage, Error, LeafId, Snapshot};

/// The round's own world stays as it is: the visit counts only when the host has taken the edits.
pub(super) fn run(
    settings: &Settings,
    round: &mut Round,
    batch: &Batch,
    prepare: &Prepare,
) -> Result<Computed, Failure> {
    let _span = tracing::debug_span!("batch", chunks = batch.chunks.len()).entered();
    let panicked = |cause| Error::BadOption(format!("a lent chunk is not visited: {cause}"));
    let load = guarded("preparing its cells", prepare).map_err(panicked)??;
    let mut lent = round.world.clone();
    lent.state.leaves = Default::default();
    for (id, leaf) in load.leaves {
        lent.check_nodes(&leaf)?;
        lent.state.leaves.insert_mut(id, leaf.into());
    }
    let own = std::mem::replace(&mut round.world, lent);
    let visiting = Visiting::through(settings, round, batch, &Attempt::First, Recording::Pairs);
    let computed = visiting.map(|visiting| visiting.finish(batch));
    let before = std::mem::replace(&mut round.world, own);

    let Computed { leaves, origin, mut effects } = computed?;
    let mut after = before.clone();
    leaves.into_iter().for_each(|(id, leaf, _)| after.state.leaves.insert_mut(id, leaf));
    let cleared = LeafCells::from_iter(effects.reattached.drain(..));
    effects.edits = edits(&before, &after, &origin.records, &cleared)?;
    Ok(Computed::new(Cause::Worker, effects))
}

/// Group by group. A cell that is as it was is listed only if a move has passed through it.
fn edits(
    before: &Snapshot,
    after: &Snapshot,
    records: &Records,
    cleared: &LeafCells,
) -> Result<Vec<Edit>, Damage> {
    let simd = before.simd;
    let edit = |cell: CellPos, group: u32| {
        let (id, index) = (LeafId::holding(cell), cell.index_in_leaf());
        let mut written = records.get(&id).into_iter().flat_map(|record| record.written());
        Ok(Edit {
            cell,
            old: before.leaf_or_blank(id).cell(index)?,
            new: after.leaf_or_blank(id).cell(index)?,
            group,
            clears_metadata: cleared.get(&id).is_some_and(|cells| cells.contains(index)),
            obeys_protection: written
                .any(|(by, cells)| !by.ignores_protection && cells.contains(index)),
        })
    };
    let mut ids = Vec::from_iter(records.keys().copied());
    ids.sort_unstable();
    let mut chains = Chains::new(records);
    let mut edits = Vec::<Edit>::new();
    for id in ids {
        let paired = &records[&id].paired;
        let mut cells = paired.clone();
        add_cells(
            simd,
            &mut cells,
            &*before.leaf_or_blank(id).differences(simd, after.leaf_or_blank(id))?,
        );
        let mut indices = Vec::from_iter(cells.iter().flat_map(|cells| cells.cells()));
        indices.sort_by_key(|&index| MapblockPos::of(id.cell(index)));
        for index in indices {
            let group = edits.last().map_or(0, |last| last.group + 1);
            if paired.as_ref().is_some_and(|paired| paired.contains(index)) {
                for cell in chains.take(id.cell(index)) {
                    edits.push(edit(cell, group)?);
                }
            } else {
                edits.push(edit(id.cell(index), group)?);
            }
        }
    }
    Ok(edits)
}
