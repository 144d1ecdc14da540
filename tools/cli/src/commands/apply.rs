//! `apply`.

use std::path::Path;

use voxherd_jobs::shard;
use voxherd_worlds::output::Destination;
use voxherd_worlds::{Edit, Job};

use super::change::Change;
use super::edited;
use crate::args::ApplyArgs;
use crate::console::Console;
use crate::error::{CliError, Status};
use crate::formats::recognise;

pub(super) fn apply(args: &ApplyArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let (rules, job) = (args.options.load(&args.rules)?, &args.light.for_job(job));
    let (edit, change) =
        (args.options.edit(&rules), Change::start(&args.world, &args.output, job, console));
    let (Some(shard), Destination::New(file)) = (args.shard, &change.destination) else {
        return run(&args.world, edit, change, job);
    };
    let world = recognise(&args.world)?;
    super::shard::make(shard, file, console, || shard::apply(&*world, job, edit, shard, file))
}

pub(super) fn run(
    world: &Path,
    edit: Edit<'_>,
    change: Change<'_>,
    job: &Job,
) -> Result<Status, CliError> {
    let world = recognise(world)?;
    let report = voxherd_jobs::apply(&*world, job, edit, &change.destination)?;
    let fields = edited::show(&report, &change, job);
    Ok(change.finish(fields, &report.notes))
}
