//! The small values that several functions share. None of these will grow.

use std::ffi::c_char;

use voxherd::{Cell, CellBox, CellPos, ChunkId, NodeId, Tier};

use crate::status::{Outcome, bad_argument};

/// The node of space that was never generated.
pub const VOXHERD_NODE_IGNORE: u16 = 0;
/// The node `air`.
pub const VOXHERD_NODE_AIR: u16 = 1;

const _: () = assert!(VOXHERD_NODE_IGNORE == NodeId::IGNORE.0 && VOXHERD_NODE_AIR == NodeId::AIR.0);

/// How near to a player a chunk or zone is. Each tier includes those before it.
pub type VoxherdTier = u32;

/// Not tracked.
pub const VOXHERD_TIER_NONE: VoxherdTier = 0;
/// Near enough to be generated.
pub const VOXHERD_TIER_GENERATED: VoxherdTier = 1;
/// Near enough to be kept in memory, and worked.
pub const VOXHERD_TIER_LOADED: VoxherdTier = 2;
/// Near enough to be seen moving.
pub const VOXHERD_TIER_ACTIVE: VoxherdTier = 3;
/// A player is in it.
pub const VOXHERD_TIER_CURRENT: VoxherdTier = 4;

const TIERS: [(VoxherdTier, Tier); 4] = [
    (VOXHERD_TIER_GENERATED, Tier::Generated),
    (VOXHERD_TIER_LOADED, Tier::Loaded),
    (VOXHERD_TIER_ACTIVE, Tier::Active),
    (VOXHERD_TIER_CURRENT, Tier::Current),
];

/// A cell's position.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct VoxherdPos {
    pub x: i32,
    pub y: i32,
    pub z: i32,
}

/// A chunk, in chunk coordinates.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VoxherdChunk {
    pub x: i32,
    pub y: i32,
    pub z: i32,
}

/// The cells from `min` to `max`, ends included. In its arrays x changes fastest, then y, then z.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct VoxherdBox {
    pub min: VoxherdPos,
    pub max: VoxherdPos,
}

/// What a cell holds.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::NoUninit)]
pub struct VoxherdCell {
    pub node: u16,
    /// Day light + 16 * night light.
    pub light: u8,
    pub param2: u8,
}

/// Bytes that the engine lends, followed by a NUL that `length` does not count. They are valid
/// until that engine next lends some, or is closed.
#[repr(C)]
pub struct VoxherdBytes {
    pub data: *const c_char,
    pub length: usize,
}

pub(crate) fn tier_from_c(code: VoxherdTier) -> Outcome<Tier> {
    let tier = TIERS.iter().find(|pair| pair.0 == code).map(|pair| pair.1);
    tier.ok_or_else(|| bad_argument(format!("the tier is {code}, and must be from 1 to 4")))
}

pub(crate) fn tier_to_c(tier: Option<Tier>) -> VoxherdTier {
    TIERS.iter().rfind(|pair| Some(pair.1) <= tier).map_or(VOXHERD_TIER_NONE, |pair| pair.0)
}

impl VoxherdBox {
    /// Corners in the wrong order are refused, since the caller's arrays would be in it too.
    pub(crate) fn checked(self) -> Outcome<CellBox> {
        let cells = CellBox::new(self.min, self.max);
        if cells.min() != self.min.into() {
            return Err(bad_argument("a box's min is beyond its max"));
        }
        Ok(cells.checked()?)
    }
}

impl From<CellBox> for VoxherdBox {
    fn from(cells: CellBox) -> VoxherdBox {
        VoxherdBox { min: cells.min().into(), max: cells.max().into() }
    }
}

impl From<VoxherdPos> for CellPos {
    fn from(VoxherdPos { x, y, z }: VoxherdPos) -> CellPos {
        CellPos { x, y, z }
    }
}

impl From<CellPos> for VoxherdPos {
    fn from(CellPos { x, y, z }: CellPos) -> VoxherdPos {
        VoxherdPos { x, y, z }
    }
}

impl From<VoxherdChunk> for ChunkId {
    fn from(VoxherdChunk { x, y, z }: VoxherdChunk) -> ChunkId {
        ChunkId { x, y, z }
    }
}

impl From<ChunkId> for VoxherdChunk {
    fn from(ChunkId { x, y, z }: ChunkId) -> VoxherdChunk {
        VoxherdChunk { x, y, z }
    }
}

impl From<VoxherdCell> for Cell {
    fn from(VoxherdCell { node, light, param2 }: VoxherdCell) -> Cell {
        Cell { node: NodeId(node), light, param2 }
    }
}

impl From<Cell> for VoxherdCell {
    fn from(Cell { node, light, param2 }: Cell) -> VoxherdCell {
        VoxherdCell { node: node.0, light, param2 }
    }
}
