//! `prune`.

use serde_json::{Value, json};
use voxherd_jobs::upkeep::{self, PrunePlan};
use voxherd_worlds::Job;
use voxherd_worlds::seam::Shape;

use super::change::Change;
use crate::args::PruneArgs;
use crate::console::{Console, counted, grouped, tallied};
use crate::error::{CliError, Status};
use crate::formats::recognise;

pub(super) fn prune(args: &PruneArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let plan = PrunePlan {
        keep: &args.keep,
        keep_file: args.keep_file.as_deref(),
        keep_areas: &args.keep_area,
        min_inhabited: args.min_inhabited,
        margin: args.margin,
        claims: args.claims.as_deref(),
        picture: args.picture.as_deref(),
    };
    let change = Change::start(&args.world, &args.output, job, console);
    let world = recognise(&args.world)?;
    let report = upkeep::prune(&*world, &args.nodes.for_job(job), plan, &change.destination)?;
    let (all, deleted) = (report.all, report.deleted);
    for (reason, chunks) in report.kept.iter().filter(|(_, chunks)| *chunks > 0) {
        console.summary(tallied(*chunks, format_args!("kept {}", reason.text)));
    }
    let chunks = format!("{} of {}", grouped(deleted.chunks), counted(all.chunks, report.noun));
    let verb = change.verb("Deleted", "Would delete");
    if world.format().facts().shape == Shape::Column {
        console.summary(format_args!("{verb} {chunks}."));
    } else {
        console.summary(format_args!(
            "{verb} {chunks}, with {} of {}. The world has {}.",
            grouped(deleted.blocks),
            counted(all.blocks, "block"),
            counted(report.claims, "land claim"),
        ));
    }
    change.mention_space(deleted.bytes);
    args.picture.iter().for_each(|path| console.summary(format_args!("Drew {}.", path.display())));
    let fields = json!({
        "chunks": all.chunks,
        "chunks_deleted": deleted.chunks,
        "blocks": all.blocks,
        "blocks_deleted": deleted.blocks,
        "bytes": all.bytes,
        "bytes_deleted": deleted.bytes,
        "chunks_kept": Value::from_iter(report.kept.iter().map(|(why, chunks)| (why.key, *chunks))),
        "chunk_size": report.chunk_size,
        "claims": report.claims,
    });
    Ok(change.finish(fields, &report.notes))
}
