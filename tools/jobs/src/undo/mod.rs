//! Takes back the last job that changed a world in place.

mod merge;

use std::collections::BTreeMap;

use rayon::prelude::*;
use voxherd_storage::MapblockPos;
use voxherd_worlds::log::Update;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::undo::{History, Listed, UndoFile, Undone, Versions, settle_before};
use voxherd_worlds::seam::{Blob, Change, Players, SavedWorld, SlotChange, Transaction};
use voxherd_worlds::{BlockSet, Job, JobError, UndoWarning, Warning};

use self::merge::Outcome;

/// Takes back all of the last job that is still as the job left it, all or nothing. With `again`,
/// that is the last job whose undo had to leave newer work.
pub fn undo(
    world: &dyn SavedWorld,
    job: &Job,
    again: bool,
    destination: &Destination,
) -> Result<Undone, JobError> {
    world.check(job)?;
    let mut warnings = Vec::new();
    job.warn_all(&mut warnings, world.warnings())?;
    settle_before(world, job, destination, &mut warnings)?;
    let (record, has_later_job) = History::of(world, job).newest(again)?;
    record.verify(job)?;
    if has_later_job {
        job.warn(&mut warnings, UndoWarning::LaterJobHasNoRecord)?;
    }
    let mut undone = match world.editor() {
        Some(editor) => editor.take_back(&record, job, destination)?,
        None => take_back(world, &record, job, destination)?,
    };
    undone.command = record.manifest.command;
    undone.notes.begin_with(warnings);
    undone.notes.damaged.sort();
    undone.notes.damaged.dedup();
    Ok(undone)
}

/// Deletes all records of a world, unless that is a dry run, and returns them.
pub fn forget(
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Listed>, JobError> {
    let mut history = History::of(world, job);
    if history.is_unsettled() && !history.has_damaged_intent() {
        settle_before(world, job, destination, warnings)?;
    }
    let records = history.list()?;
    if let Destination::InPlace { .. } = destination {
        history.forget()?;
    }
    Ok(records)
}

fn take_back(
    world: &dyn SavedWorld,
    record: &UndoFile,
    job: &Job,
    destination: &Destination,
) -> Result<Undone, JobError> {
    let mut undone = Undone::default();
    let mut transaction = Transaction::begin(world, job, destination, &mut undone.notes.warnings)?;
    record.check_world(world, transaction.records())?;
    transaction.use_up(record)?;
    let slots = &record.manifest.players;
    if !slots.is_empty() {
        transaction.change_players(world, |players| plan_players(players, slots, &mut undone))?;
    }
    job.start("undoing", Some(record.manifest.entries));
    let mut unwritten = Unwritten::of(record, &transaction)?;
    for part in record.parts() {
        job.check_cancel()?;
        let part = part?;
        job.advance(part.len() as u64);
        take_back_part(&transaction, record, part, job, &mut unwritten, &mut undone)?;
    }
    transaction.commit_undo(job, &mut undone)?;
    Ok(undone)
}

/// What a dry run would have written, of the records that the job wrote more than once.
/// Each is `None` until the first of those writes is taken back.
struct Unwritten(BTreeMap<MapblockPos, Option<Option<Blob>>>);

impl Unwritten {
    fn of(record: &UndoFile, transaction: &Transaction) -> Result<Unwritten, JobError> {
        let mut twice = BTreeMap::new();
        if transaction.is_dry_run() {
            let mut seen = BlockSet::default();
            for part in record.parts() {
                twice.extend(
                    part?
                        .into_iter()
                        .filter(|(pos, _)| !seen.insert(*pos))
                        .map(|(pos, _)| (pos, None)),
                );
            }
        }
        Ok(Unwritten(twice))
    }
}

fn take_back_part(
    transaction: &Transaction,
    record: &UndoFile,
    part: Vec<Update>,
    job: &Job,
    unwritten: &mut Unwritten,
    undone: &mut Undone,
) -> Result<(), JobError> {
    let records = transaction.records();
    let mut stored = records.get(&Vec::from_iter(part.iter().map(|(pos, _)| *pos)))?;
    for ((pos, _), now) in part.iter().zip(&mut stored) {
        if let Some(Some(planned)) = unwritten.0.get(pos) {
            now.clone_from(planned);
        }
    }
    let merge = |((pos, entry), now): (&Update, &Option<_>)| {
        let versions = Versions::decode(entry).ok_or_else(|| record.senseless())?;
        merge::merge(records.codec(), *pos, versions, now.as_ref())
            .ok_or_else(|| record.senseless())
    };
    let outcomes: Result<Vec<Outcome>, JobError> =
        job.pool.install(|| part.par_iter().zip(&stored).map(merge).collect());
    for (((pos, _), now), outcome) in part.into_iter().zip(stored).zip(outcomes?) {
        undone.cells_changed += outcome.cells_changed;
        undone.light_is_old |= outcome.light_is_old;
        undone.kept.merge(outcome.kept);
        undone.notes.add_damaged(Vec::from_iter(outcome.damaged));
        let Some(wanted) = outcome.wanted else { continue };
        undone.blocks.insert(pos);
        match (&now, &wanted) {
            (Some(_), Some(Err(_))) => {
                transaction.put_back(pos, now.as_ref(), Change::Delete)?;
                transaction.put_back(pos, None, Change::Insert(None))?;
            }
            (_, Some(Ok(bytes))) if outcome.is_merged => {
                transaction.put(pos, Change::Update(bytes))?
            }
            _ => transaction.put_back(
                pos,
                now.as_ref(),
                Change::to(wanted.as_ref(), now.is_some()),
            )?,
        }
        unwritten.0.entry(pos).and_modify(|planned| *planned = Some(wanted));
    }
    Ok(())
}

/// The changes that take back those of `slots` that are as the job left them.
fn plan_players(
    players: &dyn Players,
    slots: &[SlotChange],
    undone: &mut Undone,
) -> Result<Vec<SlotChange>, JobError> {
    let mut open = BTreeMap::from_iter(slots.iter().map(|change| (&change.slot, change)));
    let mut changes = Vec::new();
    players.read(&mut |slot, bytes| {
        let Some(change) = open.get(&slot) else { return Ok(()) };
        // A server writes a stack in its own way, which may not be the job's.
        let now = players.stack(bytes);
        if now == players.stack(&change.new) {
            changes.push(SlotChange { old: bytes.to_vec(), ..change.reversed() });
        } else if now != players.stack(&change.old) {
            return Ok(());
        }
        open.remove(&slot);
        Ok(())
    })?;
    undone.stacks_changed = changes.len() as u64;
    undone.slots_kept = open.into_keys().cloned().collect();
    Ok(changes)
}
