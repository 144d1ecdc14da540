//! The live engine: players go in, and the world around them changes without the frame waiting.
//!
//! ```text
//! tracker ─▶ due query ─▶ queue ─▶ plan ─▶ kernels ─▶ side masks ─▶ publish ─▶ commit
//! └───────── host's thread ──────┘ └────── the engine's threads ──┘ └ host ┘   └ its own ┘
//! ```
//!
//! Invariants:
//! - Only the host's thread changes the world. The others read snapshots.
//! - Every queue is bounded: by the tracked chunks, by the tasks of one round, or by a constant.

mod arrivals;
mod commands;
mod commits;
mod conflicts;
pub(crate) mod due;
mod generator;
mod jobs;
mod land;
mod lending;
mod options;
mod pipeline;
mod protect;
mod publish;
mod queue;
mod reports;
mod roster;
mod rounds;
mod schedule;
mod stats;
mod tracker;
mod waking;
mod warnings;

use std::collections::VecDeque;
use std::fmt;
use std::time::Instant;

pub use commands::Command;
use commits::Commits;
use crossbeam::channel::{Receiver, Select};
pub use generator::{Generator, GeneratorError, NewChunk};
use jobs::Jobs;
pub use jobs::{Job, JobId, JobState, JobStatus};
use land::Land;
use lending::Lending;
pub use lending::{Contents, Due, Edit, Edits};
pub use options::{EngineOptions, Priority};
use pipeline::Pipeline;
use protect::Protected;
use roster::Roster;
use rounds::Rounds;
use schedule::Schedule;
use stats::Totals;
pub use stats::{Stats, Timing, WorkerStats};
use tracker::Tracking;
pub use tracker::choice::{Tracker, Zones};
pub use tracker::{PinId, Place, PlayerId, TierEvent};
use voxherd_kernels::Mask;
use waking::Woken;

use crate::world::{Journal, Listeners, Writing};
use crate::{
    Cause, CellBox, ChunkId, Error, Finder, GameTime, ListenerId, Rules, Snapshot, Tier, Worker,
    World, ZoneId,
};

/// The first byte of exported state.
const STATE_FORMAT: u8 = 1;

/// Errors that wait for a tick to return them. Further ones are only logged.
const MAX_ERRORS: usize = 16;

/// Runs workers on the chunks around players. [`EngineOptions::start`] makes one.
///
/// Dropping it ends its threads and discards what is not committed.
pub struct Engine {
    /// First, so that the threads and their snapshots are gone before the world is.
    pipeline: Pipeline,
    world: World,
    options: EngineOptions,
    roster: Roster,
    tracking: Tracking,
    land: Land,
    schedule: Schedule,
    rounds: Rounds,
    woken: Woken,
    protected: Protected,
    jobs: Jobs,
    lending: Lending,
    next_page_to_release: usize,
    commits: Commits,
    totals: Totals,
    tier_listeners: Listeners<TierEvent>,
    errors: VecDeque<Error>,
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("world", &self.world)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

/// Whether `recv` would return at once: with a message, or because the sender's thread has died.
fn is_ready<T>(channel: &Receiver<T>) -> bool {
    let mut select = Select::new();
    select.recv(channel);
    select.try_ready().is_ok()
}

fn stopped<E>(_: E) -> Error {
    Error::Threads("one of them ended early".into())
}

impl Engine {
    /// The world, with everything that is published.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, to write to at any time. A write to a leaf that workers are changing counts as
    /// made after their visit, so it is never lost. A move of the written cell does not happen.
    /// Do not swap the world for another.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Adds tags, parameters, groups, workers and finders, all or nothing, from the next tick on.
    ///
    /// A worker with a registered name takes that one's place and keeps its visit times. A
    /// parameter that is known keeps its value.
    pub fn add_rules(&mut self, rules: &Rules) -> Result<(), Error> {
        self.roster.add(rules, &mut self.world, self.options.interval)?;
        for warning in rules.workers.iter().filter_map(|worker| self.warn_of_period(worker)) {
            tracing::warn!("{warning}");
        }
        self.watch_for_changes();
        self.retry_failures();
        Ok(())
    }

