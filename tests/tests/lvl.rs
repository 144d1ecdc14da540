//! Subspace maps: read, edited, put into a store and taken out again.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use voxherd_tests::cells::between;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::server::Server;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Table, World, sample, voxherd};

/// A picture of odd length, with metadata that no reader could parse.
const PICTURE: &[u8] = b"BM\x11\0\0\0\xde\xadelvl\xff\xff\xff\xff\x01";
/// Row by row, as a map is written.
const TILES: [[u32; 3]; 5] =
    [[0, 0, 1], [31, 7, 171], [32, 7, 171], [500, 600, 220], [1023, 1023, 255]];

fn lvl(picture: &[u8], tiles: &[[u32; 3]]) -> Vec<u8> {
    let records = tiles.iter().flat_map(|[x, y, tile]| (x | y << 12 | tile << 24).to_le_bytes());
    picture.iter().copied().chain(records).collect()
}

fn found(world: &Path, name: &str) -> Vec<String> {
    let stdout = voxherd!("find", world, name).run().exits(0).stdout;
    let mut cells =
        Vec::from_iter(stdout.lines().map(|line| line.split(' ').next().unwrap().to_owned()));
    cells.sort();
    cells
}

#[test]
fn a_map_is_recognised_by_its_content_and_read() {
    let scratch = World::without_map();
    let counts =
        [(1, 1), (171, 2), (220, 1), (255, 1)].map(|(t, n)| (format!("subspace:tile_{t}"), n));
    for (name, picture) in [("#arena.LVL", PICTURE), ("plain", &[]), ("map.sqlite", PICTURE)] {
        let map = scratch.file(name, lvl(picture, &TILES));
        assert_eq!(nodes(&voxherd!("count", map).json()), BTreeMap::from(counts.clone()));
        assert_eq!(found(&map, "*_171"), ["31,0,7", "32,0,7"]);
        voxherd!("check", map).run().exits(0).says(&["no damage"]);
        let picture = voxherd!("render", map, "-o", scratch.scratch().join("map.png")).json();
        assert!(picture["width"] == 1024 && picture["height"] == 1024, "{picture}");
    }
}

#[test]
fn a_cut_or_out_of_range_map_gets_a_clear_message_and_no_store() {
    let scratch = World::without_map();
    let whole = lvl(PICTURE, &TILES);
    for (bytes, words) in [
        (whole[..9].to_vec(), ["cut short", "byte 17"]),
        (whole[..whole.len() - 1].to_vec(), ["cut short", "3 of its 4 bytes"]),
        (lvl(&[], &TILES)[..6].to_vec(), ["cut short", "2 of its 4 bytes"]),
        (lvl(PICTURE, &[[3, 1024, 1]]), ["out of range", "(3, 1024)"]),
        (lvl(&[], &[[4095, 0, 1]]), ["out of range", "(4095, 0)"]),
    ] {
        let map = scratch.file("bad.lvl", bytes);
        let files = Snapshot::of(scratch.scratch());
        voxherd!("count", map).run().exits(1).complains(&["bad.lvl"]).complains(&words);
        voxherd!("convert", map, scratch.beside("store").path(), "--to", "store")
            .run()
            .exits(1)
            .complains(&words);
        files.assert_unchanged();
    }
}

#[test]
fn editing_a_map_keeps_its_picture_and_reads_across_leaves() {
    let scratch = World::without_map();
    let (map, out) = (scratch.file("a.lvl", lvl(PICTURE, &TILES)), scratch.scratch().join("b.lvl"));
    let rules = "[[worker]]\nname = 'edge'\nreplace = { air = 'subspace:tile_9' }\n\
        where = [{ at = 'faces', is = ['*_171', '*_255'] }]";
    let rules = scratch.file("rules.toml", rules);
    let files = Snapshot::of(scratch.scratch());
    assert_eq!(voxherd!("apply", map, rules, "--dry-run").json()["cells_changed"], 8);
    voxherd!("replace", map, "*_1=default:stone", "--in-place")
        .run()
        .exits(1)
        .complains(&["default:stone", "(0, 0, 0)"]);
    files.assert_unchanged();

    voxherd!("apply", map, rules, "-o", out).run().exits(0);
    let edge = [[31, 6], [32, 6], [30, 7], [33, 7], [31, 8], [32, 8], [1023, 1022], [1022, 1023]];
    let mut tiles = [&TILES[..], &edge.map(|[x, y]| [x, y, 9])].concat();
    tiles.sort_by_key(|&[x, y, _]| (y, x));
    assert_eq!(fs::read(out).unwrap(), lvl(PICTURE, &tiles));

    voxherd!("replace", map, "subspace:*=air", "--area", "0,0,0:31,0,1023", "--in-place")
        .run()
        .exits(0);
    assert_eq!(fs::read(map).unwrap(), lvl(PICTURE, &TILES[2..]));
}

