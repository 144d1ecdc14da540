//! Luanti (formerly Minetest) worlds: the folder, its SQLite map, and the mapblocks in that.

mod bytes;
mod compress;
mod decode;
mod encode;
mod folder;
mod mapblock;
mod metadata;
mod settings;
mod sqlite;

pub use compress::MAX_BLOCK_BYTES;
pub use folder::{FolderError, MAP_FILE, create_folder, map_of_folder};
pub use mapblock::{BlockError, Mapblock, Timer};
pub use metadata::Metadata;
pub use settings::Settings;
pub use sqlite::{Blob, Layout, MAP_BOUNDS, MapError, Row, Scan, SqliteMap};