    /// Registers a worker, or replaces the one of its name. It may use the tags, parameters and
    /// groups that the engine has.
    pub fn register(&mut self, worker: Worker) -> Result<(), Error> {
        self.add_rules(&Rules::new().worker(worker))
    }

    /// Unregisters a worker, and returns whether it was registered. Batches already formed still run it.
    pub fn unregister(&mut self, worker: &str) -> bool {
        self.totals.workers.remove(worker);
        let was_registered = self.roster.remove(worker);
        if was_registered {
            self.watch_for_changes();
            self.retry_failures();
        }
        was_registered
    }

    /// Removes the finder that is equal to this one, and returns whether there was one. Chunks that
    /// are published from now on are not shown to it.
    pub fn remove_finder(&mut self, finder: &Finder) -> bool {
        self.roster.remove_finder(finder)
    }

    /// Gives a declared parameter another value, from the next tick on.
    pub fn set_param(&mut self, name: &str, value: &str) -> Result<(), Error> {
        self.roster.set(name, value)
    }

    /// A parameter's value.
    pub fn param(&self, name: &str) -> Option<&str> {
        self.roster.rules.params.get(name).map(String::as_str)
    }

    /// Says where a player is; the first call is the player joining. It takes effect in the next tick.
    pub fn move_player(&mut self, player: PlayerId, position: [f64; 3]) -> Result<(), Error> {
        self.tracking.report(player, position)
    }

    /// Says that a player has left, and returns whether the player was present.
    pub fn remove_player(&mut self, player: PlayerId) -> bool {
        self.tracking.remove(player)
    }

    /// Keeps the chunks that a box touches at a tier, with no player near, from the next tick on.
    pub fn pin(&mut self, cells: CellBox, tier: Tier) -> Result<PinId, Error> {
        self.tracking.pin(cells, tier)
    }

    /// Takes a pin away, and returns whether it was there.
    pub fn unpin(&mut self, pin: PinId) -> bool {
        self.tracking.unpin(pin)
    }

    /// Looks for due work on a chunk in the next tick, and not only when its interval is over. For
    /// a host that has just given it labels, or has just loaded it.
    pub fn scan_again(&mut self, chunk: ChunkId) {
        if let Some(taken) = self.taken(chunk) {
            self.schedule.scan_at(taken.index, GameTime::ZERO);
        }
    }

    /// A chunk's tier as of the last tick, whether the chunk exists or not.
    pub fn chunk_tier(&self, chunk: ChunkId) -> Option<Tier> {
        self.tracking.chunks.tier(chunk)
    }

    /// A zone's tier as of the last tick. Only the zone tracker gives zones one.
    pub fn zone_tier(&self, zone: ZoneId) -> Option<Tier> {
        self.tracking.zone_tier(zone)
    }

    /// Calls `listener` in each tick for each zone and chunk whose tier changed. If it panics, that
    /// is logged and nothing else stops.
    pub fn on_tier(
        &mut self,
        listener: impl FnMut(&TierEvent, &Snapshot) + Send + 'static,
    ) -> ListenerId {
        self.tier_listeners.add(Box::new(listener))
    }

    /// Unregisters a listener of any kind, and returns whether it was registered.
    pub fn remove_listener(&mut self, id: ListenerId) -> bool {
        self.tier_listeners.remove(id) || self.world.remove_listener(id)
    }

    /// Takes a chunk that the host generated, and runs the finders on it. Cells that were written
    /// there before stay.
    pub fn add_generated(&mut self, chunk: &NewChunk) -> Result<(), Error> {
        chunk
            .check(&self.world)
            .map_err(|cause| Error::Generator { chunk: chunk.id(), source: cause.into() })?;
        let (mut draft, leaves) = (self.world.draft()?, self.world.chunk_grid().leaves(chunk.id()));
        let mut filled = Vec::new();
        for (id, eighths) in leaves {
            // A mapblock that was finished stays as it is, so workers may go on changing it.
            filled.push((id, eighths & land::unfinished(&self.world, id)));
            draft.put(id, Some(chunk.merged_into(&self.world, id, eighths)?))?;
        }
        self.world.finish_as(draft, Cause::Generator.into(), Writing::Land)?;
        let journal = self.world.journal.get_or_insert_default();
        filled.into_iter().for_each(|(id, eighths)| journal.wrote(id, &Mask::of_eighths(eighths)));
        chunk.features.label(&self.roster.rules.finders, &mut self.world, |_, _, _| true)
    }

