//! `replace`.

use voxherd::{Name, Rules, Worker};
use voxherd_jobs::Kind;
use voxherd_jobs::luanti::{self, ItemEdit};
use voxherd_worlds::{Edit, Job, REPLACE_WORKER};

use super::change::Change;
use super::{apply, edited, unknown};
use crate::args::ReplaceArgs;
use crate::console::{Console, counted, grouped};
use crate::error::{CliError, Status, usage};
use crate::formats::recognise;

pub(super) fn replace(
    args: &ReplaceArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let job = &args.light.for_job(job);
    let mut change = Change::start(&args.world, &args.output, job, console);
    let mut pairs = args.pairs.clone();
    if pairs.is_empty() {
        pairs.push(("*".into(), "air".into()));
    }
    check(args, &pairs)?;
    if args.unknown {
        pairs = unknown_pairs(args, &pairs, &mut change, job)?;
    }
    if args.items || args.items_only {
        return with_items(args, &pairs, change, job);
    }
    let edit = Edit { rules: &node_rules(args, &pairs), seed: 0, ignore_labels: false };
    apply::run(&args.world, edit, change, job)
}

fn node_rules(args: &ReplaceArgs, pairs: &[(Name, Name)]) -> Rules {
    let worker =
        Worker::simple_replacer(REPLACE_WORKER, pairs.to_vec()).clear_metadata(args.clear_metadata);
    Rules::new().worker(args.param2.into_iter().fold(worker, Worker::set_param2))
}

fn item_edit<'a>(args: &'a ReplaceArgs, pairs: &'a [(Name, Name)]) -> ItemEdit<'a> {
    ItemEdit {
        pairs,
        spare_nodes: args.items_only,
        containers: &args.containers,
        players: args.players,
        clear_item_metadata: args.clear_item_metadata,
        clear_metadata: args.clear_metadata,
        param2: args.param2,
    }
}

/// Lists the unknown names that the pairs match, and returns a pair for each.
fn unknown_pairs(
    args: &ReplaceArgs,
    pairs: &[(Name, Name)],
    change: &mut Change<'_>,
    job: &Job,
) -> Result<Vec<(Name, Name)>, CliError> {
    let kinds = match (args.items, args.items_only) {
        (_, true) => &[Kind::Item][..],
        (true, _) => &[Kind::Node, Kind::Item],
        _ => &[Kind::Node],
    };
    let sources = Vec::from_iter(pairs.iter().map(|(old, _)| old.clone()));
    let mut found =
        voxherd_jobs::list_unknown(&*recognise(&args.world)?, job, kinds, &sources, args.players)?;
    change.unknown = Some(unknown::show(&found, change.console));
    let mut exact = found.pairs(pairs)?;
    change.warnings = found.warnings;
    if exact.is_empty() {
        // The job still runs, so that -o writes its copy.
        exact.push(("air".into(), "air".into()));
    }
    Ok(exact)
}

fn check(args: &ReplaceArgs, pairs: &[(Name, Name)]) -> Result<(), CliError> {
    if !(args.items || args.items_only) {
        if let Some((old, _)) = pairs.iter().find(|(_, new)| *new == "") {
            let ways = "to remove a node make it \"air\", and to delete stacks add --items";
            return usage(format!("the target of {old:?} is empty; {ways}"));
        }
        return node_rules(args, pairs).check().or_else(|error| usage(error.to_string()));
    }
    if args.param2.is_some() && pairs.iter().any(|(_, new)| *new == "") {
        return usage("OLD= leaves placed nodes as they are, so it takes no --param2");
    }
    if pairs.iter().any(|(_, new)| new.as_bytes().iter().any(u8::is_ascii_whitespace)) {
        return usage("an item's name has no spaces; a stack keeps its own count and wear");
    }
    item_edit(args, pairs).rules().check().or_else(|error| usage(error.to_string()))
}

fn with_items(
    args: &ReplaceArgs,
    pairs: &[(Name, Name)],
    change: Change<'_>,
    job: &Job,
) -> Result<Status, CliError> {
    let console = change.console;
    let items = item_edit(args, pairs);
    let world = recognise(&args.world)?;
    let report = luanti::replace_items(&*world, job, items, &change.destination)?;
    let verb = change.verb("Changed", "Would change");
    edited::show_total(&report.edit, verb, change.seconds(), job, console);
    let mut fields = edited::json(&report.edit, job);
    let players = if args.players {
        fields["players_changed"] = report.players_changed.into();
        format!("That includes the inventories of {}.", counted(report.players_changed, "player"))
    } else {
        "Players' own inventories are untouched; --players changes them too.".to_owned()
    };
    console.summary(format_args!(
        "{verb} {} and {} {}. {players}",
        counted(report.stacks_changed, "stack"),
        change.verb("deleted", "delete"),
        grouped(report.stacks_deleted),
    ));
    edited::show_leftovers(&report.edit, console);
    fields["stacks_changed"] = report.stacks_changed.into();
    fields["stacks_deleted"] = report.stacks_deleted.into();
    Ok(change.finish(fields, &report.edit.notes))
}
