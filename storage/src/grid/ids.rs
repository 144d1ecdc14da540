//! Leaf, column, tile and sedectile ids.
//!
//! ```text
//! bit  63 | 62 ... 42 | 41 ... 21 | 20 ... 0
//!       0 |     x     |     y     |    z        each in two's complement
//! ```

use std::fmt;

use voxherd_kernels::{Offset, SIDE, cell_at};

use super::{CellBox, CellPos, OutOfRange, points_around};

const FIELD: u32 = 21;

fn pack(grid: [i32; 3]) -> u64 {
    grid.iter().fold(0, |bits, &part| bits << FIELD | (part as u64 & ((1 << FIELD) - 1)))
}

fn unpack(bits: u64) -> [i32; 3] {
    [2, 1, 0].map(|field| ((bits << (64 - FIELD * (field + 1))) as i64 >> (64 - FIELD)) as i32)
}

macro_rules! grid_id {
    ($(#[$doc:meta])* $id:ident, $size:expr $(, $parent_fn:ident -> $parent:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u64);

        impl $id {
            /// Cells along x, y and z.
            pub const SIZE: [i32; 3] = $size;

            /// The one that holds a world position.
            pub fn from_world(position: [f64; 3]) -> Result<Self, OutOfRange> {
                CellPos::from_world(position).map(Self::holding)
            }

            /// The one that holds a cell.
            pub fn from_cell(cell: CellPos) -> Result<Self, OutOfRange> {
                cell.checked().map(Self::holding)
            }

            /// The one at these grid coordinates.
            pub fn from_grid(grid: [i32; 3]) -> Result<Self, OutOfRange> {
                Self::from_world([0, 1, 2].map(|i| f64::from(grid[i]) * f64::from(Self::SIZE[i])))
            }

            /// The inverse of [`Self::to_bits`]; `None` for bits that are no id in the world.
            pub fn from_bits(bits: u64) -> Option<Self> {
                Self::from_grid(unpack(bits)).ok().filter(|id| id.0 == bits)
            }

            /// x in bits 42-62, y in 21-41 and z in 0-20, each in two's complement.
            pub const fn to_bits(self) -> u64 {
                self.0
            }

            /// The grid coordinates.
            pub fn grid(self) -> [i32; 3] {
                unpack(self.0)
            }

            /// The lowest cell.
            pub fn corner(self) -> CellPos {
                let grid = self.grid();
                [0, 1, 2].map(|axis| grid[axis] * Self::SIZE[axis]).into()
            }

            /// The world position of the lowest corner.
            pub fn to_world(self) -> [f64; 3] {
                self.corner().to_world()
            }

            /// All of its cells.
            pub fn cells(self) -> CellBox {
                CellBox::new(self.corner(), self.corner().offset(Self::SIZE.map(|side| side - 1)))
            }

            /// The others within `radius` in x and z and `y_radius` in y, as far as the world goes.
            pub fn neighbours(self, radius: u32, y_radius: u32) -> impl Iterator<Item = Self> {
                let [min, max] = [CellBox::WORLD.min(), CellBox::WORLD.max()];
                let [min, max] = [min, max].map(|cell| Self::holding(cell).grid());
                points_around(self.grid(), [radius, y_radius, radius], min, max)
                    .map(|grid| Self(pack(grid)))
            }

            $(
                #[doc = concat!("The [`", stringify!($parent), "`] that holds it.")]
                pub fn $parent_fn(self) -> $parent {
                    $parent::holding(self.corner())
                }
            )*

            /// `cell` must be in the world.
            #[doc(hidden)]
            pub fn holding(cell: CellPos) -> Self {
                let cell = cell.to_array();
                Self(pack([0, 1, 2].map(|axis| cell[axis].div_euclid(Self::SIZE[axis]))))
            }
        }

        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                CellPos::from(self.grid()).fmt(f)
            }
        }

        impl fmt::Debug for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{self}", stringify!($id))
            }
        }
    };
}

const LEAF: i32 = SIDE as i32;
const TILE: i32 = LEAF * LEAF;

grid_id! {
    /// 32 x 32 x 32 cells: the unit of paging and of computing.
    LeafId, [LEAF; 3], column -> ColumnId, tile -> TileId, sedectile -> SedectileId
}

grid_id! {
    /// 32 x 1024 x 32 cells: a stack of leaves.
    ColumnId, [LEAF, TILE, LEAF], tile -> TileId, sedectile -> SedectileId
}

grid_id! {
    /// 1024 x 1024 x 1024 cells: room for one Subspace map.
    TileId, [TILE; 3], sedectile -> SedectileId
}

grid_id! {
    /// 16384 x 1024 x 16384 cells: 16 x 16 tiles.
    SedectileId, [16 * TILE, TILE, 16 * TILE]
}

impl LeafId {
    /// The leaf one step away, unless the world ends there.
    #[doc(hidden)]
    pub fn beside(self, step: Offset) -> Option<LeafId> {
        LeafId::from_cell(self.corner().offset(step.map(|part| i32::from(part) * LEAF))).ok()
    }

    /// The cell with this index in the leaf's planes; the inverse of [`CellPos::index_in_leaf`].
    pub fn cell(self, index: usize) -> CellPos {
        self.corner().offset(cell_at(index).map(|part| part as i32))
    }
}
