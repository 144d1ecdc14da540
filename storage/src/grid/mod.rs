//! Positions, and the grids that divide the world. Each kind of coordinate is a type of its own.

mod area;
mod cell;
mod chunk;
mod ids;
mod zone;

pub use area::{Area, CellBox};
pub use cell::{CellPos, MapblockPos, OutOfRange};
pub use chunk::{BadChunkKey, BadChunkSize, ChunkGrid, ChunkId};
pub use ids::{ColumnId, LeafId, SedectileId, TileId};
pub use zone::ZoneId;

/// Every point from `min` to `max`, ends included; x changes fastest, then y.
pub fn points(min: [i32; 3], max: [i32; 3]) -> impl Iterator<Item = [i32; 3]> + Clone {
    (min[2]..=max[2]).flat_map(move |z| {
        (min[1]..=max[1]).flat_map(move |y| (min[0]..=max[0]).map(move |x| [x, y, z]))
    })
}

/// The points within a radius of `centre` and from `min` to `max`, without the centre.
fn points_around(
    centre: [i32; 3],
    radius: [u32; 3],
    min: [i32; 3],
    max: [i32; 3],
) -> impl Iterator<Item = [i32; 3]> {
    let low = [0, 1, 2].map(|i| centre[i].saturating_sub_unsigned(radius[i]).max(min[i]));
    let high = [0, 1, 2].map(|i| centre[i].saturating_add_unsigned(radius[i]).min(max[i]));
    points(low, high).filter(move |point| *point != centre)
}
