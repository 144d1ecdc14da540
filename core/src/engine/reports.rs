//! Takes the pipeline's reports: publishes what is finished, and parks what failed.

use std::time::Instant;

use voxherd_storage::labels::{ColumnKey, Kind};

use super::pipeline::{
    Attempt, Batch, Chore, Effects, Failure, Finished, Formed, Report, Taken, Task,
};
use super::publish::publish;
use super::rounds::Rounds;
use super::{Engine, conflicts, is_ready, stopped};
use crate::rules::WORKER_FAILED;
use crate::world::{Flight, guarded};
use crate::{Cause, CellBox, Change, ChunkId, Error, Finder, LeafId, World};

/// What publishing a task leaves to do.
struct Published {
    changes: Vec<Change>,
    /// For each of its failures, whether the host has written there since, and may have fixed it.
    may_be_fixed: Vec<bool>,
}

impl Engine {
    /// Publishes finished tasks: those that are ready, until `deadline`; or with `None`, the whole round.
    pub(super) fn take_reports(&mut self, deadline: Option<Instant>) -> Result<(), Error> {
        while !self.rounds.is_idle() && (deadline.is_none() || is_ready(&self.pipeline.reports)) {
            let began = Instant::now();
            match (self.pipeline.reports.recv().map_err(stopped)?, self.rounds.next_task()) {
                (Report::EndOfRound, _) => {
                    let is_work_queued = self.is_work_queued();
                    let are_outdated_tasks_done = self.rounds.end(&mut self.world, is_work_queued);
                    if are_outdated_tasks_done {
                        self.retry_failures();
                    }
                }
                (report, Some(next)) if self.jobs.is_stopped(&next.task) => {
                    self.rounds.abandon(&mut self.world);
                    self.pipeline.offer(Chore::Drop(Box::new(report)));
                }
                (report, None) => self.pipeline.offer(Chore::Drop(Box::new(report))),
                (Report::Finished(finished), Some(next)) => self.take_finished(next, finished),
                (Report::Failed(failure), Some(next)) => self.take_failure(&next.task, failure),
            }
            // The next task will take about as long as this one did.
            if deadline.is_some_and(|deadline| Instant::now() + began.elapsed() >= deadline) {
                break;
            }
        }
        Ok(())
    }

    fn take_finished(&mut self, Formed { task, attempt }: Formed, mut finished: Box<Finished>) {
        if let Task::Lent(batch, _) = &*task {
            self.rounds.finish_task();
            return self.take_edits(batch, std::mem::take(&mut finished.effects), &finished.before);
        }
        let finders = &self.roster.rules.finders;
        let publish = |world: &mut World, flight: &mut Flight| {
            publish_task(world, flight, &mut finished, &attempt, finders)
        };
        let Published { changes, may_be_fixed } =
            match Rounds::with_flight(&mut self.world, publish) {
                Ok(Some(published)) => published,
                Ok(None) => {
                    self.totals.all.conflicts += 1;
                    self.rounds.do_again(&mut self.world);
                    return self.pipeline.offer(Chore::Drop(finished));
                }
                Err(error) => return self.take_failure(&task, error.into()),
            };
        self.rounds.finish_task();
        let effects = &mut finished.effects;
        match &*task {
            Task::Generate(chunks) => self.land.done.extend(chunks),
            Task::Piece(piece) => self.take_piece(piece, std::mem::take(&mut effects.piece)),
            Task::Visit(_) | Task::Lent(..) => {}
        }
        for (&(chunk, worker), may_be_fixed) in effects.failures.iter().zip(may_be_fixed) {
            self.park(chunk, worker);
            if may_be_fixed {
                self.schedule.unpark(chunk.index);
            }
        }
        changes.iter().for_each(|change| self.world.listeners.call(change, &self.world.now));
        self.conclude(effects);
        self.pipeline.offer(Chore::Drop(Box::new((finished, changes, task))));
    }

