//! Subspace maps.
//!
//! A map lies on the floor of a tile: file (x, y) is cell (corner.x + x, corner.y, corner.z + y).
//! On its own it is in tile (0, 0, 0), with air all around.

mod export;
mod import;
mod map;
mod records;
mod world;

use voxherd::{CellBox, CellPos, TileId};

pub(crate) use import::{check_tile, put_map};
pub use map::{LvlError, Map, SIDE, is_likely, name_of, tile_of};
pub use world::{Lvl, LvlWorld};

/// Where a map is that was given no place.
fn home() -> TileId {
    TileId::holding(CellPos::default())
}

/// The cells that a map covers.
fn floor(place: TileId) -> CellBox {
    let last = SIDE as i32 - 1;
    CellBox::new(place.corner(), place.corner().offset([last, 0, last]))
}
