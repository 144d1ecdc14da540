//! Chunks: the cubes that carry labels and that work is scheduled on.

use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::{CellBox, CellPos, LeafId, MapblockPos, OutOfRange, points, points_around};

/// A chunk's coordinates. Which cells it has depends on the world's [`ChunkGrid`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkId {
    /// East.
    pub x: i32,
    /// Up.
    pub y: i32,
    /// North.
    pub z: i32,
}

/// Text that is not the key of a chunk.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a chunk key, which is X_Y_Z in base64 (MF8wXzA is chunk 0_0_0)")]
pub struct BadChunkKey(String);

impl ChunkId {
    /// No chunk of any size lies further out than this.
    const LIMIT: i32 = CellPos::MAX / MapblockPos::SIDE + 1;

    /// The chunk at these chunk coordinates.
    pub const fn new(x: i32, y: i32, z: i32) -> ChunkId {
        ChunkId { x, y, z }
    }

    /// `[x, y, z]`.
    pub const fn grid(self) -> [i32; 3] {
        [self.x, self.y, self.z]
    }

    /// The text key: the unpadded base64 of `X_Y_Z`. [`str::parse`] is its inverse.
    pub fn key(self) -> String {
        STANDARD_NO_PAD.encode(format!("{}_{}_{}", self.x, self.y, self.z))
    }

    /// The other chunks within `radius` in x and z and `y_radius` in y.
    pub fn neighbours(self, radius: u32, y_radius: u32) -> impl Iterator<Item = ChunkId> {
        points_around(self.grid(), [radius, y_radius, radius], [-Self::LIMIT; 3], [Self::LIMIT; 3])
            .map(ChunkId::from)
    }
}

impl FromStr for ChunkId {
    type Err = BadChunkKey;

    fn from_str(key: &str) -> Result<ChunkId, BadChunkKey> {
        let decode = || {
            let text = String::from_utf8(STANDARD_NO_PAD.decode(key.trim_end_matches('=')).ok()?);
            let number =
                |part: &str| part.parse().ok().filter(|n| (-Self::LIMIT..=Self::LIMIT).contains(n));
            let parts: Vec<i32> = text.ok()?.split('_').map(number).collect::<Option<_>>()?;
            <[i32; 3]>::try_from(parts).ok()
        };
        decode().map(ChunkId::from).ok_or_else(|| BadChunkKey(key.to_owned()))
    }
}

/// How a world is cut into chunks: cubes of `chunk_size` mapblocks, shifted by half of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkGrid {
    size: u8,
}

/// A chunk size that no world can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a chunk size of {0} is not from 1 to {max} mapblocks", max = ChunkGrid::MAX_SIZE)]
pub struct BadChunkSize(u32);

impl Default for ChunkGrid {
    /// Chunks of 5 mapblocks, or 80 cells.
    fn default() -> ChunkGrid {
        ChunkGrid { size: 5 }
    }
}

impl ChunkGrid {
    /// The largest chunk size, in mapblocks.
    pub const MAX_SIZE: u32 = 16;

    /// The grid of chunks that are `chunk_size` mapblocks along each edge.
    pub fn new(chunk_size: u32) -> Result<ChunkGrid, BadChunkSize> {
        match chunk_size {
            1..=Self::MAX_SIZE => Ok(ChunkGrid { size: chunk_size as u8 }),
            _ => Err(BadChunkSize(chunk_size)),
        }
    }

    /// Mapblocks along each edge of a chunk.
    pub const fn chunk_size(self) -> u32 {
        self.size as u32
    }

    /// Cells along each edge of a chunk.
    pub const fn side(self) -> i32 {
        self.size as i32 * MapblockPos::SIDE
    }

    const fn shift(self) -> i32 {
        self.size as i32 / 2 * MapblockPos::SIDE
    }

    /// The chunk that holds a world position.
    pub fn chunk_at(self, position: [f64; 3]) -> Result<ChunkId, OutOfRange> {
        CellPos::from_world(position).map(|cell| self.holding(cell))
    }

    /// The chunk that holds a cell.
    pub fn chunk_of(self, cell: CellPos) -> Result<ChunkId, OutOfRange> {
        cell.checked().map(|cell| self.holding(cell))
    }

    /// The chunk that holds one eighth of a leaf.
    #[doc(hidden)]
    pub fn chunk_of_eighth(self, leaf: LeafId, eighth: usize) -> ChunkId {
        self.holding(MapblockPos::in_leaf(leaf, eighth).corner())
    }

    /// The cells of a chunk. At the world's edge, some of them are outside the world.
    pub fn cells(self, chunk: ChunkId) -> CellBox {
        let corner = CellPos::from(chunk.grid().map(|part| part.saturating_mul(self.side())));
        let corner = corner.offset([-self.shift(); 3]);
        CellBox::new(corner, corner.offset([self.side() - 1; 3]))
    }

    /// The cells of a chunk that are in the world. If none is, it is all of them, so that
    /// [`CellBox::checked`] refuses them.
    #[doc(hidden)]
    pub fn cells_in_world(self, chunk: ChunkId) -> CellBox {
        let cells = self.cells(chunk);
        cells.intersection(CellBox::WORLD).unwrap_or(cells)
    }

    /// The chunks that a box touches, as far as the world goes.
    pub fn chunks_in(self, cells: CellBox) -> impl Iterator<Item = ChunkId> + Clone {
        cells.intersection(CellBox::WORLD).into_iter().flat_map(move |inside| {
            points(self.holding(inside.min()).grid(), self.holding(inside.max()).grid())
                .map(ChunkId::from)
        })
    }

    /// The leaves of a chunk, each with the set of its eighths that are in the chunk.
    #[doc(hidden)]
    pub fn leaves(self, chunk: ChunkId) -> impl Iterator<Item = (LeafId, u8)> + Clone {
        let cells = self.cells(chunk);
        cells.leaves().map(move |leaf| {
            let (corner, min, max) =
                (leaf.corner().to_array(), cells.min().to_array(), cells.max().to_array());
            let mut set = 0xff;
            for (axis, low_half) in [0x55, 0x33, 0x0f].into_iter().enumerate() {
                set &= if corner[axis] < min[axis] { !low_half } else { 0xff };
                set &= if corner[axis] + MapblockPos::SIDE > max[axis] { low_half } else { 0xff };
            }
            (leaf, set)
        })
    }

    fn holding(self, cell: CellPos) -> ChunkId {
        cell.to_array().map(|part| (part + self.shift()).div_euclid(self.side())).into()
    }
}