    /// What follows once a task's cells and labels are visible.
    pub(super) fn conclude(&mut self, effects: &mut Effects) {
        self.totals.add(effects);
        std::mem::take(&mut effects.errors).into_iter().for_each(|error| self.note(Err(error)));
        self.world.journal.iter_mut().for_each(|journal| journal.wake(|| effects.awake.drain(..)));
        self.world.caller = Cause::Hook;
        for run in &effects.runs {
            if let Some(hook) = &run.member.worker.spec().hooks.after {
                run.visits.iter().for_each(|visit| {
                    drop(guarded("an after-hook", || hook(visit, &mut self.world)))
                });
            }
        }
        self.world.caller = Cause::Host;
    }

    /// The new version of a worker may succeed where the old one failed, and one that is gone must
    /// not keep `worker_failed` on a chunk.
    pub(super) fn retry_failures(&mut self) {
        self.schedule.unpark_all();
        self.rounds.workers_changed();
    }

    /// Parks what is to blame, so that the task can be done again without it, and ends the round.
    fn take_failure(&mut self, task: &Task, Failure { error, worker }: Failure) {
        self.rounds.abandon(&mut self.world);
        match task {
            Task::Visit(batch) => {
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
                let mut has_parked = self.blame(batch, worker, is_suspect);
                if !has_parked {
                    has_parked = self.blame(batch, worker, |_| true);
                }
                if !has_parked {
                    has_parked = self.blame(batch, None, |_| true);
                }
                if !has_parked {
                    self.rounds.finish_task();
                }
            }
            Task::Generate(chunks) => {
                self.land.done.extend(chunks);
                self.rounds.finish_task();
            }
            Task::Lent(batch, _) => {
                self.lending.give_up(batch);
                self.rounds.finish_task();
            }
            Task::Piece(piece) => self.fail_job(piece.job, &error),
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
            let mut is_new = false;
            for key in workers.filter(|key| worker.is_none_or(|worker| worker == *key)) {
                is_new |= self.schedule.park(chunk.index, key);
            }
            any |= is_new;
            // A chunk that is parked already was not tried, so it has not failed again.
            self.totals.all.failures += u64::from(is_new);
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

/// `None` if the task must be done again.
fn publish_task(
    world: &mut World,
    flight: &mut Flight,
    task: &mut Finished,
    attempt: &Attempt,
    finders: &[Finder],
) -> Result<Option<Published>, Error> {
    let conflicts = conflicts::find(world, flight, &task.origin.records);
    if !conflicts.is_empty() {
        let Attempt::Last(_) = attempt else { return Ok(None) };
        conflicts::leave_out(flight, &task.origin.records, conflicts);
    }
    let changes = publish(world, flight, task)?;
    let piece = &mut task.effects.piece;
    for undo in &mut piece.undo {
        if let Some(written) = flight.cells(undo.id) {
            let before = world.simd.count_cells(&undo.cells);
            world.simd.remove_cells(written, &mut undo.cells);
            piece.cells_kept += (before - world.simd.count_cells(&undo.cells)) as u64;
        }
    }
    for &(chunk, key, add) in &piece.labels {
        let state = &mut world.now.state;
        let index = state.labels.ensure_index(chunk);
        if !flight.overrides(key, index) {
            state.labels.set(key, index, add.then_some(state.time));
        }
    }
    let may_set = |world: &World, chunk, tag: &str| {
        let table = &world.state.labels;
        let label = table.key(Kind::Label, tag).zip(table.index(chunk));
        !label.is_some_and(|(key, index)| flight.overrides(key, index))
    };
    for features in &task.effects.generated {
        task.effects.errors.extend(features.label(finders, world, may_set).err());
    }
    let wrote_in = |(id, set)| flight.cells(id).is_some_and(|cells| cells.eighths() & set != 0);
    let is_written = |chunk: ChunkId| world.chunk_grid().leaves(chunk).any(wrote_in);
    let may_be_fixed =
        task.effects.failures.iter().map(|(chunk, _)| is_written(chunk.id)).collect();
    Ok(Some(Published { changes, may_be_fixed }))
}

/// Masks reach from a chunk's leaves into their neighbours, and those neighbours' masks further.
fn reach_of_damage(leaf: LeafId) -> CellBox {
    CellBox::new(leaf.corner().offset([-64; 3]), leaf.corner().offset([95; 3]))
}
