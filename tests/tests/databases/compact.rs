//! `compact` makes a map smaller, and leaves every block as it decodes.

use std::os::unix::fs::MetadataExt;

use serde_json::Value;
use voxherd_tests::mishap::large_world;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::world::{Blobs, Snapshot};
use voxherd_tests::{Block, Table, World, voxherd};

use crate::databases::kit::{cluster, map_size, mixed_blobs, number, sound_blobs, stone_world};

const ADDITIONS: &str = "ALTER TABLE blocks ADD mtime DEFAULT 7; CREATE INDEX recent ON blocks (mtime); \
    CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine'); PRAGMA user_version = 5; \
    CREATE TRIGGER stamp AFTER INSERT ON blocks BEGIN DELETE FROM notes; END";

fn compact(world: &World, flags: &str, status: i32) -> Value {
    let mut command = voxherd!("compact", world.path(), "--json");
    command.args(flags.split(' ')).current_dir(world.scratch()).run().exits(status).json()
}

/// Each good block decodes as before, to its last id, and each other keeps its bytes.
fn assert_same_blocks(before: &Blobs, after: &Blobs, report: &Value, upgraded: bool) {
    assert!(before.keys().eq(after.keys()));
    let passed_over = damaged(report);
    for (at, old) in before.iter().filter(|(at, old)| after[*at] != **old) {
        assert!(!passed_over.contains_key(at));
        let (old, new) = (old.as_ref().unwrap(), after[at].as_ref().unwrap());
        let mut expected = Block::decode(old);
        assert!(new.len() < old.len() || upgraded && expected.version < 29);
        expected.version = if upgraded { 29 } else { expected.version };
        assert!(Block::decode(new) == expected, "{at:?}");
    }
    let count = |differ: fn(&[u8], &[u8]) -> bool| {
        let pairs = before.values().flatten().zip(after.values().flatten());
        pairs.filter(|(old, new)| !old.is_empty() && differ(old, new)).count()
    };
    assert_eq!(report["blocks_changed"], count(|old, new| old != new));
    assert_eq!(report["blocks_upgraded"], count(|old, new| old[0] != new[0]));
}

#[test]
fn the_space_comes_back_and_all_else_stays() {
    for mode in ["delete", "wal"] {
        let world = large_world(6);
        let thin =
            format!("{ADDITIONS}; DELETE FROM blocks WHERE pos % 3; PRAGMA journal_mode = {mode}");
        world.open().execute_batch(&thin).unwrap();
        let (blobs, schema, size) = (world.blobs(), world.schema(), map_size(&world));
        let (files, inode) = (Snapshot::of(world.path()), world.map().metadata().unwrap().ino());
        let estimate = compact(&world, "--dry-run", 0)["bytes_after"].as_u64().unwrap();
        files.assert_unchanged();
        for (flags, result) in [("-o out", world.beside("out")), ("--in-place", world.clone())] {
            let report = compact(&world, flags, 0);
            assert_eq!(
                [&report["bytes_before"], &report["bytes_after"]],
                [size, map_size(&result)]
            );
            assert!(
                map_size(&result) < size / 2 && estimate.abs_diff(map_size(&result)) < size / 10
            );
            assert_eq!(Snapshot::of(result.path()).names(), files.names());
            assert!(result.blobs() == blobs && result.schema() == schema);
            let sql = "SELECT text || user_version || (SELECT min(mtime) FROM blocks) \
                FROM notes, pragma_user_version";
            assert_eq!(result.open().query_row(sql, [], |row| row.get(0)), Ok("mine57".to_owned()));
        }
        assert_eq!(world.map().metadata().unwrap().ino(), inode);
        // With nothing left to gain, nothing is written.
        let files = Snapshot::of(world.path());
        compact(&world, "--in-place", 0);
        files.assert_unchanged();
    }
}

#[test]
fn a_level_or_an_upgrade_keeps_what_each_block_decodes_to() {
    for (table, flags) in
        [(Table::Pos, "--level 13"), (Table::Xyz, "--upgrade"), (Table::Pos, "--upgrade --level 1")]
    {
        let world = World::of_blobs(table, mixed_blobs(8));
        world.open().execute_batch(ADDITIONS).unwrap();
        let (before, schema, files) = (world.blobs(), world.schema(), Snapshot::of(world.path()));
        let foretold = compact(&world, &format!("{flags} --dry-run"), 3);
        compact(&world, &format!("{flags} -o out"), 3);
        files.assert_unchanged();
        let report = compact(&world, &format!("{flags} --in-place"), 3);
        let (after, upgraded) = (world.blobs(), flags.contains("upgrade"));
        assert_same_blocks(&before, &after, &report, upgraded);
        assert!(report["blocks_changed"].as_u64() > Some(20) && damaged(&report).len() == 4);
        assert_eq!(foretold["blocks_changed"], report["blocks_changed"]);
        assert_eq!(after.values().flatten().all(|blob| !matches!(blob[..], [..29, ..])), upgraded);
        assert!(world.beside("out").blobs() == after && world.schema() == schema);
    }
}

