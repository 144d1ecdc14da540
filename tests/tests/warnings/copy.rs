//! A copy stays within what Luanti plays, and says what the server or the copy would delete.

use std::fs;

use voxherd_tests::block::Metadata;
use voxherd_tests::run::Run;
use voxherd_tests::server::Server;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::warnings::kit::{command, entity, refuse};
use crate::warnings::{assert_doubted, assert_undoubted, warnings};

const FIRST: &str = "--area 0,0,0:15,15,15";

fn dirt() -> Block {
    Block::filled(29, "default:dirt")
}

#[test]
fn no_offset_moves_cells_beyond_the_end_of_the_map() {
    let world = World::new(Table::Pos, [([0; 3], dirt())]);
    for offset in ["30993,0,0", "0,-30993,0", "0,0,32000"] {
        refuse(&world, &format!("copy WORLD {FIRST} --offset {offset}"), 1, &["31,007"]);
    }
    warnings(&world, &format!("copy WORLD {FIRST} --offset 30992,-30992,0 --in-place"));
    assert!(world.blobs().contains_key(&[1937, -1937, 0]));

    let map = world.file("one.lvl", [0, 0, 0, 1]);
    let convert = |tile| {
        voxherd!("convert", map, world.scratch().join(tile), "--to", "luanti", "--tile", tile)
    };
    convert("30,0,0").run().exits(1).complains(&["31,007"]);
    convert("29,30,0").json();
}

#[test]
fn blocks_that_are_beyond_the_end_already_convert_and_restore() {
    let backup = World::new(Table::Pos, [([2000, 0, 0], dirt())]);
    warnings(&backup, "convert WORLD store --to store");
    warnings(&backup, "convert store again --to luanti");
    let again = backup.beside("again");
    assert_eq!(again.cells(), backup.cells());

    let world = World::new(Table::Pos, [([0; 3], dirt())]);
    let line = format!("copy WORLD --from {} --area 32000,0,0:32015,15,15", again.path().display());
    warnings(&world, &format!("{line} --offset -32000,16,0 --in-place"));
    warnings(&world, &format!("{line} --in-place"));
    assert_eq!(Vec::from_iter(world.blobs().into_keys()), [[0, 0, 0], [0, 1, 0], [2000, 0, 0]]);
}

#[test]
#[ignore = "needs minetest-server"]
fn the_server_makes_blocks_just_as_far_as_an_offset_may_go() {
    let script = "local made = {}
        for i, x in ipairs({-30993, -30992, 31007, 31008}) do
          minetest.emerge_area({x = x, y = 0, z = 0}, {x = x, y = 0, z = 0}, function(_, action)
            made[i] = action == minetest.EMERGE_FROM_DISK or action == minetest.EMERGE_FROM_MEMORY
          end)
        end
        minetest.after(2, function() answer({made[1] == true, made[2], made[3], made[4] == true}) end)";
    let world = World::new(Table::Pos, [-1938, -1937, 1937, 1938].map(|x| ([x, 0, 0], dirt())));
    assert_eq!(
        Server::start(&world, script).answer(),
        serde_json::json!([false, true, true, false])
    );
}

#[test]
fn more_objects_than_luanti_keeps_in_a_block() {
    let with_carts =
        |x, count| Block { objects: vec![entity([x, 1, 1], "carts:cart", ""); count], ..dirt() };
    let world = |count| {
        World::new(Table::Pos, [([0; 3], with_carts(2, 128)), ([1, 0, 0], with_carts(28, count))])
    };
    let line = "copy WORLD --area 24,0,0:31,15,15 --offset -16,0,0 --objects";
    assert_undoubted(&world(128), line);
    assert_doubted(&world(129), line, "257 objects");
}

#[test]
fn nodes_that_the_game_lacks() {
    let source = World::new(Table::Pos, [([0; 3], dirt().with([9, 9, 9], "technic:ore"))]);
    let world = World::new(Table::Pos, [([0; 3], dirt())]);
    let copy = format!("copy WORLD --from {}", source.path().display());
    assert_doubted(&world, &format!("{copy} {FIRST}"), "does not have: technic:ore");
    assert_undoubted(&world, &format!("{copy} --area 0,0,0:8,15,15"));

    // Only the world's own definitions can tell what its mods have.
    fs::create_dir_all(world.path().join("worldmods/technic")).unwrap();
    assert_undoubted(&world, &format!("{copy} {FIRST}"));
    fs::write(world.path().join("voxherd-nodes.toml"), "[nodes]\n'default:dirt' = {}").unwrap();
    assert_doubted(&world, &format!("{copy} {FIRST}"), "does not have: technic:ore");

    fs::write(source.path().join("world.mt"), "gameid = exile\n").unwrap();
    assert_doubted(&world, &format!("{copy} --area 0,0,0:1,1,1"), "\"exile\"");
}

#[test]
fn a_full_chest_that_is_written_over() {
    let chest = |stack| {
        let metadata = vec![(0, Metadata::chest(&[stack]))];
        Block { metadata, ..dirt().with([0; 3], "default:chest") }
    };
    let blocks = [dirt(), chest("default:diamond"), chest("default:stick")];
    let world = World::new(Table::Pos, (0..).map(|x| [x, 0, 0]).zip(blocks));
    assert_doubted(&world, &format!("copy WORLD {FIRST} --offset 16,0,0"), "stacks");
    let onto_chest = "copy WORLD --area 16,0,0:31,15,15 --offset 16,0,0 --strict --in-place";
    assert_eq!(command(&world, onto_chest).json()["blocks_changed"], 1);
}
