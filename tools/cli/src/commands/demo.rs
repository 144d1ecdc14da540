//! `demo`.

use std::path::Path;

use serde_json::json;
use voxherd_storage::MapblockPos;
use voxherd_worlds::Job;

use super::edited;
use crate::console::{Console, FEW_DAMAGED, grouped};
use crate::error::{CliError, Status};

/// They name no path of the user's, so no shell needs quotes in them.
const NEXT_STEPS: [&str; 3] = [
    "count world",
    "replace world default:ice=default:glass --relight --in-place",
    "undo world --in-place",
];

pub(super) fn demo(folder: &Path, job: &Job, console: &Console) -> Result<Status, CliError> {
    let demo = crate::demo::demo(folder, job)?;
    let [world, rules, before, after, year] =
        [&demo.world, &demo.rules, &demo.pictures[0], &demo.pictures[1], &demo.pictures[2]]
            .map(|path| path.display().to_string());
    let seconds = demo.time.as_secs_f64();
    // The pack has workers for aspens and fields too, and this land has neither.
    let busy = demo.report.workers.iter().filter(|(_, cells)| *cells > 0);
    console.summary("Cells changed by each rule of the winter:");
    edited::show_workers(busy, console);
    edited::show_total(&demo.report, "Winter changed", seconds, job, console);
    let mut fields = edited::json(&demo.report, job);
    let rate = (demo.report.blocks * MapblockPos::CELLS as u64) as f64 / seconds;
    console.summary("");
    console.summary(format_args!(
        "That is {} million cells a second, from opening the map until it is safe on disk.",
        grouped((rate / 1e6) as u64),
    ));
    console.summary("");
    console.summary(format_args!("Pictures  {before}, {after}, {year}"));
    console.summary(format_args!("World     {world} (Luanti opens it)"));
    console.summary(format_args!("Rules     {rules}"));
    for path in &demo.kept {
        console.summary(format_args!("Kept      {} (you had changed it)", path.display()));
    }
    console.summary("");
    console.summary("Try next, in that folder:");
    NEXT_STEPS.iter().for_each(|line| console.summary(format_args!("  voxherd {line}")));
    fields["seconds"] = seconds.into();
    fields["cells_per_second"] = rate.into();
    fields["files"] =
        json!({ "world": world, "rules": rules, "before": before, "after": after, "year": year });
    Ok(console.finish(fields, &demo.report.notes, FEW_DAMAGED))
}
