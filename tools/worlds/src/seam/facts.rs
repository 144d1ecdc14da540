//! What a job must know of a format. There are no defaults, so that no job guesses.

use voxherd::{CellBox, CellPos, Unwritten};
use voxherd_storage::MapblockPos;

use crate::Warning;

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub names: Names,
    pub light: Light,
    pub param2: Param2,
    pub north: North,
    /// All cells that a world can hold.
    pub bounds: CellBox,
    /// What tests see where no record is.
    pub unwritten: Unwritten,
    pub shape: Shape,
}

/// Whose names the nodes have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    /// A Luanti game's. Targets are checked against its definitions, and it may have aliases.
    Luanti,
    /// Any name is as good as another.
    Unchecked,
    /// Blocks with properties. In an edit, a name with none stands for every state of its block.
    States,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Light {
    /// Day and night light, which we can recompute.
    DayAndNight,
    /// Its game recomputes it, once the commit has taken it away: around the changes, or with
    /// [`Job::relight`](crate::Job::relight) everywhere.
    LeftToGame,
    /// None that we can recompute, for this reason.
    Refused(&'static str),
}

#[derive(Clone, Copy, Debug)]
pub enum Param2 {
    Stored,
    /// It is lost, and this warns of the cells that were given one.
    Lost(fn(u64) -> Warning),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum North {
    PlusZ,
    MinusZ,
}

/// The cells that one record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A mapblock.
    Block,
    /// The mapblocks at every height. Its position has y = 0.
    Column,
}

impl Facts {
    /// The cells of the record at `pos`.
    pub fn cells_of(&self, pos: MapblockPos) -> CellBox {
        let cells = pos.cells();
        match self.shape {
            Shape::Block => cells,
            Shape::Column => CellBox::new(
                CellPos { y: self.bounds.min().y, ..cells.min() },
                CellPos { y: self.bounds.max().y, ..cells.max() },
            ),
        }
    }
}

impl North {
    /// The step along z that leads north.
    pub fn along_z(self) -> i32 {
        if self == North::PlusZ { 1 } else { -1 }
    }
}
