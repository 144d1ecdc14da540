//! `relight` and `nodes-mod`.

use std::path::Path;

use serde_json::json;
use voxherd_games::NODES_FILE;
use voxherd_worlds::seam::Light;
use voxherd_worlds::{Job, Notes};

use super::change::Change;
use super::edited;
use crate::args::RelightArgs;
use crate::console::{Console, counted, grouped};
use crate::error::{CliError, Status};
use crate::formats::recognise;

pub(super) fn relight(
    args: &RelightArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let change = Change::start(&args.world, &args.output, job, console);
    let world = recognise(&args.world)?;
    let report = voxherd_jobs::relight(&*world, &args.nodes.for_job(job), &change.destination)?;
    if world.format().facts().light == Light::LeftToGame {
        let verb = change.verb("Removed", "Would remove");
        console.summary(format_args!(
            "{verb} the stored light. The game works it out when it loads a chunk."
        ));
    } else {
        console.summary(format_args!(
            "{} the light of {} in {}, after reading {} ({}).",
            change.verb("Changed", "Would change"),
            counted(report.cells_relit.unwrap_or(0), "cell"),
            counted(report.blocks_changed, "block"),
            grouped(report.blocks),
            edited::effort(change.seconds(), job),
        ));
    }
    let mut fields = json!({
        "blocks_changed": report.blocks_changed,
        "blocks": report.blocks,
        "simd": job.simd.name(),
    });
    edited::add_light(&report, &mut fields);
    Ok(change.finish(fields, &report.notes))
}

pub(super) fn nodes_mod(folder: &Path, job: &Job, console: &Console) -> Result<Status, CliError> {
    let path = voxherd_worlds::luanti::install_nodes_mod(folder, job)?.display().to_string();
    console.summary(format_args!(
        "Wrote {path}. Each time that a server starts with it, it writes {NODES_FILE} in the world folder."
    ));
    Ok(console.finish(json!({ "files": { "mod": path } }), &Notes::default(), 0))
}