#[test]
#[cfg(unix)]
fn an_edit_in_place_is_refused_beside_another_and_keeps_the_files_owner() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let scratch = World::without_map();
    let map = scratch.file("a.lvl", lvl(PICTURE, &TILES));
    fs::set_permissions(&map, fs::Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away.
    let _ = chown(&map, Some(4321), Some(4321));
    let access = || map.metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let (before, other_job) = (access(), scratch.scratch().join(".a.lvl.voxherd-partial"));
    fs::create_dir(&other_job).unwrap();
    let lock = fs::File::create(other_job.join("lock")).unwrap();
    lock.lock().unwrap();
    let edit = || voxherd!("replace", map, "*_1=air", "--in-place").run();
    edit().exits(1).complains(&["another voxherd"]);
    assert_eq!(fs::read(&map).unwrap(), lvl(PICTURE, &TILES));

    lock.unlock().unwrap();
    edit().exits(0);
    assert_eq!(fs::read(&map).unwrap(), lvl(PICTURE, &TILES[1..]));
    assert_eq!((access(), other_job.exists()), (before, false));
}

#[test]
fn several_maps_share_a_store_and_each_comes_back_whole() {
    let scratch = World::without_map();
    let (store, back) = (scratch.scratch().join("store"), scratch.scratch().join("back.lvl"));
    let maps = [
        ("0,0,0", lvl(PICTURE, &TILES)),
        ("-2,1,3", lvl(&[], &TILES[1..2])),
        ("1,0,0", lvl(PICTURE, &[])),
    ];
    for (tile, bytes) in &maps {
        let map = scratch.file("map.lvl", bytes);
        voxherd!("convert", map, store, "--to", "store", "--tile", tile).run().exits(0);
    }
    assert_eq!(found(&store, "*_171"), ["-2017,1024,3079", "31,0,7", "32,0,7"]);

    let (map, files) = (scratch.scratch().join("map.lvl"), Snapshot::of(scratch.scratch()));
    for (tile, _) in &maps {
        voxherd!("convert", map, store, "--to", "store", "--tile", tile)
            .run()
            .exits(1)
            .complains(&["not empty"]);
    }
    voxherd!("convert", map, store, "--to", "store").run().exits(1);
    voxherd!("convert", store, back, "--to", "lvl")
        .run()
        .exits(1)
        .complains(&["--tile", "(-2, 1, 3)"]);
    voxherd!("convert", store, back, "--to", "lvl", "--tile", "9,9,9")
        .run()
        .exits(1)
        .complains(&["nothing"]);
    files.assert_unchanged();

    for (tile, bytes) in &maps {
        let report = voxherd!("convert", store, back, "--to", "lvl", "--tile", tile).json();
        assert_eq!(
            (&fs::read(&back).unwrap(), &report["warnings"]),
            (bytes, &Value::Array(vec![]))
        );
        fs::remove_file(&back).unwrap();
    }
}

#[test]
fn rules_on_the_way_into_a_store_touch_only_the_new_map() {
    let scratch = World::without_map();
    let (map, store) = (scratch.file("a.lvl", lvl(&[], &TILES)), scratch.scratch().join("store"));
    let rules =
        scratch.file("r.toml", "[[worker]]\nname = 'w'\nreplace = { '*_220' = 'a:station' }");
    voxherd!("convert", map, store, "--to", "store").run().exits(0);
    voxherd!("convert", map, store, "--to", "store", "--tile", "0,0,1", "--rules", rules)
        .run()
        .exits(0);
    assert_eq!([found(&store, "*_220"), found(&store, "a:*")], [["500,0,600"], ["500,0,1624"]]);

    let back = scratch.scratch().join("back.lvl");
    voxherd!("convert", store, back, "--to", "lvl", "--tile", "0,0,1")
        .run()
        .exits(1)
        .complains(&["a:station"]);
    voxherd!("replace", store, "air=subspace:tile_1", "--area", "0,1,0:2,1,0", "--in-place")
        .run()
        .exits(0);
    voxherd!("convert", store, back, "--to", "lvl", "--tile", "0,0,0")
        .run()
        .exits(0)
        .complains(&["left out", "(1023, 0, 1023): 3"]);
}

