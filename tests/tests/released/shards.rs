//! Shards of format 1 merge to the world and the report that they always gave.

use std::fs;

use serde_json::Value;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, World, voxherd};

use crate::kit::{copy_of, fixture};

/// Merges the shards of `job` into a new world, checks its rows and counts, and returns the report.
fn merge(job: &str, source: &World) -> Value {
    let merged = source.beside("merged");
    let shards = fixture(&format!("{job}/shards"));
    let mut command = voxherd!("merge", source.path(), shards, "-o", merged.path(), "--json");
    let report = command.run().exits(3).json();
    assert!(merged.blobs() == expected_world(job).blobs(), "the rows differ");

    let expected = fs::read(fixture(&format!("{job}/report.json"))).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    assert_eq!(damaged(&report), damaged(&expected));
    for (key, value) in expected.as_object().unwrap() {
        // Messages may be reworded.
        if !["warnings", "damaged", "seconds", "simd", "threads"].contains(&key.as_str()) {
            assert_eq!(report[key], *value, "{key}");
        }
    }
    report
}

fn expected_world(job: &str) -> World {
    World::copy_of(&fixture(&format!("{job}/merged.sqlite")))
}

/// How many warnings have all of these words.
fn warnings_with(report: &Value, words: &[&str]) -> usize {
    let warnings = report["warnings"].as_array().unwrap().iter();
    let messages = warnings.map(|warning| warning["message"].as_str().unwrap());
    messages.filter(|message| words.iter().all(|word| message.contains(word))).count()
}

#[test]
fn the_shards_of_a_luanti_edit_merge() {
    let report = merge("luanti-edit", &copy_of("luanti-edit/source"));
    // Only one shard met the diamond block, so only that one has the right hint.
    assert_eq!(warnings_with(&report, &["default:diamondblok", "default:diamondblock"]), 1);
    assert_eq!(warnings_with(&report, &["slips", "default:gravle"]), 1);
    assert_eq!(warnings_with(&report, &["gone:lamp"]), 1);
    assert_eq!(warnings_with(&report, &["default:goldblock"]), 0, "one shard met it");
}

#[test]
fn they_merge_in_place_once_and_are_then_refused() {
    let world = copy_of("luanti-edit/source");
    let merge = || voxherd!("merge", world.path(), fixture("luanti-edit/shards"), "--in-place");
    merge().run().exits(3);
    assert!(world.blobs() == expected_world("luanti-edit").blobs(), "the rows differ");
    let merged = Snapshot::of(world.path());
    merge().run().exits(1).complains(&["has changed"]);
    merged.assert_unchanged();
}

#[test]
fn the_same_edit_gives_the_same_mapblocks_today() {
    let world = copy_of("luanti-edit/source");
    let before = world.blobs();
    let rules = fixture("luanti-edit/rules.toml");
    voxherd!("apply", world.path(), rules, "--seed", "2026", "--in-place").run().exits(3);
    let found = world.blobs();
    for (at, expected) in expected_world("luanti-edit").blobs() {
        if expected == before[&at] {
            assert!(found[&at] == expected, "mapblock {at:?} has changed");
        } else {
            let decode = |blob: &Option<Vec<u8>>| Block::decode(blob.as_ref().unwrap());
            assert!(decode(&found[&at]) == decode(&expected), "mapblock {at:?} differs");
        }
    }
}

#[test]
fn the_shards_of_a_minecraft_conversion_merge() {
    let source = copy_of("minecraft/source");
    let report = merge("minecraft", &source);
    assert_eq!(warnings_with(&report, &["nowhere"]), 1);
    assert_eq!(warnings_with(&report, &["sponge"]), 0, "one shard met it");

    let merged = source.beside("merged");
    let text = |name| fs::read_to_string(merged.path().join(name)).unwrap();
    assert!(text("world.mt").contains("gameid = minetest\n"));
    assert!(text("worldmods/voxherd_spawn/init.lua").contains("{x = 12, y = 1, z = -15}"));
}
