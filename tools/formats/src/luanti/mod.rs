//! Luanti (formerly Minetest) worlds: the folder, its map, and the mapblocks in that.

mod attach;
mod bytes;
mod compress;
mod decode;
mod encode;
mod frame;
mod map;
mod mapblock;
mod meta;
mod metadata;
mod mod_storage;
mod settings;
pub mod shepherd;

pub use attach::{Attached, attach_undecoded};
pub use compress::MAX_BLOCK_BYTES;
pub use map::*;
pub use mapblock::{BlockError, Mapblock, Timer};
pub use meta::{chunk_grid, game_time, set_game_time};
pub use metadata::Metadata;
pub use mod_storage::ModStorageError;
pub use settings::Settings;
