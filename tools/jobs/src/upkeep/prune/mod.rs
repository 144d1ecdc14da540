//! Deletes the mapchunks that hold nothing to keep. In Minecraft, those are its chunks.
//!
//! One pass decodes the blocks and keeps a few numbers for each mapchunk; a second, which
//! decodes nothing, deletes. Memory follows the number of mapchunks, never that of the blocks.

mod boxes;
mod error;
mod list;
mod owned;
mod picture;
mod survey;

use std::path::Path;

use foldhash::HashMap;
use voxherd::{CellBox, Name};
use voxherd_storage::Area;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Change, LandUnit, LandUnits, SavedWorld, Transaction};
use voxherd_worlds::{Job, JobError, Notes, Warning};

use self::boxes::Boxes;
use self::error::PruneError;
use self::owned::Owned;
use self::survey::{Stored, Survey, Surveyed};
use super::in_transaction;
use crate::render;

/// What to keep.
#[derive(Clone, Copy, Debug)]
pub struct PrunePlan<'a> {
    /// Mapchunks that hold one of these nodes. Each name or pattern must match some node.
    pub keep: &'a [Name],
    /// Also those that hold a node that this file lists. A name in it may match nothing.
    pub keep_file: Option<&'a Path>,
    /// Mapchunks that one of these boxes touches.
    pub keep_areas: &'a [CellBox],
    /// Those near which players have spent at least so many seconds, or an unknown time.
    pub min_inhabited: Option<u64>,
    /// How many mapchunks to keep around those, along each axis.
    pub margin: u16,
    /// The `areas` mod's file, if it is not in its usual place.
    pub claims: Option<&'a Path>,
    /// Where to draw what goes and what stays.
    pub picture: Option<&'a Path>,
}

/// What was deleted, or would be. Only mapchunks that the job's area touches are counted.
#[derive(Clone, Debug, Default)]
pub struct Pruned {
    /// Mapblocks along each axis of a mapchunk.
    pub chunk_size: [i32; 3],
    /// What users of this game call one.
    pub noun: &'static str,
    /// How many land claims were read.
    pub claims: u64,
    /// How many mapchunks stay for each reason; the first that applies counts.
    pub kept: Vec<(Reason, u64)>,
    /// The mapchunks with a stored block.
    pub all: Amount,
    /// Those of them that went.
    pub deleted: Amount,
    /// Damage and warnings.
    pub notes: Notes,
}

/// Some mapchunks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    /// How many.
    pub chunks: u64,
    /// Their stored mapblocks.
    pub blocks: u64,
    /// The size of those blocks' data.
    pub bytes: u64,
}

/// Why a mapchunk stays.
#[derive(Clone, Copy, Debug)]
pub struct Reason {
    /// One word, for programs.
    pub key: &'static str,
    /// What follows "kept", for people.
    pub text: &'static str,
}

/// What becomes of a mapchunk, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Decision {
    HasNode,
    HasDamage,
    Claimed,
    InKeptArea,
    InMargin,
    PartlySelected,
    Inhabited,
    Deleted,
}

/// In the order of [`Decision`].
const REASONS: [Reason; Decision::Deleted as usize] = [
    Reason { key: "node", text: "for a node" },
    Reason { key: "damage", text: "for a damaged or unsupported block" },
    Reason { key: "claim", text: "for a land claim" },
    Reason { key: "keep_area", text: "for --keep-area" },
    Reason { key: "margin", text: "as the margin" },
    Reason { key: "area", text: "since --area selects only a part" },
    Reason { key: "inhabited", text: "for the time that players spent there" },
];

