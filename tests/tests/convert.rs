//! A Luanti world's way into a store and back loses nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use voxherd_tests::block::CELLS;
use voxherd_tests::cells::between;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged, nodes};
use voxherd_tests::world::{Blobs, Snapshot};
use voxherd_tests::{Block, Pos, Table, World, sample, voxherd};

/// Random blocks around the origin with holes between them, and one at each end of the map.
fn land(seed: u64) -> BTreeMap<Pos, Block> {
    let mut random = Random::new(seed);
    let places = Vec::from_iter(
        between([-2, -1, -1], [2, 1, 2])
            .filter(|_| !random.one_in(4))
            .chain([[-2048; 3], [2047; 3]]),
    );
    places.into_iter().map(|at| (at, random.block())).collect()
}

fn store_of(world: &World) -> PathBuf {
    let store = world.scratch().join("store");
    voxherd!("convert", world.path(), store, "--to", "store").run().exits(0);
    store
}

fn exported(store: &Path, world: &World, name: &str) -> World {
    let back = world.beside(name);
    voxherd!("convert", store, back.path(), "--to", "luanti").run().exits(0);
    back
}

/// Only the numbering of a block's names may differ.
fn assert_same_blocks(before: &Blobs, after: &Blobs) {
    assert!(before.keys().eq(after.keys()), "mapblocks came or went");
    for (at, blob) in before {
        let [old, new] = [blob, &after[at]].map(|blob| Block::decode(blob.as_ref().unwrap()));
        assert!((0..CELLS).all(|cell| old.node(cell) == new.node(cell)), "the nodes of {at:?}");
        assert!(
            Block { names: old.names.clone(), ids: old.ids.clone(), ..new } == old,
            "mapblock {at:?}"
        );
    }
}

#[test]
fn every_block_and_file_comes_back() {
    for (seed, table, mode) in [(1, Table::Pos, "delete"), (2, Table::Xyz, "wal")] {
        let world = World::new(table, land(seed));
        world.open().pragma_update(None, "journal_mode", mode).unwrap();
        fs::create_dir_all(world.path().join("worldmods/empty")).unwrap();
        fs::write(world.path().join("worldmods/init.lua"), b"-- \xff").unwrap();
        fs::write(world.path().join("env_meta.txt"), "day_count = 1\ngame_time = 70\nEnvArgsEnd\n")
            .unwrap();
        let files = Snapshot::of(world.path());
        let store = store_of(&world);
        let stored = Snapshot::of(&store);
        let back = exported(&store, &world, "back");
        files.assert_unchanged();
        stored.assert_unchanged();

        assert_eq!(Snapshot::of(back.path()).names(), files.names());
        for name in files.names().into_iter().filter(|name| *name != "map.sqlite") {
            assert_eq!(
                fs::read(back.path().join(name)).ok(),
                fs::read(world.path().join(name)).ok(),
                "{name}"
            );
        }
        assert_same_blocks(&world.blobs(), &back.blobs());
        assert_eq!(back.schema()[0], mode);
        assert_eq!(back.schema()[1].contains("`pos`"), table == Table::Pos);
    }
}

#[test]
fn damaged_and_unsupported_blocks_keep_their_bytes_and_are_reported() {
    let sound = Block::filled(29, "a:stone").encode();
    let bad = [
        ([1, 0, 0], Some(sound[..sound.len() - 3].to_vec())),
        ([0, 1, 0], Some(vec![30, 1, 2, 3])),
        ([9, 9, 9], Some(vec![])),
        ([-9, 0, 0], None),
    ];
    let world = World::of_blobs(Table::Pos, bad.iter().cloned().chain([([0, 0, 0], Some(sound))]));
    let expected = damaged(&voxherd!("check", world.path(), "--json").run().exits(3).json());
    assert_eq!((expected.len(), &*expected[&[0, 1, 0]]), (4, "unsupported"));

    let (store, back) = (world.scratch().join("store"), world.beside("back"));
    for mut command in [
        voxherd!("convert", world.path(), store, "--to", "store"),
        voxherd!("check", store),
        voxherd!("replace", store, "a:stone=a:sand", "--in-place"),
        voxherd!("convert", store, back.path(), "--to", "luanti"),
    ] {
        let report = command.arg("--json").run().exits(3).json();
        assert_eq!(
            (damaged(&report), &report["blocks"]),
            (expected.clone(), &1.into()),
            "{command:?}"
        );
    }
    let blobs = back.blobs();
    assert!(blobs.len() == 5 && bad.iter().all(|(at, blob)| blobs[at] == *blob));
}

#[test]
fn what_cannot_be_carried_is_named() {
    let world = World::new(Table::Pos, [([0, 0, 0], Block::filled(28, "a:stone"))]);
    let additions = "ALTER TABLE blocks ADD mtime; CREATE INDEX by_time ON blocks (mtime);
        CREATE TABLE notes (text); INSERT INTO blocks (pos, data) VALUES (1 << 50, x'00')";
    world.open().execute_batch(additions).unwrap();
    let (store, bare) = (world.scratch().join("store"), world.scratch().join("bare.sqlite"));
    let words = ["column mtime", "index by_time", "table notes", "1 rows have no valid position"];
    voxherd!("convert", world.path(), store, "--to", "store").run().exits(0).complains(&words);
    voxherd!("convert", store, bare, "--to", "luanti").run().exits(0).complains(&["other files"]);
    assert_eq!(World::copy_of(&bare).blocks(), [([0, 0, 0], Block::filled(28, "a:stone"))].into());

    fs::write(world.path().join("map_meta.txt"), "chunksize = (5,2,5)").unwrap();
    voxherd!("convert", world.path(), world.beside("other").path(), "--to", "store")
        .run()
        .exits(1)
        .complains(&["chunksize"]);
}

