//! The independent pieces of a conversion to Luanti, and how Minecraft's axes become Luanti's.

use std::ops::RangeInclusive;

use voxherd::CellPos;
use voxherd_storage::MapblockPos;

use crate::game::Shipped;
use crate::luanti::MAP_BOUNDS;
use crate::minecraft::anvil::ChunkPos;
use crate::share::Grid;

/// Mapblocks along each edge of a mapchunk, and how far the grid is shifted.
pub(super) const CHUNK_SIZE: i32 = 5;
const SHIFT: i32 = CHUNK_SIZE / 2;
/// The sections by which a world goes up, so that the sea is at Luanti's level.
const USUAL_RISE: i32 = -4;
/// The mapblocks of the mapchunks that Luanti takes to be inside the map.
const INSIDE: RangeInclusive<i32> = -1932..=1932;

/// A square of whole columns of mapchunks. Its mapblocks depend on no other unit's, so any set of
/// units can be made alone. Ordered by z first, as a map's keys are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Unit {
    /// Its lowest mapblock along Luanti's z.
    pub(super) z: i32,
    /// And along x.
    pub(super) x: i32,
    /// Mapblocks along each side.
    pub(super) side: i32,
}

impl Unit {
    /// The units of `mapchunks` along each side that have a chunk in them or in their margin. One may
    /// be given several times.
    pub(super) fn near(chunk: ChunkPos, mapchunks: i32) -> [Unit; 4] {
        let side = mapchunks * CHUNK_SIZE;
        let floor = |part: i32| (part + SHIFT).div_euclid(side) * side - SHIFT;
        let [x, z] = column_of(chunk);
        [[-1, -1], [1, -1], [-1, 1], [1, 1]].map(|[dx, dz]| Unit {
            x: floor(x + dx),
            z: floor(z + dz),
            side,
        })
    }

    /// The column of mapchunks that a column of mapblocks is in.
    pub(super) fn mapchunks_at([x, z]: [i32; 2]) -> Unit {
        Unit { x: mapchunk_start(x), z: mapchunk_start(z), side: CHUNK_SIZE }
    }

    /// Whether a column of mapblocks is in the unit, or within `margin` of it.
    pub(super) fn has(self, [x, z]: [i32; 2], margin: i32) -> bool {
        [x - self.x, z - self.z].iter().all(|part| (-margin..self.side + margin).contains(part))
    }

    /// Its lowest cell along x and z.
    pub(super) fn corner(self) -> CellPos {
        MapblockPos { x: self.x, y: 0, z: self.z }.corner()
    }

    /// Its columns of mapchunks.
    pub(super) fn split(self) -> impl Iterator<Item = Unit> {
        let steps = move || (0..self.side).step_by(CHUNK_SIZE as usize);
        steps().flat_map(move |z| {
            steps().map(move |x| Unit { x: self.x + x, z: self.z + z, side: CHUNK_SIZE })
        })
    }
}

/// The mapchunks along each side of a unit, for a job's size of window.
pub(super) fn mapchunks(window: u32) -> i32 {
    (window * 3).div_ceil(4) as i32
}

/// The grid whose columns are those units.
pub(super) fn grid(window: u32) -> Grid {
    let [side, origin] = [mapchunks(window) * CHUNK_SIZE, -SHIFT].map(|it| it * MapblockPos::SIDE);
    Grid { side, origin, bounds: MAP_BOUNDS }
}

/// The column of mapblocks that a chunk becomes.
pub(super) fn column_of(chunk: ChunkPos) -> [i32; 2] {
    [chunk.x, -chunk.z - 1]
}

pub(super) fn chunk_of([x, z]: [i32; 2]) -> ChunkPos {
    ChunkPos { x, z: -z - 1 }
}

/// The sections by which a dimension goes up. One that the game lacks goes where its first does.
pub(super) fn rise(dimension: Option<&str>, game: Option<&Shipped>) -> i32 {
    let Some(Shipped { dimensions, .. }) = game else { return USUAL_RISE };
    dimensions.iter().find(|(name, _)| Some(*name) == dimension).unwrap_or(&dimensions[0]).1
}

/// The cell that one of Minecraft's becomes. Minecraft's axes are right-handed and Luanti's are
/// not, so keeping z would mirror the world.
pub(super) fn turned(cell: CellPos, rise: i32) -> CellPos {
    CellPos::new(cell.x, cell.y + 16 * rise, -cell.z - 1)
}

pub(super) fn is_inside_map(chunk: ChunkPos) -> bool {
    column_of(chunk).iter().all(|part| INSIDE.contains(part))
}

/// Some heights of mapblocks and those next to them, widened to whole mapchunks.
pub(super) fn whole_mapchunks(heights: impl Iterator<Item = i32>) -> Option<RangeInclusive<i32>> {
    let (low, high) =
        heights.fold((i32::MAX, i32::MIN), |(low, high), y| (low.min(y), high.max(y)));
    (low <= high).then(|| mapchunk_start(low - 1)..=mapchunk_start(high + 1) + CHUNK_SIZE - 1)
}

/// Along any axis, the first mapblock of the mapchunk that one is in.
fn mapchunk_start(block: i32) -> i32 {
    (block + SHIFT).div_euclid(CHUNK_SIZE) * CHUNK_SIZE - SHIFT
}
