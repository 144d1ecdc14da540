//! Which cells an undo takes back, and what it reports.

use crate::places::Places;
use crate::seam::PlayerSlot;
use crate::{BlockSet, Notes};

/// One cell at one time. `N` is its node with its param2, and `D` its metadata.
pub struct CellState<'a, N, D> {
    pub node: N,
    pub data: Option<&'a D>,
}

/// What becomes of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The job did not change it, or it is as it was before the job.
    Unchanged,
    /// It has changed since the job, and stays.
    Kept,
    /// It gets the old node, and with `data` the old metadata too.
    GoesBack { data: bool },
}

/// What was taken back, or would be.
#[derive(Clone, Debug, Default)]
pub struct Undone {
    /// The command of the job.
    pub command: String,
    /// The cells that have another node or param2 afterwards.
    pub cells_changed: u64,
    /// The cells that the job changed, and that have changed again since.
    pub kept: Places,
    pub labels_changed: u64,
    /// The slots of players that got their old stacks.
    pub stacks_changed: u64,
    /// Those that have changed since.
    pub slots_kept: Vec<PlayerSlot>,
    /// Whether nodes went back in a block that has changed since, so that its light may not fit.
    pub light_is_old: bool,
    pub notes: Notes,
    /// The mapblocks that differ afterwards. A job may have written one twice.
    pub blocks: BlockSet,
}

impl Undone {
    /// Whether newer work kept something from going back.
    pub fn is_partial(&self) -> bool {
        self.kept.cells() > 0 || !self.slots_kept.is_empty() || self.notes.damaged_count > 0
    }
}

impl Verdict {
    /// `old` and `new` are the cell before and after the job.
    pub fn of<N: PartialEq, D: PartialEq>([old, new, now]: [CellState<'_, N, D>; 3]) -> Verdict {
        let is_same =
            |a: &CellState<'_, N, D>, b: &CellState<'_, N, D>| a.node == b.node && a.data == b.data;
        if is_same(&old, &new) || is_same(&old, &now) {
            Verdict::Unchanged
        } else if is_same(&new, &now) {
            Verdict::GoesBack { data: old.data != new.data }
        } else if new.node == now.node && old.data == new.data && old.data.is_some() {
            // A chest that was renamed and then used gets its name back, and keeps what is in it.
            Verdict::GoesBack { data: false }
        } else {
            Verdict::Kept
        }
    }
}
