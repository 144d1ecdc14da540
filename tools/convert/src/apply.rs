//! Runs each enabled worker once over a whole world.

use voxherd::Rules;
use voxherd::exec::CompiledWorker;

use crate::{Destination, EditReport, Job, JobError, WorldPath, luanti, lvl, store};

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
    let mut warnings = [world.warnings(), edit.rules.warnings()].concat();
    let workers = edit.compile(&mut warnings)?;
    let mut report = match world {
        WorldPath::Luanti { folder, map } => {
            edit.check_without_labels(&mut warnings)?;
            luanti::edit(folder.as_deref(), map, job, &workers, edit.seed, destination)?
        }
        WorldPath::Store(path) => {
            let mut changing = store::Changing::begin(path, job, destination, &mut warnings)?;
            let report = changing.apply(edit, job)?;
            changing.commit(job)?;
            report
        }
        WorldPath::Lvl(path) => {
            edit.check_without_labels(&mut warnings)?;
            lvl::edit(path, job, &workers, edit.seed, destination)?
        }
        #[allow(unreachable_patterns)]
        other => return Err(JobError::ReadOnlyKind(other.path().to_owned())),
    };
    report.notes.warnings.splice(..0, warnings);
    report.notes.damaged.sort();
    Ok(report)
}

impl Edit<'_> {
    /// The enabled workers.
    pub(crate) fn compile(
        &self,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<CompiledWorker>, JobError> {
        let rules = self.rules;
        rules.check()?;
        if rules.workers().is_empty() {
            return Err(JobError::NoWorkers);
        }
        let enabled = rules.workers().iter().filter(|worker| rules.enables(worker));
        let workers: Vec<_> = enabled.map(|worker| CompiledWorker::new(worker, rules)).collect();
        if workers.is_empty() {
            warnings.push("no worker is enabled with these parameters".into());
        }
        Ok(workers)
    }

    /// For a world whose labels, if it has any, are not ours to read or write.
    pub(crate) fn check_without_labels(&self, warnings: &mut Vec<String>) -> Result<(), JobError> {
        let workers = self.rules.workers();
        match workers.iter().find(|worker| worker.has_label_conditions()) {
            Some(worker) if !self.ignore_labels => {
                return Err(JobError::NeedsLabels(worker.name().into()));
            }
            None if !workers.iter().any(|worker| worker.writes_labels()) => {}
            _ => warnings.push(
                "labels were neither read nor written, so the world's own labels go stale".into(),
            ),
        }
        Ok(())
    }
}
