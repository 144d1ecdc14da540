//! Copies cells into a world whose records are columns.
//!
//! The source is opened apart, and such a world shows its changes only to the job that makes them.
//! So an overlapping copy reads the world as it was.

mod column;
mod plan;

use std::collections::BTreeSet;

use voxherd::{CellBox, NameTable};
use voxherd_storage::MapblockPos;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Access, Change, Names, Records, SavedWorld, Transaction, list_records};
use voxherd_worlds::turn::Placement;
use voxherd_worlds::{Job, JobError, MinecraftWarning, Notes, Warning};

use self::column::{Copying, Done};
pub use self::plan::{Copied, CopyPlan};
use super::in_transaction;
use crate::named::{Named, Selection};

pub(crate) fn copy_columns(
    world: &dyn SavedWorld,
    job: &Job,
    plan: CopyPlan<'_>,
    destination: &Destination,
) -> Result<Copied, JobError> {
    let from = plan.from.unwrap_or(world);
    let refuse = |why| Err(JobError::Usage(why));
    if [world, from].iter().any(|it| it.format().facts().names != Names::States) {
        return refuse(
            "cells are copied into a Minecraft world only from another one, or from a .schem",
        );
    } else if plan.objects || plan.mapping.is_some() {
        return refuse("--objects and --mapping are for a copy into a Luanti world");
    }
    plan.check(job.area, plan.from.is_none())?;
    let mut notes = Notes::default();
    let dimension = job.dimension.clone().filter(|_| from.has_dimensions());
    let source_job = &Job { dimension, ..job.clone() };
    let mut select = |names| Named::to_edit(world, job, Selection::of(names), &mut notes.warnings);
    let [only, only_over] = [select(plan.only)?, select(plan.only_over)?];
    let mut source_warnings = Vec::new();
    let source =
        from.open(&Job { warner: None, ..source_job.clone() }, Access::Read, &mut source_warnings)?;
    // If the source is the world itself, opening that to write gives its own warnings.
    job.warn_all(&mut notes.warnings, source_warnings.into_iter().filter(|_| plan.from.is_some()))?;
    let facts = source.facts();
    let cells = job.area.part_in_bounds(facts.bounds);
    let placement = Placement::new(
        cells.unwrap_or(facts.bounds),
        plan.offset,
        plan.turn,
        facts.north.along_z(),
    );
    let is_like = from.format().name() == world.format().name();
    let report = in_transaction(world, job, destination, &mut notes, |transaction, notes| {
        let copying = Copying {
            job,
            transaction,
            source: &*source,
            placement,
            turn: plan.turn,
            restores: is_like && plan.offset == [0; 3] && plan.turn.is_none(),
            only,
            only_over,
            names: NameTable::default(),
        };
        run(&copying, notes)
    })?;
    Ok(Copied { notes, ..report })
}

fn run(copying: &Copying<'_>, notes: &mut Notes) -> Result<Copied, JobError> {
    let Copying { job, transaction, .. } = *copying;
    let targets = targets(copying.source, transaction, job, &copying.placement)?;
    if targets.is_empty() {
        notes.warnings.push(Warning::NothingToCopy);
    }
    job.start_counting("copying", Some(targets.len() as u64), "chunks");
    let mut report = Copied::default();
    let mut missing = 0;
    let mut damaged = BTreeSet::new();
    let mut brought = BTreeSet::new();
    let mut targets = targets.into_iter();
    let write = |done: Done| {
        job.advance(1);
        report.cells_copied += done.cells_copied;
        report.cells_changed += done.cells_changed;
        report.metadata_changed += done.metadata_changed;
        report.blocks_changed += done.blocks_changed;
        report.blocks_created += done.blocks_created;
        missing += u64::from(done.is_missing);
        damaged.extend(done.damaged);
        brought.extend(done.brought);
        job.warn_all(&mut notes.warnings, done.warnings)?;
        if let Some((pos, bytes, is_stored)) = done.write {
            transaction.put(pos, Change::to(Some(&Ok(bytes)), is_stored))?;
        }
        Ok(true)
    };
    job.stream(job.depth(), || Ok(targets.next()), |pos| copying.column(pos), write)?;
    let brought = Vec::from_iter(brought);
    job.warn_all(&mut notes.warnings, transaction.records().check_targets(&brought, job)?)?;
    notes.add_damaged(damaged.into_iter().collect());
    job.warn_all(
        &mut notes.warnings,
        (missing > 0).then_some(MinecraftWarning::CopyIntoMissingChunks(missing)),
    )?;
    notes.warnings.extend(
        [&copying.only, &copying.only_over].into_iter().flat_map(|it| it.unmatched("node")),
    );
    Ok(report)
}

/// The columns that selected records land in, region by region.
fn targets(
    source: &dyn Records,
    to: &Transaction,
    job: &Job,
    placement: &Placement,
) -> Result<Vec<MapblockPos>, JobError> {
    let facts = source.facts();
    let bounds = to.records().facts().bounds;
    let mut targets = BTreeSet::new();
    list_records(source, job, |pos| {
        let flat = |cells: CellBox| {
            CellBox::new([cells.min().x, 0, cells.min().z], [cells.max().x, 0, cells.max().z])
        };
        let landed =
            placement.landed_box(facts.cells_of(pos)).and_then(|it| flat(it).intersection(bounds));
        targets.extend(landed.into_iter().flat_map(CellBox::mapblocks));
    })?;
    let mut targets = Vec::from_iter(targets);
    targets.sort_by_key(|pos| (pos.z >> 5, pos.x >> 5));
    Ok(targets)
}
