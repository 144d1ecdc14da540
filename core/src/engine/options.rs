//! How an engine is set up.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rayon::ThreadPool;

use super::{Engine, Generator, Tracker, Zones};
use crate::{CellBox, Error, World};

/// How the engine's own threads rank against the host's. Only Linux lets threads differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Priority {
    /// As the thread that starts the engine.
    Same,
    /// Lower: a host that keeps every core busy leaves them a tenth.
    #[default]
    Lower,
    /// The lowest: such a host leaves them a seventieth.
    Lowest,
}

impl Priority {
    /// Steps of `nice`.
    pub(super) fn steps(self) -> i32 {
        match self {
            Priority::Same => 0,
            Priority::Lower => 10,
            Priority::Lowest => 19,
        }
    }
}

/// How to start an [`Engine`].
#[derive(Clone)]
#[must_use]
pub struct EngineOptions {
    pub(super) tracker: Tracker,
    pub(super) generator: Option<Arc<dyn Generator>>,
    pub(super) bounds: CellBox,
    pub(super) seed: u64,
    pub(super) interval: Duration,
    pub(super) commit_interval: Duration,
    pub(super) batch_chunks: usize,
    pub(super) threads: Option<usize>,
    pub(super) pool: Option<Arc<ThreadPool>>,
    pub(super) memory: usize,
    pub(super) tick_budget: Duration,
    pub(super) priority: Priority,
    pub(super) undo_memory: usize,
    pub(super) no_copy: bool,
}

impl Default for EngineOptions {
    fn default() -> EngineOptions {
        EngineOptions {
            tracker: Tracker::default(),
            generator: None,
            bounds: CellBox::WORLD,
            seed: 0,
            interval: Duration::from_secs(10),
            commit_interval: Duration::from_secs(5),
            batch_chunks: 16,
            threads: None,
            pool: None,
            memory: 64 << 20,
            tick_budget: Duration::from_millis(1),
            priority: Priority::default(),
            undo_memory: 256 << 20,
            no_copy: false,
        }
    }
}

impl fmt::Debug for EngineOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EngineOptions")
            .field("tracker", &self.tracker)
            .field("bounds", &self.bounds)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl EngineOptions {
    /// The defaults.
    pub fn new() -> EngineOptions {
        EngineOptions::default()
    }

    /// Which chunks around a player are tracked.
    pub fn tracker(self, tracker: impl Into<Tracker>) -> EngineOptions {
        EngineOptions { tracker: tracker.into(), ..self }
    }

    /// Makes the chunks that zones and pins reach and that do not exist yet.
    pub fn generator(self, generator: impl Generator + 'static) -> EngineOptions {
        EngineOptions { generator: Some(Arc::new(generator)), ..self }
    }

    /// The world's bounds. No chunk wholly outside is tracked, and `ignore` outside fails no worker.
    pub fn bounds(self, bounds: CellBox) -> EngineOptions {
        EngineOptions { bounds, ..self }
    }

    /// Seeds the chance rolls.
    pub fn seed(self, seed: u64) -> EngineOptions {
        EngineOptions { seed, ..self }
    }

    /// The game time between two scans of a chunk for due work; 10 s by default.
    pub fn interval(self, interval: Duration) -> EngineOptions {
        EngineOptions { interval, ..self }
    }

    /// The game time between two commits; 5 s by default. Memory pressure causes earlier ones.
    pub fn commit_interval(self, commit_interval: Duration) -> EngineOptions {
        EngineOptions { commit_interval, ..self }
    }

    /// The chunks in a batch, from 1 to 4,096; 16 by default.
    pub fn batch_chunks(self, batch_chunks: usize) -> EngineOptions {
        EngineOptions { batch_chunks, ..self }
    }

    /// The threads that compute. By default, one core is left to the host.
    pub fn threads(self, threads: usize) -> EngineOptions {
        EngineOptions { threads: Some(threads), ..self }
    }

    /// Computes on the host's pool, and starts none. `drain` must not be called from inside it.
    pub fn pool(self, pool: Arc<ThreadPool>) -> EngineOptions {
        EngineOptions { pool: Some(pool), ..self }
    }

    /// The bytes of finished work that may wait to be published, give or take one batch; 64 MiB by
    /// default. Published work counts towards [`WorldOptions::memory`](crate::WorldOptions::memory).
    pub fn memory(self, bytes: usize) -> EngineOptions {
        EngineOptions { memory: bytes, ..self }
    }

    /// The real time that a tick spends on publishing, though it always publishes one batch if there
    /// is one; 1 ms by default.
    pub fn tick_budget(self, tick_budget: Duration) -> EngineOptions {
        EngineOptions { tick_budget, ..self }
    }

    /// The priority of the threads that the engine starts.
    pub fn priority(self, priority: Priority) -> EngineOptions {
        EngineOptions { priority, ..self }
    }

    /// The bytes that are kept to undo jobs; 256 MiB by default. The oldest jobs' go first.
    pub fn undo_memory(self, bytes: usize) -> EngineOptions {
        EngineOptions { undo_memory: bytes, ..self }
    }

    /// For a host that keeps no copy of its cells in the world, which then holds only labels. It
    /// hands cells over when a chunk is due, and takes edits back; see [`Engine::next_due`].
    pub fn no_copy(self, no_copy: bool) -> EngineOptions {
        EngineOptions { no_copy, ..self }
    }

    /// Starts the engine's threads, with no workers and no players.
    pub fn start(self, world: World) -> Result<Engine, Error> {
        self.check(&world)?;
        Engine::start(self, world)
    }

    fn check(&self, world: &World) -> Result<(), Error> {
        let require = |holds: bool, what: &str| {
            holds.then_some(()).ok_or_else(|| Error::BadOption(what.into()))
        };
        let side = world.chunk_grid().side() as u64;
        match &self.tracker {
            Tracker::Neighbourhood { viewing_range } => {
                require(
                    2 * u64::from(*viewing_range) <= 32 * side,
                    "viewing_range must be at most 16 chunks",
                )?;
            }
            Tracker::Zones(Zones { radii, heights, .. }) => {
                let nested = radii.is_sorted_by(|outer, inner| outer >= inner) && radii[0] <= 32;
                require(
                    nested,
                    "the zone radii must be in the order current <= active <= loaded <= generated <= 32",
                )?;
                let fits = u64::from(heights.end().abs_diff(*heights.start())) < 256 * side;
                require(
                    !heights.is_empty() && fits,
                    "the zones' heights must span from 1 cell to 256 chunks",
                )?;
            }
        }
        self.bounds.checked()?;
        require(self.interval >= Duration::from_millis(1), "interval must be at least 1 ms")?;
        require((1..=4096).contains(&self.batch_chunks), "batch_chunks must be from 1 to 4,096")?;
        require(
            self.threads.is_none_or(|threads| (1..=1024).contains(&threads)),
            "threads must be from 1 to 1,024",
        )?;
        require(
            !(self.no_copy && self.generator.is_some()),
            "a generator cannot be used with no_copy",
        )?;
        require(
            !world.is_scratch(),
            "an engine cannot run a scratch world, which is never committed",
        )?;
        world.check_writable()
    }
}
