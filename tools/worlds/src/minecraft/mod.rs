//! Minecraft Java worlds.
//!
//! Reading a world and making a store of it keep Minecraft's names and coordinates. Only a
//! conversion to Luanti maps the one and turns the other.

pub mod anvil;
mod column;
mod contents;
mod import;
mod mapping;
mod read;
mod rows;
mod shard;
mod source;
mod spawn;
mod to_luanti;
mod unit;
mod world;

use crate::JobError;
use crate::minecraft::anvil::AnvilError;

pub use mapping::map_states;
pub use world::Minecraft;

/// The light of a cell under the open sky, far from any lamp.
const SUNLIT: u8 = 0x0f;

impl From<AnvilError> for JobError {
    fn from(error: AnvilError) -> JobError {
        match error {
            AnvilError::OneDimension(_) => JobError::Usage(
                "--dimension needs the folder of a whole world, and these are one dimension's regions",
            ),
            error => JobError::Particular(Box::new(error)),
        }
    }
}
