//! The position of a cell, and of a mapblock.

use std::fmt;

use voxherd_kernels::{HALF, SIDE, cell_index, eighth_corner, eighth_of};

use super::{CellBox, LeafId};

/// The position of one cell. y is up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellPos {
    /// East.
    pub x: i32,
    /// Up.
    pub y: i32,
    /// North.
    pub z: i32,
}

/// A position that is not a number, or lies outside the world.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error(
    "({}, {}, {}) is outside the world, whose cells run from {} to {}",
    position[0], position[1], position[2], CellPos::MIN, CellPos::MAX
)]
#[non_exhaustive]
pub struct OutOfRange {
    /// The position that was asked for, in cells.
    pub position: [f64; 3],
}

impl CellPos {
    /// The least coordinate of a cell in the world.
    pub const MIN: i32 = -(1 << 25);
    /// The greatest coordinate of a cell in the world.
    pub const MAX: i32 = (1 << 25) - 1;

    /// The cell at these coordinates. Whatever takes it checks that it is in the world.
    pub const fn new(x: i32, y: i32, z: i32) -> CellPos {
        CellPos { x, y, z }
    }

    /// The cell that holds a world position.
    pub fn from_world(position: [f64; 3]) -> Result<CellPos, OutOfRange> {
        let floored = position.map(f64::floor);
        let world = f64::from(CellPos::MIN)..=f64::from(CellPos::MAX);
        if floored.iter().all(|part| world.contains(part)) {
            Ok(floored.map(|part| part as i32).into())
        } else {
            Err(OutOfRange { position })
        }
    }

    /// The world position of the cell's lowest corner.
    pub fn to_world(self) -> [f64; 3] {
        self.to_array().map(f64::from)
    }

    /// `[x, y, z]`.
    pub const fn to_array(self) -> [i32; 3] {
        [self.x, self.y, self.z]
    }

    /// This cell, if it is in the world.
    pub fn checked(self) -> Result<CellPos, OutOfRange> {
        if CellBox::WORLD.contains(self) {
            Ok(self)
        } else {
            Err(OutOfRange { position: self.to_world() })
        }
    }

    /// The cell at `step` from this one.
    pub fn offset(self, step: [i32; 3]) -> CellPos {
        let here = self.to_array();
        [0, 1, 2].map(|axis| here[axis].saturating_add(step[axis])).into()
    }

    /// The cell's index in the planes of its leaf: `z * 1024 + y * 32 + x`, each from 0 to 31.
    pub fn index_in_leaf(self) -> usize {
        cell_index(self.to_array().map(|part| part.rem_euclid(SIDE as i32) as usize))
    }
}

/// The position of a mapblock: 16³ cells, an eighth of a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MapblockPos {
    /// East.
    pub x: i32,
    /// Up.
    pub y: i32,
    /// North.
    pub z: i32,
}

impl MapblockPos {
    /// Cells along each edge.
    pub const SIDE: i32 = HALF as i32;
    /// Cells in a mapblock.
    pub const CELLS: usize = HALF * HALF * HALF;

    /// The mapblock that holds `cell`.
    pub fn of(cell: CellPos) -> MapblockPos {
        cell.to_array().map(|part| part.div_euclid(Self::SIDE)).into()
    }

    /// The mapblock that is one eighth of a leaf.
    pub fn in_leaf(leaf: LeafId, eighth: usize) -> MapblockPos {
        MapblockPos::of(leaf.corner().offset(eighth_corner(eighth).map(|part| part as i32)))
    }

    /// `[x, y, z]`.
    pub const fn to_array(self) -> [i32; 3] {
        [self.x, self.y, self.z]
    }

    /// The lowest cell.
    pub fn corner(self) -> CellPos {
        self.to_array().map(|part| part.saturating_mul(Self::SIDE)).into()
    }

    /// The cells of the mapblock.
    pub fn cells(self) -> CellBox {
        CellBox::new(self.corner(), self.corner().offset([Self::SIDE - 1; 3]))
    }

    /// The cell with the index `z * 256 + y * 16 + x`.
    pub fn cell(self, index: usize) -> CellPos {
        let local = [index % HALF, index / HALF % HALF, index / (HALF * HALF)];
        self.corner().offset(local.map(|part| part as i32))
    }

    /// The index that a cell has in its mapblock.
    #[inline]
    pub fn index_of(CellPos { x, y, z }: CellPos) -> usize {
        (z as usize % HALF * HALF + y as usize % HALF) * HALF + x as usize % HALF
    }

    /// The leaf that holds the mapblock, and which eighth of it the mapblock is.
    pub fn leaf(self) -> Result<(LeafId, usize), OutOfRange> {
        let local = self.to_array().map(|part| (part & 1) as usize * HALF);
        Ok((LeafId::from_cell(self.corner())?, eighth_of(local)))
    }
}

macro_rules! from_array_and_display {
    ($($position:ty),*) => {$(
        impl From<[i32; 3]> for $position {
            fn from([x, y, z]: [i32; 3]) -> Self {
                Self { x, y, z }
            }
        }

        impl fmt::Display for $position {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "({}, {}, {})", self.x, self.y, self.z)
            }
        }
    )*};
}

from_array_and_display!(CellPos, MapblockPos, super::ChunkId);