#[test]
fn an_area_selects_whole_mapblocks_either_way() {
    let world = World::new(Table::Xyz, land(3));
    let (area, part) = ("-1,0,0:16,15,31", world.scratch().join("part"));
    let inside = Vec::from_iter(between([-1, 0, 0], [1, 0, 1]));
    let mut expected = world.blobs();
    expected.retain(|at, _| inside.contains(at));
    voxherd!("convert", world.path(), part, "--to", "store", "--area", area).run().exits(0);
    assert_same_blocks(&expected, &exported(&part, &world, "a").blobs());

    let rest = world.beside("b");
    let mut command = voxherd!(
        "convert",
        store_of(&world),
        rest.path(),
        "--to",
        "luanti",
        "--area",
        area,
        "--invert"
    );
    command.run().exits(0).complains(&["mapchunks"]);
    let mut expected = world.blobs();
    expected.retain(|at, _| ![[0, 0, 0], [0, 0, 1]].contains(at));
    assert_same_blocks(&expected, &rest.blobs());
}

#[test]
fn nothing_is_written_over_and_a_failure_leaves_nothing() {
    let world = World::new(Table::Pos, land(4));
    let (store, out) = (store_of(&world), world.scratch().join("out"));
    let tie =
        world.file("tie.toml", "[[worker]]\nname = 'w'\nreplace = { 'a:s*' = 'x', '*one' = 'y' }");
    let files = Snapshot::of(world.scratch());
    for (mut command, status, word) in [
        (voxherd!("convert", world.path(), store, "--to", "store"), 1, "already exists"),
        (voxherd!("convert", store, world.path(), "--to", "luanti"), 1, "already exists"),
        (voxherd!("convert", world.path(), world.path().join("s"), "--to", "store"), 1, "inside"),
        (voxherd!("convert", world.path(), out, "--to", "store", "--rules", tie), 1, "a:stone"),
        (voxherd!("convert", store, out, "--to", "luanti", "--rules", tie), 1, "a:stone"),
        (voxherd!("convert", world.path(), out, "--to", "store", "--nodes", tie), 1, "tie.toml"),
        (voxherd!("convert", store, out, "--to", "lvl"), 1, "subspace:tile_1"),
        #[cfg(unix)]
        (
            voxherd!("convert", world.path(), out, "--to", "store").after_shell("ulimit -f 500"),
            1,
            "write",
        ),
        #[cfg(unix)]
        (voxherd!("convert", store, out, "--to", "luanti").after_shell("ulimit -f 20"), 1, "write"),
        (voxherd!("convert", world.path(), out, "--to", "luanti"), 2, "already"),
        (voxherd!("convert", store, out, "--to", "luanti", "--nodes", tie), 2, "--nodes"),
        (voxherd!("convert", store, out, "--to", "luanti", "--tile", "0,0,0"), 2, "--tile"),
        (voxherd!("convert", store, out, "--to", "luanti", "--seed", "3"), 2, "--rules"),
    ] {
        command.run().exits(status).complains(&[word]);
        files.assert_unchanged();
    }
}

#[test]
#[cfg(unix)]
fn a_store_that_cannot_fit_is_refused_at_the_start() {
    let world = World::new(Table::Pos, land(5));
    let huge = world.path().join("rollback.sqlite");
    fs::File::create(&huge).unwrap().set_len(8 << 40).unwrap();
    // The limit only guards the disk, should the refusal ever fail.
    let command = voxherd!("convert", world.path(), world.beside("store").path(), "--to", "store");
    command.after_shell("ulimit -f 10000").run().exits(1).complains(&["needs about", "free space"]);
    assert_eq!(fs::read_dir(world.scratch()).unwrap().count(), 1);
}

#[test]
fn what_a_killed_conversion_left_is_cleared_by_the_next() {
    let world = World::new(Table::Pos, land(6));
    let (store, partial) = (store_of(&world), world.scratch().join(".back.voxherd-partial"));
    for part in ["scratch", "output"] {
        fs::create_dir_all(partial.join(part)).unwrap();
        fs::write(partial.join(part).join("map.sqlite"), "half").unwrap();
    }
    let (rules, back) =
        (world.file("r.toml", "[[worker]]\nname = 'w'\nfind = 'air'"), world.beside("back"));
    voxherd!("convert", store, back.path(), "--to", "luanti", "--rules", rules).run().exits(0);
    assert_same_blocks(&world.blobs(), &back.blobs());
    assert!(!partial.exists());
}

#[test]
#[ignore = "needs the samples"]
fn each_sample_comes_back_with_every_block_equal() {
    let mut answers: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(sample("expected.json")).unwrap()).unwrap();
    answers.retain(|name, _| name.starts_with("luanti/"));
    assert!(answers.len() >= 4);
    for (name, answer) in answers {
        let world = World::copy_of(&sample(&name));
        let store = store_of(&world);
        let report = voxherd!("check", store).json();
        assert_eq!(
            (nodes(&report), &report["blocks"]),
            (nodes(&answer), &answer["blocks"]),
            "{name}"
        );
        assert_same_blocks(&world.blobs(), &exported(&store, &world, "back").blobs());

        for (index, (rules, answer)) in
            answer["after"].as_object().into_iter().flatten().enumerate()
        {
            let out = world.scratch().join(format!("out{index}"));
            let report = voxherd!("apply", store, sample(rules), "-o", out).json();
            assert_eq!(report["cells_changed"], answer["cells_changed"], "{rules} on {name}");
            assert_eq!(nodes(&voxherd!("count", out).json()), nodes(answer), "{rules} on {name}");
        }
    }
}
