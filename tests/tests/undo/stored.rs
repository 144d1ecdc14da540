//! Records of format 1 are taken back in every later release. Never make these files again.

use std::path::Path;

use serde_json::json;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{World, voxherd};

use crate::minecraft::kit::found;
use crate::minecraft::parser::chunks;
use crate::schematics::schem::house;
use crate::undo::kit::{Players, copy_tree, job, records, slots, world_with};
use crate::upkeep::kit::command;

fn copy_of(name: &str) -> World {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/undo/format1");
    let scratch = World::without_map().beside("format1");
    copy_tree(&fixture, scratch.path());
    scratch.beside(&format!("format1/{name}"))
}

/// It is `world_with(Players::Files)` after a deletion, and after a job on items and players that was
/// killed once the map had committed.
#[test]
fn the_records_and_the_intent_of_a_luanti_world() {
    let world = copy_of("world");
    assert_eq!(records(world.path()), ["clear blocks world --area 32,0,0:47,15,15 --in-place"]);
    assert_eq!(job(&world, "undo WORLD")["stacks_changed"], 4);
    assert_eq!(job(&world, "undo WORLD")["blocks_changed"], 1);
    let first = world_with(Players::Files);
    assert!(world.blocks() == first.blocks());
    assert_eq!(slots(&world), slots(&first));
}

/// It is a store of that map, after a job that changed nodes, param2, light and metadata, and a label.
#[test]
fn the_records_of_a_store() {
    let store = copy_of("store");
    assert_eq!(job(&store, "undo WORLD")["labels_changed"], 1);
    assert_eq!(job(&store, "undo WORLD")["cells_kept"], 0);
    assert_eq!(command(&store, "labels WORLD list").json()["labelled"], json!([]));
    assert_eq!(nodes(&command(&store, "count WORLD").json())["a:chest"], 3);
    let out = store.beside("out");
    voxherd!("convert", store.path(), out.path(), "--to", "luanti").json();
    assert!(out.cells() == world_with(Players::Files).cells());
}

/// It is `house()` after a job that took its chest away, and after the deletion of a chunk.
#[test]
fn the_records_of_a_minecraft_world() {
    let (world, first) = (copy_of("minecraft"), house());
    for _ in 0..2 {
        assert_ne!(found(world.path(), &[]), found(first.path(), &[]));
        assert_eq!(job(&world, "undo WORLD")["cells_kept"], 0);
    }
    assert_eq!(found(world.path(), &[]), found(first.path(), &[]));
    let [now, then] = [world.path(), first.path()].map(|path| chunks(&path.join("region")));
    assert_eq!(then[&[1, 0]].block_entities().len(), 1);
    assert_eq!(now[&[1, 0]].block_entities(), then[&[1, 0]].block_entities());
}

/// It is a part of that world, after the same job on its chest.
#[test]
fn the_record_of_a_sponge_schematic() {
    let (file, world) = (copy_of("house.schem"), house());
    let first = file.beside("first.schem");
    voxherd!("convert", world.path(), first.path(), "--to", "schem", "--area", "13,3,14:19,5,17")
        .json();
    assert_eq!(job(&file, "undo WORLD")["cells_changed"], 1);
    assert_eq!(found(file.path(), &[]), found(first.path(), &[]));
}
