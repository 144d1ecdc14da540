//! A data-oriented SIMD batch engine for voxel worlds.

mod error;
#[doc(hidden)]
pub mod exec;
mod rules;
mod terrain;
mod time;
mod world;

pub use error::Error;
pub use rules::{At, Finder, Mistake, RuleError, Rules, Test, Tie, Tier, Worker};
pub use terrain::Terrain;
pub use time::GameTime;
pub use voxherd_kernels::Mask;
pub use voxherd_kernels::{Simd, SimdError};
pub use voxherd_storage::store::StoreError;
pub use voxherd_storage::{
    Area, BadChunkKey, BadChunkSize, Cell, CellBox, CellPos, ChunkGrid, ChunkId, ColumnId, Damage,
    LeafId, Name, NameError, NameTable, NodeId, OutOfRange, SedectileId, TileId, Volume,
    VolumeTooLarge, ZoneId,
};
pub use world::*;
