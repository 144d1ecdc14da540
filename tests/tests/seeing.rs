//! `info`, `show`, and counting and finding items, objects and what is unknown.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;
use voxherd_tests::block::index;
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::interface::kit::minecraft;
use crate::undo::kit::{job, with_chest, yard};
use crate::upkeep::kit::{
    DROPPED, cell_of, command, dropped, edit, entity, position, random_area, random_blocks, refuse,
};

const NODES: &str =
    "[nodes]\n'a:stone' = { groups = ['hard'] }\n'a:chest' = {}\n[aliases]\nrock = 'a:stone'";
const ITEMS: &str = r#"{"format": 1, "objects": ["__builtin:item", "a:cart"],
    "items": {"air": [], "a:stone": ["hard"], "a:chest": [], "a:gold": ["hard", "shiny"]}}"#;

/// A yard with things of the game `a`, and of the mod `old` that is gone.
fn world() -> World {
    let mut block =
        with_chest(yard().with([2, 8, 2], "old:lamp"), [3, 8, 3], &["old:gem 4", "old:* 1"]);
    block.objects = vec![
        entity([4, 9, 4], "old:cow", ""),
        entity([4, 9, 4], "a:cart", ""),
        dropped([1, 8, 1], "old:gem 2"),
    ];
    block.param2[index([1, 8, 1])] = 3;
    block.light[index([1, 8, 1])] = 0x2e;
    block.timers.push((index([1, 8, 1]) as u16, [5000, 1250]));
    let world = World::new(Table::Xyz, [([0; 3], block), ([-2, 1, 0], Block::filled(29, "air"))]);
    fs::write(world.path().join("voxherd-items.json"), ITEMS).unwrap();
    fs::write(world.path().join("voxherd-nodes.toml"), NODES).unwrap();
    world
}

fn with_store(world: World) -> [World; 2] {
    let store = world.beside("store");
    voxherd!("convert", world.path(), store.path(), "--to", "store").json();
    [world, store]
}

#[test]
fn info_gives_the_kind_game_size_and_bounds() {
    let [world, store] = with_store(world());
    for (world, format) in [(&world, "luanti"), (&store, "store")] {
        let info = command(world, "info WORLD").json();
        let fields =
            ["format", "game", "blocks", "min_cell", "max_cell"].map(|key| info[key].clone());
        assert_eq!(json!(fields), json!([format, "minetest", 2, [-32, 0, 0], [15, 31, 15]]));
    }
    assert_eq!(
        command(&world, "info WORLD").json()["size_bytes"],
        fs::metadata(world.map()).unwrap().len()
    );
    command(&world, "info WORLD").run().exits(0).says(&[
        "-32,0,0:15,31,15",
        "sqlite3",
        "xyz",
        "singlenode",
    ]);
    let save = world.scratch().join("save");
    minecraft(&save);
    assert_eq!(voxherd!("info", save).json()["min_cell"], json!([0, 64, 0]));
    voxherd!("show", save, "1,64,1").run().exits(0).says(&["minecraft:stone", "only the node"]);
    voxherd!("count", save, "--items").run().exits(2).complains(&["does not read the items"]);
}

