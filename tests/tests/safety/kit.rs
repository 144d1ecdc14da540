//! What these tests share.

use std::process::Command;

use voxherd_tests::{Block, Table, World, voxherd};

/// One mapblock of stone that Minetest Game knows.
pub fn stone_world() -> World {
    World::new(Table::Pos, [([0; 3], Block::filled(29, "default:stone"))])
}

/// Takes the stone out of a world, in place.
pub fn dig(world: &World) -> Command {
    voxherd!("replace", world.path(), "default:stone=air", "a:stone=air", "--in-place")
}

/// Makes a map keep its changes in a WAL.
pub fn use_wal(world: &World) {
    world.open().pragma_update(None, "journal_mode", "wal").unwrap();
}
