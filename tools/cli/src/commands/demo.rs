//! `demo`.

use std::path::Path;

use serde_json::json;
use voxherd_storage::MapblockPos;
use voxherd_worlds::Job;

use super::edited;
use crate::console::{Console, FEW_DAMAGED, grouped};
use crate::error::{CliError, Status};

pub(super) fn demo(folder: &Path, job: &Job, console: &Console) -> Result<Status, CliError> {
    let demo = crate::demo::demo(folder, job)?;
    let [world, rules, before, after, year] =
        [&demo.world, &demo.rules, &demo.pictures[0], &demo.pictures[1], &demo.pictures[2]]
            .map(|path| path.display().to_string());
    let seconds = demo.time.as_secs_f64();
    let mut fields = edited::show_workers(&demo.report, "Winter changed", seconds, job, console);
    let rate = (demo.report.blocks * MapblockPos::CELLS as u64) as f64 / seconds;
    console.summary("");
    console.summary(format_args!(
        "That is {} million cells a second, from opening the map to the durable commit.",
        grouped((rate / 1e6) as u64),
    ));
    console.summary("");
    console.summary(format_args!("Pictures  {before}, {after}, {year}"));
    console.summary(format_args!("World     {world} (Luanti opens it)"));
    console.summary(format_args!("Rules     {rules}"));
    fields["seconds"] = seconds.into();
    fields["cells_per_second"] = rate.into();
    fields["files"] =
        json!({ "world": world, "rules": rules, "before": before, "after": after, "year": year });
    Ok(console.finish(fields, &demo.report.notes, FEW_DAMAGED))
}
