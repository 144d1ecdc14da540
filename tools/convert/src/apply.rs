//! Runs each enabled worker once over a whole world.

use std::borrow::Cow;

use voxherd::exec::CompiledWorker;
use voxherd::{Rules, Worker};

use crate::game::Game;
use crate::luanti::rewrite::Rewrite;
use crate::luanti::window_plan::Margin;
use crate::{Destination, EditReport, Job, JobError, Warning, WorldPath, luanti, lvl, store};

const NO_LIGHT: &str = "a .lvl has no light";

/// What to do to a world.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    /// The workers, with the parameters set.
    pub rules: &'a Rules,
    /// Seeds the chance rolls.
    pub seed: u64,
    /// Runs workers whatever their label conditions, and writes no label.
    pub ignore_labels: bool,
}

/// Applies `edit` to the job's area, all or nothing.
pub fn apply(
    world: &WorldPath,
    job: &Job,
    edit: Edit<'_>,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    let (job, mut warnings) = (&job.for_world(world)?, Vec::new());
    job.warn_all(&mut warnings, world.warnings())?;
    edit.check(job, &mut warnings)?;
    let mut report = apply_checked(world, job, edit, destination)?;
    report.notes.warnings.splice(..0, warnings);
    Ok(report)
}

/// As [`apply`], after [`Job::for_world`] and [`Edit::check`].
pub(crate) fn apply_checked(
    world: &WorldPath,
    job: &Job,
    edit: Edit<'_>,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    let mut warnings = Vec::new();
    let mut report = match world {
        WorldPath::Luanti { folder, map } => {
            edit.check_without_labels(job, &mut warnings)?;
            let workers = edit.workers(&job.game, job)?;
            luanti::edit(folder.as_deref(), map, job, &workers, edit.seed, destination)?
        }
        WorldPath::Store(path) => {
            let mut changing = store::Changing::begin(path, job, destination, &mut warnings)?;
            let report = changing.apply(edit, job)?;
            changing.commit(job)?;
            report
        }
        WorldPath::Lvl(_) if job.relight => return Err(JobError::Usage(NO_LIGHT)),
        WorldPath::Lvl(path) => {
            edit.check_without_labels(job, &mut warnings)?;
            lvl::edit(path, job, &edit.workers(&job.game, job)?, edit.seed, destination)?
        }
        other => return Err(JobError::ReadOnlyKind(other.path().to_owned())),
    };
    report.notes.warnings.splice(..0, warnings);
    report.notes.damaged.sort();
    Ok(report)
}

/// Recomputes the light in the job's area and wherever that reaches, all or nothing.
pub fn relight(
    world: &WorldPath,
    job: &Job,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    let (job, mut report) = (&job.for_world(world)?, EditReport::default());
    job.game.check_is_known()?;
    let warnings = &mut report.notes.warnings;
    job.warn_all(warnings, world.warnings())?;
    match world {
        WorldPath::Luanti { folder, map } => {
            let rewrite = Rewrite::begin(folder.as_deref(), map, job, destination, warnings)?;
            luanti::relight::relight_in(&rewrite, job, &mut report)?;
            rewrite.commit(job)?;
        }
        WorldPath::Store(path) => {
            let mut changing = store::Changing::begin(path, job, destination, warnings)?;
            changing.relight(job, &mut report)?;
            changing.commit(job)?;
        }
        WorldPath::Lvl(_) => return Err(JobError::Usage(NO_LIGHT)),
        other => return Err(JobError::ReadOnlyKind(other.path().to_owned())),
    }
    report.notes.damaged.sort();
    Ok(report)
}

impl Edit<'_> {
    /// Looks for the mistakes that need no world.
    pub(crate) fn check(&self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        self.rules.check()?;
        job.warn_all(warnings, Warning::sentences(&self.rules.warnings()))?;
        if self.rules.workers().is_empty() {
            return Err(JobError::NoWorkers);
        }
        if self.enabled().next().is_none() {
            job.warn(warnings, Warning::NoWorkerEnabled)?;
        }
        Ok(())
    }

    pub(crate) fn enabled(&self) -> impl Iterator<Item = &Worker> {
        self.rules.workers().iter().filter(|worker| self.rules.enables(worker))
    }

    /// Whether the job recomputes any light.
    pub(crate) fn relights(&self, job: &Job) -> bool {
        job.relight || self.enabled().any(Worker::relights)
    }

    /// Whether the job needs node definitions. Fails if it does, and they are another game's.
    pub(crate) fn needs_defs(&self, game: &Game, job: &Job) -> Result<bool, JobError> {
        let needs = self.rules.names_game_groups() || self.relights(job);
        if needs { game.check_is_known().map(|()| true) } else { Ok(false) }
    }

    /// The enabled workers, as they are in one game.
    pub(crate) fn workers(&self, game: &Game, job: &Job) -> Result<Vec<CompiledWorker>, JobError> {
        let mut rules = Cow::Borrowed(self.rules);
        if self.needs_defs(game, job)? {
            rules = Cow::Owned(rules.for_game(game.defs())?);
        }
        Ok(self.enabled().map(|worker| CompiledWorker::new(worker, &rules)).collect())
    }

    /// Looks for all that would stop the workers on a Luanti map, before a job makes one for them.
    pub(crate) fn check_for_map(
        &self,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        self.check_without_labels(job, warnings)?;
        Margin::of(&self.workers(&job.game, job)?, job.relight).map(drop)
    }

    /// For a world whose labels, if it has any, are not ours to read or write.
    pub(crate) fn check_without_labels(
        &self,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        match self.enabled().find(|worker| worker.has_label_conditions()) {
            Some(worker) if !self.ignore_labels => Err(JobError::NeedsLabels(worker.name().into())),
            None if !self.enabled().any(Worker::writes_labels) => Ok(()),
            _ => job.warn(warnings, Warning::LabelsIgnored),
        }
    }
}
