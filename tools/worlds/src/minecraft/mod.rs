//! Minecraft Java worlds.
//!
//! Reading a world and making a store of it keep Minecraft's names and coordinates. Only a
//! conversion to Luanti maps the names and changes the axes.

pub mod anvil;
mod checksum;
mod column;
mod contents;
mod edit;
mod import;
mod mapped;
mod mapping;
mod read;
mod rows;
mod schem;
mod shard;
mod source;
mod spawn;
mod to_luanti;
mod unit;
mod world;

use voxherd::{CellBox, CellPos, Unwritten};

use crate::minecraft::anvil::AnvilError;
use crate::seam::{Facts, Light, Names, North, Param2, Shape};
use crate::{JobError, MinecraftWarning};

pub use mapping::map_states;
pub use schem::{Schem, SchemFile};
pub use world::Minecraft;

/// The light of a cell under the open sky, far from any lamp.
const SUNLIT: u8 = 0x0f;

/// Of a world as records. To a test, land that the game has not generated is no air.
fn facts() -> Facts {
    Facts {
        names: Names::States,
        light: Light::LeftToGame,
        param2: Param2::Lost(|cells| MinecraftWarning::NoParam2(cells).into()),
        north: North::MinusZ,
        bounds: CellBox::new(
            [CellPos::MIN, -2048, CellPos::MIN],
            [CellPos::MAX, 2047, CellPos::MAX],
        ),
        unwritten: Unwritten::Ignore,
        shape: Shape::Column,
    }
}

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
