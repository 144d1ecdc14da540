//! Reads any kind of world as a stream of cubes, for the jobs that only read.

use voxherd::Unwritten;
use voxherd_formats::Cube;
use voxherd_storage::{CellBox, MapblockPos};

use crate::{Damaged, Job, JobError, Notes, Warning, WorldPath, luanti, lvl, minecraft, store};

/// A job that looks at each selected cube once, in no promised order.
pub(crate) trait Reading: Sync {
    /// What a batch of cubes comes to.
    type Part: Default + Send;

    /// Adds a cube to its batch's part, on one of the pool's threads.
    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Self::Part) -> Result<(), JobError>;
}

/// A [`Reading::Part`], with the blocks that went into it and those that could not.
#[derive(Default)]
pub(crate) struct Scanned<P> {
    pub(crate) part: P,
    pub(crate) blocks: u64,
    pub(crate) damaged: Vec<Damaged>,
}

/// Runs `reading` over the job's area, and gives each part to `merge` until it returns `false`.
/// Returns how many blocks were read.
pub(crate) fn scan<R: Reading>(
    world: &WorldPath,
    job: &Job,
    reading: &R,
    mut merge: impl FnMut(R::Part) -> Result<bool, JobError>,
) -> Result<(u64, Notes), JobError> {
    world.check(job)?;
    let (mut blocks, mut notes) = (0, Notes::default());
    job.warn_all(&mut notes.warnings, world.warnings())?;
    let take = |scanned: Scanned<R::Part>| {
        blocks += scanned.blocks;
        // Only its chunks can be counted beforehand, so a Minecraft world shows those.
        if !matches!(world, WorldPath::Minecraft(_)) {
            job.advance(scanned.blocks + scanned.damaged.len() as u64);
        }
        notes.add_damaged(scanned.damaged);
        merge(scanned.part)
    };
    match world {
        WorldPath::Luanti { map, .. } => {
            let strays = luanti::scan(map, job, reading, take)?;
            notes.add_strays(strays);
        }
        WorldPath::Store(path) => {
            let world = store::open(path)?;
            store::scan(&world, job, reading, take)?;
            notes.warnings.extend(Warning::sentences(world.warnings()));
        }
        WorldPath::Lvl(path) => lvl::scan(path, job, reading, take)?,
        WorldPath::Minecraft(path) => notes = minecraft::scan(path, job, reading, take)?,
    }
    notes.damaged.sort();
    Ok((blocks, notes))
}

/// Whether a world's unwritten space reads as air, so that there is no end of air in it.
pub(crate) fn is_open_air(world: &WorldPath) -> Result<bool, JobError> {
    Ok(match world {
        WorldPath::Luanti { .. } => false,
        WorldPath::Store(path) => store::open(path)?.unwritten() == Unwritten::Air,
        WorldPath::Lvl(_) | WorldPath::Minecraft(_) => true,
    })
}

/// Whether north is -z in a world, as in Minecraft, and not +z.
pub(crate) fn z_runs_south(world: &WorldPath) -> Result<bool, JobError> {
    Ok(match world {
        WorldPath::Store(path) => minecraft::is_origin_of(&*store::open(path)?),
        other => matches!(other, WorldPath::Minecraft(_)),
    })
}

/// The box around the selected mapblocks. Only a Minecraft world's cells are read for it.
pub(crate) fn bounds(world: &WorldPath, job: &Job) -> Result<Option<CellBox>, JobError> {
    world.check(job)?;
    let mut bounds: Option<CellBox> = None;
    let add = |pos: MapblockPos| bounds = Some(bounds.map_or(pos.cells(), |b| b.hull(pos.cells())));
    match world {
        WorldPath::Luanti { map, .. } => luanti::positions_in(map, job, add)?,
        WorldPath::Store(path) => store::selected_blocks(&*store::open(path)?, job).for_each(add),
        WorldPath::Lvl(_) => bounds = Some(lvl::floor(lvl::home())),
        WorldPath::Minecraft(path) => minecraft::positions(path, job, add)?,
    }
    Ok(bounds.and_then(|bounds| bounds.intersection(job.area.bounds().unwrap_or(bounds))))
}
