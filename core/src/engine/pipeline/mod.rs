//! The engine's threads, and the bounded channels between them.
//!
//! ```text
//! host ─ round ─▶ plan + kernels ─▶ side masks ─▶ host: publish ─▶ commit
//! ```
//!
//! A *round* is a list of tasks and one snapshot. Each stage applies the tasks in order to a copy of
//! its own, so a batch sees those before it though they are not published yet. One round is in
//! flight at a time, so every write of the host's is either in its snapshot or after all of it.

mod custom;
mod generate;
mod lent;
mod light;
mod patch;
mod piece;
mod stages;
mod task;
mod visit;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam::channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use voxherd_kernels::MaskBuf;
use voxherd_storage::labels::{ChunkIndex, ColumnKey};
use voxherd_storage::store::StoreError;
use voxherd_storage::{Leaf, MapblockPos, platform};

pub(super) use self::patch::Patch;
pub(super) use self::piece::{Piece, PieceEffects, PieceWork, Script};
pub(super) use self::task::{Attempt, Batch, Formed, Taken, Task};
use super::generator::Features;
use super::roster::Member;
use super::schedule::Parked;
use super::{Edit, EngineOptions, Generator, Priority};
use crate::world::{CommitJob, Committed, Origin, Settled};
use crate::{CellBox, ChunkId, Error, Finder, LeafId, NodeId, Snapshot, Visited};

/// Tasks are formed in shares of up to this many.
pub(super) const SHARE_TASKS: usize = 40;

/// The most shares in a round.
pub(super) const MAX_SHARES: usize = 8;

/// The most tasks in a round.
pub(super) const MAX_TASKS: usize = MAX_SHARES * SHARE_TASKS;

pub(super) struct Round {
    pub(super) world: Snapshot,
    pub(super) tasks: Vec<Formed>,
    pub(super) parked: Arc<Parked>,
    pub(super) tags: BTreeSet<String>,
    pub(super) finders: Vec<Finder>,
    /// The round ends early, before its changed leaves hold this many bytes.
    pub(super) max_bytes: usize,
    /// Once this is set, the round ends as soon as it has done `least_tasks`.
    pub(super) hurry: Arc<AtomicBool>,
    pub(super) least_tasks: usize,
}

/// What a task did besides changing cells.
#[derive(Default)]
pub(super) struct Effects {
    /// In order; `None` removes.
    pub(super) labels: Vec<(ColumnKey, ChunkIndex, Option<u64>)>,
    pub(super) runs: Vec<Run>,
    /// The workers that failed, and where.
    pub(super) failures: Vec<(Taken, ColumnKey)>,
    pub(super) chunks_visited: u64,
    /// For each leaf that had any, the cells whose attachments were dropped or put back.
    pub(super) reattached: Vec<(LeafId, MaskBuf)>,
    /// Where workers are woken for the next tick.
    pub(super) awake: Vec<MapblockPos>,
    /// Of a job's piece.
    pub(super) piece: PieceEffects,
    /// Of a chunk that the host lent.
    pub(super) edits: Vec<Edit>,
    pub(super) generated: Vec<Features>,
    pub(super) errors: Vec<Error>,
}

/// One worker's part in a batch.
pub(super) struct Run {
    pub(super) member: Arc<Member>,
    pub(super) visits: Vec<Visited>,
    pub(super) cells_changed: u64,
    pub(super) time: Duration,
}

/// A task could not be done, and the round has ended.
pub(super) struct Failure {
    pub(super) error: Error,
    /// The worker that is to blame, if one is, and on which chunks.
    pub(super) worker: Option<Box<(ColumnKey, Vec<ChunkId>)>>,
}

pub(super) struct Finished {
    pub(super) cells: Settled,
    pub(super) effects: Effects,
    pub(super) origin: Arc<Origin>,
    /// Each leaf that differs, with its bytes on the heap: looked up here to spare the host's thread.
    pub(super) leaves: Vec<(LeafId, Arc<Leaf>, usize)>,
    /// Also keeps the leaves that this task replaces, so that the host's thread need not free them.
    pub(super) before: Snapshot,
}

/// One for each task that was begun, in order, and then the end.
pub(super) enum Report {
    Finished(Box<Finished>),
    Failed(Failure),
    EndOfRound,
}

