//! What kind of world it is, and how large.

use voxherd::CellBox;
use voxherd_worlds::seam::undo::{History, Listed};
use voxherd_worlds::seam::{Description, SavedWorld};
use voxherd_worlds::{Job, JobError, Notes};

/// A world at a glance.
pub struct Info {
    /// What its files say.
    pub description: Description,
    /// How many selected mapblocks are stored, if the format tells.
    pub blocks: Option<u64>,
    /// A box around them, if there are any.
    pub bounds: Option<CellBox>,
    /// Its undo records, unless this user may not read them.
    pub records: Option<Vec<Listed>>,
    /// Warnings.
    pub notes: Notes,
}

/// Describes a world. Where its format has an index, no cell is read.
pub fn info(world: &dyn SavedWorld, job: &Job) -> Result<Info, JobError> {
    world.check(job)?;
    let mut notes = Notes::default();
    job.warn_all(&mut notes.warnings, world.warnings())?;
    let description = world.describe()?;
    let reader = world.reader(job)?;
    Ok(Info {
        description,
        blocks: reader.count_stored()?,
        bounds: reader.extent()?,
        records: History::of(world, job).list().ok(),
        notes,
    })
}
