//! `convert`.

use std::cmp::Reverse;

use serde_json::{Value, json};
use voxherd_jobs::{Conversion, shard};
use voxherd_worlds::Job;
use voxherd_worlds::losses::Losses;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Converted, Options};

use super::change::Change;
use super::{edited, moved};
use crate::args::ConvertArgs;
use crate::console::{Console, counted, tallied};
use crate::error::{CliError, Status, usage};
use crate::formats::recognise;

pub(super) fn convert(
    args: &ConvertArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let (options, job) = (&args.options, &args.light.for_job(job));
    if args.rules.is_none() && (!options.are_default() || job.relight) {
        return usage("--set, --seed, --ignore-labels and --relight need --rules");
    }
    let rules = args.rules.as_deref().map(|path| options.load(path)).transpose()?;
    let database = args.map.format()?;
    let conversion = Conversion {
        to: args.to,
        edit: rules.as_ref().map(|rules| options.edit(rules)),
        options: Options {
            mapping: args.mapping.as_deref(),
            game: args.game,
            version: args.schem_version,
            tile: args.tile,
            database: database.as_ref(),
        },
    };
    let source = &*recognise(&args.source)?;
    let output = &args.output;
    if let Some(shard) = args.shard {
        let run = || shard::convert(source, output, job, conversion, shard);
        return super::shard::make(shard, output, console, run);
    }
    let change = Change::to(Destination::New(output.clone()), console);
    let done = voxherd_jobs::convert(source, output, job, conversion)?;
    let fields = show(&done, args.to.name(), &change, job);
    Ok(change.finish(fields, &done.notes))
}

/// Shows what a conversion to the kind `to` did, and returns the same as JSON.
pub(super) fn show(done: &Converted, to: &str, change: &Change<'_>, job: &Job) -> Value {
    let mut fields = done.edit.as_ref().map_or(json!({}), |it| edited::show(it, change, job));
    let labels = (done.labels > 0).then(|| format!(" and {}", counted(done.labels, "label")));
    change.console.summary(format_args!(
        "{} {}{} ({:.2} s).",
        change.verb("Converted", "Would convert"),
        counted(done.blocks, "block"),
        labels.unwrap_or_default(),
        change.seconds(),
    ));
    done.migrated.iter().for_each(|rows| moved::show(rows, &mut fields, change.console));
    if let Some(losses) = &done.losses {
        fields["sections"] = done.sections.into();
        list_losses(losses, &mut fields, change.console);
    }
    fields["to"] = to.into();
    fields["blocks"] = done.blocks.into();
    fields["labels"] = done.labels.into();
    fields
}

pub(super) fn list_losses(losses: &Losses, fields: &mut Value, console: &Console) {
    const LISTED: usize = 12;
    let line = |count: u64, what: &str| console.summary(tallied(count, what));
    for (key, title, list) in [
        ("unmapped", "Blocks that the mapping lacks, which got a fallback:", &losses.unmapped),
        (
            "unmapped_items",
            "Items that the mapping lacks, which are left out:",
            &losses.unmapped_items,
        ),
    ] {
        fields[key] = json!(list);
        let mut names = Vec::from_iter(list);
        names.sort_by_key(|(_, count)| Reverse(**count));
        names.first().inspect(|_| console.summary(title));
        let (most, rest) = names.split_at(names.len().min(LISTED));
        most.iter().for_each(|(name, count)| line(**count, &name.escape_debug().to_string()));
        if !rest.is_empty() {
            let others =
                format!("of {}; --json lists them", counted(rest.len() as u64, "other name"));
            line(rest.iter().map(|(_, count)| **count).sum(), &others);
        }
    }
    fields["left_out"] = json!({});
    losses.left_out.first_key_value().inspect(|_| console.summary("Left out:"));
    for (what, &count) in &losses.left_out {
        let (key, words) = what.describe();
        fields["left_out"][key] = count.into();
        line(count, words);
    }
}
