//! Runs each enabled worker once over a whole world.

use std::borrow::Cow;

use voxherd::exec::CompiledWorker;
use voxherd::{CellBox, Rules, Worker};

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
    if !matches!(world, WorldPath::Minecraft(_)) {
        edit.check_in(world, job, &mut warnings)?;
    }
    let mut report = apply_checked(world, job, edit, destination)?;
    report.notes.begin_with(warnings);
    if let (Some(cells), WorldPath::Luanti { .. }) = (edit.filled(job), world) {
        let absent = report.absent_in(cells, &report.notes);
        report.notes.warnings.extend(absent);
    }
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
    report.notes.begin_with(warnings);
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
    let warnings = &mut report.notes.warnings;
    job.warn_all(warnings, world.warnings())?;
    if matches!(world, WorldPath::Luanti { .. } | WorldPath::Store(_)) {
        job.check_game(world, warnings)?;
    }
    match world {
        WorldPath::Luanti { folder, map } => {
            let rewrite = Rewrite::begin(folder.as_deref(), map, job, destination, warnings)?;
            luanti::relight::relight_in(&rewrite, job, &mut report)?;
            rewrite.commit(job, &mut report.notes.warnings)?;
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

    /// Whether the job needs node definitions.
    pub(crate) fn needs_defs(&self, job: &Job) -> bool {
        self.rules.names_game_groups() || self.relights(job)
    }

    /// The rules as they are in one game. Fails if they need definitions, and those are another's.
    pub(crate) fn for_game(&self, game: &Game, job: &Job) -> Result<Cow<'_, Rules>, JobError> {
        if !self.needs_defs(job) {
            return Ok(Cow::Borrowed(self.rules));
        }
        game.check_is_known()?;
        Ok(Cow::Owned(self.rules.for_game(game.defs())?))
    }

    /// The box that the job fills with nodes, if that is what it does.
    pub(crate) fn filled(&self, job: &Job) -> Option<CellBox> {
        job.area.bounds().filter(|_| self.enabled().any(|worker| self.rules.fills_air(worker)))
    }

    /// The enabled workers, as they are in one game.
    pub(crate) fn workers(&self, game: &Game, job: &Job) -> Result<Vec<CompiledWorker>, JobError> {
        let rules = self.for_game(game, job)?;
        Ok(self.enabled().map(|worker| CompiledWorker::new(worker, &rules)).collect())
    }

    /// Looks for what is wrong with the definitions and the targets for `world`, before any work.
    pub(crate) fn check_in(
        &self,
        world: &WorldPath,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        if self.needs_defs(job) {
            self.for_game(&job.check_game(world, warnings)?, job)?;
        }
        match world {
            WorldPath::Luanti { .. } => self.check_targets(job, warnings),
            _ => Ok(()),
        }
    }

    /// Looks for all that would stop the workers on a Luanti map that the job has yet to make.
    pub(crate) fn check_for_map(
        &self,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        self.check_without_labels(job, warnings)?;
        Margin::of(&self.workers(&job.game, job)?, job.relight)?;
        self.check_targets(job, warnings)
    }

    fn check_targets(&self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        self.check_names_of_targets(&job.game)?;
        self.warn_of_targets(&job.game, job, warnings)
    }

    /// Refuses a target that cannot be the name of a node in Luanti.
    pub(crate) fn check_names_of_targets(&self, game: &Game) -> Result<(), JobError> {
        let mut pairs = self.enabled().flat_map(Worker::all_pairs);
        pairs.try_for_each(|(source, target)| game.check_target(source, target))
    }

    /// Warns of the targets that the game lacks. Those with a `*` are known only after the work.
    pub(crate) fn warn_of_targets(
        &self,
        game: &Game,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        let targets = self.enabled().flat_map(|worker| {
            let changes = worker.all_pairs().filter(|(source, target)| source != target);
            changes.map(|(_, target)| (worker.name(), target))
        });
        let whole = targets.filter(|(_, target)| !target.as_bytes().contains(&b'*'));
        job.warn_all(warnings, game.missing(whole))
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
