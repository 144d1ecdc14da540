//! What the mod does to the map.

use std::fs;

use serde_json::json;
use voxherd_tests::run::Run;
use voxherd_tests::{World, voxherd};

use crate::luanti_mod::kit::*;

/// No worker changes what another tests, so the order of the chunks does not matter.
const WINTER: &str = r#"
[[worker]]
name = "ice"
replace = { "t:water" = "t:ice" }
where = [{ at = "above", is = "air" }]

[[worker]]
name = "snow"
replace = { air = "t:snow" }
where = [{ at = "below", is = "group:soil" }, { day_light = 15 }]

[[worker]]
name = "moss"
replace = { "t:stone" = "t:moss" }
where = [{ at = "around", is = ["t:water", "t:ice"] }]
set_param2 = 3

[[worker]]
name = "lamps"
replace = { "t:ore" = "t:lamp" }
where = [{ param2 = { min = 2 } }]

[[worker]]
name = "rename"
replace = { "gone:*" = "t:*" }

[[worker]]
name = "loot"
replace = { "t:chest" = "t:stone_chest" }
clear_metadata = true
"#;

fn assert_same_cells(ours: &World, expected: &World) {
    let (ours, expected) = (ours.blocks(), expected.blocks());
    assert!(ours.keys().eq(expected.keys()), "the mapblocks differ");
    for ((at, ours), expected) in ours.iter().zip(expected.values()) {
        for index in 0..ours.ids.len() {
            let [ours, expected] = [ours, expected].map(|it| (it.node(index), it.param2[index]));
            assert_eq!(ours, expected, "cell {index} of mapblock {at:?}");
        }
        assert_eq!((&ours.metadata, &ours.timers), (&expected.metadata, &expected.timers));
    }
}

#[test]
#[ignore = "needs the server"]
fn the_cells_are_those_of_apply_and_the_light_is_that_of_fix_light() {
    let world = hills();
    let rules = set_rules(&world, WINTER);
    voxherd!("nodes-mod", world.path()).run().exits(0);
    let mut changed = Vec::new();
    let twins = [true, false].map(|is_direct| {
        let twin = twin(&world, &format!("direct-{is_direct}"));
        let answer = run(&twin, "work_hills", &format!("voxherd.direct_access = {is_direct}"));
        assert_eq!(answer["direct_access"], is_direct);
        assert_eq!(answer["cells_with_wrong_light"], 0);
        changed.push(answer["cells_changed"].clone());
        twin
    });
    let nodes = twins[0].path().join("voxherd-nodes.toml");
    let report = voxherd!("apply", world.path(), rules, "--nodes", nodes, "--in-place").json();
    assert_eq!(changed, [0; 2].map(|_| report["cells_changed"].clone()));
    for node in ["t:ice", "t:snow", "t:moss", "t:lamp", "t:brick", "t:stone_chest"] {
        assert!(stored(&world, node) > 0, "nothing became {node}");
    }
    twins.iter().for_each(|twin| assert_same_cells(twin, &world));

    set_rules(&twins[0], "[[worker]]\nname = 'thaw'\nchance = 0.9\nreplace = { 't:snow' = 'air' }");
    let answer = run(&twins[0], "work_hills", "");
    assert!(
        answer["cells_with_wrong_light"] == 0 && answer["cells_changed"].as_u64() > Some(1000),
        "{answer}"
    );
}

#[test]
#[ignore = "needs the server"]
fn a_chest_and_a_claim_that_come_after_the_snapshot_are_spared() {
    let world = hills();
    for is_direct in [true, false] {
        let twin = twin(&world, &format!("direct-{is_direct}"));
        let settings = format!(
            "voxherd.direct_access = {is_direct}\nvoxherd.blocks_per_save = 1\n\
             server_map_save_interval = 0.01"
        );
        let answer = run(&twin, "late_chest", &settings);
        let expected =
            json!({ "chest": "t:chest", "stack": "t:lamp 42", "stone_left": 27, "visits": 1 });
        assert_eq!(answer, expected);
    }
}

