//! 16³ cells with their own list of names: the shape in which most formats store a world.

use bytemuck::{Pod, Zeroable};
use voxherd_storage::{MapblockPos, Name};

/// The cells of a mapblock or section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cube {
    /// The name of each id. A name may be unused, or listed twice.
    pub names: Vec<Name>,
    /// The cells. Every id is an index of `names`.
    pub cells: Box<Cells>,
}

/// Three planes, each indexed by `z * 256 + y * 16 + x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Cells {
    /// Each cell's node.
    pub ids: [u16; MapblockPos::CELLS],
    /// Day light + 16 * night light.
    pub light: [u8; MapblockPos::CELLS],
    /// Each cell's param2.
    pub param2: [u8; MapblockPos::CELLS],
}

impl Cube {
    /// A cube of one node, with no light.
    pub fn filled(name: Name) -> Cube {
        Cube { names: vec![name], cells: bytemuck::zeroed_box() }
    }

    /// The name of the node in the cell with this index.
    pub fn name_at(&self, cell: usize) -> &Name {
        &self.names[usize::from(self.cells.ids[cell])]
    }
}
