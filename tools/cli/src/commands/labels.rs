//! `labels`.

use std::path::Path;

use serde_json::{Value, json};
use voxherd::{ChunkId, Name};
use voxherd_storage::Area;
use voxherd_worlds::Job;
use voxherd_worlds::store::labels::{self, Change as Action, Chunks};

use super::change::Change;
use crate::args::{LabelAction, LabelEdit, Output};
use crate::console::{Console, counted};
use crate::error::{CliError, Status, usage};
use crate::formats::recognise;
use crate::json::{game_time, set_some};

pub(super) fn labels(
    store: &Path,
    action: &LabelAction,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let change = |action, output| run(store, action, output, job, console);
    match action {
        LabelAction::List { tag } => list(store, tag.as_deref(), job, console),
        LabelAction::Add(edit) => change(Action::Add(&edit.tag, chunks(edit, job)?), &edit.output),
        LabelAction::Remove(edit) => {
            change(Action::Remove(&edit.tag, chunks(edit, job)?), &edit.output)
        }
        LabelAction::Purge { output } if job.area == Area::Everywhere => {
            change(Action::Purge, output)
        }
        LabelAction::Purge { .. } => usage("a purge is of the whole store, and takes no --area"),
    }
}

fn chunks<'a>(edit: &'a LabelEdit, job: &Job) -> Result<Chunks<'a>, CliError> {
    match (!edit.chunks.is_empty(), job.area != Area::Everywhere, edit.all) {
        (true, false, false) => Ok(Chunks::Listed(&edit.chunks)),
        (false, true, false) | (false, false, true) => Ok(Chunks::Selected),
        _ => usage("say which chunks in one way: --chunk, --area or --all"),
    }
}

fn list(store: &Path, tag: Option<&str>, job: &Job, console: &Console) -> Result<Status, CliError> {
    let listing = labels::list(&*recognise(store)?, tag, job)?;
    let (mut entries, mut count) = (Vec::new(), 0);
    for (chunk @ ChunkId { x, y, z }, labels) in &listing.chunks {
        count += labels.len() as u64;
        if console.json {
            let tags = labels
                .iter()
                .map(|label| json!({ "name": label.tag, "game_time": game_time(label.millis) }));
            let tags = Value::from_iter(tags);
            entries.push(json!({ "chunk": chunk.grid(), "key": chunk.key(), "tags": tags }));
        } else {
            let shown = labels
                .iter()
                .map(|label| format!(" {}={}", Name::from(&label.tag), game_time(label.millis)));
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
        game_time(listing.millis),
    ));
    let mut fields = json!({
        "labelled": entries,
        "chunks": listing.chunks.len(),
        "labels": count,
        "game_time": game_time(listing.millis),
        "chunk_size": ([listing.chunk_size; 3]),
        "purge_seq": listing.purge_seq,
    });
    set_some(&mut fields, "purge_reason", listing.purge_reason);
    Ok(console.answer(fields, &listing.notes, 0)?)
}

fn run(
    store: &Path,
    action: Action<'_>,
    output: &Output,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let change = Change::start(store, output, job, console);
    let (count, notes) = labels::change(&*recognise(store)?, action, job, &change.destination)?;
    let verb = match action {
        Action::Add(..) => change.verb("Added", "Would add"),
        _ => change.verb("Removed", "Would remove"),
    };
    console.summary(format_args!("{verb} {}.", counted(count, "label")));
    Ok(change.finish(json!({ "labels_changed": count }), &notes))
}
