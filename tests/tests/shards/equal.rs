//! Sharded equals unsharded, for jobs on a Luanti map.

use voxherd_tests::cells::between;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Table, World};

use crate::shards::kit::{Job, NEIGHBOURS, assert_same_report, done, land};

const MOVES: &str = "[[worker]]\nname = 'drift'\nchance = 0.8\nreplace = { 'default:sand' = 'air' }\n\
    move = { replace = { air = 'default:sand' }, to = ['below_sides', 'sides'], passes = 3 }";
/// Each of its sources is in only one shard, or in none.
const RENAMES: &str = "[[worker]]\nname = 'rename'\n\
    replace = { 'default:diamondblock' = 'air', 'default:diamondblok' = 'air' }";
const LAMPS: &str = "[[worker]]\nname = 'lamps'\nchance = 0.02\nrelight = true\n\
    replace = { 'default:sand' = 'default:meselamp', 'default:stone' = 'air' }\n\
    [[worker]]\nname = 'turn'\nreplace = { 'default:diamondblock' = 'default:diamondblock' }\nset_param2 = 3";

#[test]
fn with_neighbours_and_chance() {
    for (table, count) in [(Table::Pos, 1), (Table::Xyz, 3), (Table::Pos, 7), (Table::Pos, 20)] {
        let world = World::of_blobs(table, land(count.into()));
        let report =
            Job::apply(&world, NEIGHBOURS, &["--seed", "5"]).assert_shardable(&world, count);
        assert!(report["workers"][1]["cells_changed"].as_u64() > Some(1000));
        assert_eq!(report["damaged_count"], 3);
        assert_eq!(report["warnings"].as_array().unwrap().len(), 3, "{report}");
    }
}

#[test]
fn with_moves_and_light_in_any_area() {
    let areas =
        [&[][..], &["--area", "-32,-9,-1:0,12,31"], &["--area=-20,0,0:5,40,40", "--invert"]];
    for (seed, area) in (0..).zip(areas) {
        let world = World::of_blobs(Table::Pos, land(seed));
        let report = Job::apply(&world, MOVES, area).assert_shardable(&world, 5);
        assert!(report["cells_changed"].as_u64() > Some(100));
        let report = Job::apply(&world, LAMPS, area).assert_shardable(&world, 6);
        assert!(report["cells_relit"].as_u64() > Some(100), "{report}");
        assert_eq!(report["undefined"][0]["name"], "mod:unknown");
    }
    let world = World::of_blobs(Table::Xyz, land(9));
    Job::apply(&world, &format!("{NEIGHBOURS}{MOVES}"), &["--relight"]).assert_shardable(&world, 4);
}

#[test]
fn with_windows_that_are_not_cubes() {
    let above = "[[worker]]\nname = 'cover'\nchance = 0.5\nreplace = { air = 'default:snow' }\n\
        where = [{ at = 'below', is = 'default:*' }, { at = [[1, 0, 0]], is = 'air' }]";
    let world = World::of_blobs(Table::Pos, land(4));
    Job::apply(&world, above, &["--window", "2"]).assert_shardable(&world, 3);
}

#[test]
fn a_source_is_unmatched_only_if_no_shard_met_it() {
    let world = World::of_blobs(Table::Pos, land(1));
    world.open().execute("INSERT INTO blocks VALUES (1 << 50, x'00')", []).unwrap();
    let job = Job::apply(&world, RENAMES, &[]);
    let whole = done(&mut job.to(world.beside("whole").path()));
    assert!(job.make(4).iter().all(|shard| !shard["warnings"].to_string().contains("matched")));
    let merged = done(job.merge().arg("-o").arg(world.beside("merged").path()));
    assert_same_report(&merged, &whole);
    assert_eq!(merged.json()["cells_changed"], 1);
    merged.says(&["diamondblok", "the nearest node is", "no valid position"]);
}

#[test]
fn in_place_and_in_a_dry_run_and_only_the_merge_writes() {
    let world = World::of_blobs(Table::Pos, land(2));
    let (job, whole) = (Job::apply(&world, NEIGHBOURS, &[]), world.beside("whole"));
    let (before, expected) = (Snapshot::of(world.path()), done(&mut job.to(whole.path())));
    job.make(3);
    let trial = done(job.merge().arg("--dry-run")).json();
    assert_eq!(trial["cells_changed"], expected.json()["cells_changed"]);
    assert_eq!(trial["dry_run"], true);
    before.assert_unchanged();
    assert_same_report(&done(job.merge().arg("--in-place")), &expected);
    assert!(world.blobs() == whole.blobs());
}

#[test]
fn converting_between_tables() {
    let world = World::of_blobs(Table::Pos, land(3));
    let rules = world.file("rules.toml", NEIGHBOURS);
    let [rules, table] = [["--rules", rules.to_str().unwrap()], ["--table", "xyz"]];
    for flags in [&rules[..], &table, &[rules, table].concat()] {
        assert_eq!(
            Job::convert(world.path(), flags).assert_shardable(&world, 3)["damaged_count"],
            3
        );
    }
}

#[test]
fn shards_are_balanced_however_the_world_lies() {
    // A dense corner, and a long thin road.
    let places =
        between([-300, 0, -300], [-291, 3, -291]).chain(between([0, 0, 900], [399, 0, 900]));
    let blob = Some(Block::filled(29, "air").encode());
    let world = World::of_blobs(Table::Pos, places.map(|at| (at, blob.clone())));
    for shard in Job::apply(&world, NEIGHBOURS, &[]).make(5) {
        assert!(shard["blocks"].as_u64().unwrap().abs_diff(160) <= 16, "{shard}");
    }
}
