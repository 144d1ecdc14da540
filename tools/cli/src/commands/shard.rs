//! `--shard` and `merge`.

use std::path::Path;
use std::time::Instant;

use indicatif::HumanBytes;
use serde_json::json;
use voxherd_convert::shard::{self, Made, Merged, Shard};
use voxherd_convert::{Destination, Job, JobError, WorldPath};
use voxherd_storage::Area;

use super::{convert, edit, migrate};
use crate::args::MergeArgs;
use crate::console::{Console, FEW_DAMAGED, counted};
use crate::error::{CliError, Status};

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
    if job.area != Area::Everywhere || job.dimension.is_some() {
        return Err(CliError::Usage("merge takes --area and --dimension from the shards".into()));
    }
    let (destination, start) = (edit::chosen(&args.choice, args.force), Instant::now());
    let (world, format) = (WorldPath::recognise(&args.world)?, migrate::format(&args.map)?);
    let Merged { shards, is_conversion, done } =
        shard::merge(&world, &args.shards, job, &destination, format.as_ref())?;
    let time = start.elapsed();
    console.summary(format_args!("The job is whole: {}.", counted(shards.into(), "shard")));
    let mut fields = match (&done.edit, &destination) {
        (Some(report), _) if !is_conversion => edit::show(report, &destination, time, job, console),
        (_, Destination::New(path)) => {
            convert::show(&done, Some(path), "luanti", time, job, console)
        }
        _ => convert::show(&done, None, "luanti", time, job, console),
    };
    if args.choice.dry_run {
        fields["dry_run"] = true.into();
    }
    fields["shards"] = shards.into();
    Ok(console.finish(fields, &done.notes, FEW_DAMAGED))
}
