//! Deletes the mapchunks that hold nothing to keep.
//!
//! One pass decodes the blocks and keeps a few numbers for each mapchunk; a second, over the index
//! alone, deletes. Memory follows the number of mapchunks, never that of the blocks.

mod boxes;
mod picture;
mod survey;

use std::io::ErrorKind;
use std::path::Path;

use foldhash::HashMap;
use voxherd::{CellBox, Name};
use voxherd_formats::luanti::{CLAIMS_FILE, ClaimsError, Scan, read_claims};
use voxherd_storage::Area;

use self::boxes::Boxes;
use self::survey::{Stored, Survey};
use super::UpkeepError;
use super::delete::delete;
use super::mapchunks::{Mapchunk, Mapchunks};
use super::pass::rewriting;
use crate::luanti::rewrite::Rewrite;
use crate::{Destination, Job, JobError, Notes, Warning, WorldPath, render};

/// What to keep.
#[derive(Clone, Copy, Debug)]
pub struct PrunePlan<'a> {
    /// Mapchunks that hold one of these nodes. Each name or pattern must match some node.
    pub keep: &'a [Name],
    /// Mapchunks that one of these boxes touches.
    pub keep_areas: &'a [CellBox],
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
enum Fate {
    HasNode,
    HasDamage,
    Claimed,
    InKeptArea,
    InMargin,
    PartlySelected,
    Deleted,
}

/// In the order of [`Fate`].
const REASONS: [Reason; Fate::Deleted as usize] = [
    Reason { key: "node", text: "for a node" },
    Reason { key: "damage", text: "for a damaged or unsupported block" },
    Reason { key: "claim", text: "for a land claim" },
    Reason { key: "keep_area", text: "for --keep-area" },
    Reason { key: "margin", text: "as the margin" },
    Reason { key: "area", text: "since --area selects only a part" },
];

/// Deletes the mapchunks that lie wholly in the job's area and that nothing keeps, all or nothing.
pub fn prune(
    world: &WorldPath,
    job: &Job,
    plan: PrunePlan<'_>,
    destination: &Destination,
) -> Result<Pruned, JobError> {
    world.luanti("prune")?;
    if plan.keep.is_empty() {
        return Err(JobError::Usage("prune needs a node to keep"));
    }
    plan.picture.map_or(Ok(()), render::check_picture)?;
    let (grid, mut notes) = (Mapchunks::of(world)?, Notes::default());
    if grid.is_assumed {
        job.warn(&mut notes.warnings, Warning::ChunkSizeAssumed)?;
    }
    // A node to keep may be stored under an old name, which only the definitions know.
    let defined = job.for_world(world)?;
    job.warn_all(&mut notes.warnings, defined.doubt_of_aliases(world)?)?;
    let survey = Survey::new(plan.keep, defined.game.defs())?;
    // No two cells of a map are further apart.
    let reach = grid.sides().map(|side| side.saturating_mul(plan.margin.into()).min(1 << 16));
    let report = rewriting("prune", world, job, destination, &mut notes, |rewrite, notes| {
        // Only now, when no server can add one.
        let claims = claims(world, plan.claims)?;
        let around = job.within(widened(job.area, grid, reach));
        let stored = survey.run(rewrite, &around, grid, notes)?;
        survey.check_names(rewrite, &around)?;
        let mut report = Pruned { claims: claims.len() as u64, ..Pruned::default() };
        let fates = judge(&stored, grid, reach, job, claims, plan.keep_areas)?;
        report.count(&stored, &fates);
        let is_empty = |cells: &&CellBox| {
            job.area.covers(**cells)
                && stored.keys().all(|&chunk| grid.cells(chunk).intersection(**cells).is_none())
        };
        for cells in plan.keep_areas.iter().filter(is_empty) {
            job.warn(&mut notes.warnings, Warning::EmptyKeepArea((*cells).into()))?;
        }
        plan.picture.map_or(Ok(()), |path| picture::draw(&fates, path))?;
        if !rewrite.dry_run && report.deleted.blocks > 0 {
            job.start("deleting", Some(report.deleted.blocks));
            delete_chunks(rewrite, job, grid, &fates)?;
        }
        Ok(report)
    })?;
    Ok(Pruned { chunk_size: grid.size, notes, ..report })
}