    /// What a host with its own storage saves besides each chunk's labels: since when each worker
    /// is enabled, which catch-up needs. A store keeps this by itself.
    pub fn export_state(&self) -> Vec<u8> {
        [&[STATE_FORMAT], self.world.value(roster::VALUE).unwrap_or_default()].concat()
    }

    /// The inverse of [`Engine::export_state`].
    pub fn import_state(&mut self, state: &[u8]) -> Result<(), Error> {
        let state = state.strip_prefix(&[STATE_FORMAT]).ok_or(Error::BadState)?;
        roster::decode(state).ok_or(Error::BadState)?;
        self.roster.is_stale = true;
        self.world.set_own_value(roster::VALUE, Some(state))
    }

    /// One frame's work, which never waits for kernels or the disk: it publishes finished batches,
    /// calls listeners and after-hooks, follows the players, and hands new work over.
    ///
    /// Time going back is an error, and the tick does nothing. Any other error is of earlier work,
    /// such as a commit that met a full disk, and the tick was done all the same.
    pub fn tick(&mut self, time: GameTime) -> Result<(), Error> {
        let _span = tracing::debug_span!("tick").entered();
        let start = Instant::now();
        self.world.set_time(time)?;
        self.world.now.views.clear();
        self.rounds.count_tick();
        let budget = self.options.tick_budget;
        // Half each, so that neither keeps the other from ever having a turn.
        let committing = self.advance_commit(start.checked_add(budget / 2));
        self.note(committing);
        self.take_reports(start.checked_add(budget))?;

        if self.roster.is_unsettled(&self.world) {
            let settled = self.roster.settle(&mut self.world, self.options.interval);
            self.note(settled);
            self.schedule.scan_all_again();
        }
        self.take_in_arrivals();
        self.take_in_changes();
        self.release_indices();
        self.schedule.scan(&self.world, &self.roster.enabled, &self.tracking);
        let committing = self.begin_commit_if_due();
        self.note(committing);
        self.begin_round()?;
        self.errors.pop_front().map_or(Ok(()), Err)
    }

    /// Waits until all that was due at the last tick is generated, visited and published, and
    /// every job has ended. Chunks that it generates arrive in the next tick.
    pub fn drain(&mut self) -> Result<(), Error> {
        let _span = tracing::debug_span!("drain").entered();
        while !self.schedule.scan(&self.world, &self.roster.enabled, &self.tracking) {}
        loop {
            self.take_reports(None)?;
            if !self.has_work() {
                return self.errors.pop_front().map_or(Ok(()), Err);
            }
            if self.room_for_work().is_none() {
                self.commit()?;
            }
            self.begin_round()?;
        }
    }

    /// Ends the engine's threads and gives the world back. Work that is not published is dropped,
    /// and is due again at the next start.
    pub fn into_world(self) -> World {
        let Engine { pipeline, mut world, .. } = self;
        drop(pipeline);
        world.journal = None;
        world.now.protection = None;
        world
    }

    fn start(options: EngineOptions, mut world: World) -> Result<Engine, Error> {
        world.journal = Some(Journal::default());
        let commits = Commits::starting_at(world.time() + options.commit_interval);
        Ok(Engine {
            pipeline: Pipeline::start(&options)?,
            roster: Roster::default(),
            tracking: Tracking::new(&options.tracker, world.chunk_grid(), options.bounds),
            land: Land::new(&world, options.interval),
            schedule: Schedule::new(options.interval),
            rounds: Rounds::new(),
            woken: Woken::new(),
            protected: Protected::default(),
            jobs: Jobs::default(),
            lending: Lending::default(),
            next_page_to_release: 0,
            commits,
            totals: Totals::default(),
            tier_listeners: Listeners::default(),
            errors: VecDeque::new(),
            world,
            options,
        })
    }

    /// Keeps an error for a tick to return.
    fn note(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            tracing::error!("{error}");
            if self.errors.len() < MAX_ERRORS {
                self.errors.push_back(error);
            }
        }
    }
}
