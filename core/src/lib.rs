//! A data-oriented SIMD batch engine for voxel worlds.
//!
//! A [`World`] holds cells, side masks and labels, in a store or in memory. [`Rules`] describe
//! [`Worker`]s: on chunks with these labels, turn these nodes into those, where this holds, this
//! often. An [`Engine`] runs them around the players, off the host's thread.
//!
//! ```
//! use voxherd::*;
//!
//! # let folder = tempfile::tempdir()?;
//! let world = WorldOptions::new().open(&folder)?;
//! let terrain = Terrain::new(7, world.names())?;
//! let mut engine =
//!     EngineOptions::new().tracker(Zones::new(-32..=47)).generator(terrain).start(world)?;
//! engine.register(
//!     Worker::light_aware_top_placer("snow", "default:snow", ["default:dirt*"], 15..)
//!         .chance(0.1)
//!         .work_every(20.0)
//!         .catch_up(true),
//! )?;
//! engine.world_mut().on_change(|change, _world| {
//!     let _to_send = change.cells().cells().map(|index| change.leaf().cell(index));
//! });
//! for frame in 0..20 {
//!     engine.move_player(PlayerId(1), [frame as f64, 20.0, 0.0])?;
//!     engine.tick(GameTime::from_millis(frame * 50))?;
//! #   engine.drain()?;
//! }
//! engine.drain()?;
//! engine.commit()?;
//! # assert!(engine.stats().cells_changed > 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What these pages show keeps working in every later release. The feature `tools` serves
//! voxherd's own tools, and may change. The interface shows types and traits of rayon 1 and bytemuck 1.

// What only the tools call is then unused. The workspace has the feature, so dead code still shows.
#![cfg_attr(not(feature = "tools"), allow(dead_code, unused_imports))]

mod engine;
mod error;
mod exec;
mod rules;
mod terrain;
mod time;
#[cfg(feature = "tools")]
pub mod tools;
mod world;

pub use engine::*;
pub use error::Error;
pub use exec::ProtectionId;
/// The pool that a host can lend to an engine: rayon 1's.
#[doc(no_inline)]
pub use rayon::ThreadPool;
pub use rules::{
    At, Choice, Finder, LabelChanges, Mistake, Move, RuleError, Rules, Scale, Test, Tie, Tier,
    Unmatched, Visit, Visited, Worker,
};
pub use terrain::Terrain;
pub use time::GameTime;
pub use voxherd_kernels::Mask;
pub use voxherd_kernels::{Simd, SimdError};
pub use voxherd_storage::store::StoreError;
pub use voxherd_storage::{
    BadChunkKey, BadChunkSize, Cell, CellBox, CellPos, ChunkGrid, ChunkId, ColumnId, Damage,
    LeafId, Name, NameError, NameTable, NodeId, OutOfRange, SedectileId, TileId, Volume,
    VolumeTooLarge, ZoneId,
};
pub use world::*;

#[cfg(doctest)]
#[doc = include_str!("../embedding.md")]
struct EmbeddingManual;

#[cfg(doctest)]
#[doc = include_str!("../game-servers.md")]
struct GameServersManual;
