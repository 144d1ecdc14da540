//! What workers and light changed, in words and as JSON.

use serde_json::{Value, json};
use voxherd::Name;
use voxherd_worlds::{EditReport, Job};

use super::change::Change;
use crate::console::{Console, counted, grouped, tallied};

/// Shows all of a report, and returns the same as JSON.
pub(super) fn show(report: &EditReport, change: &Change<'_>, job: &Job) -> Value {
    let verb = change.verb("Changed", "Would change");
    if report.workers.len() > 1 {
        show_workers(&report.workers, change.console);
    }
    show_total(report, verb, change.seconds(), job, change.console);
    show_leftovers(report, change.console);
    json(report, job)
}

/// Shows how many cells each of these workers changed.
pub(super) fn show_workers<'a>(
    workers: impl IntoIterator<Item = &'a (String, u64)>,
    console: &Console,
) {
    for (name, cells) in workers {
        console.summary(tallied(*cells, Name::from(name)));
    }
}

/// Shows how much was changed in all.
pub(super) fn show_total(
    report: &EditReport,
    verb: &str,
    seconds: f64,
    job: &Job,
    console: &Console,
) {
    let changed = report.blocks_changed;
    // Light and moves leave the area.
    let blocks = if changed > report.blocks {
        format!("{}, some of them outside the area", counted(changed, "block"))
    } else {
        format!("{} of {}", grouped(changed), counted(report.blocks, "block"))
    };
    console.summary(format_args!(
        "{verb} {} in {blocks} ({}).",
        counted(report.cells_changed(), "cell"),
        effort(seconds, job),
    ));
}

/// The whole report.
pub(super) fn json(report: &EditReport, job: &Job) -> Value {
    let worker = |(name, cells): &(String, u64)| json!({ "name": name, "cells_changed": cells });
    let mut fields = json!({
        "cells_changed": report.cells_changed(),
        "blocks_changed": report.blocks_changed,
        "blocks": report.blocks,
        "workers": Value::from_iter(report.workers.iter().map(worker)),
        "cells_with_old_metadata": report.cells_with_old_metadata,
        "old_light": report.light_is_old,
        "simd": job.simd.name(),
    });
    add_light(report, &mut fields);
    fields
}

/// Says when changed cells were left with old metadata or light.
pub(super) fn show_leftovers(report: &EditReport, console: &Console) {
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
        console.summary(format_args!("New light in {}.", counted(cells, "cell")));
    }
}

/// Adds the fields of a job that recomputed light.
pub(super) fn add_light(report: &EditReport, fields: &mut Value) {
    if let Some(cells) = report.cells_relit {
        fields["cells_relit"] = cells.into();
        fields["undefined"] =
            report.undefined.iter().map(|node| json!({ "name": node.to_text() })).collect();
    }
}

/// `0.58 s, avx2, 2 threads`.
pub(super) fn effort(seconds: f64, job: &Job) -> String {
    format!("{seconds:.2} s, {}, {}", job.simd, counted(job.threads() as u64, "thread"))
}
