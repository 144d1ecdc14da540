//! `replace`, `check` and the other commands of upkeep.

use voxherd::{Rules, Worker};
use voxherd_convert::{Edit, Job, WorldPath};

use super::edit;
use super::read::fields;
use crate::args::{CheckArgs, ReplaceArgs, UpkeepCommand};
use crate::console::{Console, counted, describe, grouped};
use crate::error::{CliError, Status};

pub(super) fn run(command: UpkeepCommand, _: &Job, _: &Console) -> Result<Status, CliError> {
    match command {}
}

pub(super) fn replace(args: ReplaceArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let ReplaceArgs { world, pairs, clear_metadata, output } = args;
    let rules = &Rules::new()
        .worker(Worker::simple_replacer("replace", pairs).clear_metadata(clear_metadata));
    rules.check().map_err(|error| CliError::Usage(error.to_string()))?;
    edit::run(&world, Edit { rules, seed: 0, ignore_labels: false }, &output, job, console)
}

pub(super) fn check(args: &CheckArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let count = voxherd_convert::count(&WorldPath::recognise(&args.world)?, job)?;
    count.notes.damaged.iter().try_for_each(|block| console.result(describe(block)))?;
    let damaged = match count.notes.damaged_count {
        0 => "no damage".to_owned(),
        blocks => format!("{} damaged or unsupported", grouped(blocks)),
    };
    console.summary(format_args!("{}, {damaged}.", counted(count.blocks, "sound block")));
    Ok(console.answer(fields(&count), &count.notes, 0)?)
}