/// Work that nothing waits for.
#[allow(clippy::large_enum_variant, reason = "the channel holds only a few")]
pub(super) enum Chore {
    Drop(Box<dyn Send>),
    /// Reads the leaves of the first chunks in, and gives those of the second back.
    Page(Snapshot, [Vec<ChunkId>; 2]),
}

/// What the stages need of the options.
struct Settings {
    pool: Arc<ThreadPool>,
    generator: Option<Arc<dyn Generator>>,
    bounds: CellBox,
    seed: u64,
    stop: Arc<AtomicBool>,
    /// The nodes that light has met without a definition, each of which is logged once.
    undefined: Mutex<BTreeSet<NodeId>>,
}

pub(super) struct Pipeline {
    pub(super) rounds: Sender<Round>,
    pub(super) reports: Receiver<Report>,
    pub(super) commits: Sender<CommitJob>,
    pub(super) committed: Receiver<Result<Committed, StoreError>>,
    chores: Sender<Chore>,
    /// Last, so that the channels close first and the threads can end.
    _threads: Threads,
}

struct Threads {
    priority: Priority,
    handles: Vec<JoinHandle<()>>,
    stop: Arc<AtomicBool>,
}

impl Pipeline {
    pub(super) fn start(options: &EngineOptions) -> Result<Pipeline, Error> {
        // Declared first, so that after an error it is dropped last.
        let mut threads =
            Threads { priority: options.priority, handles: Vec::new(), stop: Arc::default() };
        let pool = options.pool.clone().map_or_else(|| threads.pool(options.threads), Ok)?;
        let (generator, stop) = (options.generator.clone(), Arc::clone(&threads.stop));
        let settings = Settings {
            pool: Arc::clone(&pool),
            generator,
            bounds: options.bounds,
            seed: options.seed,
            stop,
            undefined: Mutex::default(),
        };

        let (rounds, to_kernels) = bounded(1);
        let (from_kernels, to_masks) = bounded(1);
        // Room for a whole round, which its own limit bounds in bytes: no stage waits for the host.
        let (from_masks, reports) = bounded(MAX_TASKS + 1);
        let ((commits, to_commit), (from_commit, committed)) =
            (bounded::<CommitJob>(1), bounded(1));
        let (chores, to_do) = bounded(MAX_TASKS);
        let overdue = to_do.clone();
        threads.spawn("kernels", move || {
            stages::kernels(&settings, (&to_kernels, &overdue), &from_kernels)
        })?;
        threads.spawn("masks", move || stages::masks(&pool, &to_masks, &from_masks))?;
        threads.spawn("commit", move || {
            to_commit
                .iter()
                .for_each(|task| drop(from_commit.send(task.run().inspect(Committed::read_back))))
        })?;
        threads.spawn("chores", move || to_do.iter().for_each(stages::chore))?;
        Ok(Pipeline { rounds, reports, commits, committed, chores, _threads: threads })
    }

    /// If the thread is behind, the chore is dropped here and now: each is only an optimisation.
    pub(super) fn offer(&self, chore: Chore) {
        let _ = self.chores.try_send(chore);
    }
}

impl Threads {
    fn spawn(&mut self, name: &str, run: impl FnOnce() + Send + 'static) -> Result<(), Error> {
        let steps = self.priority.steps();
        let thread = thread::Builder::new().name(format!("voxherd-{name}")).spawn(move || {
            platform::lower_priority(steps);
            run();
        });
        self.handles.push(thread.map_err(|error| Error::Threads(error.to_string()))?);
        Ok(())
    }

    /// Its threads are started here, so that they can be joined.
    fn pool(&mut self, threads: Option<usize>) -> Result<Arc<ThreadPool>, Error> {
        let spare_cores =
            || thread::available_parallelism().map_or(1, |cores| cores.get().max(2) - 1);
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or_else(spare_cores))
            .spawn_handler(|thread| {
                self.spawn("pool", || thread.run()).map_err(std::io::Error::other)
            });
        pool.build().map(Arc::new).map_err(|error| Error::Threads(error.to_string()))
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.handles.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        Failure { error: error.into(), worker: None }
    }
}
