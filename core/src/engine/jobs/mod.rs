//! Jobs: rules that run once over a box of a live world, off the host's thread, and can be undone.
//!
//! Invariants:
//! - One job runs at a time, in the order that they were started in.
//! - A job is published in pieces of whole chunks. Once it has ended, no further piece is.

mod progress;

use std::collections::BTreeMap;
use std::sync::Arc;

use voxherd_kernels::mix;

use super::Engine;
use super::pipeline::{Chore, Patch, Script, Task};
use crate::exec::CompiledWorker;
use crate::world::LabelPlan;
use crate::{CellBox, ChunkId, Error, Rules, Snapshot};

const MAX_CHUNKS: u64 = 1 << 22;

/// The most jobs that wait or run, and the most that have ended and are remembered.
const MAX_JOBS: usize = 1024;

/// The most cells that the workers of a job read around a cell, one after another.
const MAX_MARGIN: u32 = 64;

/// Names a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u64);

/// Rules to run once over a box; see [`Engine::start_job`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Job {
    rules: Rules,
    cells: CellBox,
    seed: Option<u64>,
    keeps_undo: bool,
}

/// How far a job is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobState {
    /// It has not begun.
    #[default]
    Waiting,
    /// It has begun.
    Running,
    /// All of it is published.
    Done,
    /// It was cancelled. What was published stays.
    Cancelled,
    /// It met an error. What was published stays.
    Failed,
}

/// What a job has published so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobStatus {
    /// How far it is.
    pub state: JobState,
    /// The steps that are done, of `total`.
    pub done: u64,
    /// Its steps: the chunks of its box, or the pieces that it undoes.
    pub total: u64,
    /// The cells whose node or param2 it changed.
    pub cells_changed: u64,
    /// The cells that it left because something else had changed them since; for an undo, also
    /// those that are protected.
    pub cells_kept: u64,
    /// The chunks of its box that the world does not hold, and that it skipped.
    pub chunks_missing: u64,
    /// Whether all that it changed is on record for [`Engine::undo_job`].
    pub can_undo: bool,
    /// Why it failed.
    pub error: Option<String>,
}

#[derive(Default)]
pub(super) struct Jobs {
    entries: BTreeMap<JobId, Entry>,
    started: u64,
    /// The sum over the entries.
    undo_bytes: usize,
}

struct Entry {
    status: JobStatus,
    /// `None` once it has ended.
    left: Option<Left>,
    /// Formed, and not yet published.
    pieces: usize,
    /// For each published piece, what takes it back.
    undo: Vec<Arc<[Patch]>>,
    undo_bytes: usize,
    /// Whether all its workers do.
    ignores_protection: bool,
}

/// What is not yet in a piece.
#[allow(clippy::large_enum_variant, reason = "there is one for each job")]
enum Left {
    Rules {
        script: Arc<Script>,
        /// The world when the job began to run.
        start: Option<Snapshot>,
        chunks: std::iter::Peekable<Box<dyn Iterator<Item = ChunkId> + Send>>,
    },
    /// The last is undone first.
    Undo(Vec<Arc<[Patch]>>),
}

impl Job {
    /// Runs each enabled worker of `rules` once on the cells of a box.
    pub fn new(rules: Rules, cells: CellBox) -> Job {
        Job { rules, cells, seed: None, keeps_undo: true }
    }

    /// Seeds the chance rolls, as for [`World::apply`](crate::World::apply). By default each job
    /// rolls differently.
    pub fn seed(self, seed: u64) -> Job {
        Job { seed: Some(seed), ..self }
    }

    /// Whether to keep what undoing it needs; by default that is kept.
    pub fn keep_undo(self, keeps_undo: bool) -> Job {
        Job { keeps_undo, ..self }
    }
}

impl JobState {
    /// Whether it will change nothing more.
    pub fn has_ended(self) -> bool {
        !matches!(self, JobState::Waiting | JobState::Running)
    }
}

impl Jobs {
    /// Whether a task is a piece of a job that has ended.
    pub(super) fn is_stopped(&self, task: &Task) -> bool {
        let Task::Piece(piece) = task else { return false };
        self.entries.get(&piece.job).is_none_or(|entry| entry.left.is_none())
    }

    pub(super) fn has_work(&self) -> bool {
        self.entries.values().rev().any(|entry| entry.left.is_some())
    }

    /// Those that have not ended, in order.
    fn open(&self) -> impl Iterator<Item = JobId> {
        self.entries.iter().filter(|(_, entry)| entry.left.is_some()).map(|(&id, _)| id)
    }
}

