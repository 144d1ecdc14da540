//! `convert`.

use std::cmp::Reverse;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use voxherd_convert::minecraft::Losses;
use voxherd_convert::{Conversion, Converted, Edit, Job, Kind, WorldPath, shard};

use super::edit::{load_rules, mention_leftovers, summarise};
use super::migrate;
use crate::args::{ConvertArgs, To};
use crate::console::{Console, FEW_DAMAGED, counted, grouped};
use crate::error::{CliError, Status};

pub(super) fn convert(
    args: &ConvertArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let options = &args.options;
    if args.rules.is_none()
        && (!options.set.is_empty() || options.seed != 0 || options.ignore_labels || args.relight)
    {
        return Err(CliError::Usage(
            "--set, --seed, --ignore-labels and --relight need --rules".into(),
        ));
    }
    let rules = args.rules.as_deref().map(|path| load_rules(path, &options.set)).transpose()?;
    let edit = |rules| Edit { rules, seed: options.seed, ignore_labels: options.ignore_labels };
    let (to, name) = match args.to {
        To::Store => (Kind::Store, "store"),
        To::Luanti => (Kind::Luanti, "luanti"),
        To::Lvl => (Kind::Lvl, "lvl"),
    };
    let map = migrate::format(&args.map)?;
    let conversion = Conversion {
        to,
        edit: rules.as_ref().map(edit),
        nodes: args.nodes.as_deref(),
        mapping: args.mapping.as_deref(),
        tile: args.tile,
        map: map.as_ref(),
    };
    let mut job = job.clone();
    job.relight = args.relight;
    let (job, start) = (&job, Instant::now());
    let (source, output) = (&WorldPath::recognise(&args.source)?, &args.output);
    if let Some(shard) = args.shard {
        let run = || shard::convert(source, output, job, conversion, shard);
        return super::shard::make(shard, output, console, run);
    }
    let done = voxherd_convert::convert(source, output, job, conversion)?;
    let fields = show(&done, Some(output), name, start.elapsed(), job, console);
    Ok(console.finish(fields, &done.notes, FEW_DAMAGED))
}

/// Shows what a conversion did, or with no `output` would do, and returns the same as JSON.
pub(super) fn show(
    done: &Converted,
    output: Option<&Path>,
    name: &str,
    time: Duration,
    job: &Job,
    console: &Console,
) -> Value {
    let mut fields = json!({});
    if let Some(report) = &done.edit {
        fields = summarise(
            report,
            if output.is_some() { "Changed" } else { "Would change" },
            time,
            job,
            console,
        );
        mention_leftovers(report, console);
    }
    console.summary(format_args!(
        "{}: {}, {} ({:.2} s).",
        output.map_or("Would write".into(), |path| format!("Wrote {}", path.display())),
        counted(done.blocks, "block"),
        counted(done.labels, "label"),
        time.as_secs_f64(),
    ));
    done.migrated.iter().for_each(|rows| migrate::summarise(rows, &mut fields, console));
    if let Some(losses) = &done.losses {
        fields["sections"] = done.sections.into();
        list_losses(losses, &mut fields, console);
    }
    fields["to"] = name.into();
    fields["blocks"] = done.blocks.into();
    fields["labels"] = done.labels.into();
    fields["seconds"] = time.as_secs_f64().into();
    fields
}

fn list_losses(losses: &Losses, fields: &mut Value, console: &Console) {
    const LISTED: usize = 12;
    let line =
        |count: u64, what: &str| console.summary(format_args!("{:>15}  {what}", grouped(count)));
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
