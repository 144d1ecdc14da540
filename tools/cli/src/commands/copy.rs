//! `copy`.

use serde_json::json;
use voxherd_jobs::upkeep::CopyPlan;
use voxherd_storage::Area;
use voxherd_worlds::Job;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::turn::{Axis, Turn};

use super::change::Change;
use super::{convert, edited};
use crate::args::CopyArgs;
use crate::console::{Console, counted, grouped};
use crate::error::{CliError, Status, usage};
use crate::formats::recognise;

pub(super) fn copy(args: &CopyArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let change = Change::start(&args.world, &args.output, job, console);
    let world = recognise(&args.world)?;
    let from = args.from.as_deref().map(recognise).transpose()?;
    if job.area == Area::Everywhere && !from.as_deref().is_some_and(SavedWorld::is_schematic) {
        return usage("copy needs --area; -32768,-32768,-32768:32767,32767,32767 is a whole map");
    }
    let turn = Turn {
        mirror: args.mirror.as_deref().map(|axis| if axis == "x" { Axis::X } else { Axis::Z }),
        quarters: match args.rotate.as_deref() {
            None => 0,
            Some("90") => 1,
            Some("180") => 2,
            Some(_) => 3,
        },
    };
    let plan = CopyPlan {
        from: from.as_deref(),
        offset: args.offset,
        turn,
        seed: args.seed,
        mapping: args.mapping.as_deref(),
        objects: args.objects,
        only: &args.only,
        only_over: &args.only_over,
    };
    let report = voxherd_jobs::copy(&*world, &args.light.for_job(job), plan, &change.destination)?;
    let objects =
        args.objects.then(|| format!(" and {}", counted(report.objects_copied, "object")));
    let metadata = match report.metadata_changed {
        0 => String::new(),
        cells => format!(" and the metadata of {}", counted(cells, "cell")),
    };
    console.summary(format_args!(
        "{} {}{}. That changes {}{metadata}, in {} ({} of them new).",
        change.verb("Copied", "Would copy"),
        counted(report.cells_copied, "cell"),
        objects.unwrap_or_default(),
        counted(report.cells_changed, "cell"),
        counted(report.blocks_changed, "block"),
        grouped(report.blocks_created),
    ));
    if report.light.light_is_old {
        console.summary("The light around the copy may not fit it; --relight recomputes it.");
    } else {
        edited::show_leftovers(&report.light, console);
    }
    let mut fields = json!({
        "cells_copied": report.cells_copied,
        "cells_changed": report.cells_changed,
        "metadata_changed": report.metadata_changed,
        "objects_copied": report.objects_copied,
        "blocks_changed": report.blocks_changed,
        "blocks_created": report.blocks_created,
        "old_light": report.light.light_is_old,
    });
    report.losses.iter().for_each(|losses| convert::list_losses(losses, &mut fields, console));
    edited::add_light(&report.light, &mut fields);
    Ok(change.finish(fields, &report.notes))
}
