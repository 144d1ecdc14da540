//! Commits, off the host's thread, and the brake that keeps memory within its budget.

use std::time::Instant;

use super::pipeline::Chore;
use super::{Engine, is_ready, stopped};
use crate::world::Committed;
use crate::{Error, GameTime};

/// Leaves that are swapped for their stored twins between two looks at the clock.
const STEP: usize = 64;

pub(super) struct Commits {
    state: State,
    next_at: GameTime,
    /// Since a commit failed, and until one succeeds.
    pub(super) paused: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Idle,
    Writing,
    /// Durable; its leaves' memory is being given up, a few in each tick.
    Finishing(Committed),
}

impl Commits {
    pub(super) fn starting_at(next_at: GameTime) -> Commits {
        Commits { next_at, state: State::Idle, paused: false }
    }
}

impl Engine {
    /// Makes everything that is published durable, and returns when it is. Call
    /// [`Engine::drain`] first to include the work that is due.
    pub fn commit(&mut self) -> Result<(), Error> {
        // One that is under way would only write the same leaves again. This commit repeats it if it fails.
        let _ = self.advance_commit(None);
        self.world.commit().inspect_err(|_| self.commits.paused = true)?;
        self.commits.paused = false;
        Ok(())
    }

    /// Takes a commit that is under way further: until `deadline`, or with `None` to its end.
    pub(super) fn advance_commit(&mut self, deadline: Option<Instant>) -> Result<(), Error> {
        if let State::Writing = self.commits.state {
            let channel = &self.pipeline.committed;
            let result = match deadline {
                Some(_) if !is_ready(channel) => return Ok(()),
                _ => channel.recv().map_err(stopped)?,
            };
            (self.commits.state, self.commits.paused) = (State::Idle, result.is_err());
            self.commits.state = State::Finishing(result?);
            self.totals.all.commits += 1;
        }
        if let State::Finishing(mut committed) = std::mem::take(&mut self.commits.state) {
            while !self.world.finish_commit(&mut committed, STEP) {
                if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    self.commits.state = State::Finishing(committed);
                    return Ok(());
                }
            }
            self.pipeline.offer(Chore::Drop(Box::new(committed)));
        }
        Ok(())
    }

    /// Starts a commit if its time has come, or if memory is filling up.
    pub(super) fn begin_commit_if_due(&mut self) -> Result<(), Error> {
        let Some(budget) = self.world.memory_budget() else {
            return Ok(());
        };
        let filling = self.world.uncommitted_bytes() > budget / 4 && !self.commits.paused;
        if matches!(self.commits.state, State::Idle)
            && (filling || self.world.time() >= self.commits.next_at)
        {
            self.commits.next_at = self.world.time() + self.options.commit_interval;
            if let Some(job) =
                self.world.begin_commit().inspect_err(|_| self.commits.paused = true)?
            {
                self.pipeline.commits.send(job).map_err(stopped)?;
                self.commits.state = State::Writing;
            }
        }
        Ok(())
    }

    /// The bytes that a round may produce, or `None` if work must wait for a commit.
    pub(super) fn room_for_work(&self) -> Option<usize> {
        let Some(budget) = self.world.memory_budget() else {
            return Some(self.options.memory);
        };
        let has_room = !self.commits.paused && self.world.uncommitted_bytes() <= budget / 2;
        has_room.then(|| self.options.memory.min(budget / 2))
    }
}
