//! Opens the store that a job changes, runs workers on it, and commits.
//!
//! With `-o` the job runs on a copy of the files, so there is one way to edit a store.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use voxherd::exec::Sky;
use voxherd::{Applied, ApplyOptions, Damage, LeafId, Snapshot, World, WorldOptions};
use voxherd_formats::luanti::Attached;
use voxherd_kernels::{CELLS, Mask, cell_at, eighth_of, eighths};
use voxherd_storage::{Anchor, Leaf, MapblockPos, Plane};

use super::read::undecoded_in;
use super::{open, selected_blocks};
use crate::game::Game;
use crate::luanti::sky::note_flags;
use crate::output::{Staging, copy_folder, tree_size};
use crate::{Damaged, Destination, Edit, EditReport, Job, JobError, Warning};

/// Dropping it undoes everything.
pub(crate) struct Changing {
    pub(crate) world: World,
    dry_run: bool,
    staging: Option<Staging>,
}

impl Changing {
    pub(crate) fn begin(
        path: &Path,
        job: &Job,
        destination: &Destination,
        warnings: &mut Vec<Warning>,
    ) -> Result<Changing, JobError> {
        let options = WorldOptions::new().simd(job.simd);
        let (world, staging) = match destination {
            Destination::DryRun => (options.open_scratch(path)?, None),
            Destination::InPlace { .. } => (options.open(path)?, None),
            Destination::New(output) => {
                let staging = Staging::new(output, tree_size(path))?;
                staging.check_outside(path)?;
                (copy(path, &staging.path(), job, warnings)?, Some(staging))
            }
        };
        job.warn_all(warnings, Warning::sentences(world.warnings()))?;
        Ok(Changing { world, dry_run: matches!(destination, Destination::DryRun), staging })
    }

    /// For a store that the caller has staged.
    pub(super) fn of(world: World) -> Changing {
        Changing { world, dry_run: false, staging: None }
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
            let targets = worker.targets.iter().map(|target| (worker.name.as_str(), target));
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
        self.run(job, &game, report, World::relight_with).map(drop)
    }

    /// Runs one batch on the world, and reports how it differs afterwards.
    fn run(
        &mut self,
        job: &Job,
        game: &Game,
        report: &mut EditReport,
        batch: impl FnOnce(&mut World, ApplyOptions<'_>) -> Result<Applied, voxherd::Error> + Send,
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
        let sky = |id, leaf: &Leaf| sky(&before, id, leaf);
        let options =
            ApplyOptions::new().area(job.area).progress(&progress).game(game.defs(), &sky);
        let world = &mut self.world;
        let mut applied = job.pool.install(|| batch(world, options))?;

        let after = world.snapshot();
        let compare = |&id: &LeafId| Difference::of(&before, &after, id, job);
        let differences: Result<Vec<_>, _> =
            job.pool.install(|| applied.leaves.par_iter().map(compare).collect());
        for difference in differences? {
            report.blocks_changed += u64::from(difference.eighths.count_ones());
            report.cells_with_old_metadata += difference.cells_with_old_metadata;
            report.cells_relit.iter_mut().for_each(|cells| *cells += difference.cells_relit);
            report.light_is_old |= difference.nodes_changed;
        }
        for id in after.leaf_ids() {
            let passed_over =
                after.stored_leaf(id).map_or(Ok(Vec::new()), |leaf| undecoded_in(id, leaf, job));
            report
                .notes
                .add_damaged(passed_over.unwrap_or_else(|damage| vec![Damaged::leaf(&damage)]));
        }
        report.undefined.extend(applied.undefined.drain(..));
        report.notes.warnings.extend(Warning::sentences(&applied.warnings));
        report.notes.warnings.extend(game.warn_of_undefined(&report.undefined));
        Ok(applied)
    }

    pub(crate) fn commit(mut self, job: &Job) -> Result<(), JobError> {
        job.check_cancel()?;
        if !self.dry_run {
            job.start("saving", None);
            self.world.commit()?;
        }
        drop(self.world);
        self.staging.map_or(Ok(()), |staging| staging.publish(job))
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

/// A mapblock that came from a Luanti map has its flags; any other has the world's own sky.
fn sky(world: &Snapshot, id: LeafId, leaf: &Leaf) -> Result<Sky, Damage> {
    let (mut sky, attachments) = (world.sky(id, leaf)?, leaf.attachments()?);
    for eighth in eighths(leaf.present) {
        if let Some(flags) = Attached::new(&attachments, eighth).flags() {
            note_flags(&mut sky, eighth, flags);
        }
    }
    Ok(sky)
}

/// How the workers left a leaf.
#[derive(Default)]
struct Difference {
    eighths: u8,
    nodes_changed: bool,
    cells_with_old_metadata: u64,
    cells_relit: u64,
}

impl Difference {
    fn of(
        before: &Snapshot,
        after: &Snapshot,
        id: LeafId,
        job: &Job,
    ) -> Result<Difference, JobError> {
        job.check_cancel()?;
        let (Some(old), Some(new)) = (before.stored_leaf(id), after.stored_leaf(id)) else {
            return Ok(Difference::default());
        };
        let with_new_nodes = differing(old.ids(), new.ids())?;
        let mut difference = Difference {
            eighths: with_new_nodes | differing(&old.param2, &new.param2)?,
            nodes_changed: with_new_nodes != 0,
            ..Difference::default()
        };
        if !old.light.is_same(&new.light) {
            let (old, new) = (old.light.view()?, new.light.view()?);
            for cell in (0..CELLS).filter(|&cell| old.get(cell) != new.get(cell)) {
                difference.eighths |= 1 << eighth_of(cell_at(cell));
                difference.cells_relit += 1;
            }
        }
        if difference.nodes_changed || !old.has_same_extras(new) {
            let (mut cleared, kept) = (cells_with_data(old)?, cells_with_data(new)?);
            cleared.remove(&kept);
            difference.eighths |= cleared.eighths();
            let (old, new) = (old.ids().view()?, new.ids().view()?);
            let is_stale = |&cell: &usize| old.get(cell) != new.get(cell);
            difference.cells_with_old_metadata = kept.cells().filter(is_stale).count() as u64;
        }
        [old, new].into_iter().for_each(Leaf::release);
        Ok(difference)
    }
}

/// The eighths in which two planes differ.
fn differing<T: bytemuck::Pod + PartialEq>(old: &Plane<T>, new: &Plane<T>) -> Result<u8, Damage> {
    let (mut set, mut values) = (0, [[T::zeroed(); MapblockPos::CELLS]; 2]);
    for eighth in eighths(if old.is_same(new) { 0 } else { 0xff }) {
        old.view()?.copy_eighth(eighth, &mut values[0]);
        new.view()?.copy_eighth(eighth, &mut values[1]);
        set |= u8::from(values[0] != values[1]) << eighth;
    }
    Ok(set)
}

fn cells_with_data(leaf: &Leaf) -> Result<Mask, Damage> {
    let mut cells = Mask::EMPTY;
    for attachment in leaf.attachments()? {
        match attachment.anchor {
            Anchor::Cell(cell) if usize::from(cell) < CELLS => cells.set(cell.into(), true),
            _ => {}
        }
    }
    Ok(cells)
}
