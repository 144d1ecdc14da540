//! What a shard says of itself, and how that is written.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use voxherd::{CellBox, Name};
use voxherd_formats::luanti::Tally;

use super::identity::{Identity, SHARD_FORMAT};
use super::share::Column;
use super::{Outcome, Shard, format1};
use crate::minecraft::{LeftOut, Losses};
use crate::{Converted, Damaged, EditReport, Notes, Warning};

pub(super) struct Manifest {
    pub(super) identity: Identity,
    pub(super) shard: Shard,
    /// Where its share begins, and where the next one does.
    pub(super) ends: [Column; 2],
    /// All cells of the source that its rows depend on.
    pub(super) reads: Vec<CellBox>,
    /// What the source held there.
    pub(super) source: Tally,
    pub(super) outcome: Outcome,
}

/// Takes a field out of a JSON object, as the type that is wanted; or else returns `None`.
macro_rules! take {
    ($object:expr, $key:literal) => {
        serde_json::from_value($object.get_mut($key)?.take()).ok()?
    };
}

impl Manifest {
    pub(super) fn to_json(&self) -> Value {
        let corners = |cells: &CellBox| [cells.min().to_array(), cells.max().to_array()];
        let Outcome { done, unmatched, relighting, has_all_nodes, filled, folder, nodes } =
            &self.outcome;
        let damaged = |it: &Damaged| json!([it.block.to_array(), it.error, it.unsupported]);
        json!({
            "job": self.identity.0,
            "shard": self.shard.to_string(),
            "columns": self.ends,
            "reads": Vec::from_iter(self.reads.iter().map(corners)),
            "source": [self.source.rows, self.source.bytes, self.source.checksum],
            "blocks": done.blocks,
            "sections": done.sections,
            "edit": done.edit.as_ref().map(edit_to_json),
            "losses": done.losses.as_ref().map(losses_to_json),
            "damaged": Vec::from_iter(done.notes.damaged.iter().map(damaged)),
            "damaged_count": done.notes.damaged_count,
            "warnings": warnings_to_json(&done.notes.warnings),
            "unmatched": warnings_to_json(unmatched),
            "nodes": nodes.as_deref(),
            "relighting": relighting,
            "has_all_nodes": has_all_nodes,
            "filled": filled.as_ref().map(corners),
            "folder": folder.as_ref().map(|(game, spawn)| (game, spawn.map(|it| it.to_array()))),
        })
    }

    pub(super) fn from_json(mut json: Value, format: u32) -> Option<Manifest> {
        let mut identity = Identity(take!(json, "job"));
        identity.set(SHARD_FORMAT, format);
        let (warnings, unmatched) = if format == 1 {
            let warnings: Vec<String> = take!(json, "warnings");
            let unmatched: Vec<String> = take!(json, "unmatched");
            (
                warnings.into_iter().map(format1::warning).collect(),
                unmatched.into_iter().map(format1::unmatched).collect(),
            )
        } else {
            (
                warnings_from_json(take!(json, "warnings"))?,
                warnings_from_json(take!(json, "unmatched"))?,
            )
        };
        let shard: String = take!(json, "shard");
        let reads: Vec<[[i32; 3]; 2]> = take!(json, "reads");
        let (rows, bytes, checksum) = take!(json, "source");
        let damaged: Vec<([i32; 3], String, bool)> = take!(json, "damaged");
        let damaged = damaged.into_iter().map(|(block, error, unsupported)| Damaged {
            block: block.into(),
            leaf: None,
            error,
            unsupported,
        });
        let (edit, losses): (Option<Value>, Option<Value>) =
            (take!(json, "edit"), take!(json, "losses"));
        let folder: Option<(String, Option<[i32; 3]>)> = take!(json, "folder");
        let filled: Option<[[i32; 3]; 2]> = serde_json::from_value(json["filled"].take()).ok()?;
        let done = Converted {
            blocks: take!(json, "blocks"),
            sections: take!(json, "sections"),
            edit: if let Some(edit) = edit { Some(edit_from_json(edit)?) } else { None },
            losses: if let Some(losses) = losses { Some(losses_from_json(losses)?) } else { None },
            notes: Notes {
                damaged: damaged.collect(),
                damaged_count: take!(json, "damaged_count"),
                warnings,
            },
            ..Converted::default()
        };
        Some(Manifest {
            identity,
            shard: shard.parse().ok()?,
            ends: take!(json, "columns"),
            reads: reads.into_iter().map(|[min, max]| CellBox::new(min, max)).collect(),
            source: Tally { rows, bytes, checksum },
            outcome: Outcome {
                done,
                unmatched,
                nodes: json["nodes"].as_str().map(Into::into),
                relighting: take!(json, "relighting"),
                has_all_nodes: take!(json, "has_all_nodes"),
                filled: filled.map(|[min, max]| CellBox::new(min, max)),
                folder: folder.map(|(game, spawn)| (game, spawn.map(Into::into))),
            },
        })
    }
}

fn warnings_to_json(warnings: &[Warning]) -> Value {
    warnings.iter().map(|it| json!({ "message": it.to_string(), "value": it })).collect()
}

/// A warning that only another release knows as a value keeps its message.
fn warnings_from_json(entries: Vec<Value>) -> Option<Vec<Warning>> {
    let warning = |mut entry: Value| {
        let message = take!(entry, "message");
        let value = serde_json::from_value(entry.get_mut("value")?.take());
        Some(value.unwrap_or(Warning::Sentence(message)))
    };
    entries.into_iter().map(warning).collect()
}

fn edit_to_json(report: &EditReport) -> Value {
    json!({
        "blocks": report.blocks,
        "blocks_changed": report.blocks_changed,
        "workers": report.workers,
        "cells_with_old_metadata": report.cells_with_old_metadata,
        "nodes_changed": report.light_is_old,
        "cells_relit": report.cells_relit,
        "undefined": Vec::from_iter(report.undefined.iter().map(Name::as_bytes)),
    })
}

fn edit_from_json(mut json: Value) -> Option<EditReport> {
    let undefined: Vec<Vec<u8>> = take!(json, "undefined");
    Some(EditReport {
        blocks: take!(json, "blocks"),
        blocks_changed: take!(json, "blocks_changed"),
        workers: take!(json, "workers"),
        cells_with_old_metadata: take!(json, "cells_with_old_metadata"),
        light_is_old: take!(json, "nodes_changed"),
        cells_relit: take!(json, "cells_relit"),
        undefined: undefined.iter().map(Name::from).collect(),
        notes: Notes::default(),
    })
}

fn losses_to_json(losses: &Losses) -> Value {
    let left_out = losses.left_out.iter().map(|(what, count)| (what.describe().0, count));
    json!({
        "unmapped": losses.unmapped,
        "unmapped_items": losses.unmapped_items,
        "left_out": BTreeMap::from_iter(left_out),
    })
}

fn losses_from_json(mut json: Value) -> Option<Losses> {
    let left_out: BTreeMap<String, u64> = take!(json, "left_out");
    let kind = |key: String| LeftOut::ALL.into_iter().find(|what| what.describe().0 == key);
    let left_out = left_out.into_iter().map(|(key, count)| Some((kind(key)?, count)));
    Some(Losses {
        unmapped: take!(json, "unmapped"),
        unmapped_items: take!(json, "unmapped_items"),
        left_out: left_out.collect::<Option<_>>()?,
    })
}
