//! Takes the pipeline's reports: publishes what is finished, and parks what failed.

use std::time::Instant;

use voxherd_storage::labels::{ColumnKey, Kind};

use super::pipeline::{Batch, Chore, Failure, Finished, Job, Report, Taken};
use super::publish::publish;
use super::rounds::Rounds;
use super::{Engine, is_ready, stopped};
use crate::rules::WORKER_FAILED;
use crate::world::{Flight, guarded};
use crate::{Cause, CellBox, Change, ChunkId, Error, Finder, LeafId, World};

/// What publishing a job leaves to do.
struct Published {
    changes: Vec<Change>,
    /// For each of its failures, whether the host has written there since, and may have fixed it.
    may_be_fixed: Vec<bool>,
}

impl Engine {
    /// Publishes finished jobs: those that are ready, until `deadline`; or with `None`, the whole round.
    pub(super) fn take_reports(&mut self, deadline: Option<Instant>) -> Result<(), Error> {
        while !self.rounds.is_idle() && (deadline.is_none() || is_ready(&self.pipeline.reports)) {
            let began = Instant::now();
            match (self.pipeline.reports.recv().map_err(stopped)?, self.rounds.next_job()) {
                (Report::EndOfRound, _) => {
                    let is_work_queued = self.is_work_queued();
                    let are_outdated_jobs_done = self.rounds.end(&mut self.world, is_work_queued);
                    if are_outdated_jobs_done {
                        self.retry_failures();
                    }
                }
                (_, None) => {}
                (Report::Finished(finished), Some(job)) => self.take_finished(&job, finished),
                (Report::Failed(failure), Some(job)) => self.take_failure(&job, failure),
            }
            // The next job will take about as long as this one did.
            if deadline.is_some_and(|deadline| Instant::now() + began.elapsed() >= deadline) {
                break;
            }
        }
        Ok(())
    }

    fn take_finished(&mut self, job: &Job, mut finished: Box<Finished>) {
        let cause = if matches!(job, Job::Generate(_)) { Cause::Generator } else { Cause::Worker };
        let finders = &self.roster.rules.finders;
        let publish = |world: &mut World, flight: &Flight| {
            publish_job(world, flight, &mut finished, cause, finders)
        };
        let Published { changes, may_be_fixed } =
            match Rounds::with_flight(&mut self.world, publish) {
                Ok(Some(published)) => published,
                Ok(None) => {
                    self.rounds.abandon(&mut self.world);
                    return self.pipeline.offer(Chore::Drop(finished));
                }
                Err(error) => return self.take_failure(job, error.into()),
            };
        self.rounds.finish_job();
        if let Job::Generate(chunks) = job {
            self.land.done.extend(chunks);
        }
        let effects = &mut finished.effects;
        for (&(chunk, worker), may_be_fixed) in effects.failures.iter().zip(may_be_fixed) {
            self.park(chunk, worker);
            if may_be_fixed {
                self.schedule.unpark(chunk.index);
            }
        }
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
        self.rounds.workers_changed();
    }

    /// Parks what is to blame, so that the job can be done again without it, and ends the round.
    fn take_failure(&mut self, job: &Job, Failure { error, worker }: Failure) {
        self.rounds.abandon(&mut self.world);
        match job {
            Job::Visit(batch) => {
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
                    self.rounds.finish_job();
                }
            }
            Job::Generate(chunks) => {
                self.land.done.extend(chunks);
                self.rounds.finish_job();
            }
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
}

/// `None` if the job must be done again.
fn publish_job(
    world: &mut World,
    flight: &Flight,
    job: &mut Finished,
    cause: Cause,
    finders: &[Finder],
) -> Result<Option<Published>, Error> {
    // The host has saved one cell of a pair as it was, so the other must not change either. The next
    // round does the job again without what is gone.
    if job.effects.moved.iter().any(|&(id, eighths)| flight.evicted(id, eighths)) {
        return Ok(None);
    }
    let changes = publish(world, flight, job, cause)?;
    let may_set = |world: &World, chunk, tag: &str| {
        let table = &world.state.labels;
        let label = table.key(Kind::Label, tag).zip(table.index(chunk));
        !label.is_some_and(|(key, index)| flight.overrides(key, index))
    };
    for features in &job.effects.generated {
        job.effects.errors.extend(features.label(finders, world, may_set).err());
    }
    let is_written =
        |chunk: ChunkId| world.chunk_grid().leaves(chunk).any(|(id, set)| flight.wrote_in(id, set));
    let may_be_fixed = job.effects.failures.iter().map(|(chunk, _)| is_written(chunk.id)).collect();
    Ok(Some(Published { changes, may_be_fixed }))
}

/// Masks reach from a chunk's leaves into their neighbours, and those neighbours' masks further.
fn reach_of_damage(leaf: LeafId) -> CellBox {
    CellBox::new(leaf.corner().offset([-64; 3]), leaf.corner().offset([95; 3]))
}
