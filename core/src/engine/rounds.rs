//! The tasks that are formed and not yet published, and the round that is at work on them.
//!
//! [`Rounds`] is the one owner of "a round is in flight". Only it starts and ends the world's record
//! of what the host writes meanwhile.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashSet;
use voxherd_storage::labels::Kind;

use super::pipeline::{Batch, Formed, MAX_SHARES, MAX_TASKS, Round, SHARE_TASKS, Taken, Task};
use super::{Engine, stopped};
use crate::exec::{LeafCells, Reach};
use crate::world::Flight;
use crate::{ChunkId, Error, World};

/// Generating has a part of each share, so that neither it nor the workers starve the other.
const GENERATE_TASKS: usize = 8;
const CHUNKS_PER_GENERATE_TASK: usize = 4;

/// Only a tick can start a round, so the threads wait from the end of one to the next tick. While
/// work is queued, rounds grow until that wait is a small part of them. They shrink again when they
/// last so long that a chunk which a player has just reached would wait.
const TICKS_IN_A_ROUND: std::ops::RangeInclusive<u32> = 3..=8;

pub(super) struct Rounds {
    /// In order.
    tasks: VecDeque<Formed>,
    state: State,
    /// The workers changed after `tasks` were formed, so what fails in those is tried again.
    are_outdated: bool,
    /// How many shares of tasks the next round gets.
    shares: usize,
    /// The ticks since the round in flight began.
    ticks: u32,
    /// Ends the round in flight early.
    hurry: Arc<AtomicBool>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    InFlight,
    /// Each task builds on those before it, so after one that cannot be published the rest of the
    /// round is dropped, and done again.
    Abandoned,
}

impl Rounds {
    pub(super) fn new() -> Rounds {
        Rounds {
            tasks: VecDeque::new(),
            state: State::Idle,
            are_outdated: false,
            shares: 1,
            ticks: 0,
            hurry: Arc::default(),
        }
    }

    /// Whether the pipeline has nothing more to report.
    pub(super) fn is_idle(&self) -> bool {
        self.state == State::Idle
    }

    pub(super) fn count_tick(&mut self) {
        self.ticks = self.ticks.saturating_add(1);
    }

    /// The task that the next report is about, unless the round is abandoned.
    pub(super) fn next_task(&self) -> Option<Formed> {
        self.tasks.front().filter(|_| self.state == State::InFlight).cloned()
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().map(|formed| &*formed.task)
    }

    /// Adds a task for the next round.
    pub(super) fn push(&mut self, task: Task) {
        self.tasks.push_back(task.into());
    }

    /// Workers are woken, and only a new round can take that up.
    pub(super) fn hurry(&self) {
        self.hurry.store(true, Ordering::Relaxed);
    }

    /// That task is published, or given up.
    pub(super) fn finish_task(&mut self) {
        self.tasks.pop_front();
    }

    /// Lends out what the host has written since the round began. What `publish` itself writes to
    /// the world is not recorded as the host's.
    pub(super) fn with_flight<R>(
        world: &mut World,
        publish: impl FnOnce(&mut World, &mut Flight) -> R,
    ) -> R {
        let mut flight = set_flight(world, None).unwrap_or_default();
        let result = publish(world, &mut flight);
        set_flight(world, Some(flight));
        result
    }

    pub(super) fn abandon(&mut self, world: &mut World) {
        self.state = State::Abandoned;
        set_flight(world, None);
    }

    /// Abandons the round, since its next task conflicts with what the host did. That task goes on
    /// to its next attempt. So do the others where the host is busy, or each would cost a round.
    pub(super) fn do_again(&mut self, world: &mut World) {
        let flight = set_flight(world, None).unwrap_or_default();
        let cells = flight.written.into_iter().filter_map(|(id, it)| Some((id, it.cells?)));
        let written = Arc::new(LeafCells::from_iter(cells));
        let near = written.keys().map(|id| Reach::all_round(1).around(id.cells()));
        let busy: HashSet<ChunkId> = near.flat_map(|it| world.chunk_grid().chunks_in(it)).collect();
        for (place, formed) in self.tasks.iter_mut().enumerate() {
            if place == 0 || formed.task.taken().iter().any(|chunk| busy.contains(&chunk.id)) {
                formed.attempt = formed.attempt.next(&written);
            }
        }
        self.abandon(world);
    }

