//! Minecraft Java worlds from Beta 1.3 on: the folder, its region files, and the chunks in those.
//!
//! Here, and only here, a chunk is Minecraft's: a column of 16 x 16 cells, made of sections of 16³.
//! Coordinates are Minecraft's own, in which north is -z.

mod block_entity;
mod chunk;
mod dimensions;
mod error;
mod folder;
mod inflate;
mod light;
mod loose_json;
mod mcregion;
pub(super) mod nbt;
pub(super) mod nbt_writer;
mod numeric;
mod pack;
mod palette;
mod patch;
pub(super) mod poi;
mod region;
mod region_writer;
mod section;
mod section_list;
mod slot;
mod wide_ids;

pub use block_entity::{BlockEntity, Stack};
pub use chunk::{Chunk, ChunkPos, Wanted};
pub use error::{AnvilError, ChunkError};
pub use folder::{Dimension, RegionPos, is_region_name, is_world};
pub use inflate::MAX_CHUNK_BYTES;
pub use light::StoredLight;
pub use nbt::MAX_DEPTH;
pub use palette::AIR;
pub use region::{Region, external_chunk, is_likely};
pub use section::Section;

pub(super) use chunk::Outline;
pub(super) use folder::saved_version;
pub(super) use pack::{full_name, stored_name};
pub(super) use patch::{EDITABLE_FROM, Patch};
pub(super) use region::external_name;
pub(super) use region_writer::{RegionWriter, saving_times};
pub(super) use slot::Slot;