/// Deletes the mapchunks that lie wholly in the job's area and that nothing keeps, all or nothing.
pub fn prune(
    world: &dyn SavedWorld,
    job: &Job,
    plan: PrunePlan<'_>,
    destination: &Destination,
) -> Result<Pruned, JobError> {
    let grid = world.land_units("prune")?;
    let job = &job.within(grid.to_delete(job.area)?);
    if plan.min_inhabited.is_some() && grid.usual_heights.is_none() {
        return Err(JobError::Usage(
            "--min-inhabited is for Minecraft worlds; Luanti does not count that time",
        ));
    }
    if plan.keep.is_empty()
        && plan.keep_file.is_none()
        && plan.keep_areas.is_empty()
        && plan.min_inhabited.is_none()
    {
        return Err(JobError::Usage("prune needs a node or an area to keep"));
    }
    let listed = plan.keep_file.map(list::read).transpose()?.unwrap_or_default();
    plan.picture.map_or(Ok(()), render::check_picture)?;
    let mut notes = Notes::default();
    if grid.is_assumed {
        job.warn(&mut notes.warnings, Warning::ChunkSizeAssumed)?;
    }
    // A node to keep may be stored under an old name, which only the definitions know.
    let defined = job.for_world(world)?;
    if !(plan.keep.is_empty() && listed.is_empty()) {
        job.warn_all(&mut notes.warnings, defined.doubt_of_aliases(world)?)?;
    }
    let survey = Survey::new(
        world,
        &defined,
        [plan.keep, &listed],
        plan.min_inhabited,
        &mut notes.warnings,
    )?;
    // No two cells of a world are further apart.
    let furthest = grid.bounds.size().map(|cells| cells as i32);
    let reach =
        [0, 1, 2].map(|i| grid.sides()[i].saturating_mul(plan.margin.into()).min(furthest[i]));
    let report = in_transaction(world, job, destination, &mut notes, |transaction, notes| {
        // Only now, when no server can add one.
        let claims = world.claims(plan.claims)?;
        let around = job.within(widened(job.area, grid, reach));
        let Surveyed { stored, owned } = survey.run(transaction, &around, grid, notes)?;
        survey.check_names(transaction, &around)?;
        let mut report = Pruned { claims: claims.len() as u64, ..Pruned::default() };
        let decisions = judge(&stored, grid, reach, job, claims, plan.keep_areas)?;
        report.count(&stored, &decisions);
        report.kept.truncate(REASONS.len() - usize::from(plan.min_inhabited.is_none()));
        let is_empty = |cells: &&CellBox| {
            job.area.covers(**cells)
                && stored.keys().all(|&chunk| grid.cells(chunk).intersection(**cells).is_none())
        };
        for cells in plan.keep_areas.iter().filter(is_empty) {
            job.warn(&mut notes.warnings, Warning::EmptyKeepArea((*cells).into()))?;
        }
        job.warn_all(&mut notes.warnings, survey.unmatched_in_list())?;
        let keeps_nothing = report.deleted.chunks == report.all.chunks && report.all.chunks > 0;
        if keeps_nothing && plan.keep.is_empty() && job.area == Area::Everywhere {
            return Err(PruneError::NothingKept.into());
        }
        let doomed =
            owned.into_iter().filter(|(chunk, _)| decisions.get(chunk) == Some(&Decision::Deleted));
        let doomed = doomed.map(|(_, owned)| owned).reduce(Owned::join);
        job.warn_all(&mut notes.warnings, doomed.map(Owned::warning))?;
        plan.picture
            .map_or(Ok(()), |path| picture::draw(&decisions, world.format().facts().north, path))?;
        if !transaction.is_dry_run() && report.deleted.blocks > 0 {
            job.start("deleting", Some(report.deleted.blocks));
            delete_chunks(transaction, job, grid, &decisions)?;
        }
        Ok(report)
    })?;
    Ok(Pruned { chunk_size: grid.size, noun: grid.noun(), notes, ..report })
}

