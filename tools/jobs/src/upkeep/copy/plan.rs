//! What a copy is asked for, and what it comes to.

use std::path::Path;

use voxherd::Name;
use voxherd_storage::Area;
use voxherd_worlds::losses::Losses;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::turn::Turn;
use voxherd_worlds::{EditReport, JobError, Notes};

/// Where cells come from, and how.
#[derive(Clone, Copy)]
pub struct CopyPlan<'a> {
    /// The world that is read, if it is not the one that is changed.
    pub from: Option<&'a dyn SavedWorld>,
    /// How far each cell moves.
    pub offset: [i32; 3],
    /// How the copy is rotated and mirrored. Its lowest corner stays where the offset puts it.
    pub turn: Turn,
    /// Seeds the chances that a schematic gives its cells.
    pub seed: u64,
    /// From Minecraft to Luanti: a file that says what blocks become.
    pub mapping: Option<&'a Path>,
    /// Whether objects are copied too, in place of those in the cells that are written.
    pub objects: bool,
    /// If there are any: only these nodes of the source are copied.
    pub only: &'a [Name],
    /// If there are any: only cells that hold one of these are written.
    pub only_over: &'a [Name],
}

impl CopyPlan<'_> {
    /// Refuses a copy that would land on itself, or that has no box to rotate.
    pub(crate) fn check(&self, area: Area, is_within_one_world: bool) -> Result<(), JobError> {
        let refuse = |why| Err(JobError::Usage(why));
        if is_within_one_world && self.offset == [0; 3] && self.turn.is_none() {
            return refuse("a copy within one world needs an --offset that is not 0,0,0");
        }
        if !self.turn.is_none() && matches!(area, Area::Outside(_)) {
            return refuse("--rotate and --mirror cannot be used with --invert");
        }
        Ok(())
    }
}

/// What was copied, or would be.
#[derive(Clone, Debug, Default)]
pub struct Copied {
    /// The selected cells of the source that hold a node.
    pub cells_copied: u64,
    /// The cells that have another node or param2 afterwards.
    pub cells_changed: u64,
    /// The cells that have other metadata afterwards.
    pub metadata_changed: u64,
    /// The objects that came along.
    pub objects_copied: u64,
    /// The mapblocks that differ afterwards, new ones included.
    pub blocks_changed: u64,
    /// The mapblocks that were not stored before.
    pub blocks_created: u64,
    /// What became of the light in and around the copy. Only its fields about light are set.
    pub light: EditReport,
    /// What was not carried over, if the cells went through a mapping.
    pub losses: Option<Losses>,
    /// Damage and warnings.
    pub notes: Notes,
}
