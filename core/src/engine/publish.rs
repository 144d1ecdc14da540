//! Makes a finished task visible, all at once: cells, side masks, labels and visit times.
//!
//! The task worked on a snapshot. What the host wrote since counts as made after the task, so those
//! cells and labels keep the host's values. Far from any such write, the task's leaves go in as
//! they are; near one, they are merged and masked again here.

use std::sync::Arc;

use voxherd_storage::Leaf;

use super::pipeline::Finished;
use crate::world::{Draft, Flight};
use crate::{Change, Damage, Error, LeafId, Snapshot, World};

/// Returns the events. After an error nothing has changed.
pub(super) fn publish(
    world: &mut World,
    flight: &Flight,
    task: &mut Finished,
) -> Result<Vec<Change>, Error> {
    let _span = tracing::debug_span!("publish", leaves = task.leaves.len()).entered();
    let (disturbed, clean): (Vec<_>, Vec<_>) =
        task.leaves.iter().partition(|(id, ..)| flight.disturbs(*id));
    world.now.views.clear();
    let mut changes = std::mem::take(&mut task.cells.changes);
    changes.retain(|change| !flight.disturbs(change.leaf()));

    // Only a merge can fail, and only then is a copy needed to go back to.
    let mut copy = (!disturbed.is_empty()).then(|| world.snapshot());
    let target = copy.as_mut().unwrap_or(&mut world.now);
    for (id, leaf, _) in &clean {
        target.state.leaves.insert_mut(*id, Arc::clone(leaf));
    }
    if let Some(copy) = copy {
        let mut draft = Draft::new(copy);
        for &(id, ..) in disturbed {
            draft.put(id, merged(&draft.now, flight, task, id)?)?;
            draft.remask(id);
        }
        let settled = draft.settle_where(Some(&task.origin), |id| flight.disturbs(id))?;
        world.now = settled.world;
        world.mark_uncommitted(&settled.leaves);
        changes.extend(settled.changes);
    }
    clean.into_iter().for_each(|&(id, _, bytes)| world.note_uncommitted(id, bytes));
    for &(key, index, time) in
        task.effects.labels.iter().filter(|(key, index, _)| !flight.overrides(*key, *index))
    {
        world.now.state.labels.set(key, index, time);
    }
    Ok(changes)
}

/// The task's leaf with the host's writes replayed over it; `None` if the host evicted all of it.
fn merged(
    world: &Snapshot,
    flight: &Flight,
    task: &Finished,
    id: LeafId,
) -> Result<Option<Leaf>, Damage> {
    let (host, mut leaf) = (world.leaf_or_blank(id), task.cells.world.leaf_or_blank(id).clone());
    if let Some(written) = flight.written.get(&id) {
        // A plane that the task left alone is the host's as it is, and need not be read.
        let before = task.before.leaf_or_blank(id);
        if leaf.nodes.is_same(&before.nodes) {
            leaf.nodes = host.nodes.clone();
        }
        for (plane, before, host) in [
            (&mut leaf.light, &before.light, &host.light),
            (&mut leaf.param2, &before.param2, &host.param2),
        ] {
            if plane.is_same(before) {
                *plane = host.clone();
            }
        }
        if let Some(cells) = &written.cells {
            leaf.paste(world.simd, host, cells)?;
        }
        if let Some(lit) = &written.lit {
            leaf.light.paste(world.simd, &host.light, lit)?;
        }
        let kept = leaf.present & !written.evicted;
        let finished = (kept & !leaf.unfinished) | (host.present & !host.unfinished);
        leaf.present = kept | host.present;
        leaf.unfinished = leaf.present & !finished;
        leaf.share_attachments(host);
        if let Some((_, cells)) = task.effects.reattached.iter().find(|(leaf, _)| *leaf == id) {
            let mut cells = cells.clone();
            written.attached.iter().for_each(|attached| cells.remove(attached));
            cells.remove(&world.simd.mask_of_eighths(written.evicted));
            leaf.paste_attachments(task.cells.world.leaf_or_blank(id), &cells)?;
        }
    }
    Ok(Some(leaf).filter(|leaf| leaf.present != 0))
}
