//! `--shard` and `merge`.

use std::path::Path;
use std::time::Instant;

use indicatif::HumanBytes;
use serde_json::json;
use voxherd_jobs::shard::{self, Made, Merged};
use voxherd_worlds::share::Shard;
use voxherd_worlds::{Job, JobError};

use super::change::Change;
use super::{convert, edited};
use crate::args::MergeArgs;
use crate::console::{Console, FEW_DAMAGED, counted};
use crate::error::{CliError, Status};
use crate::formats::recognise;

/// Runs a job that makes one shard, and shows how it went.
pub(super) fn make(
    shard: Shard,
    file: &Path,
    console: &Console,
    run: impl FnOnce() -> Result<Made, JobError>,
) -> Result<Status, CliError> {
    let start = Instant::now();
    let (made, seconds) = (run()?, start.elapsed().as_secs_f64());
    console.summary(format_args!(
        "Shard {shard} {} in {}: {}, {} ({seconds:.2} s). `voxherd merge` joins the shards.",
        if made.was_there { "was already" } else { "is" },
        file.display(),
        counted(made.blocks, "block"),
        HumanBytes(made.bytes),
    ));
    let fields = json!({
        "shard": shard.index(),
        "shards": shard.count(),
        "already_done": made.was_there,
        "blocks": made.blocks,
        "bytes": made.bytes,
        "seconds": seconds,
    });
    Ok(console.finish(fields, &made.notes, FEW_DAMAGED))
}

pub(super) fn merge(args: &MergeArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let change = Change::start(&args.world, &args.output, job, console);
    let world = recognise(&args.world)?;
    let Merged { shards, converted_to, done } =
        shard::merge(&*world, &args.shards, job, &change.destination, args.map.format()?.as_ref())?;
    console.summary(format_args!("All shards are there: {}.", counted(shards.into(), "shard")));
    let mut fields = match (&done.edit, converted_to) {
        (Some(report), None) => edited::show(report, &change, job),
        (_, to) => convert::show(&done, to.unwrap_or_default(), &change, job),
    };
    fields["shards"] = shards.into();
    Ok(change.finish(fields, &done.notes))
}
