//! Hands jobs to the pipeline, and takes its reports back.

use std::sync::Arc;
use std::time::Instant;

use voxherd_storage::labels::{ColumnKey, Kind};

use super::pipeline::{Batch, Chore, Failure, Finished, Job, ROUND_JOBS, Report, Round, Taken};
use super::publish::publish;
use super::{Engine, is_ready, stopped};
use crate::rules::WORKER_FAILED;
use crate::world::{Flight, guarded};
use crate::{Cause, CellBox, ChunkId, Error, LeafId, World};

/// Generating has a share of each round, so that neither it nor the workers starve the other.
const GENERATE_JOBS: usize = 8;
const CHUNKS_PER_GENERATE_JOB: usize = 4;

impl Engine {
    /// Starts a round if none is in flight, there is work, and memory allows.
    pub(super) fn begin_round(&mut self) -> Result<(), Error> {
        let Some(max_bytes) = self.room_for_work().filter(|_| !self.in_flight && self.has_work())
        else {
            return Ok(());
        };
        if self.jobs.is_empty() {
            self.form_jobs();
        }
        // The pipeline cannot add columns, and a custom worker may name any registered tag.
        let tags: std::collections::BTreeSet<String> =
            self.world.tags().map(str::to_owned).collect();
        for tag in &tags {
            self.world.now.state.labels.ensure_key(Kind::Label, tag);
        }
        let (jobs, parked) =
            (self.jobs.iter().cloned().collect(), Arc::clone(&self.schedule.parked));
        let finders = self.roster.rules.finders.clone();
        self.pipeline
            .rounds
            .send(Round { world: self.world.snapshot(), jobs, parked, tags, finders, max_bytes })
            .map_err(stopped)?;
        self.in_flight = true;
        self.set_flight(Some(Flight::default()));
        Ok(())
    }

    pub(super) fn has_work(&self) -> bool {
        !self.jobs.is_empty() || self.schedule.queue.len() + self.land.queue.len() > 0
    }

    /// What goes into a job depends on the queues alone, never on threads or memory. Jobs that a
    /// round does not reach stay as they are for the next.
    fn form_jobs(&mut self) {
        while self.jobs.len() < GENERATE_JOBS && self.land.queue.len() > 0 {
            let chunks = std::iter::from_fn(|| self.land.queue.pop()).take(CHUNKS_PER_GENERATE_JOB);
            self.jobs.push_back(Arc::new(Job::Generate(chunks.collect())));
        }
        let time = self.world.time();
        while self.jobs.len() < ROUND_JOBS && self.schedule.queue.len() > 0 {
            let mut chunks = Vec::new();
            while let Some(id) = (chunks.len() < self.options.batch_chunks)
                .then(|| self.schedule.queue.pop())
                .flatten()
            {
                if let Some(index) = self.world.state.labels.index(id) {
                    self.schedule.taken(index, time);
                    chunks.extend(self.schedule.tier(index).map(|tier| Taken { id, index, tier }));
                }
            }
            self.jobs.push_back(Arc::new(Job::Visit(Batch {
                time,
                chunks,
                workers: Arc::clone(&self.roster.enabled),
            })));
        }
    }

    /// Publishes finished jobs: those that are ready, until `deadline`; or with `None`, the whole round.
    pub(super) fn take_reports(&mut self, deadline: Option<Instant>) -> Result<(), Error> {
        while self.in_flight && (deadline.is_none() || is_ready(&self.pipeline.reports)) {
            let began = Instant::now();
            match self.pipeline.reports.recv().map_err(stopped)? {
                Report::EndOfRound => {
                    self.in_flight = false;
                    self.set_flight(None);
                    if self.jobs_are_outdated && self.jobs.is_empty() {
                        self.retry_failures();
                    }
                }
                // Each job builds on those before it, so after one that failed the rest are done again.
                _ if self.world.journal.as_ref().is_none_or(|j| j.flight.is_none()) => {}
                Report::Finished(finished) => self.take_finished(finished),
                Report::Failed(failure) => self.take_failure(failure),
            }
            // The next job will take about as long as this one did.
            if deadline.is_some_and(|deadline| Instant::now() + began.elapsed() >= deadline) {
                break;
            }
        }
        Ok(())
    }

