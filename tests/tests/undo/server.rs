//! An admin's three jobs, with the real server before and after.

use std::fs;

use serde_json::{Value, json};
use voxherd_tests::run::Run;
use voxherd_tests::server::Server;
use voxherd_tests::{World, voxherd};

use crate::undo::kit::{copy_tree, job};
use crate::upkeep::kit::command;

/// Runs `script` once the land around 0,1000,0 is there. `at` counts from that place.
fn in_the_sky(world: &World, script: &str) -> Value {
    let script = format!(
        "local function at(x, y, z) return vector.new(x, 1000 + y, z) end
         local function fill(a, b, name)
           for x = a.x, b.x do for y = a.y, b.y do for z = a.z, b.z do
             minetest.set_node(vector.new(x, y, z), {{name = name}})
           end end end
         end
         local function node(x, y, z) return minetest.get_node(at(x, y, z)).name end
         local function chest() return minetest.get_meta(at(2, 1, 2)):get_inventory() end
         generate(at(0, 0, 0), at(40, 9, 9), function()\n{script}\nend)"
    );
    Server::ask(world, &script)
}

const HOUSE: &str = r#"
fill(at(0, 0, 0), at(6, 4, 6), "default:brick")
fill(at(1, 1, 1), at(5, 3, 5), "air")
minetest.set_node(at(2, 1, 2), {name = "default:chest"})
chest():add_item("main", "default:diamond 12")
answer(true)
"#;

#[test]
#[ignore = "needs minetest-server"]
fn a_griefed_house_is_found_and_restored_and_a_newer_build_beside_it_stays() {
    let world = World::without_map();
    in_the_sky(&world, HOUSE);
    let backup = world.beside("backup");
    copy_tree(world.path(), backup.path());
    in_the_sky(
        &world,
        r#"fill(at(0, 1, 0), at(6, 2, 0), "air")
           chest():remove_item("main", "default:diamond 10")
           minetest.set_node(at(4, 1, 2), {name = "default:goldblock"})
           fill(at(20, 0, 0), at(22, 2, 2), "default:wood")
           answer(true)"#,
    );

    let diff =
        voxherd!("diff", backup.path(), world.path(), "--area", "-9,990,-9:47,1010,20").json();
    assert_eq!(diff["metadata"][0]["taken"], json!({ "default:diamond": 10 }));
    assert_eq!(diff["places"].as_array().unwrap().len(), 2, "{diff}");
    let house = &diff["places"][1];
    let corner = |key: &str| house[key].to_string().replace(['[', ']'], "");
    let area = format!("{}:{}", corner("min_cell"), corner("max_cell"));
    assert_eq!(area, "0,1001,0:6,1002,2");
    let from = backup.path().display();
    let report =
        job(&world, &format!("copy WORLD --from {from} --area {area} --only default:* --relight"));
    assert_eq!((&report["cells_changed"], &report["metadata_changed"]), (&json!(14), &json!(1)));

    let look = r#"answer({node(3, 2, 0), node(4, 1, 2), node(21, 1, 1), chest():get_stack("main", 1):to_string()})"#;
    let seen = in_the_sky(&world, look);
    assert_eq!(
        seen,
        json!(["default:brick", "default:goldblock", "default:wood", "default:diamond 12"])
    );
}

#[test]
#[ignore = "needs minetest-server"]
fn an_undo_after_a_server_run_keeps_what_was_built_since() {
    let world = World::without_map();
    in_the_sky(&world, HOUSE);
    job(
        &world,
        "replace WORLD default:brick=default:glass default:diamond=default:stick --items --relight",
    );
    let build = r#"minetest.set_node(at(0, 2, 0), {name = "default:goldblock"})
                   minetest.set_node(at(3, 1, 3), {name = "default:glass"})
                   answer(node(1, 0, 1))"#;
    assert_eq!(in_the_sky(&world, build), "default:glass");

    let report = job(&world, "undo WORLD");
    assert_eq!(
        report["places"],
        json!([{ "min_cell": [0, 1002, 0], "max_cell": [0, 1002, 0], "cells": 1 }])
    );
    let look = r#"answer({node(1, 0, 1), node(0, 2, 0), node(3, 1, 3), chest():get_stack("main", 1):to_string(),
                          minetest.get_node_light(at(3, 2, 3), 0.5)})"#;
    let seen = in_the_sky(&world, look);
    assert_eq!(
        seen,
        json!(["default:brick", "default:goldblock", "default:glass", "default:diamond 12", 0])
    );
}

