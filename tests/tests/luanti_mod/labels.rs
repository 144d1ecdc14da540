//! Labels in mod storage.

use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use serde_json::json;
use voxherd_tests::World;
use voxherd_tests::run::Run;

use crate::luanti_mod::kit::*;

const ONCE: &str = r#"
tags = ["done"]

[[worker]]
name = "once"
none_of = ["done"]
add_labels = ["done"]
replace = { "t:stone" = "t:moss" }

[[worker]]
name = "rarely"
work_every = 100000
replace = { "t:ore" = "t:lamp" }
"#;

fn has_stored_label(world: &World) -> bool {
    let path = world.path().join("mod_storage.sqlite");
    let query = "SELECT count(*) FROM entries WHERE CAST(value AS TEXT) LIKE '%done%'";
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
    db.and_then(|db| db.query_row(query, [], |row| row.get::<_, i64>(0))).is_ok_and(|it| it > 0)
}

#[test]
#[ignore = "needs the server"]
fn labels_and_visit_times_survive_a_restart_and_the_arrival_of_shepherd() {
    let world = hills();
    set_rules(&world, ONCE);
    // So late a save that only the end of the server stores them.
    let first = run(&world, "plant_and_work", "server_map_save_interval = 1000");
    assert_eq!(first, json!({ "before": "", "after": "done", "planted": ["t:moss", "t:lamp"] }));
    let untouched = json!({ "before": "done", "after": "done", "planted": ["t:stone", "t:ore"] });
    assert_eq!(run(&world, "plant_and_work", ""), untouched);
    installer(&world).arg("--shepherd").run().exits(0);
    assert_eq!(run(&world, "plant_and_work", ""), untouched);
    assert_eq!(run(&world, "plant_and_work", ""), untouched);
}

#[test]
#[ignore = "needs the server"]
fn a_label_is_stored_only_after_its_mapblocks_even_if_the_server_is_killed() {
    let world = hills();
    set_rules(&world, ONCE);
    let stone = stored(&world, "t:stone");
    let mut server = start(&world, "watch_storage", "server_map_save_interval = 1");
    let answer = server.answer();
    assert!(answer["seconds_from_cells_to_label"].as_f64() > Some(1.0), "{answer}");
    while !has_stored_label(&world) {
        std::thread::sleep(Duration::from_millis(2));
    }
    drop(server);
    assert_eq!(
        stored(&world, "t:stone"),
        stone - answer["stone_in_chunk"].as_u64().unwrap() as usize
    );
}

#[test]
#[ignore = "needs the server"]
fn a_chunk_whose_labels_cannot_be_read_is_left_alone() {
    let world = hills();
    run(&world, "plant_and_work", "");
    let damage = "INSERT INTO entries VALUES ('voxherd', CAST('MF8wXzA' AS BLOB), CAST('return {{\"do' AS BLOB))";
    Connection::open(world.path().join("mod_storage.sqlite")).unwrap().execute(damage, []).unwrap();
    set_rules(&world, ONCE);
    let (answer, log) = run_for_log(&world, "plant_and_work", "");
    assert_eq!(answer["planted"], json!(["t:stone", "t:ore"]));
    assert_has(&log, &["the stored labels of chunk MF8wXzA are damaged"]);
}

#[test]
#[ignore = "needs the server"]
fn finders_label_new_chunks_by_biome_and_decoration() {
    let world = minetest_game();
    add_mod(&world, "finding");
    let answer = run(&world, "finders", "");
    assert_eq!(answer["wrong"], 0, "{answer}");
    for kind in ["with_biome", "without_biome", "with_trees", "without_trees"] {
        assert!(answer[kind].as_u64() > Some(0), "{answer}");
    }
}

#[test]
#[ignore = "needs the server"]
fn a_chunk_that_leaves_the_range_is_done_and_labelled_or_untouched() {
    let answer = run(
        &hills(),
        "leave_midway",
        "voxherd.blocks_per_save = 1\nserver_map_save_interval = 0.01",
    );
    let done = json!({ "labels": "done", "stone": false, "moss": true });
    assert_eq!(answer, json!([done, { "labels": "", "stone": true, "moss": false }]));
}

#[test]
#[ignore = "needs the server"]
fn labels_from_a_start_without_trust_are_kept() {
    let world = empty_world(5);
    installer(&world).arg("--shepherd").run().exits(0);
    run_for_log(&world, "call_everything", "secure.trusted_mods =");
    assert_eq!(run(&world, "tell_labels", ""), "worker_failed");
}
