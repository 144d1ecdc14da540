//! `labels`.

use std::path::Path;

use serde_json::{Value, json};
use voxherd::{ChunkId, Name};
use voxherd_convert::labels::{self, Change, Chunks};
use voxherd_convert::{Job, WorldPath};
use voxherd_storage::Area;

use super::edit::{destination, mention_destination};
use crate::args::{LabelAction, LabelEdit, Output};
use crate::console::{Console, counted};
use crate::error::{CliError, Status};

pub(super) fn labels(
    store: &Path,
    action: &LabelAction,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let change = |change, output| run(store, change, output, job, console);
    match action {
        LabelAction::List { tag } => list(store, tag.as_deref(), job, console),
        LabelAction::Add(edit) => change(Change::Add(&edit.tag, chunks(edit, job)?), &edit.output),
        LabelAction::Remove(edit) => {
            change(Change::Remove(&edit.tag, chunks(edit, job)?), &edit.output)
        }
        LabelAction::Purge { output } if job.area == Area::Everywhere => {
            change(Change::Purge, output)
        }
        LabelAction::Purge { .. } => {
            Err(CliError::Usage("a purge is of the whole store, and takes no --area".into()))
        }
    }
}

fn chunks<'a>(edit: &'a LabelEdit, job: &Job) -> Result<Chunks<'a>, CliError> {
    match (!edit.chunks.is_empty(), job.area != Area::Everywhere, edit.all) {
        (true, false, false) => Ok(Chunks::Listed(&edit.chunks)),
        (false, true, false) | (false, false, true) => Ok(Chunks::Selected),
        _ => Err(CliError::Usage("say which chunks in one way: --chunk, --area or --all".into())),
    }
}

fn list(store: &Path, tag: Option<&str>, job: &Job, console: &Console) -> Result<Status, CliError> {
    let listing = labels::list(&WorldPath::recognise(store)?, tag, job)?;
    let (mut entries, mut count) = (Vec::new(), 0);
    for (chunk @ ChunkId { x, y, z }, labels) in &listing.chunks {
        count += labels.len() as u64;
        if console.json {
            let times: Value =
                labels.iter().map(|label| (&*label.tag, seconds(label.millis))).collect();
            entries.push(json!({ "chunk": chunk.grid(), "key": chunk.key(), "labels": times }));
        } else {
            let shown = labels
                .iter()
                .map(|label| format!(" {}={}", Name::from(&label.tag), seconds(label.millis)));
            console.result(format_args!(
                "{x}_{y}_{z} {}{}",
                chunk.key(),
                String::from_iter(shown)
            ))?;
        }
    }
    console.summary(format_args!(
        "{} on {}; the game time is {} s.",
        counted(count, "label"),
        counted(listing.chunks.len() as u64, "chunk"),
        seconds(listing.millis),
    ));
    let fields = json!({
        "chunks": entries,
        "labels": count,
        "game_time": seconds(listing.millis),
        "chunk_size": listing.chunk_size,
        "purge_seq": listing.purge_seq,
        "purge_reason": listing.purge_reason,
    });
    Ok(console.answer(fields, &listing.notes, 0)?)
}

fn run(
    store: &Path,
    change: Change<'_>,
    output: &Output,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let destination = destination(output);
    let (count, notes) = labels::change(&WorldPath::recognise(store)?, change, job, &destination)?;
    let verb = match (change, output.choice.dry_run) {
        (Change::Add(..), false) => "Added",
        (Change::Add(..), true) => "Would add",
        (_, false) => "Removed",
        (_, true) => "Would remove",
    };
    console.summary(format_args!("{verb} {}.", counted(count, "label")));
    mention_destination(&destination, console);
    Ok(console.finish(
        json!({ "labels_changed": count, "dry_run": output.choice.dry_run }),
        &notes,
        0,
    ))
}

/// Whole seconds have no decimal point.
fn seconds(millis: u64) -> Value {
    if millis.is_multiple_of(1000) {
        (millis / 1000).into()
    } else {
        (millis as f64 / 1000.0).into()
    }
}
