//! Each command does to a map in PostgreSQL what it does to one in SQLite.

use std::fs;

use serde_json::Value;
use voxherd_tests::cells::between;
use voxherd_tests::mishap::SPECKLE;
use voxherd_tests::postgres::PASSWORD;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::world::{Blobs, Snapshot, WORLD_MT};
use voxherd_tests::{Block, Table, World, voxherd};

use crate::databases::kit::{cluster, mixed_blobs, stone_world, timeless};

const TABLES: [(&str, &str); 2] =
    [("smallint", "posx, posy, posz"), ("integer", "posz, posx, posy")];

/// The exit status and the report of `voxherd COMMAND WORLD ARGUMENTS`.
fn outcome(world: &World, words: &str) -> (Option<i32>, Value) {
    let (command, arguments) = words.split_once(' ').unwrap_or((words, ""));
    let mut command = voxherd!(command, world.path(), "--json");
    let outcome = command.args(arguments.split_whitespace()).current_dir(world.scratch()).run();
    assert!(matches!(outcome.status, Some(0 | 3)), "{outcome:#?}");
    let mut report = timeless(outcome.json());
    for list in report.as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut) {
        list.sort_by_key(Value::to_string);
    }
    (outcome.status, report)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_command_equals_its_result_on_sqlite() {
    let cluster = cluster();
    for (integer, key) in TABLES {
        let blobs = mixed_blobs(1);
        let worlds = [cluster.world(integer, key, &blobs), World::of_blobs(Table::Pos, blobs)];
        let [ours, theirs] = &worlds;
        worlds.iter().for_each(|world| drop(world.file("rules.toml", SPECKLE)));
        // What a migration leaves behind.
        fs::copy(stone_world(1).map(), ours.map()).unwrap();
        for words in [
            "count",
            "check",
            "count --area -20,-5,0:20,40,17",
            "count --area -20,-5,0:20,40,17 --invert",
            "find a:moss --area 0,0,0:20,20,20",
            "render -o map.png --area -99,-99,-99:99,99,99",
            "replace a:*=air --dry-run",
            "apply rules.toml --window 1 --in-place",
            "relight --in-place",
            "replace a:moss=b:moss --area -9,-9,-9:20,5,40 --in-place",
            "replace air=a:stone --clear-metadata --in-place",
            "replace b:*=c:* --in-place",
        ] {
            let before = theirs.blobs();
            assert_eq!(outcome(ours, words), outcome(theirs, words), "{words}");
            assert!(ours.blobs() == theirs.blobs(), "{words}");
            assert_eq!(theirs.blobs() != before, words.contains("--in-place"), "{words}");
        }
        let [a, b] = worlds.map(|world| fs::read(world.scratch().join("map.png")).unwrap());
        assert!(a == b);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_map_of_many_batches_is_written_in_few_statements_and_keeps_its_additions() {
    let (cluster, theirs) = (cluster(), stone_world(36));
    let ours = cluster.twin_of(&theirs);
    let additions = "ALTER TABLE blocks ADD mtime int DEFAULT 7; CREATE TABLE statements (); \
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql \
        AS 'BEGIN INSERT INTO statements DEFAULT VALUES; RETURN NULL; END'; \
        CREATE TRIGGER noted AFTER UPDATE ON blocks EXECUTE FUNCTION note()";
    ours.client().batch_execute(additions).unwrap();
    for words in ["replace a:stone=air --in-place", "count --area 0,0,0:999,999,999"] {
        assert_eq!(outcome(&ours, words), outcome(&theirs, words));
    }
    assert!(ours.blobs() == theirs.blobs());
    let count = |rows: &str| -> i64 {
        ours.client().query_one(&format!("SELECT count(*) FROM {rows}"), &[]).unwrap().get(0)
    };
    assert_eq!((count("blocks WHERE mtime = 7"), count("statements")), (36 * 36 * 4, 3));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_box_selects_its_blocks_and_reads_few_others() {
    let (cluster, mut random) = (cluster(), Random::new(5));
    let blob = Some(Block::filled(29, "a:stone").encode());
    let positions = between([-6, -6, -150], [6, 6, 150]).filter(|_| random.one_in(2));
    let blobs: Blobs =
        positions.chain([[-2048; 3], [2047; 3]]).map(|at| (at, blob.clone())).collect();
    let world = cluster.world("smallint", "posx, posy, posz", &blobs);
    let boxes =
        [([-1, 2, 7], [1, 3, 9]), ([-2048, -2048, 0], [2047, 2047, 0]), ([0, 7, -2048], [2047; 3])];
    for (min, max) in boxes {
        let inside = |at: &&[i32; 3]| (0..3).all(|i| (min[i]..=max[i]).contains(&at[i]));
        let [a, b] = [min, max].map(|at| at.map(|part| (part * 16).to_string()).join(","));
        let report = voxherd!("count", world.path(), "--area", format!("{a}:{b}")).json();
        assert_eq!(report["blocks"], blobs.keys().filter(inside).count());
    }
    // A backend reports its statistics as it ends. Filtering a slab of x would read every entry.
    let mut client = world.client();
    let others = "SELECT FROM pg_stat_activity WHERE datname = current_database() \
        AND application_name LIKE 'voxherd%'";
    while !client.query(others, &[]).unwrap().is_empty() {}
    let sql = "SELECT pg_stat_get_tuples_returned('blocks'::regclass), \
        pg_stat_get_tuples_returned('blocks_pkey'::regclass), \
        pg_stat_get_blocks_fetched('blocks_pkey'::regclass)";
    let row = client.query_one(sql, &[]).unwrap();
    let (rows, entries): (i64, i64) = (row.get(0), row.get(1));
    assert!(rows == 0 && (80..600).contains(&entries), "{rows}, {entries} of {}", blobs.len());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_output_is_in_sqlite_and_never_points_at_the_live_map() {
    let (cluster, theirs) = (cluster(), World::of_blobs(Table::Pos, mixed_blobs(2)));
    let ours = cluster.twin_of(&theirs);
    let players = "pgsql_player_connection = host=/nowhere password=other\n";
    let settings = ours.path().join("world.mt");
    fs::write(&settings, fs::read_to_string(&settings).unwrap() + players).unwrap();
    ours.client().batch_execute("ALTER TABLE blocks ADD mtime int").unwrap();
    let (files, rules) = (Snapshot::of(ours.path()), ours.file("rules.toml", SPECKLE));
    let [out, expected] = [&ours, &theirs].map(|world| world.beside("out"));

    let outcome = voxherd!("apply", ours.path(), rules, "-o", out.path()).run().exits(3);
    let outcome = outcome.complains(&["pgsql_player_connection", "column mtime"]);
    assert!(!outcome.text().contains("password=") && !outcome.text().contains(PASSWORD));
    voxherd!("apply", theirs.path(), rules, "-o", expected.path()).run().exits(3);
    let copied = fs::read_to_string(out.path().join("world.mt")).unwrap();
    assert_eq!(copied, format!("{WORLD_MT}{players}"));
    assert!(out.blobs() == expected.blobs() && ours.blobs() == theirs.blobs());
    files.assert_unchanged();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_oversized_blob_and_a_stray_row_are_passed_over_and_never_loaded() {
    let cluster = cluster();
    let world = cluster.twin_of(&stone_world(1));
    let rows = "INSERT INTO blocks VALUES (9, 9, 9, repeat('voxherd!', 17000000)::bytea), (3000, 0, 0, '')";
    world.client().batch_execute(rows).unwrap();
    // With less memory for data than the blob has bytes.
    let replace =
        voxherd!("replace", world.path(), "a:stone=air", "--in-place", "--json", "--threads", "1");
    let report =
        replace.after_shell("ulimit -d 100000").run().exits(3).complains(&["1 rows"]).json();
    assert_eq!(report["blocks_changed"], 4);
    assert_eq!(damaged(&report), [([9, 9, 9], "unsupported".to_owned())].into());

    let out = world.beside("out");
    let mut copy = voxherd!("replace", world.path(), "air=a:stone", "-o", out.path());
    copy.run().exits(1).complains(&["128 MiB"]);
    assert!(!out.path().exists());
}
