//! Runs each enabled worker once over a whole world, or only recomputes its light.

use std::borrow::Cow;

use voxherd::tools::CompiledWorker;
use voxherd::{CellBox, Rules};
use voxherd_storage::Area;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Light, Names, SavedWorld, Shape, Transaction};
use voxherd_worlds::{Edit, EditReport, Job, JobError, Warning};

use crate::edit::{Margin, edit_in, relight_in};

/// Applies `edit` to the job's area, all or nothing.
pub fn apply(
    world: &dyn SavedWorld,
    job: &Job,
    edit: Edit<'_>,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    let (job, rules) = &settings_for(world, job, edit)?;
    let edit = Edit { rules, ..edit };
    let mut warnings = Vec::new();
    job.warn_all(&mut warnings, world.warnings())?;
    edit.check(job, &mut warnings)?;
    check_in(world, job, edit, &mut warnings)?;
    let mut report = apply_checked(world, job, edit, destination)?;
    report.notes.begin_with(warnings);
    if let Some(cells) = filled_box(world, job, edit) {
        let absent = report.absent_in(cells, &report.notes);
        report.notes.warnings.extend(absent);
    }
    Ok(report)
}

/// Recomputes the light in the job's area and wherever that reaches, all or nothing.
pub fn relight(
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    let job = &job.for_world(world)?;
    let mut warnings = Vec::new();
    job.warn_all(&mut warnings, world.warnings())?;
    check_light(world)?;
    let is_left_to_game = world.format().facts().light == Light::LeftToGame;
    if is_left_to_game && job.area != Area::Everywhere {
        return Err(JobError::Usage(
            "the light of such a world is removed everywhere, so relight takes no --area",
        ));
    } else if !is_left_to_game {
        job.check_game(world, &mut warnings)?;
    }
    let mut report = match world.editor() {
        // The commit does it.
        None if is_left_to_game => in_transaction(
            world,
            &Job { relight: true, ..job.clone() },
            destination,
            |_, _| Ok(()),
        )?,
        Some(editor) => editor.relight(job, destination)?,
        None => in_transaction(world, job, destination, |transaction, report| {
            relight_in(transaction, job, report)
        })?,
    };
    report.notes.begin_with(warnings);
    report.notes.damaged.sort();
    Ok(report)
}

/// The job and the rules as they are meant for an edit of `world`.
pub(crate) fn settings_for<'a>(
    world: &dyn SavedWorld,
    job: &Job,
    edit: Edit<'a>,
) -> Result<(Job, Cow<'a, Rules>), JobError> {
    let job = job.for_world(world)?;
    if world.format().facts().names != Names::States {
        return Ok((job, Cow::Borrowed(edit.rules)));
    }
    Ok((
        Job { game: world.own_game(&job.game)?, ..job },
        Cow::Owned(edit.rules.clone().match_states(true)),
    ))
}

/// As [`apply`], after [`settings_for`] and [`Edit::check`].
pub(crate) fn apply_checked(
    world: &dyn SavedWorld,
    job: &Job,
    edit: Edit<'_>,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    let mut warnings = Vec::new();
    let mut report = match world.editor() {
        Some(editor) => editor.apply(edit, job, destination)?,
        None => {
            let (job, workers) = &prepare(world, job, edit, &mut warnings)?;
            in_transaction(world, job, destination, |transaction, report| {
                edit_in(transaction, job, workers, edit.seed, report)
            })?
        }
    };
    report.notes.begin_with(warnings);
    report.notes.damaged.sort();
    Ok(report)
}

/// Looks for what is wrong with the definitions and the targets for `world`, before any work.
pub(crate) fn check_in(
    world: &dyn SavedWorld,
    job: &Job,
    edit: Edit<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<(), JobError> {
    if edit.needs_defs(job) {
        edit.for_game(&job.check_game(world, warnings)?, job)?;
    }
    if world.format().facts().names == Names::Luanti {
        edit.check_targets(job, warnings)?;
    }
    Ok(())
}

/// The job and the workers for a world of records. It fails before a copy is made for nothing.
pub(crate) fn prepare(
    world: &dyn SavedWorld,
    job: &Job,
    edit: Edit<'_>,
    warnings: &mut Vec<Warning>,
) -> Result<(Job, Vec<CompiledWorker>), JobError> {
    if job.relight {
        check_light(world)?;
    }
    edit.check_without_labels(job, warnings)?;
    let workers = edit.workers(&job.game, job)?;
    Margin::of(&workers, job, world.format().facts())?;
    Ok((job.within(world.editable_area(job, &workers)?), workers))
}

/// The box that the workers fill, if they do and it may have records missing.
pub(crate) fn filled_box(world: &dyn SavedWorld, job: &Job, edit: Edit<'_>) -> Option<CellBox> {
    let may_lack_records = world.format().facts().unwritten == voxherd::Unwritten::Ignore;
    // A column has no blocks above and below its land, and those are not missing.
    let counts_blocks = world.format().facts().shape == Shape::Block
        && world.editor().is_none()
        && !world.is_schematic();
    edit.filled(job).filter(|_| may_lack_records && counts_blocks)
}

fn check_light(world: &dyn SavedWorld) -> Result<(), JobError> {
    match world.format().facts().light {
        Light::DayAndNight | Light::LeftToGame => Ok(()),
        Light::Refused(why) => Err(JobError::Usage(why)),
    }
}

fn in_transaction(
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
    work: impl FnOnce(&Transaction, &mut EditReport) -> Result<(), JobError>,
) -> Result<EditReport, JobError> {
    let mut report = EditReport::default();
    let transaction = Transaction::begin(world, job, destination, &mut report.notes.warnings)?;
    work(&transaction, &mut report)?;
    transaction.commit(job, &mut report.notes.warnings)?;
    Ok(report)
}
