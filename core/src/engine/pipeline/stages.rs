//! What each of the pipeline's threads does.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crossbeam::channel::{Receiver, Sender};
use rayon::ThreadPool;
use voxherd_storage::Leaf;

use super::{Chore, Effects, Failure, Finished, Job, Report, Round, Settings, generate, visit};
use crate::exec::Renamed;
use crate::world::Draft;
use crate::{Cause, LeafId, Snapshot};

/// What a job's kernels come to. The leaves' masks are stale.
#[derive(Default)]
pub(super) struct Computed {
    pub(super) leaves: Vec<(LeafId, Arc<Leaf>, Renamed)>,
    pub(super) effects: Effects,
}

/// From the kernels to the side masks.
pub(super) enum Step {
    Begin(Snapshot),
    Job(Cause, Box<Result<Computed, Failure>>),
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
        for job in std::mem::take(&mut round.jobs) {
            // Waiting chores keep old leaves alive, so no new ones are made before they are done.
            chores.try_iter().for_each(chore);
            let before = bytes;
            let (cause, result) = settings.pool.install(|| match &*job {
                Job::Generate(chunks) => {
                    (Cause::Generator, generate::run(settings, &mut round, chunks))
                }
                Job::Visit(batch) => (Cause::Worker, visit::run(settings, &mut round, batch)),
            });
            for (id, leaf, _) in result.iter().flat_map(|computed| &computed.leaves) {
                // Masks and an event will come on top.
                bytes += leaf.heap_bytes() + (16 << 10);
                round.world.state.leaves.insert_mut(*id, Arc::clone(leaf));
            }
            // The next job may be as large as any so far.
            largest = largest.max(bytes - before);
            let go_on = result.is_ok()
                && bytes + largest < round.max_bytes
                && !settings.stop.load(Ordering::Relaxed);
            if out.send(Step::Job(cause, Box::new(result))).is_err() || !go_on {
                break;
            }
        }
        // A snapshot that outlived its round would keep a dropped world's store locked.
        drop(round);
        let _ = out.send(Step::End);
    }
}

pub(super) fn masks(pool: &ThreadPool, steps: &Receiver<Step>, out: &Sender<Report>) {
    // `None` between rounds and after a failure, since later jobs build on the one that failed.
    let mut world: Option<Snapshot> = None;
    for step in steps {
        let report = match (step, world.take()) {
            (Step::Begin(snapshot), _) => {
                world = Some(snapshot);
                continue;
            }
            (Step::Job(..), None) => continue,
            (Step::Job(cause, result), Some(before)) => {
                match result.and_then(|computed| pool.install(|| settle(before, computed, cause))) {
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

fn settle(before: Snapshot, computed: Computed, cause: Cause) -> Result<Finished, Failure> {
    let _span = tracing::debug_span!("side_masks", leaves = computed.leaves.len()).entered();
    let mut draft = Draft::new(before.clone());
    draft.parallel = true;
    for (id, leaf, renamed) in computed.leaves {
        draft.put_worked(id, leaf, renamed)?;
    }
    let cells = draft.settle(Some(cause))?;
    let entry = |&id| {
        cells.world.state.leaves.get(&id).map(|leaf| (id, Arc::clone(leaf), leaf.heap_bytes()))
    };
    let leaves = cells.leaves.iter().filter_map(entry).collect();
    Ok(Finished { cells, effects: computed.effects, leaves, before })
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
