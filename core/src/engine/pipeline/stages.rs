//! What each of the pipeline's threads does.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crossbeam::channel::{Receiver, Sender};
use rayon::ThreadPool;
use voxherd_storage::Leaf;

use super::{
    Chore, Effects, Failure, Finished, Formed, Report, Round, Settings, Task, generate, lent,
    piece, visit,
};
use crate::exec::{self, Author, Renamed};
use crate::world::{Draft, Origin, mapblocks_near};
use crate::{LeafId, Snapshot};

/// What a task's kernels come to. The leaves' masks are stale.
pub(super) struct Computed {
    pub(super) leaves: Vec<(LeafId, Arc<Leaf>, Renamed)>,
    pub(super) origin: Origin,
    pub(super) effects: Effects,
}

impl Computed {
    pub(super) fn new(origin: impl Into<Origin>, effects: Effects) -> Computed {
        Computed { leaves: Vec::new(), origin: origin.into(), effects }
    }

    /// With the leaves of a batch that workers have changed.
    pub(super) fn of(batch: exec::Batch, origin: impl Into<Origin>, effects: Effects) -> Computed {
        let mut computed = Computed::new(origin, effects);
        for work in batch.into_leaves() {
            computed
                .origin
                .records
                .extend((!work.record.is_empty()).then_some((work.id, work.record)));
            if work.touched != 0 {
                computed.effects.reattached.extend(work.cleared.map(|cells| (work.id, cells)));
                computed.leaves.push((work.id, Arc::new(work.leaf), work.renamed));
            }
        }
        computed
    }

    /// Wakes workers near the cells that were changed by those for which `wakes` holds.
    pub(super) fn wake_near(&mut self, wakes: impl Fn(&Author) -> bool) {
        for (&id, record) in &self.origin.records {
            for (_, cells) in record.written().filter(|(author, _)| wakes(author)) {
                self.effects.awake.extend(mapblocks_near(id, cells));
            }
        }
    }
}

/// From the kernels to the side masks.
#[allow(clippy::large_enum_variant, reason = "the channel holds only a few")]
pub(super) enum Step {
    Begin(Snapshot),
    Task(Box<Result<Computed, Failure>>),
    End,
}

pub(super) fn kernels(
    settings: &Settings,
    (rounds, chores): (&Receiver<Round>, &Receiver<Chore>),
    out: &Sender<Step>,
) {
    for mut round in rounds {
        let _ = out.send(Step::Begin(round.world.clone()));
        let (mut bytes, mut largest) = (0, 0);
        for (done, Formed { task, attempt }) in (1..).zip(std::mem::take(&mut round.tasks)) {
            // Waiting chores keep old leaves alive, so no new ones are made before they are done.
            chores.try_iter().for_each(chore);
            let before = bytes;
            let result = settings.pool.install(|| match &*task {
                Task::Generate(chunks) => generate::run(settings, &mut round, chunks),
                Task::Visit(batch) => visit::run(settings, &mut round, batch, &attempt),
                Task::Lent(batch, cells) => lent::run(settings, &mut round, batch, cells),
                Task::Piece(piece) => piece::run(settings, &round, piece, &attempt),
            });
            bytes += result.iter().map(|it| size_of_val(&it.effects.edits[..])).sum::<usize>();
            for (id, leaf, _) in result.iter().flat_map(|computed| &computed.leaves) {
                // Masks and an event will come on top.
                bytes += leaf.heap_bytes() + (16 << 10);
                round.world.state.leaves.insert_mut(*id, Arc::clone(leaf));
            }
            // The next task may be as large as any so far.
            largest = largest.max(bytes - before);
            let go_on = result.is_ok()
                && bytes + largest < round.max_bytes
                && !(done >= round.least_tasks && round.hurry.load(Ordering::Relaxed))
                && !settings.stop.load(Ordering::Relaxed);
            if out.send(Step::Task(Box::new(result))).is_err() || !go_on {
                break;
            }
        }
        // A snapshot that outlived its round would keep a dropped world's store locked.
        drop(round);
        let _ = out.send(Step::End);
    }
}

pub(super) fn masks(pool: &ThreadPool, steps: &Receiver<Step>, out: &Sender<Report>) {
    // `None` between rounds and after a failure, since later tasks build on the one that failed.
    let mut world: Option<Snapshot> = None;
    for step in steps {
        let report = match (step, world.take()) {
            (Step::Begin(snapshot), _) => {
                world = Some(snapshot);
                continue;
            }
            (Step::Task(..), None) => continue,
            (Step::Task(result), Some(before)) => {
                match result.and_then(|computed| pool.install(|| settle(before, computed))) {
                    Ok(finished) => {
                        world = Some(finished.cells.world.clone());
                        Report::Finished(Box::new(finished))
                    }
                    Err(failure) => Report::Failed(failure),
                }
            }
            (Step::End, _) => Report::EndOfRound,
        };
        let _ = out.send(report);
    }
}

fn settle(before: Snapshot, computed: Computed) -> Result<Finished, Failure> {
    let _span = tracing::debug_span!("side_masks", leaves = computed.leaves.len()).entered();
    let mut draft = Draft::new(before.clone());
    draft.parallel = true;
    for (id, leaf, renamed) in computed.leaves {
        draft.put_worked(id, leaf, renamed)?;
    }
    let origin = Arc::new(computed.origin);
    let cells = draft.settle(Some(&origin))?;
    let entry = |&id| {
        cells.world.state.leaves.get(&id).map(|leaf| (id, Arc::clone(leaf), leaf.heap_bytes()))
    };
    let leaves = cells.leaves.iter().filter_map(entry).collect();
    Ok(Finished { cells, effects: computed.effects, origin, leaves, before })
}

pub(super) fn chore(chore: Chore) {
    match chore {
        Chore::Drop(garbage) => drop(garbage),
        Chore::Page(world, chunks) => {
            let [loaded, unloaded] = chunks.map(|chunks| {
                let leaves = chunks.into_iter().flat_map(|chunk| world.chunk_grid().leaves(chunk));
                leaves.filter_map(|(id, _)| world.stored_leaf(id))
            });
            Leaf::release(unloaded);
            // Damage is reported to whoever needs the leaf.
            loaded.for_each(|leaf| drop(leaf.prefetch(world.simd)));
        }
    }
}