    /// The round's last report is in. Returns whether the last of the outdated tasks is done now.
    pub(super) fn end(&mut self, world: &mut World, is_work_queued: bool) -> bool {
        self.state = State::Idle;
        set_flight(world, None);
        // A drain takes no tick, and then what is in a round does not depend on timing.
        if !is_work_queued || self.ticks == 0 || self.ticks > *TICKS_IN_A_ROUND.end() {
            self.shares = self.shares.div_ceil(2);
        } else if self.ticks < *TICKS_IN_A_ROUND.start() && self.tasks.is_empty() {
            self.shares = MAX_SHARES.min(2 * self.shares);
        }
        self.are_outdated && self.tasks.is_empty()
    }

    pub(super) fn workers_changed(&mut self) {
        self.are_outdated = !self.tasks.is_empty();
    }

    fn begin(&mut self, world: &mut World) {
        self.state = State::InFlight;
        self.ticks = 0;
        set_flight(world, Some(Flight::default()));
    }
}

fn set_flight(world: &mut World, flight: Option<Flight>) -> Option<Flight> {
    std::mem::replace(&mut world.journal.get_or_insert_default().flight, flight)
}

impl Engine {
    /// Starts a round if none is in flight, there is work, and memory allows.
    pub(super) fn begin_round(&mut self) -> Result<(), Error> {
        let can_begin = self.rounds.is_idle() && self.has_work();
        let Some(max_bytes) = self.room_for_work().filter(|_| can_begin) else {
            return Ok(());
        };
        self.rounds.tasks.retain(|formed| !self.jobs.is_stopped(&formed.task));
        if self.rounds.tasks.is_empty() {
            (0..self.rounds.shares).for_each(|_| self.form_share());
        }
        // They go first, unless older ones are left.
        if !self.rounds.tasks().any(Task::is_woken) {
            for batch in self.woken_batches().into_iter().rev() {
                self.rounds.tasks.push_front(Task::Visit(batch).into());
            }
        }
        let woken = self.rounds.tasks().filter(|task| task.is_woken()).count();
        self.rounds.hurry = Arc::default();
        // The pipeline cannot add columns, and a custom worker may name any registered tag.
        let tags: BTreeSet<String> = self.world.tags().map(str::to_owned).collect();
        for tag in &tags {
            self.world.now.state.labels.ensure_key(Kind::Label, tag);
        }
        let round = Round {
            world: self.world.snapshot(),
            tasks: self.rounds.tasks.iter().take(MAX_TASKS).cloned().collect(),
            parked: Arc::clone(&self.schedule.parked),
            tags,
            finders: self.roster.rules.finders.clone(),
            max_bytes,
            hurry: Arc::clone(&self.rounds.hurry),
            // As many others as woken ones, so that neither kind starves.
            least_tasks: 2 * woken,
        };
        self.pipeline.rounds.send(round).map_err(stopped)?;
        self.rounds.begin(&mut self.world);
        Ok(())
    }

    pub(super) fn has_work(&self) -> bool {
        !self.rounds.tasks.is_empty() || self.is_work_queued() || self.has_woken_work()
    }

    /// Under `no_copy`, it is the host who takes chunks from the queue.
    pub(super) fn is_work_queued(&self) -> bool {
        let has_any = self.schedule.queue.len() + self.land.queue.len() > 0 || self.jobs.has_work();
        has_any && !self.options.no_copy
    }

    /// A chunk as it is now, unless it cannot be worked.
    pub(super) fn taken(&self, id: ChunkId) -> Option<Taken> {
        let index = self.world.state.labels.index(id)?;
        Some(Taken { id, index, tier: self.schedule.tier(index)? })
    }

    /// What goes into a task depends on the queues alone, never on threads or memory. Tasks that a
    /// round does not reach stay as they are for the next.
    fn form_share(&mut self) {
        let first = self.rounds.tasks.len();
        while self.rounds.tasks.len() < first + GENERATE_TASKS && self.land.queue.len() > 0 {
            let chunks =
                std::iter::from_fn(|| self.land.queue.pop()).take(CHUNKS_PER_GENERATE_TASK);
            self.rounds.push(Task::Generate(chunks.collect()));
        }
        self.next_pieces().into_iter().for_each(|piece| self.rounds.push(Task::Piece(piece)));
        let time = self.world.time();
        while self.rounds.tasks.len() < first + SHARE_TASKS && self.schedule.queue.len() > 0 {
            let mut chunks = Vec::new();
            while chunks.len() < self.options.batch_chunks
                && let Some(id) = self.schedule.queue.pop()
            {
                chunks.extend(self.taken(id).inspect(|it| self.schedule.taken(it.index, time)));
            }
            let workers = Arc::clone(&self.roster.enabled);
            self.rounds.push(Task::Visit(Batch { time, chunks, workers, woken: None }));
        }
    }
}
