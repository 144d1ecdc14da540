//! `count` and `render`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};
use voxherd_jobs::Count;
use voxherd_worlds::Job;

use crate::args::{CountArgs, RenderArgs};
use crate::console::{Console, FEW_DAMAGED, counted, tallied};
use crate::error::{CliError, Status};
use crate::formats::recognise;

pub(super) fn count(args: &CountArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let (world, job) = (recognise(&args.world)?, args.nodes.for_job(job));
    let count = match args.unknown {
        true => voxherd_jobs::count_unknown(&*world, &job)?,
        false => voxherd_jobs::count(&*world, &job)?,
    };
    let mut nodes = Vec::from_iter(&count.nodes);
    nodes.sort_by_key(|(_, cells)| Reverse(**cells));
    for (name, cells) in nodes {
        console.result(tallied(*cells, name))?;
    }
    let (kinds, blocks) =
        (counted(count.nodes.len() as u64, "name"), counted(count.blocks, "block"));
    console.summary(format_args!("{kinds} in {blocks}."));
    Ok(console.answer(fields(&count), &count.notes, FEW_DAMAGED)?)
}

pub(super) fn fields(count: &Count) -> Value {
    // Added up, since two names that are not UTF-8 may be spelled alike.
    let mut nodes = BTreeMap::<String, u64>::new();
    count.nodes.iter().for_each(|(name, cells)| *nodes.entry(name.to_text()).or_default() += cells);
    json!({ "blocks": count.blocks, "nodes": nodes })
}

pub(super) fn render(args: &RenderArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let RenderArgs { world, output, max_size } = args;
    let picture = voxherd_jobs::render(&*recognise(world)?, job, output, *max_size)?;
    let ([width, height], scale) = (picture.size, picture.scale);
    let (min, max) = (picture.cells.min(), picture.cells.max());
    console.summary(format_args!(
        "Wrote {}: {width} x {height} pixels of {}, x from {} to {}, z from {} to {}.",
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
