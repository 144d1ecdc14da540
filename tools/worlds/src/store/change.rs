//! Opens the store that a job changes, runs workers on it, and commits.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use voxherd::tools::{WorldOptionsTools, WorldTools, apply_options, targets_of};
use voxherd::{
    Applied, ApplyOptions, Error, PurgeReason, Snapshot, StoreError, World, WorldOptions,
};

use super::{StoreWorld, difference};
use crate::game::Game;
use crate::output::{Destination, copy_folder, tree_size};
use crate::seam::{Access, Commit, Transaction};
use crate::stored::{open, selected_blocks};
use crate::{Edit, EditReport, Job, JobError, Warning};

/// A store that is being changed. Dropping it undoes everything.
pub(crate) struct OpenStore {
    pub(crate) world: World,
    is_dry_run: bool,
    /// Of a job in place: the store as it was.
    pub(super) before: Option<Snapshot>,
    /// Whether the commit deletes all labels. A purge is a commit of its own.
    pub(super) purges: bool,
}

pub(crate) fn begin(
    store: &StoreWorld,
    job: &Job,
    destination: &Destination,
    warnings: &mut Vec<Warning>,
) -> Result<Transaction<OpenStore>, JobError> {
    let path = &store.0;
    let options = WorldOptions::new().simd(job.simd);
    Transaction::begin_with(store, job, destination, warnings, |access, warnings| {
        let world = match access {
            Access::Read | Access::Try => options.open_scratch(path)?,
            Access::Write { .. } => options.open(path)?,
            Access::Copy(staging) => {
                staging.check_space(tree_size(path))?;
                copy(path, &staging.path(), job, warnings)?
            }
        };
        job.warn_all(warnings, Warning::sentences(world.warnings()))?;
        Ok(Box::new(OpenStore {
            is_dry_run: matches!(access, Access::Try),
            before: matches!(access, Access::Write { .. }).then(|| world.snapshot()),
            ..OpenStore::new(world)
        }))
    })
}

impl Commit for OpenStore {
    fn commit(mut self: Box<Self>, _: &Job, _: &mut Vec<Warning>) -> Result<(), JobError> {
        if self.is_dry_run {
            return Ok(());
        }
        let world = &mut self.world;
        match if self.purges { world.purge(PurgeReason::Manual).map(drop) } else { world.commit() }
        {
            // The new root may be on the disk.
            Err(error @ Error::Store(StoreError::Io { .. })) => Err(JobError::Unsure(error.into())),
            result => Ok(result?),
        }
    }
}

impl OpenStore {
    pub(super) fn new(world: World) -> OpenStore {
        OpenStore { world, is_dry_run: false, before: None, purges: false }
    }

    /// For a new store, which the caller has staged.
    pub(crate) fn staged(world: World) -> Transaction<OpenStore> {
        Transaction::of(Box::new(OpenStore::new(world)))
    }

    pub(crate) fn apply(&mut self, edit: Edit<'_>, job: &Job) -> Result<EditReport, JobError> {
        let (game, mut report) = (job.game.or_of(&self.world), EditReport::default());
        edit.for_game(&game, job)?;
        edit.warn_of_targets(&game, job, &mut report.notes.warnings)?;
        report.cells_relit = edit.relights(job).then_some(0);
        let applied = self.run(job, &game, &mut report, |world, options| {
            let options = options.seed(edit.seed).ignore_labels(edit.ignore_labels);
            world.apply(edit.rules, options.relight(job.relight))
        })?;
        for worker in applied.workers {
            let targets = targets_of(&worker).iter().map(|target| (worker.name.as_str(), target));
            job.warn_all(&mut report.notes.warnings, game.missing(targets))?;
            report.workers.push((worker.name, worker.cells_changed));
        }
        report.note_relit(edit.enabled(), job.relight);
        if edit.ignore_labels {
            edit.check_without_labels(job, &mut report.notes.warnings)?;
        }
        Ok(report)
    }

    pub(crate) fn relight(&mut self, job: &Job, report: &mut EditReport) -> Result<(), JobError> {
        let game = job.game.or_of(&self.world);
        game.check_is_known()?;
        report.cells_relit = Some(0);
        self.run(job, &game, report, WorldTools::relight_with).map(drop)
    }

    /// Runs one batch on the world, and reports how it differs afterwards.
    fn run(
        &mut self,
        job: &Job,
        game: &Game,
        report: &mut EditReport,
        batch: impl FnOnce(&mut World, ApplyOptions<'_>) -> Result<Applied, Error> + Send,
    ) -> Result<Applied, JobError> {
        let before = self.world.snapshot();
        let total = selected_blocks(&before, job).count() as u64;
        report.blocks = total;
        job.start("editing", Some(total));
        let shown = AtomicU64::new(0);
        let progress = |done: u64, leaves: u64| {
            let blocks = (u128::from(total) * u128::from(done) / u128::from(leaves.max(1))) as u64;
            job.advance(blocks.saturating_sub(shown.swap(blocks, Ordering::Relaxed)));
            job.check_cancel().is_ok()
        };
        let options = apply_options(job.area, game.defs()).progress(&progress);
        let world = &mut self.world;
        let mut applied = job.pool.install(|| batch(world, options))?;

        difference::report(&before, world, &applied, job, report)?;
        report.undefined.extend(applied.undefined.drain(..));
        report.notes.warnings.extend(Warning::sentences(&applied.warnings));
        report.notes.warnings.extend(game.warn_of_undefined(&report.undefined));
        Ok(applied)
    }
}

/// Copies a store with its other files, and opens the copy to write.
pub(super) fn copy(
    from: &Path,
    to: &Path,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<World, JobError> {
    let _locked = open(from)?;
    job.start("copying", None);
    copy_folder(from, to, &|_| false, job, warnings)?;
    Ok(WorldOptions::new().simd(job.simd).open(to)?)
}
