//! `apply`, `demo`, `relight` and `nodes-mod`.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use voxherd::{Name, Rules};
use voxherd_convert::{Destination, Edit, EditReport, Job, NODES_FILE, WorldPath, shard};
use voxherd_storage::MapblockPos;

use crate::args::{ApplyArgs, Output, OutputChoice, RelightArgs};
use crate::console::{Console, FEW_DAMAGED, counted, grouped};
use crate::error::{CliError, Status};

pub(super) fn apply(args: &ApplyArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let ApplyArgs { world, rules, options, output, shard } = args;
    let rules = &load_rules(rules, &options.set)?;
    let edit = Edit { rules, seed: options.seed, ignore_labels: options.ignore_labels };
    let (Some(shard), Some(file)) = (*shard, &output.choice.output) else {
        return run(world, edit, output, job, console);
    };
    let world = WorldPath::recognise(world)?;
    let job = &job_for(output, &world, job)?;
    super::shard::make(shard, file, console, || shard::apply(&world, job, edit, shard, file))
}

pub(super) fn load_rules(path: &Path, settings: &[(String, String)]) -> Result<Rules, CliError> {
    let mut rules = Rules::load(path)?;
    settings.iter().try_for_each(|(param, value)| rules.set(param, value))?;
    Ok(rules)
}

pub(super) fn demo(folder: &Path, job: &Job, console: &Console) -> Result<Status, CliError> {
    let demo = voxherd_convert::demo(folder, job)?;
    let [world, rules, before, after, year] =
        [&demo.world, &demo.rules, &demo.pictures[0], &demo.pictures[1], &demo.pictures[2]]
            .map(|path| path.display().to_string());
    let mut fields = summarise(&demo.report, "Winter changed", demo.time, job, console);
    let rate = (demo.report.blocks * MapblockPos::CELLS as u64) as f64 / demo.time.as_secs_f64();
    console.summary(format_args!(
        "\nThat is {} million cells a second, from opening the map to the durable commit.\n\n\
         Pictures  {before}, {after}, {year}\nWorld     {world} (Luanti opens it)\nRules     {rules}",
        grouped((rate / 1e6) as u64),
    ));
    fields["cells_per_second"] = rate.into();
    fields["files"] =
        json!({ "world": world, "rules": rules, "before": before, "after": after, "year": year });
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
    let world = WorldPath::recognise(world)?;
    let report =
        voxherd_convert::apply(&world, &job_for(output, &world, job)?, edit, &destination)?;
    let fields = show(&report, &destination, start.elapsed(), job, console);
    Ok(console.finish(fields, &report.notes, FEW_DAMAGED))
}

/// Shows what `apply` did, and returns the same as JSON.
pub(super) fn show(
    report: &EditReport,
    destination: &Destination,
    time: Duration,
    job: &Job,
    console: &Console,
) -> Value {
    let dry_run = matches!(destination, Destination::DryRun);
    let verb = if dry_run { "Would change" } else { "Changed" };
    let mut fields = summarise(report, verb, time, job, console);
    mention_leftovers(report, console);
    mention_destination(destination, console);
    fields["dry_run"] = dry_run.into();
    fields
}

pub(super) fn relight(
    args: &RelightArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let (world, start) = (WorldPath::recognise(&args.world)?, Instant::now());
    let (output, destination) = (&args.output, destination(&args.output));
    let report = voxherd_convert::relight(&world, &job_for(output, &world, job)?, &destination)?;
    let (cells, time) = (report.cells_relit.unwrap_or(0), start.elapsed().as_secs_f64());
    console.summary(format_args!(
        "{} the light of {} in {}, after reading {} ({time:.2} s, {}, {}).",
        if output.choice.dry_run { "Would change" } else { "Changed" },
        counted(cells, "cell"),
        counted(report.blocks_changed, "block"),
        grouped(report.blocks),
        job.simd,
        counted(job.threads() as u64, "thread"),
    ));
    mention_destination(&destination, console);
    let mut fields = json!({
        "blocks_changed": report.blocks_changed,
        "blocks": report.blocks,
        "simd": job.simd.name(),
        "seconds": time,
        "dry_run": output.choice.dry_run,
    });
    add_light(&report, &mut fields);
    Ok(console.finish(fields, &report.notes, FEW_DAMAGED))
}

pub(super) fn nodes_mod(folder: &Path, job: &Job, console: &Console) -> Result<Status, CliError> {
    let path = voxherd_convert::install_nodes_mod(folder, job)?.display().to_string();
    console.summary(format_args!(
        "Wrote {path}. Each time that a server starts with it, it writes {NODES_FILE} in the world folder."
    ));
    Ok(console.finish(json!({ "path": path }), &Default::default(), 0))
}

/// The job with `--relight`, and with the node definitions for `world`.
pub(super) fn job_for(output: &Output, world: &WorldPath, job: &Job) -> Result<Job, CliError> {
    let mut job = job.clone();
    (job.relight, job.nodes) = (output.relight, output.nodes.clone());
    Ok(job.for_world(world)?)
}

/// Adds the fields of a job that recomputed light.
pub(super) fn add_light(report: &EditReport, fields: &mut Value) {
    if let Some(cells) = report.cells_relit {
        fields["cells_relit"] = cells.into();
        fields["undefined"] = report.undefined.iter().map(Name::to_text).collect();
    }
}

pub(super) fn destination(output: &Output) -> Destination {
    chosen(&output.choice, output.force)
}

pub(super) fn chosen(choice: &OutputChoice, force: bool) -> Destination {
    match &choice.output {
        Some(path) => Destination::New(path.clone()),
        None if choice.in_place => Destination::InPlace { force },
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
        console.summary("The changed cells keep their old light; --relight recomputes it.");
    }
    if let Some(cells) = report.cells_relit {
        console.summary(format_args!("The light of {} differs.", counted(cells, "cell")));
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
        "{verb} {} in {} {} {} ({:.2} s, {}, {}).",
        counted(report.cells_changed(), "cell"),
        grouped(report.blocks_changed),
        // Light and moves leave the area.
        if report.blocks_changed > report.blocks {
            "blocks, in and around the area's"
        } else {
            "of"
        },
        counted(report.blocks, "block"),
        time.as_secs_f64(),
        job.simd,
        counted(job.threads() as u64, "thread"),
    ));
    let worker = |(name, cells): &(String, u64)| json!({ "name": name, "cells_changed": cells });
    let mut fields = json!({
        "cells_changed": report.cells_changed(),
        "blocks_changed": report.blocks_changed,
        "blocks": report.blocks,
        "workers": Vec::from_iter(report.workers.iter().map(worker)),
        "cells_with_old_metadata": report.cells_with_old_metadata,
        "old_light": report.light_is_old,
        "simd": job.simd.name(),
        "seconds": time.as_secs_f64(),
    });
    add_light(report, &mut fields);
    fields
}