#[test]
fn show_gives_all_that_one_cell_holds() {
    for world in with_store(world()) {
        let shown = voxherd!("show", world.path(), "(0.5, 8.49, 1.2)").json();
        assert_eq!(
            json!(["cell", "name", "param2", "day_light", "night_light"].map(|key| &shown[key])),
            json!([[1, 8, 1], "a:chest", 3, 14, 2])
        );
        assert_eq!(
            shown["fields"],
            json!([{ "name": "infotext", "value": "Chest", "private": false }])
        );
        assert_eq!(
            shown["inventory"][1],
            json!({ "list": "main", "slot": 2, "name": "a:gold", "count": 7, "wear": 0, "value": "" })
        );
        assert_eq!(shown["timer"], json!({ "timeout": 5.0, "elapsed": 1.25 }));
        command(&world, "show WORLD 1,8,1").run().exits(0).says(&[
            "main slot 2: a:gold 7",
            "dropped: old:gem 2",
            "1.25 s of 5 s",
        ]);
        let outside = command(&world, "show WORLD -1.5,-0.4,-0.5").json();
        assert_eq!(
            json!([outside["cell"], outside["name"], outside["stored"]]),
            json!([[-2, 0, -1], "ignore", false])
        );
    }
    let damaged = World::of_blobs(Table::Pos, [([0; 3], None)]);
    command(&damaged, "show WORLD 5,5,5").run().exits(3).says(&["cannot be read"]);
    for cell in ["1,2", "1,2,nan", "1e3,0,0", "1,5,2,5,3,5"] {
        voxherd!("show", damaged.path(), cell).run().exits(2).complains(&["X,Y,Z"]);
    }
}

#[test]
fn items_and_objects_are_counted_as_the_blocks_hold_them() {
    for seed in 0..4 {
        let random = &mut Random::new(seed);
        let blocks = random_blocks(random, [-1; 3], [1; 3]);
        let area = random_area(random, [-1; 3], [1; 3]);
        let mut items = BTreeMap::<String, u64>::new();
        let mut objects = 0;
        let mut add = |stack: &str| {
            let mut words = stack.split(' ');
            let name = words.next().unwrap().to_owned();
            *items.entry(name).or_default() +=
                words.next().map_or(1, |count| count.parse().unwrap());
        };
        for (at, block) in &blocks {
            for (_, metadata) in
                block.metadata.iter().filter(|entry| area.contains(position(*at, entry.0)))
            {
                let text = String::from_utf8_lossy(&metadata.inventory);
                text.lines().filter_map(|line| line.strip_prefix("Item ")).for_each(&mut add);
            }
            for object in block.objects.iter().filter(|object| area.contains(cell_of(object))) {
                objects += 1;
                let text = String::from_utf8_lossy(&object.2);
                let text = text.split_once("itemstring").filter(|(head, _)| head.contains(DROPPED));
                text.and_then(|(_, rest)| rest.split('"').nth(1)).into_iter().for_each(&mut add);
            }
        }
        for world in with_store(World::new(Table::Pos, blocks)) {
            let run = |line| command(&world, line).args(area.arguments()).json();
            assert_eq!(run("count WORLD --items")["items"], json!(items));
            assert_eq!(run("find WORLD --items")["items"], json!(items));
            assert_eq!(run("find WORLD --objects")["found_count"], objects);
        }
    }
}

#[test]
fn names_groups_and_unknown_choose_among_nodes_items_and_objects() {
    for world in with_store(world()) {
        for (words, key, expected) in [
            ("--unknown", "nodes", json!({ "old:lamp": 1 })),
            ("group:hard old:*", "nodes", json!({ "a:stone": 2048, "old:lamp": 1 })),
            ("--items --unknown", "items", json!({ "old:gem": 6, "old:*": 1 })),
            ("--items group:hard", "items", json!({ "a:stone": 5, "a:gold": 7 })),
            ("--items --unknown *:gem a:*", "items", json!({ "old:gem": 6 })),
            ("--objects", "objects", json!({ "old:cow": 1, "a:cart": 1, DROPPED: 1 })),
            ("--objects --unknown", "objects", json!({ "old:cow": 1 })),
        ] {
            let count = command(&world, &format!("count WORLD {words}")).json();
            assert_eq!((&count[key], &count["warnings"]), (&expected, &json!([])), "{words}");
        }
        let find = |words| command(&world, &format!("find WORLD {words}")).run();
        assert_eq!(find("--unknown").exits(0).stdout, "2,8,2 old:lamp\n");
        assert_eq!(find("group:hard --limit 3").exits(0).stdout.lines().count(), 3);
        assert_eq!(
            find("old:gem --items").stdout,
            "1,8,1 old:gem 2, dropped\n3,8,3 old:gem 4, in a:chest, main slot 1\n"
        );
        find("a:glod --items").exits(0).complains(&["a:gold"]);
        find("group:shiney --items").exits(1).complains(&["\"shiny\""]);
        find("group:hard --objects").exits(2).complains(&["no groups"]);
    }
}

