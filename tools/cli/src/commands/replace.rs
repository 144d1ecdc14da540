//! `replace`.

use voxherd::{Rules, Worker};
use voxherd_jobs::luanti::{self, ItemEdit};
use voxherd_worlds::{Edit, Job};

use super::change::Change;
use super::{apply, edited};
use crate::args::ReplaceArgs;
use crate::console::{Console, counted, grouped};
use crate::error::{CliError, Status, usage};
use crate::formats::recognise;

pub(super) fn replace(args: ReplaceArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let job = &args.light.for_job(job);
    if args.items || args.items_only {
        return with_items(&args, job, console);
    }
    if let Some((old, _)) = args.pairs.iter().find(|(_, new)| *new == "") {
        let ways = "to remove a node make it \"air\", and to delete stacks add --items";
        return usage(format!("the target of {old:?} is empty; {ways}"));
    }
    let worker = Worker::simple_replacer("replace", args.pairs).clear_metadata(args.clear_metadata);
    let rules = &Rules::new().worker(args.param2.into_iter().fold(worker, Worker::set_param2));
    rules.check().or_else(|error| usage(error.to_string()))?;
    let edit = Edit { rules, seed: 0, ignore_labels: false };
    apply::run(&args.world, edit, Change::start(&args.output, console), job)
}

fn with_items(args: &ReplaceArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    if args.param2.is_some() && args.pairs.iter().any(|(_, new)| *new == "") {
        return usage("OLD= leaves placed nodes as they are, so it takes no --param2");
    }
    if args.pairs.iter().any(|(_, new)| new.as_bytes().iter().any(u8::is_ascii_whitespace)) {
        return usage("an item's name has no spaces; a stack keeps its own count and wear");
    }
    let items = ItemEdit {
        pairs: &args.pairs,
        spare_nodes: args.items_only,
        containers: &args.containers,
        clear_item_metadata: args.clear_item_metadata,
        clear_metadata: args.clear_metadata,
        param2: args.param2,
    };
    items.rules().check().or_else(|error| usage(error.to_string()))?;
    let change = Change::start(&args.output, console);
    let world = recognise(&args.world)?;
    let report = luanti::replace_items(&*world, job, items, &change.destination)?;
    let verb = change.verb("Changed", "Would change");
    let mut fields = edited::show_workers(&report.edit, verb, change.seconds(), job, console);
    console.summary(format_args!(
        "{verb} {} and {} {}. Players' own inventories are untouched.",
        counted(report.stacks_changed, "stack"),
        change.verb("deleted", "delete"),
        grouped(report.stacks_deleted),
    ));
    edited::show_leftovers(&report.edit, console);
    fields["stacks_changed"] = report.stacks_changed.into();
    fields["stacks_deleted"] = report.stacks_deleted.into();
    Ok(change.finish(fields, &report.edit.notes))
}
