//! The workers of a job, and the mistakes in them that show before any work.

use std::borrow::Cow;

use voxherd::tools::{CompiledWorker, RulesTools, WorkerTools};
use voxherd::{CellBox, Rules, Worker};

use crate::game::Game;
use crate::{Job, JobError, Warning};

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

impl Edit<'_> {
    /// Looks for the mistakes that need no world.
    pub fn check(&self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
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

    pub fn enabled(&self) -> impl Iterator<Item = &Worker> {
        self.rules.workers().iter().filter(|worker| self.rules.enables(worker))
    }

    /// Whether the job recomputes any light. Minecraft does that itself.
    pub fn relights(&self, job: &Job) -> bool {
        let is_asked = job.relight || self.enabled().any(Worker::relights);
        is_asked && !matches!(job.game, Game::Minecraft)
    }

    /// Whether the job needs node definitions.
    pub fn needs_defs(&self, job: &Job) -> bool {
        self.rules.names_game_groups() || self.relights(job)
    }

    /// The rules as they are in one game. Fails if they need definitions, and those are another's.
    pub fn for_game(&self, game: &Game, job: &Job) -> Result<Cow<'_, Rules>, JobError> {
        if !self.needs_defs(job) {
            return Ok(Cow::Borrowed(self.rules));
        }
        game.check_is_known()?;
        Ok(Cow::Owned(self.rules.for_game(game.defs())?))
    }

    /// The box that the job fills with nodes, if that is what it does.
    pub fn filled(&self, job: &Job) -> Option<CellBox> {
        job.area.bounds().filter(|_| self.enabled().any(|worker| self.rules.fills_air(worker)))
    }

    /// The enabled workers, as they are in one game.
    pub fn workers(&self, game: &Game, job: &Job) -> Result<Vec<CompiledWorker>, JobError> {
        let rules = self.for_game(game, job)?;
        Ok(self.enabled().map(|worker| CompiledWorker::new(worker, &rules)).collect())
    }

    /// Looks at the targets, for a world of Luanti.
    pub fn check_targets(&self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        self.check_names_of_targets(&job.game)?;
        self.warn_of_targets(&job.game, job, warnings)
    }

    /// Refuses a target that cannot be the name of a node in Luanti.
    pub fn check_names_of_targets(&self, game: &Game) -> Result<(), JobError> {
        let mut pairs = self.enabled().flat_map(Worker::all_pairs);
        pairs.try_for_each(|(source, target)| game.check_target(source, target))
    }

    /// Warns of the targets that the game lacks. Those with a `*` are known only after the work.
    pub fn warn_of_targets(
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
    pub fn check_without_labels(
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