#[test]
fn all_that_is_unknown_is_listed_and_then_taken() {
    let world = world();
    let before = world.blobs();
    let mut remove = command(&world, "replace WORLD --unknown --items --dry-run");
    remove.run().exits(0).says(&[
        "Unknown nodes:\n              1  old:lamp",
        "6  old:gem",
        "patterns",
        "old:*",
    ]);
    let report = edit(&world, "replace WORLD --unknown *:gem=a:gold *=air --items", 0);
    assert_eq!(
        ["cells_changed", "stacks_changed", "stacks_deleted"].map(|key| &report[key]),
        [1, 2, 0]
    );
    assert_eq!(edit(&world, "clear objects WORLD --unknown", 0)["entries_changed"], 1);
    assert_eq!(
        command(&world, "count WORLD --items").json()["items"],
        json!({ "a:stone": 5, "a:gold": 13, "old:*": 1 })
    );

    let clean = world.blobs();
    for line in [
        "replace WORLD --unknown",
        "clear objects WORLD --unknown",
        "clear metadata WORLD --unknown",
        "clear blocks WORLD --unknown",
    ] {
        command(&world, line).arg("--in-place").run().exits(0).says(&[": none"]);
        assert!(world.blobs() == clean, "{line}");
    }
    job(&world, "undo WORLD");
    job(&world, "undo WORLD");
    assert!(world.blobs() == before);
}

#[test]
fn nothing_is_taken_for_unknown_by_definitions_that_may_lack_an_installed_mod() {
    let world = world();
    let lines = ["replace WORLD --unknown --items", "clear objects WORLD --unknown"];
    let items = world.path().join("voxherd-items.json");
    for (text, cause) in
        [(&ITEMS[..30], "not a list"), (&ITEMS.replace(": 1", ": 2")[..], "later voxherd")]
    {
        fs::write(&items, text).unwrap();
        lines.into_iter().for_each(|line| refuse(&world, line, 1, &["voxherd-items.json", cause]));
    }
    fs::remove_file(items).unwrap();
    lines
        .into_iter()
        .for_each(|line| refuse(&world, line, 1, &["voxherd-items.json", "nodes-mod"]));
    fs::remove_file(world.path().join("voxherd-nodes.toml")).unwrap();
    assert_eq!(
        command(&world, "count WORLD --objects --unknown").json()["objects"],
        json!({ "a:cart": 1, "old:cow": 1 })
    );
    fs::create_dir_all(world.path().join("worldmods/a")).unwrap();
    lines.into_iter().for_each(|line| refuse(&world, line, 1, &["installed mods", "nodes-mod"]));
}

#[test]
fn unknown_spares_what_the_game_converts_and_warns_of_a_pair_that_takes_nothing() {
    let block = Block::filled(29, "air")
        .with([0; 3], "doors:door_steel_b_1")
        .with([1, 0, 0], "mobs:spawner");
    let world = World::new(Table::Pos, [([0; 3], block)]);
    let line = "replace WORLD --unknown *=air mobs:spawnr=default:stone";
    let report = edit(&world, line, 0);
    assert_eq!(report["unknown"]["nodes"], json!({ "mobs:spawner": 1 }));
    assert!(
        ["mobs:spawnr", "other mods"]
            .iter()
            .all(|word| report["warnings"].to_string().contains(word))
    );
    refuse(&world, "prune WORLD --keep air group:door", 1, &["group:door"]);
    fs::create_dir(world.path().join("game")).unwrap();
    refuse(&world, line, 1, &["installed mods"]);
}
