//! Worlds that real servers wrote, against answers from a separate reader.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use voxherd_tests::block::CELLS;
use voxherd_tests::cells::{self, census};
use voxherd_tests::compare::{assert_job, assert_rest_kept};
use voxherd_tests::naive::Rules;
use voxherd_tests::run::{Run, damaged, levels, nodes};
use voxherd_tests::world::{Blobs, Snapshot};
use voxherd_tests::{Block, Table, World, sample, voxherd};

/// Each Luanti world's file name and its answers.
fn answers() -> Vec<(String, Value)> {
    let all = serde_json::from_slice(&fs::read(sample("expected.json")).unwrap()).unwrap();
    let mut all: BTreeMap<String, Value> = all;
    all.retain(|name, _| name.starts_with("luanti/"));
    assert!(all.len() >= 4);
    all.into_iter().collect()
}

#[test]
#[ignore = "needs the samples"]
fn counts_are_right_on_every_level() {
    for (name, answer) in answers() {
        let world = World::copy_of(&sample(&name));
        let files = Snapshot::of(world.scratch());
        for level in levels() {
            for (command, path) in [("count", world.map()), ("check", world.path().to_owned())] {
                let report = voxherd!(command, path).env("VOXHERD_SIMD", level).json();
                assert_eq!(report["blocks"], answer["blocks"], "{command} {name} {level}");
                assert_eq!(nodes(&report), nodes(&answer), "{command} {name} {level}");
                assert_eq!(damaged(&report), BTreeMap::new());
            }
        }
        files.assert_unchanged();
    }
}

#[test]
#[ignore = "needs the samples"]
fn rule_files_give_the_right_worlds_on_every_level() {
    let mut jobs = 0;
    for (name, answer) in answers() {
        for (rules, answer) in answer["after"].as_object().into_iter().flatten() {
            let mut first: Option<Blobs> = None;
            for (index, level) in levels().into_iter().enumerate() {
                let world = World::copy_of(&sample(&name));
                let (before, schema) = (world.blobs(), world.schema());
                let mut command = voxherd!("apply", world.path(), sample(rules));
                let result = if index == 1 { world.beside("out") } else { world.clone() };
                match index {
                    1 => command.arg("-o").arg(result.path()),
                    _ => command.arg("--in-place"),
                };
                let report = command.env("VOXHERD_SIMD", level).json();
                let job = format!("{rules} on {name}, {level}");
                assert_eq!(report["simd"], level);
                assert_eq!(report["cells_changed"], answer["cells_changed"], "{job}");
                assert_eq!(nodes(&voxherd!("count", result.path()).json()), nodes(answer), "{job}");
                assert_eq!(result.schema(), schema, "{job}");

                let after = result.blobs();
                let first = first.get_or_insert_with(|| {
                    let (counts, changed) = inspect(&before, &after, rules.contains("winter"));
                    assert_eq!(counts, nodes(answer), "{job}");
                    assert_eq!(report["blocks_changed"], changed, "{job}");
                    after.clone()
                });
                assert!(after == *first, "{job}: the levels differ");
            }
            jobs += 1;
        }
    }
    assert!(jobs >= 4);
}

/// Checks that only nodes changed. Gives the nodes by name and the number of changed blocks.
fn inspect(before: &Blobs, after: &Blobs, sets_param2: bool) -> (BTreeMap<String, u64>, usize) {
    assert!(before.keys().eq(after.keys()));
    let (mut counts, mut changed) = (BTreeMap::new(), 0);
    for (at, blob) in after {
        let new = Block::decode(blob.as_ref().unwrap());
        for (id, name) in &new.names {
            let count = new.ids.iter().filter(|cell| *cell == id).count() as u64;
            *counts.entry(name.clone()).or_default() += count;
        }
        if *blob != before[at] {
            let old = Block::decode(before[at].as_ref().unwrap());
            assert_rest_kept(*at, &old, &new);
            assert_eq!((&new.metadata, &new.timers), (&old.metadata, &old.timers));
            assert!((0..CELLS).any(|i| new.node(i) != old.node(i)), "{at:?} has no change");
            for i in (0..CELLS).filter(|&i| new.param2[i] != old.param2[i]) {
                assert!(sets_param2 && new.node(i) == "default:mossycobble", "param2 in {at:?}");
            }
            changed += 1;
        }
    }
    counts.retain(|_, count| *count > 0);
    (counts, changed)
}

