//! The pieces in which a game generates land: Luanti's mapchunks, or Minecraft's chunks.

use voxherd::{CellBox, CellPos};
use voxherd_storage::{Area, MapblockPos};

use crate::JobError;

/// The coordinates of one.
pub type LandUnit = [i32; 3];

/// A grid of `size` mapblocks along each axis, shifted by half of that.
#[derive(Clone, Copy, Debug)]
pub struct LandUnits {
    pub size: [i32; 3],
    /// Whether the world does not state the size, and this is its game's default.
    pub is_assumed: bool,
    pub bounds: CellBox,
    /// Of columns: a box with these heights counts as having all.
    pub usual_heights: Option<[i32; 2]>,
}

impl LandUnits {
    pub fn columns(bounds: CellBox, usual_heights: [i32; 2]) -> LandUnits {
        let height = bounds.size()[1] as i32 / MapblockPos::SIDE;
        LandUnits {
            size: [1, height, 1],
            is_assumed: false,
            bounds,
            usual_heights: Some(usual_heights),
        }
    }

    /// What users call one.
    pub fn noun(self) -> &'static str {
        if self.usual_heights.is_some() { "chunk" } else { "mapchunk" }
    }

    /// Whether each is a single record.
    pub fn are_records(self) -> bool {
        self.size == [1; 3] || self.usual_heights.is_some()
    }

    pub fn holding(self, block: MapblockPos) -> LandUnit {
        let (block, size) = (block.to_array(), self.size);
        [0, 1, 2].map(|axis| (block[axis] + size[axis] / 2).div_euclid(size[axis]))
    }

    /// The cells of one, as far as the world goes.
    pub fn cells(self, unit: LandUnit) -> CellBox {
        let lowest = [0, 1, 2].map(|i| unit[i] * self.size[i] - self.size[i] / 2);
        let corner = MapblockPos::from(lowest).corner();
        let cells = CellBox::new(corner, corner.offset(self.sides().map(|side| side - 1)));
        cells.intersection(self.bounds).unwrap_or(cells)
    }

    /// Cells along each axis.
    pub fn sides(self) -> [i32; 3] {
        self.size.map(|size| size * MapblockPos::SIDE)
    }

    /// The area in which whole ones may be deleted. Refuses a box that is too low for any column.
    pub fn to_delete(self, area: Area) -> Result<Area, JobError> {
        let (Area::Inside(cells), Some([low, high])) = (area, self.usual_heights) else {
            return Ok(area);
        };
        if cells.min().y > low || cells.max().y < high {
            return Err(JobError::Usage(
                "a chunk is deleted at all heights or not at all, so --area must reach from y = -64 to 319",
            ));
        }
        let min = CellPos { y: self.bounds.min().y, ..cells.min() };
        Ok(Area::Inside(CellBox::new(min, CellPos { y: self.bounds.max().y, ..cells.max() })))
    }
}
