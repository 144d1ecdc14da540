//! `check`.

use voxherd_jobs::upkeep;
use voxherd_worlds::Job;
use voxherd_worlds::seam::SavedWorld;

use super::change::Change;
use super::read::fields;
use crate::args::CheckArgs;
use crate::console::{Console, counted, describe, grouped};
use crate::error::{CliError, Status};
use crate::formats::{recognise, record_noun};
use crate::json;

pub(super) fn check(args: &CheckArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let world = recognise(&args.world)?;
    if args.delete_damaged {
        return delete_damaged(
            &*world,
            Change::start(&args.world, &args.output, job, console),
            job,
        );
    }
    let count = voxherd_jobs::count(&*world, job)?;
    count.notes.damaged.iter().try_for_each(|block| console.result(describe(block)))?;
    let damaged = match count.notes.damaged_count {
        0 => "no damage".to_owned(),
        blocks => format!("{} damaged or unsupported", grouped(blocks)),
    };
    console.summary(format_args!("{}, {damaged}.", counted(count.blocks, "good block")));
    Ok(console.answer(fields(&count), &count.notes, 0)?)
}

fn delete_damaged(
    world: &dyn SavedWorld,
    change: Change<'_>,
    job: &Job,
) -> Result<Status, CliError> {
    let report = upkeep::delete_damaged(world, job, &change.destination)?;
    let (verb, count) = (change.verb("Deleted", "Would delete"), &report.count);
    for block in &report.deleted {
        // The work stands even if nobody can read this.
        let _ = change.console.result(format_args!("{verb} {}", describe(block)));
    }
    change.console.summary(format_args!(
        "{}. {verb} {}.",
        counted(count.blocks, &format!("good {}", record_noun(world))),
        counted(report.deleted_count, &format!("damaged {}", record_noun(world))),
    ));
    let mut fields = fields(count);
    fields["deleted"] = report.deleted.iter().map(json::damaged).collect();
    fields["blocks_deleted"] = report.deleted_count.into();
    Ok(change.finish(fields, &count.notes))
}
