//! Luanti (formerly Minetest) worlds: the folder, its map, and the mapblocks in that.

mod attach;
mod bytes;
mod claims;
mod compress;
mod decode;
mod encode;
mod frame;
mod inventory;
mod item;
mod lua;
mod map;
mod mapblock;
mod meta;
mod metadata;
mod mod_storage;
mod objects;
mod settings;
pub mod shepherd;

pub use attach::{Attached, attach_undecoded};
pub use claims::{CLAIMS_FILE, ClaimsError, parse_claims, read_claims};
pub use compress::MAX_BLOCK_BYTES;
pub use inventory::InventoryList;
pub use item::ItemStack;
pub use map::*;
pub use mapblock::{BlockError, Mapblock, PLAYABLE, Timer};
pub use meta::{chunk_grid, game_time, mapchunk_size, set_game_time};
pub use metadata::{Field, Metadata};
pub use mod_storage::ModStorageError;
pub use objects::{MAX_OBJECTS, Object, ObjectsTooLarge};
pub use settings::{Settings, SettingsError, holds_password};
