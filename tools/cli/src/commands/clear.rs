//! `clear` and `set-metadata`.

use std::ffi::OsStr;
use std::path::Path;

use clap::ValueEnum;
use serde_json::json;
use voxherd::Name;
use voxherd_jobs::luanti::{self, Chore};
use voxherd_jobs::{Kind, Selection, upkeep};
use voxherd_storage::Area;
use voxherd_worlds::Job;
use voxherd_worlds::seam::SavedWorld;

use super::change::Change;
use super::unknown;
use crate::args::{ClearArgs, Cleared, SetMetadataArgs};
use crate::console::{Console, counted, grouped};
use crate::error::{CliError, Status, usage};
use crate::formats::{recognise, record_noun};

pub(super) fn clear(args: &ClearArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let (what, world) = what_and_world(args)?;
    let key = args.key.as_deref().map(OsStr::as_encoded_bytes);
    let is_everything = args.names.is_empty() && !args.unknown && job.area == Area::Everywhere;
    let chore = match (what, args.items, key) {
        (Cleared::Metadata, false, None) if is_everything => {
            return usage(
                "that would empty every chest; give a node, --area or --key, or '*' for all",
            );
        }
        (Cleared::Blocks, false, None) if is_everything => {
            return usage("that would delete the whole map; give --area or a node");
        }
        (Cleared::Blocks, false, None) => None,
        (Cleared::Objects, false, None) => Some(Chore::ClearObjects),
        (Cleared::Objects, true, None) => Some(Chore::ClearDroppedItems),
        (Cleared::Metadata, false, _) => Some(key.map_or(Chore::ClearMetadata, Chore::ClearKey)),
        (Cleared::Timers, false, None) => Some(Chore::ClearTimers),
        _ => {
            return usage(
                "--items is only for `clear objects`, and --key only for `clear metadata`",
            );
        }
    };
    let mut change = Change::start(world, &args.output, job, console);
    let world = recognise(world)?;
    let job = &args.nodes.for_job(job);
    if args.unknown {
        let kind = chore.map_or(Kind::Node, Chore::kind);
        let found = voxherd_jobs::list_unknown(&*world, job, &[kind], &args.names, false)?;
        change.unknown = Some(unknown::show(&found, console));
    }
    let selection = Selection { names: &args.names, unknown: args.unknown };
    match chore {
        Some(chore) => tidy(&*world, chore, selection, change, job),
        None => delete_blocks(&*world, selection, change, job),
    }
}

pub(super) fn set_metadata(
    args: &SetMetadataArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let chore = Chore::SetKey { key: &args.field.0, value: &args.field.1, add: args.add };
    let change = Change::start(&args.world, &args.output, job, console);
    tidy(&*recognise(&args.world)?, chore, Selection::of(&args.names), change, job)
}

/// In either order, since every other command takes the world first.
fn what_and_world(args: &ClearArgs) -> Result<(Cleared, &Path), CliError> {
    let read = |word: &OsStr| Cleared::from_str(word.to_str()?, false).ok();
    match (read(&args.what), read(&args.world)) {
        (Some(what), _) => Ok((what, Path::new(&args.world))),
        (_, Some(what)) => Ok((what, Path::new(&args.what))),
        _ => usage(format!(
            "cannot clear {:?}; it takes objects, metadata, timers or blocks",
            args.what
        )),
    }
}

fn tidy(
    world: &dyn SavedWorld,
    chore: Chore<'_>,
    selection: Selection<'_>,
    change: Change<'_>,
    job: &Job,
) -> Result<Status, CliError> {
    let report = luanti::tidy(world, job, chore, selection, &change.destination)?;
    let (delete, some) =
        (change.verb("Deleted", "Would delete"), |noun| counted(report.changed, noun));
    let what = match chore {
        Chore::ClearObjects => format!("{delete} {}", some("object")),
        Chore::ClearDroppedItems => format!("{delete} {}", some("dropped item")),
        Chore::ClearTimers => format!("{delete} {}", some("timer")),
        Chore::ClearMetadata => format!("{delete} the metadata of {}", some("cell")),
        Chore::ClearKey(key) => format!("{delete} {:?} of {}", Name::from(key), some("cell")),
        Chore::SetKey { key, .. } => {
            format!("{} {:?} of {}", change.verb("Set", "Would set"), Name::from(key), some("cell"))
        }
    };
    let (changed, blocks) = (report.blocks_changed, report.blocks);
    change.console.summary(format_args!(
        "{what} in {} of {}.",
        grouped(changed),
        counted(blocks, "block")
    ));
    let fields =
        json!({ "entries_changed": report.changed, "blocks_changed": changed, "blocks": blocks });
    Ok(change.finish(fields, &report.notes))
}

fn delete_blocks(
    world: &dyn SavedWorld,
    selection: Selection<'_>,
    change: Change<'_>,
    job: &Job,
) -> Result<Status, CliError> {
    let report = upkeep::delete_blocks(world, job, selection, &change.destination)?;
    change.console.summary(format_args!(
        "{} {} of {}.",
        change.verb("Deleted", "Would delete"),
        grouped(report.blocks_deleted),
        counted(report.blocks, record_noun(world)),
    ));
    change.mention_space(report.bytes_deleted);
    let fields = json!({
        "blocks": report.blocks,
        "blocks_deleted": report.blocks_deleted,
        "bytes_deleted": report.bytes_deleted,
    });
    Ok(change.finish(fields, &report.notes))
}
