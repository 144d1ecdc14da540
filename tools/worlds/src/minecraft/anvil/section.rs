//! 16³ cells of a chunk.

use voxherd_storage::{Area, CellPos, MapblockPos, Name};

use super::nbt::Tag;
use super::{AIR, ChunkError};
use crate::Cube;

pub(super) const CELLS: usize = MapblockPos::CELLS;

/// Four bits for each cell, the low ones first.
pub(super) type Nibbles = [u8; CELLS / 2];

/// The cells of a section, indexed by `y * 256 + z * 16 + x`.
#[derive(Clone, Debug)]
pub struct Section {
    /// Its height, in sections.
    pub y: i32,
    /// The name of each id, such as `minecraft:oak_log[axis=x]`. A name may be unused, or listed twice.
    pub names: Vec<Name>,
    /// Each cell's index in `names`.
    pub ids: Box<[u16; CELLS]>,
}

impl Section {
    /// The same cells in a cube's order.
    pub fn to_cube(&self) -> Cube {
        let mut cube = Cube { names: self.names.clone(), cells: bytemuck::zeroed_box() };
        swap_y_and_z(&self.ids, &mut cube.cells.ids);
        cube
    }

    /// The section at height `y` that has the nodes of a cube.
    pub fn of_cube(y: i32, cube: &Cube) -> Section {
        let mut ids: Box<[u16; CELLS]> = bytemuck::zeroed_box();
        swap_y_and_z(&cube.cells.ids, &mut ids);
        Section { y, names: cube.names.clone(), ids }
    }

    /// The index that a cell has in its section.
    pub fn index_of(cell: CellPos) -> usize {
        let [x, y, z] = cell.to_array().map(|part| (part & 15) as usize);
        y * 256 + z * 16 + x
    }

    /// A section, unless it is all air.
    pub(super) fn unless_air(y: i32, names: Vec<Name>, ids: Box<[u16; CELLS]>) -> Option<Section> {
        Some(Section { y, names, ids }).filter(|section| !section.is_air())
    }

    /// Makes air of the cells that are not in `area`, and returns whether anything else is left.
    pub fn clip(&mut self, pos: MapblockPos, area: Area) -> bool {
        if area.covers(pos.cells()) || !area.touches(pos.cells()) {
            return area.covers(pos.cells());
        }
        let air = self.names.len() as u16;
        self.names.push(AIR.into());
        for (id, index) in self.ids.iter_mut().zip(0..) {
            if !area.contains(pos.corner().offset([index & 15, index >> 8, index >> 4 & 15])) {
                *id = air;
            }
        }
        !self.is_air()
    }

    pub fn is_air(&self) -> bool {
        let is_air = |id: &u16| self.names[usize::from(*id)] == AIR;
        self.ids.iter().all(is_air)
    }
}

/// The nibbles in `tag`, if it exists.
pub(super) fn nibbles<'a>(
    tag: Tag<'a>,
    field: &'static str,
) -> Result<Option<&'a Nibbles>, ChunkError> {
    tag.exists().then(|| array(tag, field)).transpose()
}

pub(super) fn array<'a, const N: usize>(
    tag: Tag<'a>,
    field: &'static str,
) -> Result<&'a [u8; N], ChunkError> {
    let bytes = tag.bytes().ok_or(ChunkError::Field(field))?;
    bytes.try_into().map_err(|_| ChunkError::ArrayLength { field, found: bytes.len(), expected: N })
}

pub(super) fn nibble<const N: usize>(nibbles: &[u8; N], cell: usize) -> u8 {
    nibbles[cell / 2] >> (cell % 2 * 4) & 15
}

pub(super) fn swap_y_and_z<T: Copy>(from: &[T; CELLS], to: &mut [T; CELLS]) {
    let rows = from.as_chunks::<16>().0;
    for (index, row) in to.as_chunks_mut().0.iter_mut().enumerate() {
        *row = rows[index % 16 * 16 + index / 16];
    }
}
