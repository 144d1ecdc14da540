//! `undo`.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use indicatif::{HumanBytes, HumanDuration};
use serde_json::{Value, json};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::seam::undo::{History, Listed, Undone};
use voxherd_worlds::{Job, Notes, UndoWarning};

use super::change::Change;
use super::places::{self, show_list};
use crate::args::UndoArgs;
use crate::console::{Console, counted, slot};
use crate::error::{CliError, Status};
use crate::formats::recognise;
use crate::json::player_slot;

pub(super) fn undo(args: &UndoArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let world = recognise(&args.world)?;
    if args.list {
        return list(&*world, job, console);
    }
    if args.forget {
        return forget(&*world, args, job, console);
    }
    let change = Change::start(&args.world, &args.output, job, console);
    let undone = voxherd_jobs::undo(&*world, job, args.again, &change.destination)?;
    let kept = undone.kept.grouped();
    // The work stands even if nobody can read this.
    let _ = places::show("Cells that have changed since, and stay:", &kept, console);
    let slots =
        undone.slots_kept.iter().map(|at| format!("  {}, {}", at.player, slot(&at.list, at.index)));
    let _ = show_list(
        "Players' slots that have changed since, and stay:",
        slots,
        undone.slots_kept.len(),
        console,
    );
    summarise(&undone, &change);
    let fields = json!({
        "command": undone.command,
        "blocks_changed": undone.blocks.count(),
        "cells_changed": undone.cells_changed,
        "cells_kept": undone.kept.cells(),
        "places": Value::from_iter(kept.iter().map(places::entry)),
        "stacks_changed": undone.stacks_changed,
        "slots_kept": Value::from_iter(undone.slots_kept.iter().map(player_slot)),
        "labels_changed": undone.labels_changed,
        "old_light": undone.light_is_old,
    });
    Ok(change.finish(fields, &undone.notes))
}

fn summarise(undone: &Undone, change: &Change<'_>) {
    let console = change.console;
    console.summary(format_args!(
        "{}: voxherd {}",
        change.verb("Took back", "Would take back"),
        undone.command
    ));
    let others = [
        (undone.stacks_changed, "stack", " in players' inventories"),
        (undone.labels_changed, "label", ""),
    ];
    let others = others.iter().filter(|other| other.0 > 0);
    console.summary(format_args!(
        "{} {} in {}{}.",
        change.verb("Changed", "Would change"),
        counted(undone.cells_changed, "cell"),
        counted(undone.blocks.count(), "block"),
        String::from_iter(
            others.map(|(count, noun, whose)| format!(", and {}{whose}", counted(*count, noun)))
        ),
    ));
    if undone.is_partial() && matches!(change.destination, Destination::InPlace { .. }) {
        console.summary(
            "The record is set aside, with what could not go back. To get that too, remove the \
             newer work, and run `voxherd undo --again`.",
        );
    }
    if undone.light_is_old {
        console
            .summary("The light beside newer work may not fit; `voxherd relight` recomputes it.");
    }
}

fn list(world: &dyn SavedWorld, job: &Job, console: &Console) -> Result<Status, CliError> {
    let history = History::of(world, job);
    let records = history.list()?;
    show_records(&records, console)?;
    console.summary(format_args!("{}, in {}.", amount(&records), history.folder().display()));
    let warnings = Vec::from_iter(history.is_unsettled().then(|| UndoWarning::Unsettled.into()));
    Ok(console.answer(fields(&records), &Notes { warnings, ..Notes::default() }, 0)?)
}

fn forget(
    world: &dyn SavedWorld,
    args: &UndoArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let in_place = Destination::unrecorded(args.output.force());
    let change =
        Change::to(if args.output.is_dry_run() { Destination::DryRun } else { in_place }, console);
    let mut notes = Notes::default();
    let records = voxherd_jobs::forget(world, job, &change.destination, &mut notes.warnings)?;
    console.summary(format_args!(
        "{} {}.",
        change.verb("Deleted", "Would delete"),
        amount(&records)
    ));
    Ok(change.finish(fields(&records), &notes))
}

fn show_records(records: &[Listed], console: &Console) -> io::Result<()> {
    records.iter().try_for_each(|record| {
        let what = match &record.manifest {
            Ok(manifest) => {
                let now = UNIX_EPOCH.elapsed().unwrap_or_default();
                let age = now.saturating_sub(Duration::from_secs(manifest.unix_time));
                let state = if record.is_set_aside { ", set aside for --again" } else { "" };
                format!("{} ago{state}: voxherd {}", HumanDuration(age), manifest.command)
            }
            Err(error) => error.to_string(),
        };
        console.result(format_args!("{:>11}  {what}", HumanBytes(record.bytes).to_string()))
    })
}

pub(super) fn bytes(records: &[Listed]) -> u64 {
    records.iter().map(|record| record.bytes).sum()
}

/// `2 undo records of 1.20 MiB`.
pub(super) fn amount(records: &[Listed]) -> String {
    format!("{} of {}", counted(records.len() as u64, "undo record"), HumanBytes(bytes(records)))
}

fn fields(records: &[Listed]) -> Value {
    let entry = |record: &Listed| match &record.manifest {
        Ok(it) => {
            json!({ "command": it.command, "unix_time": it.unix_time, "undo_bytes": record.bytes, "set_aside": record.is_set_aside })
        }
        Err(error) => json!({ "error": error.to_string(), "undo_bytes": record.bytes }),
    };
    json!({ "records": Value::from_iter(records.iter().map(entry)), "undo_bytes": bytes(records) })
}