impl Engine {
    /// Queues a job. From the next tick on it runs on the engine's threads, and is published a few
    /// whole chunks at a time, whether a player is near or not.
    ///
    /// Without a move, it comes to what [`World::apply`](crate::World::apply) would have done when
    /// it began, but for the cells that anything else changes meanwhile.
    pub fn start_job(&mut self, job: Job) -> Result<JobId, Error> {
        let refuse = |why: String| Err(Error::BadOption(why));
        if self.options.no_copy {
            return refuse("a job cannot run with no_copy".to_owned());
        }
        self.world.check_writable()?;
        let (grid, cells) = (self.world.chunk_grid(), job.cells.checked()?);
        let [first, last] =
            [grid.chunk_of(cells.min())?, grid.chunk_of(cells.max())?].map(ChunkId::grid);
        let total =
            (0..3).map(|i| u64::from(last[i].abs_diff(first[i])) + 1).fold(1, u64::saturating_mul);
        if total > MAX_CHUNKS {
            return refuse(format!(
                "a job may cover at most {MAX_CHUNKS} chunks, and {cells} has more"
            ));
        }
        let rules = job.rules.for_world(&self.world)?;
        let mut workers = Vec::new();
        for worker in rules.workers.iter().filter(|worker| rules.enables(worker)) {
            if worker.hooks.custom.is_some() {
                return Err(Error::CustomWorker(worker.name.clone()));
            }
            let plan = LabelPlan::new(worker, &mut self.world.now.state.labels);
            workers.push((CompiledWorker::new(worker, &rules), plan));
        }
        let ignores_protection = workers.iter().all(|(worker, _)| worker.spec().ignore_protection);
        let own_seed = [self.world.time().as_millis(), self.jobs.started]
            .into_iter()
            .fold(self.options.seed, mix);
        let script = Script { workers, cells, seed: job.seed.unwrap_or(own_seed) };
        if script
            .margin()
            .low
            .into_iter()
            .chain(script.margin().high)
            .any(|cells| cells > MAX_MARGIN)
        {
            return refuse(format!(
                "a job may have at most {MAX_MARGIN} workers that test neighbours"
            ));
        }
        let chunks: Box<dyn Iterator<Item = ChunkId> + Send> = Box::new(grid.chunks_in(cells));
        let left = Left::Rules { script: Arc::new(script), start: None, chunks: chunks.peekable() };
        let id = self.queue_job(left, total, job.keeps_undo, ignores_protection)?;
        rules.tags.iter().try_for_each(|tag| self.world.register_tag(tag))?;
        Ok(id)
    }

    /// A job's status, unless it is forgotten. The last 1,024 that have ended are remembered.
    pub fn job(&self, id: JobId) -> Option<JobStatus> {
        self.jobs.entries.get(&id).map(|entry| entry.status.clone())
    }

    /// Stops a job, and returns whether it had not ended. From now on it changes nothing; each of its
    /// chunks is done, or untouched.
    pub fn cancel_job(&mut self, id: JobId) -> bool {
        self.end_job(id, JobState::Cancelled)
    }

    /// Queues a job that takes back one that has ended. It leaves each cell whose node, param2 or
    /// attachments have changed since, and labels stay. Undoing that job in turn does it again.
    pub fn undo_job(&mut self, id: JobId) -> Result<JobId, Error> {
        let refuse = |cause| Err(Error::NoUndo { job: id, cause });
        let Some(entry) = self.jobs.entries.get(&id) else { return refuse("is not known") };
        if !entry.status.state.has_ended() {
            return refuse("has not ended; cancel it, or wait");
        }
        if !entry.status.can_undo {
            return refuse("has no record to undo it from");
        }
        let (undo, ignores_protection) = (entry.undo.clone(), entry.ignores_protection);
        let total = undo.len() as u64;
        self.queue_job(Left::Undo(undo), total, true, ignores_protection)
    }

    /// Cancels a job, frees what was kept to undo it, and returns whether it was known.
    pub fn forget_job(&mut self, id: JobId) -> bool {
        let Some(entry) = self.jobs.entries.remove(&id) else { return false };
        self.jobs.undo_bytes -= entry.undo_bytes;
        self.pipeline.offer(Chore::Drop(Box::new(entry)));
        true
    }

    fn queue_job(
        &mut self,
        left: Left,
        total: u64,
        can_undo: bool,
        ignores_protection: bool,
    ) -> Result<JobId, Error> {
        let open = self.jobs.open().count();
        if open == MAX_JOBS {
            return Err(Error::BadOption(format!("at most {MAX_JOBS} jobs may wait at a time")));
        }
        let ended = self.jobs.entries.iter().filter(|(_, entry)| entry.left.is_none());
        for id in Vec::from_iter(ended.rev().skip(MAX_JOBS).map(|(&id, _)| id)) {
            self.forget_job(id);
        }
        self.jobs.started += 1;
        let id = JobId(self.jobs.started);
        let status = JobStatus { total, can_undo, ..JobStatus::default() };
        let entry = Entry {
            status,
            left: Some(left),
            pieces: 0,
            undo: Vec::new(),
            undo_bytes: 0,
            ignores_protection,
        };
        self.jobs.entries.insert(id, entry);
        Ok(id)
    }
}
