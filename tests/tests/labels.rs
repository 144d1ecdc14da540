//! Labels in a store: from and to Mapchunk Shepherd, by command, and by workers.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};
use voxherd_tests::cells::between;
use voxherd_tests::naive::{Rules, Visit};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Pos, Table, World, voxherd};

type Entries = BTreeMap<String, String>;

const ORIGIN: &str = "MF8wXzA";
/// Chunk -1_1_1.
const ALOFT: &str = "LTFfMV8x";

#[derive(Clone, Copy)]
enum Form {
    Database,
    File,
}

/// A world at game time 500, with stone in chunks 0_0_0 and 1_0_0.
fn world(form: Form, entries: &[(&str, &str)]) -> World {
    let world =
        World::new(Table::Pos, [[0, 0, 0], [3, 0, 0]].map(|at| (at, Block::filled(29, "a:stone"))));
    fs::write(world.path().join("env_meta.txt"), "game_time = 500\nEnvArgsEnd\n").unwrap();
    match form {
        Form::Database => {
            let db = Connection::open(world.path().join("mod_storage.sqlite")).unwrap();
            db.execute_batch("CREATE TABLE entries (modname TEXT, key BLOB, value BLOB, PRIMARY KEY (modname, key))").unwrap();
            for (key, value) in entries {
                db.execute(
                    "INSERT INTO entries VALUES ('mapchunk_shepherd', ?, ?)",
                    (key.as_bytes(), value.as_bytes()),
                )
                .unwrap();
            }
        }
        Form::File => {
            fs::write(world.path().join("world.mt"), "gameid = minetest\n").unwrap();
            fs::create_dir(world.path().join("mod_storage")).unwrap();
            let object: Value = entries.iter().copied().collect();
            fs::write(world.path().join("mod_storage/mapchunk_shepherd"), object.to_string())
                .unwrap();
        }
    }
    world
}

fn entries(form: Form, world: &World) -> Entries {
    match form {
        Form::Database => {
            let db = Connection::open(world.path().join("mod_storage.sqlite")).unwrap();
            let sql = "SELECT CAST(key AS TEXT), CAST(value AS TEXT) FROM entries \
                WHERE modname = 'mapchunk_shepherd' AND typeof(key) = 'blob' AND typeof(value) = 'blob'";
            db.prepare(sql)
                .unwrap()
                .query_map([], |row| row.try_into())
                .unwrap()
                .map(Result::unwrap)
                .collect()
        }
        Form::File => serde_json::from_slice(
            &fs::read(world.path().join("mod_storage/mapchunk_shepherd")).unwrap(),
        )
        .unwrap(),
    }
}

fn store_of(world: &World, warnings: &[&str]) -> PathBuf {
    let store = world.scratch().join("store");
    voxherd!("convert", world.path(), store, "--to", "store").run().exits(0).complains(warnings);
    store
}

fn exported(store: &Path, world: &World, name: &str) -> World {
    let back = world.beside(name);
    voxherd!("convert", store, back.path(), "--to", "luanti").run().exits(0);
    back
}

