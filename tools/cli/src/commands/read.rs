//! `count` and `render`.

use serde_json::{Value, json};
use voxherd_jobs::{Count, Kind};
use voxherd_worlds::Job;

use crate::args::{CountArgs, RenderArgs};
use crate::console::{Console, FEW_DAMAGED, counted, tallies};
use crate::error::{CliError, Status};
use crate::formats::recognise;
use crate::json::by_name;

pub(super) fn count(args: &CountArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let world = recognise(&args.world)?;
    let job = &args.sought.nodes.for_job(job);
    let things = args.sought.things(&args.names);
    let (counts, blocks, notes) = if things.kind == Kind::Node {
        let count = voxherd_jobs::count_selected(&*world, job, things.selection)?;
        (count.nodes, count.blocks, count.notes)
    } else {
        voxherd_jobs::count_things(&*world, job, things)?
    };
    tallies(&counts).try_for_each(|line| console.result(line))?;
    console.summary(format_args!(
        "{} in {}{}.",
        counted(counts.len() as u64, "name"),
        counted(blocks, "block"),
        if things.players { " and with the players" } else { "" },
    ));
    let fields = json!({ "blocks": blocks, key_of(things.kind): by_name(&counts) });
    Ok(console.answer(fields, &notes, FEW_DAMAGED)?)
}

/// The JSON key of the counts of a kind.
pub(super) fn key_of(kind: Kind) -> String {
    format!("{}s", kind.noun())
}

pub(super) fn fields(count: &Count) -> Value {
    json!({ "blocks": count.blocks, "nodes": by_name(&count.nodes) })
}

pub(super) fn render(args: &RenderArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let RenderArgs { world, output, max_size, colors } = args;
    let picture =
        voxherd_jobs::render(&*recognise(world)?, job, output, *max_size, colors.as_deref())?;
    let ([width, height], scale) = (picture.size, picture.scale);
    let (min, max) = (picture.cells.min(), picture.cells.max());
    console.summary(format_args!(
        "Wrote {}: {width} x {height} pixels, each of {}; x from {} to {}, z from {} to {}.",
        output.display(),
        if scale == 1 { "one cell".to_owned() } else { format!("{scale} x {scale} cells") },
        min.x,
        max.x,
        min.z,
        max.z,
    ));
    let fields = json!({
        "blocks": picture.blocks,
        "width": width,
        "height": height,
        "scale": scale,
        "min_cell": min.to_array(),
        "max_cell": max.to_array(),
    });
    Ok(console.finish(fields, &picture.notes, FEW_DAMAGED))
}
