//! The jobs that are formed and not yet published, and the round that is at work on them.
//!
//! [`Rounds`] is the one owner of "a round is in flight". Only it starts and ends the world's record
//! of what the host writes meanwhile.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use voxherd_storage::labels::Kind;

use super::pipeline::{Batch, Job, MAX_SHARES, Round, SHARE_JOBS, Taken};
use super::{Engine, stopped};
use crate::world::Flight;
use crate::{Error, World};

/// Generating has a part of each share, so that neither it nor the workers starve the other.
const GENERATE_JOBS: usize = 8;
const CHUNKS_PER_GENERATE_JOB: usize = 4;

/// Only a tick can start a round, so the threads wait from the end of one to the next tick. While
/// work is queued, rounds grow until that wait is a small part of them. They shrink again when they
/// last so long that a chunk which a player has just reached would wait.
const TICKS_IN_A_ROUND: std::ops::RangeInclusive<u32> = 3..=8;

pub(super) struct Rounds {
    /// In order.
    jobs: VecDeque<Arc<Job>>,
    state: State,
    /// The workers changed after `jobs` were formed, so what fails in those is tried again.
    are_outdated: bool,
    /// How many shares of jobs the next round gets.
    shares: usize,
    /// The ticks since the round in flight began.
    ticks: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    InFlight,
    /// Each job builds on those before it, so after one that cannot be published the rest of the
    /// round is dropped, and done again.
    Abandoned,
}

impl Rounds {
    pub(super) fn new() -> Rounds {
        Rounds {
            jobs: VecDeque::new(),
            state: State::Idle,
            are_outdated: false,
            shares: 1,
            ticks: 0,
        }
    }

    /// Whether the pipeline has nothing more to report.
    pub(super) fn is_idle(&self) -> bool {
        self.state == State::Idle
    }

    pub(super) fn count_tick(&mut self) {
        self.ticks = self.ticks.saturating_add(1);
    }

    /// The job that the next report is about, unless the round is abandoned.
    pub(super) fn next_job(&self) -> Option<Arc<Job>> {
        self.jobs.front().filter(|_| self.state == State::InFlight).cloned()
    }

    /// That job is published, or given up.
    pub(super) fn finish_job(&mut self) {
        self.jobs.pop_front();
    }

    /// Lends out what the host has written since the round began. What `publish` itself writes to
    /// the world is not recorded as the host's.
    pub(super) fn with_flight<R>(
        world: &mut World,
        publish: impl FnOnce(&mut World, &Flight) -> R,
    ) -> R {
        let flight = set_flight(world, None).unwrap_or_default();
        let result = publish(world, &flight);
        set_flight(world, Some(flight));
        result
    }

    pub(super) fn abandon(&mut self, world: &mut World) {
        self.state = State::Abandoned;
        set_flight(world, None);
    }

    /// The round's last report is in. Returns whether the last of the outdated jobs is done now.
    pub(super) fn end(&mut self, world: &mut World, is_work_queued: bool) -> bool {
        self.state = State::Idle;
        set_flight(world, None);
        // A drain takes no tick, and then what is in a round does not depend on timing.
        if !is_work_queued || self.ticks == 0 || self.ticks > *TICKS_IN_A_ROUND.end() {
            self.shares = self.shares.div_ceil(2);
        } else if self.ticks < *TICKS_IN_A_ROUND.start() && self.jobs.is_empty() {
            self.shares = MAX_SHARES.min(2 * self.shares);
        }
        self.are_outdated && self.jobs.is_empty()
    }

    pub(super) fn workers_changed(&mut self) {
        self.are_outdated = !self.jobs.is_empty();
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
        if self.rounds.jobs.is_empty() {
            (0..self.rounds.shares).for_each(|_| self.form_share());
        }
        // The pipeline cannot add columns, and a custom worker may name any registered tag.
        let tags: BTreeSet<String> = self.world.tags().map(str::to_owned).collect();
        for tag in &tags {
            self.world.now.state.labels.ensure_key(Kind::Label, tag);
        }
        let round = Round {
            world: self.world.snapshot(),
            jobs: self.rounds.jobs.iter().cloned().collect(),
            parked: Arc::clone(&self.schedule.parked),
            tags,
            finders: self.roster.rules.finders.clone(),
            max_bytes,
        };
        self.pipeline.rounds.send(round).map_err(stopped)?;
        self.rounds.begin(&mut self.world);
        Ok(())
    }

    pub(super) fn has_work(&self) -> bool {
        !self.rounds.jobs.is_empty() || self.is_work_queued()
    }

    pub(super) fn is_work_queued(&self) -> bool {
        self.schedule.queue.len() + self.land.queue.len() > 0
    }

    /// What goes into a job depends on the queues alone, never on threads or memory. Jobs that a
    /// round does not reach stay as they are for the next.
    fn form_share(&mut self) {
        let jobs = &mut self.rounds.jobs;
        let first = jobs.len();
        while jobs.len() < first + GENERATE_JOBS && self.land.queue.len() > 0 {
            let chunks = std::iter::from_fn(|| self.land.queue.pop()).take(CHUNKS_PER_GENERATE_JOB);
            jobs.push_back(Arc::new(Job::Generate(chunks.collect())));
        }
        let time = self.world.time();
        while jobs.len() < first + SHARE_JOBS && self.schedule.queue.len() > 0 {
            let mut chunks = Vec::new();
            while chunks.len() < self.options.batch_chunks
                && let Some(id) = self.schedule.queue.pop()
            {
                if let Some(index) = self.world.state.labels.index(id) {
                    self.schedule.taken(index, time);
                    chunks.extend(self.schedule.tier(index).map(|tier| Taken { id, index, tier }));
                }
            }
            let workers = Arc::clone(&self.roster.enabled);
            jobs.push_back(Arc::new(Job::Visit(Batch { time, chunks, workers })));
        }
    }
}