fn claims(world: &WorldPath, given: Option<&Path>) -> Result<Vec<CellBox>, UpkeepError> {
    let path = given.map_or_else(|| world.files().join(CLAIMS_FILE), Path::to_owned);
    match read_claims(&path) {
        Err(ClaimsError::Io(error))
            if error.kind() == ErrorKind::NotFound && given.is_none() && !path.is_symlink() =>
        {
            Ok(Vec::new())
        }
        read => read.map_err(|source| UpkeepError::Claims { path, source }),
    }
}

/// The cells that can keep a mapchunk of `area`, and at least all of each that it touches.
fn widened(area: Area, grid: Mapchunks, reach: [i32; 3]) -> Area {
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

/// The fate of each stored mapchunk that the job's area touches.
fn judge(
    stored: &HashMap<Mapchunk, Stored>,
    grid: Mapchunks,
    reach: [i32; 3],
    job: &Job,
    mut claims: Vec<CellBox>,
    keep_areas: &[CellBox],
) -> Result<HashMap<Mapchunk, Fate>, JobError> {
    let keepers = stored.iter().filter(|(_, stored)| stored.has_node || stored.has_damage);
    let mut keepers = Vec::from_iter(keepers.map(|(&chunk, _)| grid.cells(chunk)));
    keepers.extend(claims.iter().chain(keep_areas));
    let [keepers, claims, kept_areas] =
        [&mut keepers, &mut claims, &mut keep_areas.to_vec()].map(|boxes| Boxes::new(boxes));
    let mut fates = HashMap::default();
    for (&chunk, stored) in stored {
        job.check_cancel()?;
        let fate = match grid.cells(chunk) {
            cells if !job.area.touches(cells) => continue,
            _ if stored.has_node => Fate::HasNode,
            _ if stored.has_damage => Fate::HasDamage,
            cells if claims.touch(cells) => Fate::Claimed,
            cells if kept_areas.touch(cells) => Fate::InKeptArea,
            cells if !job.area.covers(cells) => Fate::PartlySelected,
            cells if keepers.touch(grown(cells, reach)) => Fate::InMargin,
            _ => Fate::Deleted,
        };
        fates.insert(chunk, fate);
    }
    Ok(fates)
}

fn delete_chunks(
    rewrite: &Rewrite,
    job: &Job,
    grid: Mapchunks,
    fates: &HashMap<Mapchunk, Fate>,
) -> Result<(), JobError> {
    let mut scan = Scan::new(job.area.bounds()).positions_only();
    loop {
        job.check_cancel()?;
        let Some(rows) = rewrite.map.lock().next_rows(&mut scan)? else { return Ok(()) };
        let goes = |pos: &_| fates.get(&grid.holding(*pos)) == Some(&Fate::Deleted);
        let doomed = Vec::from_iter(rows.iter().map(|row| row.pos).filter(goes));
        delete(rewrite, &doomed)?;
        job.advance(doomed.len() as u64);
    }
}

impl Pruned {
    fn count(&mut self, stored: &HashMap<Mapchunk, Stored>, fates: &HashMap<Mapchunk, Fate>) {
        self.kept = REASONS.map(|reason| (reason, 0)).into();
        for (chunk, &fate) in fates {
            let Stored { blocks, bytes, .. } = stored[chunk];
            let add = |sum: &mut Amount| {
                sum.chunks += 1;
                sum.blocks += u64::from(blocks);
                sum.bytes += bytes;
            };
            add(&mut self.all);
            match fate {
                Fate::Deleted => add(&mut self.deleted),
                _ => self.kept[fate as usize].1 += 1,
            }
        }
    }
}
