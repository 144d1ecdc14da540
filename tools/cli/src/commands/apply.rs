//! `apply`.

use std::path::Path;

use voxherd_convert::{Destination, Edit, Job, WorldPath, shard};

use super::change::Change;
use super::edited;
use crate::args::ApplyArgs;
use crate::console::Console;
use crate::error::{CliError, Status};

pub(super) fn apply(args: &ApplyArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let (rules, job) = (args.options.load(&args.rules)?, &args.light.for_job(job));
    let (edit, change) = (args.options.edit(&rules), Change::start(&args.output, console));
    let (Some(shard), Destination::New(file)) = (args.shard, &change.destination) else {
        return run(&args.world, edit, change, job);
    };
    let world = WorldPath::recognise(&args.world)?;
    super::shard::make(shard, file, console, || shard::apply(&world, job, edit, shard, file))
}

pub(super) fn run(
    world: &Path,
    edit: Edit<'_>,
    change: Change<'_>,
    job: &Job,
) -> Result<Status, CliError> {
    let world = WorldPath::recognise(world)?;
    let report = voxherd_convert::apply(&world, job, edit, &change.destination)?;
    let fields = edited::show(&report, &change, job);
    Ok(change.finish(fields, &report.notes))
}
