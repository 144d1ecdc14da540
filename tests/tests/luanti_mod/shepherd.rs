//! Mapchunk Shepherd's interface.

use rusqlite::Connection;
use serde_json::json;
use voxherd_tests::run::Run;
use voxherd_tests::{World, voxherd};

use crate::luanti_mod::kit::*;

fn hills_with_shepherd() -> World {
    let world = hills();
    installer(&world).arg("--shepherd").run().exits(0);
    world
}

#[test]
#[ignore = "needs the server"]
fn each_helper_gives_the_same_compiled_as_in_lua() {
    let world = hills_with_shepherd();
    let [compiled, wrapped] = [false, true].map(|wraps| {
        run(&twin(&world, &format!("wraps-{wraps}")), "helpers", &format!("test.wraps = {wraps}"))
    });
    assert_eq!(compiled["results"], wrapped["results"]);
    assert_eq!(
        (&compiled["visits_by_the_library"], &wrapped["visits_by_the_library"]),
        (&json!(6), &json!(0))
    );
    for result in compiled["results"].as_array().unwrap() {
        let labels = if result["changed"] == 0 { "missed" } else { "found" };
        assert_eq!(result["labels"], labels, "{result}");
        assert_eq!(result["changed"] == 0, result["name"] == "nothing", "{result}");
    }
}

#[test]
#[ignore = "needs the server"]
fn a_worker_in_lua_gets_its_tables_and_its_labels_reach_the_command() {
    let world = hills_with_shepherd();
    let (answer, log) = run_for_log(&world, "custom", "voxherd.interval = 0.05");
    let expected = json!({
        "arguments": "(-32,-32,-32) (47,47,47) 512000 512000 512000 0.25",
        "written": "t:lamp 7", "set_meanwhile": "t:chest", "protected": "t:stone",
        "calls": 1, "labels": "second", "failed": "worker_failed",
    });
    assert_eq!(answer, expected);
    assert_has(&log, &["a worker in Lua failed", "on purpose"]);

    let store = world.scratch().join("store");
    voxherd!("convert", world.path(), store, "--to", "store").run().exits(0);
    voxherd!("labels", store, "list").run().exits(0).says(&["second", "worker_failed"]);
}

#[test]
#[ignore = "needs the server"]
fn the_database_is_purged_and_versioned_as_shepherd_does_it() {
    let world = hills_with_shepherd();
    let answer = run(&world, "database", "");
    let expected = json!({
        "first": "1 initialize", "version": 1, "chunksize": 5, "heard": "2 manual database_purged",
        "before": "kept", "after": "",
        "hashes": "MF8wXzA LTFfMF8x (-112,-32,48) (-33,47,127) LTFfMF8w",
    });
    assert_eq!(answer, expected);

    let storage = Connection::open(world.path().join("mod_storage.sqlite")).unwrap();
    let newer = "REPLACE INTO entries VALUES \
        ('mapchunk_shepherd', CAST('shepherd_db_version' AS BLOB), CAST('2' AS BLOB))";
    storage.execute(newer, []).unwrap();
    let (answer, log) = run_for_log(&world, "call_everything", "");
    assert_eq!(answer["running"], false);
    assert_has(&log, &["newer Mapchunk Shepherd"]);
}
