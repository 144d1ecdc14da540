//! What every job is given: threads, an area, a way to show progress and a way to be stopped.

use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};
use voxherd::{CellPos, Simd};
use voxherd_games::NODES_FILE;
use voxherd_storage::Area;

use crate::error::Context;
use crate::game::Game;
use crate::share::Share;
use crate::{JobError, Warner, Warning};

/// The settings that all jobs share.
#[derive(Clone)]
pub struct Job {
    /// The instruction set.
    pub simd: Simd,
    /// The cells that the job is about.
    pub area: Area,
    /// Which dimension of a Minecraft world to read, as the user named it.
    pub dimension: Option<String>,
    /// A file of node definitions, in place of those that are found for the world.
    pub nodes: Option<PathBuf>,
    /// Whether to recompute the light around every change.
    pub relight: bool,
    /// The side of a window, in leaves. It changes memory and speed, never results.
    pub window: u32,
    /// Set it to stop the job, which then fails with nothing changed.
    pub cancel: Arc<AtomicBool>,
    /// Where progress is shown. Without it, no time is spent on finding the total.
    pub progress: Option<Arc<dyn Progress>>,
    /// Where a warning is shown as soon as it is known.
    pub warner: Option<Arc<dyn Warner>>,
    /// Whether to fail, with nothing changed, rather than warn of a doubtful target or deletion.
    pub strict: bool,
    /// The text of [`Job::nodes`], if the job is a conversion, whose output keeps it.
    pub kept_nodes: Option<Arc<str>>,
    /// See [`Job::for_world`].
    pub game: Game,
    /// The columns that a shard is to edit.
    pub share: Option<Share>,
    pub pool: Arc<ThreadPool>,
}

/// Shows how far a job is.
pub trait Progress: Send + Sync {
    /// A phase begins, of `total` units, such as blocks, if that is known.
    fn start(&self, phase: &'static str, total: Option<u64>, unit: &'static str);
    /// More units are done.
    fn advance(&self, units: u64);
}

impl Job {
    /// A job over the whole world, on `threads` threads or else one for each core.
    pub fn new(threads: Option<NonZero<usize>>) -> Result<Job, JobError> {
        let pool = ThreadPoolBuilder::new().num_threads(threads.map_or(0, NonZero::get)).build()?;
        Ok(Job {
            simd: Simd::detect()?,
            area: Area::Everywhere,
            dimension: None,
            nodes: None,
            relight: false,
            game: Game::BuiltIn { other_game: None },
            share: None,
            window: 4,
            cancel: Arc::default(),
            progress: None,
            warner: None,
            strict: false,
            kept_nodes: None,
            pool: Arc::new(pool),
        })
    }

    /// How many threads compute.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Fails once the job is cancelled.
    pub fn check_cancel(&self) -> Result<(), JobError> {
        if self.cancel.load(Ordering::Relaxed) { Err(JobError::Cancelled) } else { Ok(()) }
    }

    /// Gives the new world `folder` the definitions that it is converted with, if there are any.
    /// A world that is one file has no place for them.
    pub fn keep_nodes(&self, folder: &Path) -> Result<(), JobError> {
        let Some(text) = self.kept_nodes.as_ref().filter(|_| folder.is_dir()) else {
            return Ok(());
        };
        let file = folder.join(NODES_FILE);
        fs::write(&file, text.as_bytes()).context("write", &file)
    }

    /// The same job over another area.
    pub fn within(&self, area: Area) -> Job {
        Job { area, ..self.clone() }
    }

    /// Whether `cell` is this run's to edit, and not another shard's.
    pub fn owns(&self, cell: CellPos) -> bool {
        self.share.is_none_or(|share| share.contains(cell))
    }

    pub fn start(&self, phase: &'static str, total: Option<u64>) {
        self.start_counting(phase, total, "blocks");
    }

    pub fn start_counting(&self, phase: &'static str, total: Option<u64>, unit: &'static str) {
        self.progress.iter().for_each(|progress| progress.start(phase, total, unit));
    }

    pub fn advance(&self, blocks: u64) {
        self.progress.iter().for_each(|progress| progress.advance(blocks));
    }
}

impl Job {
    /// Shows a warning at once, and adds it to `warnings` unless it is there. A strict job fails
    /// on a doubt instead, so call this before the commit.
    pub fn warn(
        &self,
        warnings: &mut Vec<Warning>,
        warning: impl Into<Warning>,
    ) -> Result<(), JobError> {
        let warning = warning.into();
        if self.strict && warning.is_doubt() {
            return Err(JobError::Doubt(Box::new(warning)));
        }
        if !warnings.contains(&warning) {
            self.warner.iter().for_each(|warner| warner.warn(&warning));
            warnings.push(warning);
        }
        Ok(())
    }

    /// [`Job::warn`] for each of `more`.
    pub fn warn_all(
        &self,
        warnings: &mut Vec<Warning>,
        more: impl IntoIterator<Item = impl Into<Warning>>,
    ) -> Result<(), JobError> {
        more.into_iter().try_for_each(|warning| self.warn(warnings, warning))
    }
}
