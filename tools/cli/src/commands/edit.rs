//! `apply` and `demo`.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use voxherd::{Name, Rules};
use voxherd_convert::{Destination, Edit, EditReport, Job, WorldPath};
use voxherd_storage::MapblockPos;

use crate::args::{ApplyArgs, Output};
use crate::console::{Console, FEW_DAMAGED, counted, grouped};
use crate::error::{CliError, Status};

pub(super) fn apply(args: &ApplyArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let ApplyArgs { world, rules, options, output } = args;
    let rules = &load_rules(rules, &options.set)?;
    run(
        world,
        Edit { rules, seed: options.seed, ignore_labels: options.ignore_labels },
        output,
        job,
        console,
    )
}

pub(super) fn load_rules(path: &Path, settings: &[(String, String)]) -> Result<Rules, CliError> {
    let mut rules = Rules::load(path)?;
    settings.iter().try_for_each(|(param, value)| rules.set(param, value))?;
    Ok(rules)
}

pub(super) fn demo(folder: &Path, job: &Job, console: &Console) -> Result<Status, CliError> {
    let demo = voxherd_convert::demo(folder, job)?;
    let [world, rules, before, after] =
        [&demo.world, &demo.rules, &demo.pictures[0], &demo.pictures[1]]
            .map(|path| path.display().to_string());
    let mut fields = summarise(&demo.report, "Changed", demo.time, job, console);
    let rate = (demo.report.blocks * MapblockPos::CELLS as u64) as f64 / demo.time.as_secs_f64();
    console.summary(format_args!(
        "\nThat is {} million cells a second, from opening the map to the durable commit.\n\n\
         Pictures  {before}, {after}\nWorld     {world} (Luanti opens it)\nRules     {rules}",
        grouped((rate / 1e6) as u64),
    ));
    fields["cells_per_second"] = rate.into();
    fields["files"] = json!({ "world": world, "rules": rules, "before": before, "after": after });
    Ok(console.finish(fields, &demo.report.notes, FEW_DAMAGED))
}

pub(super) fn run(
    world: &Path,
    edit: Edit<'_>,
    output: &Output,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let (destination, start) = (destination(output), Instant::now());
    let report = voxherd_convert::apply(&WorldPath::recognise(world)?, job, edit, &destination)?;
    let verb = if output.choice.dry_run { "Would change" } else { "Changed" };
    let mut fields = summarise(&report, verb, start.elapsed(), job, console);
    mention_leftovers(&report, console);
    mention_destination(&destination, console);
    fields["dry_run"] = output.choice.dry_run.into();
    Ok(console.finish(fields, &report.notes, FEW_DAMAGED))
}

pub(super) fn destination(output: &Output) -> Destination {
    match &output.choice.output {
        Some(path) => Destination::New(path.clone()),
        None if output.choice.in_place => Destination::InPlace { force: output.force },
        None => Destination::DryRun,
    }
}

pub(super) fn mention_destination(destination: &Destination, console: &Console) {
    match destination {
        Destination::New(path) => console.summary(format_args!("Wrote {}.", path.display())),
        Destination::DryRun => console.summary("Nothing was written."),
        Destination::InPlace { .. } => {}
    }
}

/// Says when changed cells were left with old metadata or light.
pub(super) fn mention_leftovers(report: &EditReport, console: &Console) {
    if report.cells_with_old_metadata > 0 {
        console.summary(format_args!(
            "Old metadata or timers stay in {}; --clear-metadata, or clear_metadata in a rule, drops them.",
            counted(report.cells_with_old_metadata, "changed cell"),
        ));
    }
    if report.light_is_old {
        console.summary("The changed cells keep their old light.");
    }
}

/// Shows what each worker did, and returns the same as JSON.
pub(super) fn summarise(
    report: &EditReport,
    verb: &str,
    time: Duration,
    job: &Job,
    console: &Console,
) -> Value {
    if report.workers.len() > 1 {
        for (name, cells) in &report.workers {
            console.summary(format_args!("{:>15}  {}", grouped(*cells), Name::from(name)));
        }
    }
    console.summary(format_args!(
        "{verb} {} in {} of {} ({:.2} s, {}, {}).",
        counted(report.cells_changed(), "cell"),
        grouped(report.blocks_changed),
        counted(report.blocks, "block"),
        time.as_secs_f64(),
        job.simd,
        counted(job.threads() as u64, "thread"),
    ));
    let worker = |(name, cells): &(String, u64)| json!({ "name": name, "cells_changed": cells });
    json!({
        "cells_changed": report.cells_changed(),
        "blocks_changed": report.blocks_changed,
        "blocks": report.blocks,
        "workers": Vec::from_iter(report.workers.iter().map(worker)),
        "cells_with_old_metadata": report.cells_with_old_metadata,
        "old_light": report.light_is_old,
        "simd": job.simd.name(),
        "seconds": time.as_secs_f64(),
    })
}
