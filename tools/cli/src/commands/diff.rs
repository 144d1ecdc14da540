//! `diff`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};
use voxherd::Name;
use voxherd_jobs::{Diff, MetadataChange};
use voxherd_worlds::Job;

use super::places::{self, show_list};
use crate::args::DiffArgs;
use crate::console::{Console, FEW_DAMAGED, counted, grouped, position, tallied};
use crate::error::{CliError, Status};
use crate::formats::recognise;
use crate::json::{by_name, set_some};

pub(super) fn diff(args: &DiffArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let old = recognise(&args.old)?;
    let new = recognise(&args.new)?;
    let diff = voxherd_jobs::diff(&*old, &*new, job, args.picture.as_deref())?;

    let mut changes = Vec::from_iter(&diff.changes);
    changes.sort_by_key(|(_, cells)| Reverse(**cells));
    // Land that came or went has places of its own, and would hide the edits here.
    let edits = changes.iter().filter(|((old, new), _)| *old != "ignore" && *new != "ignore");
    let line = |&((old, new), cells): &(&(Name, Name), &u64)| {
        let what = if old == new { ", with another param2".into() } else { format!(" -> {new}") };
        tallied(*cells, format_args!("{old}{what}"))
    };
    show_list("Nodes:", edits.clone().map(line), edits.count(), console)?;
    let lines = diff.metadata.iter().map(|(cell, change)| metadata_line(*cell, change));
    show_list("Metadata:", lines, diff.metadata.len(), console)?;

    let mut all_places = Vec::new();
    for (heading, cells, only_in) in [
        ("Places, for --area:", &diff.edited, None),
        ("Land that only the old world has:", &diff.deleted, Some("old")),
        ("Land that only the new world has:", &diff.created, Some("new")),
    ] {
        let found = cells.grouped();
        places::show(heading, &found, console)?;
        for mut entry in found.iter().map(places::entry) {
            set_some(&mut entry, "only_in", only_in);
            all_places.push(entry);
        }
    }
    summarise(&diff, console);
    args.picture.iter().for_each(|path| console.summary(format_args!("Drew {}.", path.display())));

    let change = |((old, new), cells): (&(Name, Name), &u64)| json!({ "old": old.to_text(), "new": new.to_text(), "cells": cells });
    let fields = json!({
        "cells_changed": diff.cells_changed(),
        "blocks_changed": diff.blocks_changed,
        "blocks_created": diff.blocks_created,
        "blocks_deleted": diff.blocks_deleted,
        "metadata_changed": diff.metadata_changed,
        "changes": Value::from_iter(changes.into_iter().map(change)),
        "places": all_places,
        "metadata": Value::from_iter(diff.metadata.iter().map(metadata_entry)),
    });
    Ok(console.answer(fields, &diff.notes, FEW_DAMAGED)?)
}

fn summarise(diff: &Diff, console: &Console) {
    if diff.blocks_changed == 0 {
        console.summary("No node and no metadata differs.");
        return;
    }
    console.summary(format_args!(
        "Differences: {} and the metadata of {}, in {}.",
        counted(diff.cells_changed() - diff.created.cells() - diff.deleted.cells(), "node"),
        counted(diff.metadata_changed, "cell"),
        counted(diff.blocks_changed - diff.blocks_created - diff.blocks_deleted, "block"),
    ));
    if diff.blocks_created + diff.blocks_deleted > 0 {
        console.summary(format_args!(
            "Blocks that only the old world has: {}. Only the new one: {}.",
            grouped(diff.blocks_deleted),
            grouped(diff.blocks_created),
        ));
    }
}

fn metadata_line(cell: [i32; 3], change: &MetadataChange) -> String {
    let items = |counts: &BTreeMap<Name, u64>| {
        Vec::from_iter(counts.iter().map(|(item, count)| format!("{} {item}", grouped(*count))))
    };
    let keys = Vec::from_iter(change.keys.iter().map(Name::to_string));
    let parts =
        [("lost", items(&change.taken)), ("gained", items(&change.added)), ("changed", keys)];
    let parts = parts.iter().filter(|(_, list)| !list.is_empty());
    let mut what =
        Vec::from_iter(parts.map(|(verb, list)| format!("{verb} {}", list.join(", ")))).join("; ");
    if what.is_empty() {
        what = "the same items, in another order or state".to_owned();
    }
    let node = match &change.nodes {
        [old, new] if old == new => old.to_string(),
        [old, new] => format!("{old} -> {new}"),
    };
    format!("  {} {node}: {what}", position(cell.into()))
}

fn metadata_entry((cell, change): (&[i32; 3], &MetadataChange)) -> Value {
    json!({
        "cell": cell,
        "old": change.nodes[0].to_text(),
        "new": change.nodes[1].to_text(),
        "keys": Value::from_iter(change.keys.iter().map(|key| json!({ "name": key.to_text() }))),
        "taken": by_name(&change.taken),
        "added": by_name(&change.added),
    })
}
