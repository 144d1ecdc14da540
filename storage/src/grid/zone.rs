//! Zones: the columns that the zone tracker follows players by.

use std::ops::RangeInclusive;

use super::{CellBox, CellPos, OutOfRange, points_around};

/// A column of 64 x 64 cells, centred on a multiple of 64: zone 0 covers -32 to 31.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ZoneId {
    /// East.
    pub x: i32,
    /// North.
    pub z: i32,
}

impl ZoneId {
    /// Cells along x and z.
    pub const SIDE: i32 = 64;

    /// The zone at these zone coordinates.
    pub const fn new(x: i32, z: i32) -> ZoneId {
        ZoneId { x, z }
    }

    /// The zone that holds a world position.
    pub fn from_world(position: [f64; 3]) -> Result<ZoneId, OutOfRange> {
        CellPos::from_world(position).and_then(ZoneId::from_cell)
    }

    /// The zone that holds a cell.
    pub fn from_cell(cell: CellPos) -> Result<ZoneId, OutOfRange> {
        let along = |part: i32| (part + Self::SIDE / 2).div_euclid(Self::SIDE);
        cell.checked().map(|cell| ZoneId::new(along(cell.x), along(cell.z)))
    }

    /// The zone's cells between two heights.
    pub fn cells(self, heights: RangeInclusive<i32>) -> CellBox {
        let centre = |y| {
            CellPos::new(self.x.saturating_mul(Self::SIDE), y, self.z.saturating_mul(Self::SIDE))
        };
        let half = Self::SIDE / 2;
        CellBox::new(
            centre(*heights.start()).offset([-half, 0, -half]),
            centre(*heights.end()).offset([half - 1, 0, half - 1]),
        )
    }

    /// The other zones within `radius`, as far as the world goes.
    pub fn neighbours(self, radius: u32) -> impl Iterator<Item = ZoneId> {
        let limit = CellPos::MAX / Self::SIDE + 1;
        points_around([self.x, 0, self.z], [radius, 0, radius], [-limit; 3], [limit; 3])
            .map(|[x, _, z]| ZoneId::new(x, z))
    }
}