#[test]
fn a_map_becomes_a_new_luanti_world_of_whole_lit_mapchunks() {
    let scratch = World::without_map();
    let (map, world) = (scratch.file("a.lvl", lvl(PICTURE, &[[64, 1, 7]])), scratch.beside("new"));
    voxherd!("convert", map, world.path(), "--to", "luanti").run().exits(0).complains(&["picture"]);
    let blocks = world.blocks();
    assert_eq!(blocks.len(), 125);
    assert!(between([3, -2, -2], [7, 2, 2]).all(|at| blocks[&at].flags & 0x08 == 0));
    for (at, cell) in world.cells() {
        let expected = if at == [64, 0, 1] { ("subspace:tile_7", 0) } else { ("air", 15) };
        assert_eq!((&*cell.node, cell.light), expected, "{at:?}");
    }
    assert!(world.schema()[1].contains("`pos`"));
    let text = |name| fs::read_to_string(world.path().join(name)).unwrap();
    assert!(
        text("world.mt").contains("gameid = minetest")
            && text("map_meta.txt").contains("singlenode")
    );

    let far = scratch.beside("far");
    voxherd!("convert", map, far.path(), "--to", "luanti", "--tile", "40,0,0")
        .run()
        .exits(1)
        .complains(&["outside a Luanti map"]);
    assert!(!far.path().exists());
}

#[test]
fn a_map_added_to_a_luanti_store_is_padded_and_the_rest_is_not() {
    let stone = ([-9, 0, 0], Block::filled(28, "a:stone"));
    let world = World::new(Table::Pos, [stone.clone()]);
    let (map, store) =
        (world.file("a.lvl", lvl(&[], &[[64, 1, 7]])), world.scratch().join("store"));
    voxherd!("convert", world.path(), store, "--to", "store").run().exits(0);
    voxherd!("convert", map, store, "--to", "store", "--tile", "0,0,0").run().exits(0);
    let back = world.beside("back");
    voxherd!("convert", store, back.path(), "--to", "luanti").run().exits(0);
    let blocks = back.blocks();
    assert_eq!((blocks.len(), &blocks[&stone.0]), (126, &stone.1));
}

#[test]
#[ignore = "needs minetest-server"]
fn the_server_opens_a_new_world_and_finds_its_labels() {
    let scratch = World::without_map();
    let (map, world) = (scratch.file("a.lvl", lvl(PICTURE, &[[64, 1, 7]])), scratch.beside("new"));
    let rules = "tags = ['walled']\n[[worker]]\nname = 'w'\nadd_labels = 'walled'\n\
        replace = { 'subspace:*' = 'default:brick' }";
    let rules = scratch.file("rules.toml", rules);
    let report = voxherd!("convert", map, world.path(), "--to", "luanti", "--rules", rules).json();
    assert_eq!(report["labels"], 1);
    // The engine gives a mod its storage only while that mod loads.
    let shepherd = world.path().join("worldmods/mapchunk_shepherd");
    fs::create_dir_all(&shepherd).unwrap();
    fs::write(shepherd.join("init.lua"), "shepherd = minetest.get_mod_storage()").unwrap();
    let script = r#"answer({
        nodes = census(vector.new(48, -32, -32), vector.new(127, 47, 47)),
        light = minetest.get_node_light(vector.new(64, 1, 1), 0.5),
        labels = minetest.deserialize(shepherd:get_string(minetest.encode_base64("1_0_0"))),
    })"#;
    let nodes = json!({ "air": 80 * 80 * 80 - 1, "default:brick": 1 });
    let expected = json!({ "nodes": nodes, "light": 15, "labels": [["walled", 0]] });
    assert_eq!(Server::ask(&world, script), expected);
}

#[test]
#[ignore = "needs the samples"]
fn the_samples_count_right_as_files_and_in_a_store_and_come_back() {
    let mut answers: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(sample("expected.json")).unwrap()).unwrap();
    answers.retain(|name, _| name.starts_with("lvl/"));
    assert!(answers.len() >= 4);
    for (name, answer) in answers {
        let scratch = World::without_map();
        let (store, back) = (scratch.scratch().join("store"), scratch.scratch().join("back.lvl"));
        voxherd!("convert", sample(&name), store, "--to", "store", "--tile", "-1,0,2")
            .run()
            .exits(0);
        voxherd!("convert", store, back, "--to", "lvl").run().exits(0);
        for world in [&sample(&name), &store, &back] {
            assert_eq!(nodes(&voxherd!("count", world).json()), nodes(&answer), "{name}");
        }
        assert_eq!(
            parts(&fs::read(back).unwrap()),
            parts(&fs::read(sample(&name)).unwrap()),
            "{name}"
        );
    }
}

/// The bytes before the records, and the last tile for each cell.
fn parts(file: &[u8]) -> (&[u8], BTreeMap<[u8; 3], u8>) {
    let start =
        file.strip_prefix(b"BM").map_or(0, |rest| u32::from_le_bytes(*rest.first_chunk().unwrap()));
    let (header, records) = file.split_at(start as usize);
    (header, records.as_chunks().0.iter().map(|&[a, b, c, tile]| ([a, b, c], tile)).collect())
}