/// Each chunk's times by tag.
fn listed(store: &Path) -> BTreeMap<Pos, Value> {
    let report = voxherd!("labels", store, "list").json();
    let entry = |each: &Value| {
        let time =
            |tag: &Value| (tag["name"].as_str().unwrap().to_owned(), tag["game_time"].clone());
        let times = each["tags"].as_array().unwrap().iter().map(time).collect();
        (serde_json::from_value(each["chunk"].clone()).unwrap(), times)
    };
    report["labelled"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn shepherds_labels_go_both_ways_in_both_forms() {
    for form in [Form::Database, Form::File] {
        let world = world(
            form,
            &[
                ("shepherd_db_version", "1"),
                ("chunksize", "5"),
                ("counter", "12"),
                ("shepherd_purge_seq", "4"),
                (ORIGIN, r#"return { {"grassy", 10}, {"a \"b\"\010", 20} }"#),
                (ALOFT, r#"return {{"grassy",30}}"#),
                ("Ml8yXzI", "return os.exit()"),
            ],
        );
        let store = store_of(&world, &["no list of labels"]);
        let expected = [
            ([0, 0, 0], json!({ "a \"b\"\n": 20, "grassy": 10 })),
            ([-1, 1, 1], json!({ "grassy": 30 })),
        ];
        assert_eq!(listed(&store), expected.into());
        let mut stored = entries(form, &world);
        assert_eq!(entries(form, &exported(&store, &world, "same")), stored);

        voxherd!("labels", store, "remove", "grassy", "--chunk", "-1_1_1", "--in-place")
            .run()
            .exits(0);
        voxherd!("labels", store, "add", "grassy", "--all", "--in-place").run().exits(0);
        stored.remove(ALOFT);
        stored.insert(ORIGIN.into(), r#"return {{"a \"b\"\010",20},{"grassy",500}}"#.into());
        stored.insert("MV8wXzA".into(), r#"return {{"grassy",500}}"#.into());
        assert_eq!(entries(form, &exported(&store, &world, "changed")), stored);

        voxherd!("labels", store, "purge", "--in-place").run().exits(0);
        let purged = entries(form, &exported(&store, &world, "purged"));
        let keys = ["shepherd_purge_seq", "shepherd_last_purge_reason", "shepherd_db_version"];
        assert_eq!(keys.map(|key| &purged[key]), ["5", "manual", "1"]);
        assert!(!purged.contains_key(ORIGIN));
    }
}

#[test]
fn the_legacy_format_is_purged_and_a_newer_one_is_left_alone() {
    let old = world(Form::File, &[("chunksize", "80"), (ORIGIN, r#"return {{"old",1}}"#)]);
    let store = store_of(&old, &["legacy"]);
    let report = voxherd!("labels", store, "list").json();
    assert_eq!((&report["labels"], &report["purge_reason"]), (&json!(0), &json!("migration")));
    assert_eq!(entries(Form::File, &exported(&store, &old, "same")), entries(Form::File, &old));
    voxherd!("labels", store, "add", "new", "--chunk", ALOFT, "--in-place").run().exits(0);
    let stored = entries(Form::File, &exported(&store, &old, "changed"));
    assert_eq!(
        ["shepherd_db_version", "chunksize", ALOFT].map(|key| &stored[key]),
        ["1", "5", r#"return {{"new",500}}"#]
    );
    assert!(!stored.contains_key(ORIGIN));

    let newer =
        world(Form::Database, &[("shepherd_db_version", "2"), (ORIGIN, r#"return {{"x",1}}"#)]);
    let (store, back) = (store_of(&newer, &["version 2"]), newer.beside("back"));
    voxherd!("labels", store, "add", "new", "--chunk", ORIGIN, "--in-place").run().exits(0);
    voxherd!("convert", store, back.path(), "--to", "luanti")
        .run()
        .exits(0)
        .complains(&["labels that are left out", "version 1): 1"]);
    assert_eq!(entries(Form::Database, &back), entries(Form::Database, &newer));
}

#[test]
#[cfg(unix)]
fn an_export_never_writes_labels_through_a_link_into_the_source() {
    let stored = [("shepherd_db_version", "1"), (ORIGIN, r#"return {{"grassy",10}}"#)];
    let world = world(Form::File, &stored);
    let (link, real) = (world.path().join("mod_storage"), world.scratch().join("real"));
    fs::rename(&link, &real).unwrap();
    std::os::unix::fs::symlink(&real, link).unwrap();
    let (files, store) = (Snapshot::of(&real), store_of(&world, &["link"]));
    voxherd!("labels", store, "add", "new", "--chunk", ALOFT, "--in-place").run().exits(0);
    voxherd!("convert", store, world.beside("back").path(), "--to", "luanti")
        .run()
        .exits(0)
        .complains(&["labels were not written"]);
    files.assert_unchanged();
}

#[test]
fn labels_are_edited_only_as_asked() {
    let world = world(Form::Database, &[]);
    let (store, copy) = (store_of(&world, &[]), world.scratch().join("copy"));
    let edit =
        |words: &[&str]| voxherd!("labels", store).args(words).json()["labels_changed"].clone();
    assert_eq!(edit(&["add", "wet", "--area", "48,0,0:9999,9999,9999", "--in-place"]), 1);
    assert_eq!(edit(&["add", "dry", "--chunk", ORIGIN, "--chunk", "7_-7_7", "--in-place"]), 2);
    let all = BTreeMap::from([
        ([0, 0, 0], json!({ "dry": 500 })),
        ([1, 0, 0], json!({ "wet": 500 })),
        ([7, -7, 7], json!({ "dry": 500 })),
    ]);
    assert_eq!(listed(&store), all);
    let text = voxherd!("labels", store, "list", "--tag", "dry", "--area", "0,0,0:99,0,0", "-q")
        .run()
        .exits(0)
        .stdout;
    assert_eq!(text, "0_0_0 MF8wXzA dry=500\n");

    let files = Snapshot::of(&store);
    for wrong in [
        &["add", "wet", "--in-place"][..],
        &["add", "wet", "--all"],
        &["add", "wet", "--chunk", "x", "--in-place"],
        &["purge"],
    ] {
        voxherd!("labels", store).args(wrong).run().exits(2);
    }
    voxherd!("labels", world.path(), "list").run().exits(1).complains(&["not a voxherd store"]);
    voxherd!("labels", store, "remove", "dri", "--all", "--dry-run")
        .run()
        .exits(0)
        .complains(&["dry"]);
    assert_eq!(edit(&["purge", "--dry-run"]), 3);
    assert_eq!(edit(&["remove", "dry", "--all", "-o", copy.to_str().unwrap()]), 2);
    files.assert_unchanged();
    assert_eq!(Vec::from_iter(listed(&copy).into_keys()), [[1, 0, 0]]);

    let (seq, cells) = (
        voxherd!("labels", store, "list").json()["purge_seq"].as_u64().unwrap(),
        voxherd!("count", store).json(),
    );
    assert_eq!(edit(&["purge", "--in-place"]), 3);
    let report = voxherd!("labels", store, "list").json();
    assert_eq!(
        [&report["labels"], &report["purge_seq"], &report["purge_reason"]],
        [&json!(0), &json!(seq + 1), &json!("manual")]
    );
    assert_eq!(voxherd!("count", store).json(), cells);
}

const SURVEY: &str = r#"
tags = ["ore", "barren", "mined"]

[[worker]]
name = "survey"
find = ["a:iron_ore"]
where = [{ at = "above", is = "b:*" }]
add_labels = ["ore"]
not_found_labels = ["barren"]

[[worker]]
name = "mine"
needed_labels = ["ore"]
replace = { "a:stone" = "air" }
chance = 0.1
add_labels = ["mined"]
remove_labels = ["ore"]
"#;

#[test]
fn workers_obey_and_write_labels_as_the_naive_interpreter_says() {
    let mut random = Random::new(3);
    let blocks = between([-2, -1, -1], [2, 1, 1]).map(|at| (at, random.block()));
    let world = World::new(Table::Pos, blocks);
    // Chunks of two mapblocks start at odd ones, so each leaf is in eight of them.
    fs::write(world.path().join("map_meta.txt"), "chunksize = 2").unwrap();
    fs::write(world.path().join("env_meta.txt"), "game_time = 7").unwrap();
    let chunk = |cell: Pos| cell.map(|part| (part + 16).div_euclid(32));
    let chunks = |cells: &[Pos]| BTreeSet::from_iter(cells.iter().copied().map(chunk));

    let (mut cells, workers) = (world.cells(), Rules::parse(SURVEY).workers);
    let visit = |chance| Visit { seed: 0, time_ms: 0, chance };
    let ore = chunks(&workers[0].run(&mut cells, visit(1.0), |_| true).found);
    let mined =
        chunks(&workers[1].run(&mut cells, visit(0.1), |at| ore.contains(&chunk(at))).found);
    let tag = |at: Pos| {
        if mined.contains(&at) {
            "mined"
        } else if ore.contains(&at) {
            "ore"
        } else {
            "barren"
        }
    };
    let expected = BTreeMap::from_iter(
        cells
            .keys()
            .map(|&at| chunk(at))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|at| (at, json!({ tag(at): 7 }))),
    );
    assert!(!mined.is_empty() && ore.len() < expected.len());

    let (store, rules) = (store_of(&world, &[]), world.file("rules.toml", SURVEY));
    let ignoring = world.scratch().join("ignoring");
    let everywhere = voxherd!("apply", store, rules, "--ignore-labels", "-o", ignoring).json();
    assert_eq!(listed(&ignoring), BTreeMap::new());
    let report = voxherd!("apply", store, rules, "--in-place").json();
    assert!(everywhere["cells_changed"].as_u64() > report["cells_changed"].as_u64());
    assert_eq!(listed(&store), expected);
    assert!(exported(&store, &world, "back").cells() == cells);
}