#[test]
#[ignore = "needs the server"]
fn water_is_conserved_while_a_player_digs_and_builds() {
    let world = hills();
    let answer = run(&world, "busy_water", "voxherd.interval = 0.05\nvoxherd.step_budget_ms = 1");
    assert_eq!(answer["held"], answer["expected"]);
    assert!(answer["dug"].as_u64() > Some(20), "{answer}");
    assert!(answer["in_lower_chunks"].as_u64() > Some(100), "{answer}");
}

#[test]
#[ignore = "needs the server"]
fn luanti_s_own_liquids_learn_of_a_change() {
    let answer = run(&hills(), "dam", "liquid_update = 0.02");
    assert_eq!(answer, json!({ "flowed": true, "dried": true }));
}

#[test]
#[ignore = "needs the server"]
fn a_half_loaded_chunk_is_done_whole_or_not_at_all_and_no_mapblock_is_made() {
    let world = hills();
    // A hole in the chunk 1,0,0.
    assert_eq!(
        world.open().execute("DELETE FROM blocks WHERE pos = 5", []).ok().or_else(|| {
            world.open().execute("DELETE FROM blocks WHERE x = 5 AND y = 0 AND z = 0", []).ok()
        }),
        Some(1)
    );
    let before = world.blobs();
    let answer = run(&world, "half_loaded", "");
    let expected = json!({
        "whole": { "labels": "done", "stone": false, "moss": true },
        "holed": { "labels": "worker_failed", "stone": true, "moss": false },
        "beyond": "",
        "blank_blocks": 0,
    });
    assert_eq!(answer, expected);
    assert!(world.blobs().keys().eq(before.keys()));
}

#[test]
#[ignore = "needs the server"]
fn claims_of_areas_and_of_other_mods_are_spared() {
    let world = hills();
    add_mod(&world, "areas");
    for (asks, by_other_mod) in [(false, 0), (true, 8)] {
        let twin = twin(&world, &format!("asks-{asks}"));
        let answer = run(&twin, "claims", &format!("voxherd.ask_is_protected = {asks}"));
        let expected = json!({
            "stored": 8, "added": 8, "moved_to": 8, "moved_from": 0, "removed": 0,
            "by_other_mod": by_other_mod, "for_exempt_worker": 0,
        });
        assert_eq!(answer, expected);
    }
}

#[test]
#[ignore = "needs the server"]
fn no_more_mapblocks_change_between_two_saves_than_the_setting_allows() {
    let answer =
        run(&hills(), "save_cap", "voxherd.blocks_per_save = 10\nserver_map_save_interval = 0.2");
    assert_eq!(answer, json!({ "changed": 50, "most_in_an_interval": 10 }));
}

#[test]
#[ignore = "needs the server"]
fn a_repeated_visit_sees_what_has_changed_since() {
    let answer = run(&hills(), "repeat", "voxherd.interval = 0.05");
    assert_eq!(
        answer,
        json!({ "by_set_node": "t:ice", "by_manip": "t:ice", "labels": "none_found" })
    );
}

#[test]
#[ignore = "needs the server"]
fn memory_is_flat_over_ten_thousand_visits() {
    let world = empty_world(1);
    installer(&world).run().exits(0);
    let mut server =
        start(&world, "many_visits", "voxherd.interval = 0.01\nvoxherd.step_budget_ms = 100");
    let status = format!("/proc/{}/status", server.id());
    let mut kib_at = |visits: u64| {
        assert!(server.answer().as_u64() >= Some(visits));
        let text = fs::read_to_string(&status).unwrap();
        let line = text.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap()
    };
    let (early, late) = (kib_at(3000), kib_at(13_000));
    // Two VoxelManips for each visit would be 400 MB.
    assert!(late < early + 16 * 1024, "{early} KiB became {late}");
    server.stop();
}

#[test]
#[ignore = "needs the server"]
fn the_generator_takes_back_no_change_beside_a_new_chunk() {
    let left = run(&minetest_game(), "while_generating", "");
    assert!(left["coal"] == 0 && left["brick"].as_u64() > Some(10_000), "{left}");
}

#[test]
#[ignore = "needs the server"]
fn sunlight_falls_into_land_that_was_not_loaded() {
    let world = hills();
    assert_eq!(run(&world, "dig_shaft", ""), 0);
    assert_eq!(run(&world, "open_shaft", ""), 15);
}