const OLD_MOD: &str = r#"
minetest.register_node("oldmod:lamp", {on_construct = function(pos) minetest.get_meta(pos):set_string("k", "v") end})
minetest.register_craftitem("oldmod:gem", {})
minetest.register_entity("oldmod:cow", {initial_properties = {physical = false}})
"#;

#[test]
#[ignore = "needs minetest-server"]
fn a_mod_is_removed_and_nothing_of_it_is_left() {
    let world = World::without_map();
    let old_mod = world.path().join("worldmods/oldmod");
    fs::create_dir_all(&old_mod).unwrap();
    fs::write(old_mod.join("init.lua"), OLD_MOD).unwrap();
    voxherd!("nodes-mod", world.path()).json();
    let build = r#"fill(at(3, 1, 3), at(4, 1, 3), "oldmod:lamp")
                   chest():add_item("main", "oldmod:gem 5")
                   minetest.add_item(at(4, 1, 4), "oldmod:lamp 2")
                   minetest.add_entity(at(2, 2, 4), "oldmod:cow")
                   minetest.add_entity(at(4, 1, 1), "carts:cart")"#;
    in_the_sky(&world, &HOUSE.replace("answer(true)", &format!("{build}\nanswer(true)")));
    // The server makes its own tables of players from their files.
    fs::create_dir(world.path().join("players")).unwrap();
    let player = "name = ann\nhp = 20\nposition = (0,10010,0)\nPlayerArgsEnd\nList main 2\nWidth 0\n\
                  Item oldmod:gem 3\nItem default:apple\nEndInventoryList\nEndInventory\n";
    fs::write(world.path().join("players/ann"), player).unwrap();
    migrate_players(&world, "files", "sqlite3");
    assert_eq!(
        command(&world, "count WORLD oldmod:* --items --players").json()["items"],
        json!({ "oldmod:gem": 8, "oldmod:lamp": 2 })
    );

    fs::remove_dir_all(old_mod).unwrap();
    let remove = "replace WORLD --unknown --items --players --clear-metadata";
    command(&world, remove).arg("--in-place").run().exits(1).complains(&["up to date"]);
    Server::ask(&world, "minetest.after(0.1, answer, true)");
    // The test's own mod has left `worldmods` since.
    let nodes = fs::File::options().append(true).open(world.path().join("voxherd-nodes.toml"));
    nodes.unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    assert_eq!(
        job(&world, remove)["unknown"],
        json!({ "nodes": { "oldmod:lamp": 2 }, "items": { "oldmod:gem": 8, "oldmod:lamp": 2 } }),
    );
    assert_eq!(
        job(&world, "clear objects WORLD --unknown")["unknown"],
        json!({ "objects": { "oldmod:cow": 1 } })
    );

    for blob in world.blobs().into_values() {
        let plain = zstd::decode_all(&blob.unwrap()[1..]).unwrap();
        assert!(!plain.windows(6).any(|word| word == b"oldmod"));
    }
    let look = r#"answer({node(3, 1, 3), chest():get_stack("main", 1):to_string(), chest():get_stack("main", 2):to_string()})"#;
    assert_eq!(in_the_sky(&world, look), json!(["air", "default:diamond 12", ""]));
    assert_eq!(
        command(&world, "count WORLD --objects").json()["objects"],
        json!({ "carts:cart": 1 })
    );
    migrate_players(&world, "sqlite3", "files");
    let player = fs::read_to_string(world.path().join("players/ann")).unwrap();
    assert!(
        player.contains("\nEmpty\nItem default:apple\n") && !player.contains("oldmod"),
        "{player}"
    );
}

/// Has the server read the players from one kind of database, and write them to another.
fn migrate_players(world: &World, from: &str, to: &str) {
    let path = world.path().join("world.mt");
    let settings = fs::read_to_string(&path).unwrap();
    fs::write(
        path,
        settings.replace("player_backend = sqlite3", &format!("player_backend = {from}")),
    )
    .unwrap();
    let mut server = std::process::Command::new(voxherd_tests::server::program());
    server.args(["--logfile", "", "--migrate-players", to, "--world"]).arg(world.path());
    server.env("HOME", world.scratch()).run().exits(0);
}

#[test]
#[ignore = "needs minetest-server"]
fn the_built_in_items_are_those_that_the_mod_writes_for_minetest_game() {
    let world = World::without_map();
    voxherd!("nodes-mod", world.path()).json();
    Server::ask(&world, "minetest.after(0.1, answer, true)");
    let read = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let built_in = crate::interface::kit::repository().join("tools/games/minetest_game/items.json");
    assert_eq!(read(world.path().join("voxherd-items.json")), read(built_in));
}
