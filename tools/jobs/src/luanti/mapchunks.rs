//! A world's mapchunks, which unlike a store's chunks need not be cubes.

use voxherd::CellBox;
use voxherd_storage::{ChunkGrid, MapblockPos};
use voxherd_worlds::JobError;
use voxherd_worlds::luanti::{LuantiWorld, MAP_BOUNDS, mapchunk_size};

use super::UpkeepError;

/// A mapchunk's coordinates. A map is 4,096 mapblocks wide.
pub(super) type Mapchunk = [i16; 3];

/// Luanti's grid: `size` mapblocks along each axis, shifted by half of that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mapchunks {
    pub(super) size: [i32; 3],
    /// Whether the world does not state the size, and this is Luanti's default.
    pub(super) is_assumed: bool,
}

impl Mapchunks {
    pub(super) fn of(world: &LuantiWorld) -> Result<Mapchunks, JobError> {
        let stated = mapchunk_size(world.files())?.transpose();
        let stated = stated.map_err(|text| UpkeepError::ChunkSize(text.into()))?;
        let size = stated.unwrap_or([ChunkGrid::default().chunk_size(); 3]);
        Ok(Mapchunks { size: size.map(u32::cast_signed), is_assumed: stated.is_none() })
    }

    pub(super) fn holding(self, block: MapblockPos) -> Mapchunk {
        let (block, size) = (block.to_array(), self.size);
        [0, 1, 2].map(|axis| (block[axis] + size[axis] / 2).div_euclid(size[axis]) as i16)
    }

    /// The cells of a mapchunk, as far as the map goes.
    pub(super) fn cells(self, chunk: Mapchunk) -> CellBox {
        let lowest = [0, 1, 2].map(|i| i32::from(chunk[i]) * self.size[i] - self.size[i] / 2);
        let corner = MapblockPos::from(lowest).corner();
        let cells = CellBox::new(corner, corner.offset(self.sides().map(|side| side - 1)));
        cells.intersection(MAP_BOUNDS).unwrap_or(cells)
    }

    /// Cells along each axis.
    pub(super) fn sides(self) -> [i32; 3] {
        self.size.map(|size| size * MapblockPos::SIDE)
    }
}
