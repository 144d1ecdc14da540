//! `compact`.

use indicatif::HumanBytes;
use serde_json::json;
use voxherd_worlds::Job;
use voxherd_worlds::seam::Compaction;
use voxherd_worlds::seam::undo::History;

use super::change::Change;
use super::{moved, undo};
use crate::args::CompactArgs;
use crate::console::{Console, counted, grouped};
use crate::error::{CliError, Status};
use crate::formats::recognise;

pub(super) fn compact(
    args: &CompactArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let compaction =
        Compaction { level: args.level, upgrade: args.upgrade, table: args.table.map(Into::into) };
    let change = Change::start(&args.world, &args.output, job, console);
    let world = recognise(&args.world)?;
    let is_store = world.editor().is_some();
    let done = world.compact(job, compaction, &change.destination)?;

    let mut fields = json!({
        "bytes_before": done.bytes_before,
        "bytes_after": done.bytes_after,
        "blocks": done.blocks,
        "blocks_changed": done.blocks_changed,
        "blocks_upgraded": done.blocks_upgraded,
    });
    done.migrated.iter().for_each(|rows| moved::show(rows, &mut fields, console));
    if compaction.reads_blocks() {
        let upgraded = format!(", {} of them to version 29", grouped(done.blocks_upgraded));
        console.summary(format_args!(
            "{} {} of {}{}.",
            change.verb("Recompressed", "Would recompress"),
            grouped(done.blocks_changed),
            counted(done.blocks, "block"),
            if args.upgrade { &upgraded } else { "" },
        ));
    }
    console.summary(format_args!(
        "The {} {} from {} to {}{} ({:.2} s).",
        if is_store { "store" } else { "map" },
        change.verb("went", "would go"),
        HumanBytes(done.bytes_before),
        change.verb("", "about "),
        HumanBytes(done.bytes_after),
        change.seconds(),
    ));
    if !(compaction.reads_blocks() || is_store) {
        console
            .summary("To make it smaller still, add --level, which compresses the blocks again.");
    }
    // Records that this user may not read are no reason to fail now.
    let records = History::of(&*world, job).list().unwrap_or_default();
    fields["undo_bytes"] = undo::bytes(&records).into();
    if !records.is_empty() {
        let amount = undo::amount(&records);
        console.summary(format_args!(
            "The world also has {amount}; `voxherd undo --forget` deletes them."
        ));
    }
    Ok(change.finish(fields, &done.notes))
}
