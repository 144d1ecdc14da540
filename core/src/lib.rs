//! A data-oriented SIMD batch engine for voxel worlds.

#[doc(hidden)]
pub mod exec;
mod rules;
mod terrain;

pub use rules::{At, Finder, Mistake, RuleError, Rules, Test, Tie, Tier, Worker};
pub use terrain::Terrain;
pub use voxherd_kernels::{Simd, SimdError};
pub use voxherd_storage::{
    BadChunkKey, BadChunkSize, Cell, CellBox, CellPos, ChunkGrid, ChunkId, ColumnId, Damage,
    LeafId, Name, NameError, NameTable, NodeId, OutOfRange, SedectileId, TileId, Volume,
    VolumeTooLarge, ZoneId,
};