#[test]
fn a_higher_level_is_smaller_and_an_area_limits_it() {
    let world = World::of_blobs(Table::Pos, sound_blobs(9));
    let size =
        |level| compact(&world, &format!("--level {level} --dry-run"), 0)["bytes_after"].as_u64();
    assert!(size(14) < size(2));
    let before = world.blobs();
    compact(&world, "--level 12 --upgrade --area 0,-99,-99:99,99,99 --invert --in-place", 0);
    for (at, blob) in world.blobs() {
        let is_inside = (0..99).contains(&at[0]);
        assert!(if is_inside { blob == before[&at] } else { blob.unwrap()[0] == 29 }, "{at:?}");
    }
}

#[test]
fn the_table_changes_unless_that_would_lose_something() {
    let world = World::of_blobs(Table::Pos, sound_blobs(10));
    let unusual = "PRAGMA page_size = 1024; VACUUM; PRAGMA journal_mode = WAL";
    world.open().execute_batch(unusual).unwrap();
    let before = world.blobs();
    assert_eq!(compact(&world, "--table xyz --in-place", 0)["moved"]["rows"], before.len());
    assert!(world.blobs() == before && world.schema()[1].contains("`x`"));
    let report = compact(&world, "--table pos --upgrade --in-place", 0);
    assert_same_blocks(&before, &world.blobs(), &report, true);
    assert!(world.schema()[0] == "wal" && world.schema()[1].contains("`pos`"));

    for (sql, words) in [
        (ADDITIONS, &["column mtime", "trigger stamp", "table notes"][..]),
        ("INSERT INTO blocks VALUES ('stray', x'00')", &["no valid position"]),
    ] {
        let world = stone_world(1);
        world.open().execute_batch(sql).unwrap();
        let files = Snapshot::of(world.path());
        let command = || voxherd!("compact", world.path(), "--table", "xyz");
        command().arg("--in-place").run().exits(1).complains(words).complains(&["-o"]);
        command().arg("-o").arg(world.beside("out").path()).run().exits(0).complains(words);
        files.assert_unchanged();
    }
}

#[test]
fn wrong_usage_is_refused() {
    let world = stone_world(1);
    let store = world.beside("store");
    voxherd!("compact", world.path()).run().exits(2);
    voxherd!("compact", world.path(), "--level", "23", "--dry-run").run().exits(2);
    voxherd!("convert", world.path(), store.path(), "--to", "store").json();
    let mut command = voxherd!("compact", store.path(), "--level", "9", "--in-place");
    command.run().exits(2).complains(&["--level", "store"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgresql_is_compacted_as_sqlite_is() {
    let (cluster, theirs) = (cluster(), World::of_blobs(Table::Pos, mixed_blobs(11)));
    let ours = cluster.twin_of(&theirs);
    let connection = ours.connection().unwrap();
    let size = || number(&connection, "SELECT pg_total_relation_size('blocks')");
    let bloat = "ALTER TABLE blocks ADD mtime int DEFAULT 7, SET (autovacuum_enabled = false); \
        UPDATE blocks SET data = data || ''; UPDATE blocks SET data = data || ''";
    ours.client().batch_execute(bloat).unwrap();
    let (before, bloated) = (ours.blobs(), size());
    assert!(compact(&ours, "--dry-run", 0)["bytes_after"].as_i64() < Some(bloated / 2));
    let report = compact(&ours, "--in-place", 0);
    assert!(size() < bloated / 2 && report["bytes_after"] == size() && ours.blobs() == before);

    compact(&ours, "--level 9 --upgrade -o out", 3);
    assert!(ours.blobs() == before && ours.beside("out").connection().is_none());
    for world in [&ours, &theirs] {
        let report = compact(world, "--level 9 --upgrade --in-place", 3);
        assert_same_blocks(&before, &world.blobs(), &report, true);
    }
    assert!(ours.blobs() == theirs.blobs() && ours.beside("out").blobs() == theirs.blobs());
    assert_eq!(
        number(&connection, "SELECT count(*) FROM blocks WHERE mtime = 7"),
        before.len() as i64
    );
    compact(&ours, "--table xyz --in-place", 2);
}