#[test]
#[ignore = "needs the samples"]
fn triggers_fire_for_changed_rows_only() {
    let world = World::copy_of(&sample("luanti/v28_mtime_triggers.sqlite"));
    let db = world.open();
    // The update trigger would undo the marking, so it is lifted meanwhile.
    let query = "SELECT sql FROM sqlite_master WHERE name = 'update_blocks_mtime_update'";
    let trigger: String = db.query_row(query, [], |row| row.get(0)).unwrap();
    let mark = "DROP TRIGGER update_blocks_mtime_update; UPDATE blocks SET mtime = 7";
    db.execute_batch(&format!("{mark}; {trigger}")).unwrap();
    drop(db);

    let out = world.beside("out");
    let copied = voxherd!("replace", world.path(), "default:clay=air", "-o", out.path()).json();
    let edited = voxherd!("replace", world.path(), "default:clay=air", "--in-place").json();
    for (world, report) in [(out, copied), (world, edited)] {
        let query = "SELECT count(*) FROM blocks WHERE mtime IS NOT 7";
        let fired: i64 = world.open().query_row(query, [], |row| row.get(0)).unwrap();
        assert!(fired > 0);
        assert_eq!(report["blocks_changed"], fired);
    }
}

#[test]
#[ignore = "needs the samples"]
fn wal_worlds_of_both_tables_match_the_naive_interpreter() {
    let rules = "[[worker]]\nname = 'crust'\nchance = 0.5\nreplace = { 'nc_*' = 'new_*' }\n\
        where = [{ at = 'faces', is_not = 'nc_terrain:stone' }]";
    for name in ["luanti/v29_pos_wal.sqlite", "luanti/v29_xyz_wal.sqlite"] {
        let world = World::copy_of(&sample(name));
        assert_eq!(world.schema()[0], "wal");
        assert_in_place_job(&world, rules);
    }
}

#[test]
#[ignore = "needs the samples"]
fn single_mapblocks_keep_all_that_a_rule_does_not_name() {
    let rename = "[[worker]]\nname = 'all'\nreplace = { '*' = 'x_*' }\n";
    let (mut metadata, mut objects, mut timers) = (0, 0, 0);
    for entry in fs::read_dir(sample("mapblocks")).unwrap() {
        let blob = fs::read(entry.unwrap().path()).unwrap();
        let block = Block::decode(&blob);
        metadata += block.metadata.len();
        objects += block.objects.len();
        timers += block.timers.len();
        for more in
            ["", "clear_metadata = true", "chance = 0.5", "chance = 0.5\nclear_metadata = true"]
        {
            let world = World::of_blobs(Table::Pos, [([-1, 0, 2], Some(blob.clone()))]);
            let counted = nodes(&voxherd!("count", world.path()).json());
            assert_eq!(counted, census(world.cells().values()));
            assert_in_place_job(&world, &format!("{rename}{more}"));
        }
    }
    assert!(metadata > 0 && objects > 0 && timers > 0);
}

fn assert_in_place_job(world: &World, rules: &str) {
    let (before, schema) = (world.blobs(), world.schema());
    let mut expected = cells::of_blocks(&world.blocks());
    let effects = Rules::parse(rules).apply(&mut expected, 0, |_| true);
    assert!(!effects[0].1.changed.is_empty());
    let report = voxherd!("apply", world.path(), world.file("r.toml", rules), "--in-place").json();
    assert_job([&before, &world.blobs()], &report, &expected, &effects);
    assert_eq!(world.schema(), schema);
}