    fn take_finished(&mut self, mut finished: Box<Finished>) {
        let (Some(job), Some(flight)) = (self.jobs.front().cloned(), self.set_flight(None)) else {
            return;
        };
        // The host has saved one cell of a pair as it was, so the other must not change either.
        // The job stays, and the next round does it again without what is gone.
        if finished.effects.moved.iter().any(|&(id, eighths)| flight.evicted(id, eighths)) {
            return self.pipeline.offer(Chore::Drop(finished));
        }
        let cause = if matches!(*job, Job::Generate(_)) { Cause::Generator } else { Cause::Worker };
        let changes = match publish(&mut self.world, &flight, &mut finished, cause) {
            Ok(changes) => changes,
            Err(error) => return self.take_failure(error.into()),
        };
        self.jobs.pop_front();
        if let Job::Generate(chunks) = &*job {
            self.land.done.extend(chunks);
        }
        let effects = &mut finished.effects;
        for features in &effects.generated {
            let may_set = |world: &World, chunk, tag: &str| {
                let table = &world.state.labels;
                !table
                    .key(Kind::Label, tag)
                    .zip(table.index(chunk))
                    .is_some_and(|(key, index)| flight.overrides(key, index))
            };
            let labelled = features.label(&self.roster.rules.finders, &mut self.world, may_set);
            self.note(labelled);
        }
        for &(chunk, worker) in &effects.failures {
            self.park(chunk, worker);
            // The host may already have mended what the worker failed on.
            if self.world.chunk_grid().leaves(chunk.id).any(|(id, set)| flight.wrote_in(id, set)) {
                self.schedule.unpark(chunk.index);
            }
        }
        self.set_flight(Some(flight));
        self.totals.add(effects);
        std::mem::take(&mut effects.errors).into_iter().for_each(|error| self.note(Err(error)));

        changes.iter().for_each(|change| self.world.listeners.call(change, &self.world.now));
        self.world.caller = Cause::Hook;
        for run in &effects.runs {
            if let Some(hook) = &run.member.worker.spec().hooks.after {
                run.visits.iter().for_each(|visit| {
                    drop(guarded("an after-hook", || hook(visit, &mut self.world)))
                });
            }
        }
        self.world.caller = Cause::Host;
        self.pipeline.offer(Chore::Drop(Box::new((finished, changes))));
    }

    /// The new version of a worker may succeed where the old one failed, and one that is gone must
    /// not keep `worker_failed` on a chunk.
    pub(super) fn retry_failures(&mut self) {
        self.schedule.unpark_all();
        self.jobs_are_outdated = !self.jobs.is_empty();
    }

    /// Parks what is to blame, so that the job can be done again without it, and ends the round.
    fn take_failure(&mut self, Failure { error, worker }: Failure) {
        self.set_flight(None);
        match self.jobs.front().cloned().as_deref() {
            Some(Job::Visit(batch)) => {
                let grid = self.world.chunk_grid();
                let is_suspect = |chunk: ChunkId| match (worker.as_deref(), &error) {
                    (Some((_, chunks)), _) => chunks.contains(&chunk),
                    (None, Error::Damage(damage)) => {
                        reach_of_damage(damage.leaf).intersection(grid.cells(chunk)).is_some()
                    }
                    _ => true,
                };
                let worker = worker.as_deref().map(|(key, _)| *key);
                // If blaming narrowly parks nothing new, the same error would come again.
                if !self.blame(batch, worker, is_suspect)
                    && !self.blame(batch, worker, |_| true)
                    && !self.blame(batch, None, |_| true)
                {
                    self.jobs.pop_front();
                }
            }
            Some(Job::Generate(chunks)) => {
                self.land.done.extend(chunks);
                self.jobs.pop_front();
            }
            None => {}
        }
        self.note(Err(error));
    }

    /// Fails one worker or all, on some of a batch's chunks. Returns whether any had not failed yet.
    fn blame(
        &mut self,
        batch: &Batch,
        worker: Option<ColumnKey>,
        is_suspect: impl Fn(ChunkId) -> bool,
    ) -> bool {
        let mut any = false;
        for &chunk in batch.chunks.iter().filter(|chunk| is_suspect(chunk.id)) {
            let workers = batch.workers.iter().map(|(member, _)| member.due.visits);
            for key in workers.filter(|key| worker.is_none_or(|worker| worker == *key)) {
                any |= self.schedule.park(chunk.index, key);
            }
            self.totals.all.failures += 1;
            let labelled = self.world.set_label(chunk.id, WORKER_FAILED, Some(batch.time));
            self.note(labelled);
        }
        any
    }

    /// A chunk that has been unloaded meanwhile is tried again when it comes back.
    fn park(&mut self, chunk: Taken, worker: ColumnKey) {
        if self.schedule.tier(chunk.index).is_some() {
            self.schedule.park(chunk.index, worker);
        }
    }

    fn set_flight(&mut self, flight: Option<Flight>) -> Option<Flight> {
        std::mem::replace(&mut self.world.journal.get_or_insert_default().flight, flight)
    }
}

/// Masks reach from a chunk's leaves into their neighbours, and those neighbours' masks further.
fn reach_of_damage(leaf: LeafId) -> CellBox {
    CellBox::new(leaf.corner().offset([-64; 3]), leaf.corner().offset([95; 3]))
}
