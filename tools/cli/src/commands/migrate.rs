//! The commands that move a Luanti map's rows.

use std::time::Instant;

use indicatif::HumanBytes;
use serde_json::{Value, json};
use voxherd_convert::migrate::{self, Compaction, MapFormat, Migrated};
use voxherd_convert::{Job, WorldPath};
use voxherd_formats::luanti::{Conninfo, Layout};

use super::edit::{destination, mention_destination};
use crate::args::{MapCommand, MapOptions, Table};
use crate::console::{Console, FEW_DAMAGED, counted, grouped};
use crate::error::{CliError, Status};

pub(super) fn run(command: MapCommand, job: &Job, console: &Console) -> Result<Status, CliError> {
    let MapCommand::Compact(args) = command;
    if args.output.relight || args.output.nodes.is_some() {
        return Err(CliError::Usage(
            "compact replaces no node, so it takes no --relight or --nodes".into(),
        ));
    }
    let compaction =
        Compaction { level: args.level, upgrade: args.upgrade, table: args.table.map(layout) };
    let (destination, dry_run) = (destination(&args.output), args.output.choice.dry_run);
    let start = Instant::now();
    let done =
        migrate::compact(&WorldPath::recognise(&args.world)?, job, compaction, &destination)?;
    let seconds = start.elapsed().as_secs_f64();

    let mut fields = json!({
        "bytes_before": done.bytes_before,
        "bytes_after": done.bytes_after,
        "blocks": done.blocks,
        "blocks_changed": done.blocks_changed,
        "blocks_upgraded": done.blocks_upgraded,
        "dry_run": dry_run,
        "seconds": seconds,
    });
    done.migrated.iter().for_each(|rows| summarise(rows, &mut fields, console));
    if compaction.reads_blocks() {
        console.summary(format_args!(
            "{} {} of {}, {} of them to version 29.",
            if dry_run { "Would recompress" } else { "Recompressed" },
            grouped(done.blocks_changed),
            counted(done.blocks, "block"),
            grouped(done.blocks_upgraded),
        ));
    }
    console.summary(format_args!(
        "The map {} from {} to {}{} ({seconds:.2} s).",
        if dry_run { "would go" } else { "went" },
        HumanBytes(done.bytes_before),
        if dry_run { "about " } else { "" },
        HumanBytes(done.bytes_after),
    ));
    if !compaction.reads_blocks() {
        console.summary("The blocks keep their bytes; --level compresses them again.");
    }
    mention_destination(&destination, console);
    Ok(console.finish(fields, &done.notes, FEW_DAMAGED))
}

/// The format that the flags ask for, if they ask for one.
pub(super) fn format(options: &MapOptions) -> Result<Option<MapFormat>, CliError> {
    // Not by the argument parser, whose errors quote the value, and so the password.
    match options.pgsql.as_deref().map(Conninfo::parse) {
        Some(Ok(conninfo)) => Ok(Some(MapFormat::Postgres(conninfo))),
        Some(Err(error)) => Err(CliError::Usage(format!("--pgsql cannot be used: {error}"))),
        None => Ok(options.table.map(layout).map(MapFormat::Sqlite)),
    }
}

/// Shows what was done to the rows, and adds it to the JSON.
pub(super) fn summarise(rows: &Migrated, fields: &mut Value, console: &Console) {
    let (backend, table, place) = match rows.format {
        MapFormat::Sqlite(Layout::Pos) => ("sqlite3", Some("pos"), "SQLite's pos table"),
        MapFormat::Sqlite(Layout::Xyz) => ("sqlite3", Some("xyz"), "SQLite's xyz table"),
        MapFormat::Postgres(_) => ("postgresql", None, "PostgreSQL"),
    };
    let checksum = format!("{:016x}", rows.tally.checksum);
    console.summary(format_args!(
        "Moved {} to {place}, and read them back: the count and the checksum, {checksum}, agree.",
        counted(rows.tally.rows, "row"),
    ));
    fields["moved"] = json!({
        "backend": backend,
        "table": table,
        "rows": rows.tally.rows,
        "bytes": rows.tally.bytes,
        "checksum": checksum,
    });
}

fn layout(table: Table) -> Layout {
    match table {
        Table::Pos => Layout::Pos,
        Table::Xyz => Layout::Xyz,
    }
}