/// The cells that can keep a mapchunk of `area`, and at least all of each that it touches.
fn widened(area: Area, grid: LandUnits, reach: [i32; 3]) -> Area {
    let reach = [0, 1, 2].map(|axis| reach[axis].max(grid.sides()[axis]));
    match area {
        Area::Inside(cells) => Area::Inside(grown(cells, reach)),
        Area::Outside(cells) if (0..3).all(|axis| cells.size()[axis] > 2 * reach[axis] as u64) => {
            Area::Outside(grown(cells, reach.map(|cells| -cells)))
        }
        _ => Area::Everywhere,
    }
}

fn grown(cells: CellBox, by: [i32; 3]) -> CellBox {
    CellBox::new(cells.min().offset(by.map(|cells| -cells)), cells.max().offset(by))
}

/// The decision of each stored mapchunk that the job's area touches.
fn judge(
    stored: &HashMap<LandUnit, Stored>,
    grid: LandUnits,
    reach: [i32; 3],
    job: &Job,
    mut claims: Vec<CellBox>,
    keep_areas: &[CellBox],
) -> Result<HashMap<LandUnit, Decision>, JobError> {
    let keepers = stored
        .iter()
        .filter(|(_, stored)| stored.has_node || stored.has_damage || stored.is_inhabited);
    let mut keepers = Vec::from_iter(keepers.map(|(&chunk, _)| grid.cells(chunk)));
    keepers.extend(claims.iter().chain(keep_areas));
    let [keepers, claims, kept_areas] =
        [&mut keepers, &mut claims, &mut keep_areas.to_vec()].map(|boxes| Boxes::new(boxes));
    let mut decisions = HashMap::default();
    for (&chunk, stored) in stored {
        job.check_cancel()?;
        let decision = match grid.cells(chunk) {
            cells if !job.area.touches(cells) => continue,
            _ if stored.has_node => Decision::HasNode,
            _ if stored.has_damage => Decision::HasDamage,
            _ if stored.is_inhabited => Decision::Inhabited,
            cells if claims.touch(cells) => Decision::Claimed,
            cells if kept_areas.touch(cells) => Decision::InKeptArea,
            cells if !job.area.covers(cells) => Decision::PartlySelected,
            cells if keepers.touch(grown(cells, reach)) => Decision::InMargin,
            _ => Decision::Deleted,
        };
        decisions.insert(chunk, decision);
    }
    Ok(decisions)
}

fn delete_chunks(
    transaction: &Transaction,
    job: &Job,
    grid: LandUnits,
    decisions: &HashMap<LandUnit, Decision>,
) -> Result<(), JobError> {
    // A scan gives the bytes for the undo record faster than a lookup of each would.
    let with_bytes = transaction.keeps_old_records();
    let mut scan = transaction.records().scan(job.area.bounds(), with_bytes);
    loop {
        job.check_cancel()?;
        let Some(rows) = scan.next_batch()? else { return Ok(()) };
        let goes = |pos| decisions.get(&grid.holding(pos)) == Some(&Decision::Deleted);
        let doomed = Vec::from_iter(rows.iter().filter(|row| goes(row.pos)));
        for row in &doomed {
            match with_bytes {
                true => transaction.put_over(row, Change::Delete)?,
                false => transaction.put(row.pos, Change::Delete)?,
            }
        }
        job.advance(doomed.len() as u64);
    }
}

impl Pruned {
    fn count(
        &mut self,
        stored: &HashMap<LandUnit, Stored>,
        decisions: &HashMap<LandUnit, Decision>,
    ) {
        self.kept = REASONS.map(|reason| (reason, 0)).into();
        for (chunk, &decision) in decisions {
            let Stored { blocks, bytes, .. } = stored[chunk];
            let add = |sum: &mut Amount| {
                sum.chunks += 1;
                sum.blocks += u64::from(blocks);
                sum.bytes += bytes;
            };
            add(&mut self.all);
            match decision {
                Decision::Deleted => add(&mut self.deleted),
                _ => self.kept[decision as usize].1 += 1,
            }
        }
    }
}
