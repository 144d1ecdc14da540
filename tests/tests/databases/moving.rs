//! `convert --to luanti` between the two tables of SQLite, PostgreSQL and a store.

use std::fs;
use std::process::Command;

use rustix::process::Signal;
use voxherd_tests::mishap::{SPECKLE, signalled};
use voxherd_tests::postgres::{PASSWORD, connect};
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::world::{Blobs, Snapshot};
use voxherd_tests::{Table, World, voxherd};

use crate::databases::kit::{add_trigger, cluster, mixed_blobs, number, sound_blobs, stone_world};

const TABLES: &str = "SELECT count(*) FROM pg_class WHERE relname = 'blocks'";

fn convert(from: &World, to: &World, flags: &[&str]) -> Command {
    let mut command = voxherd!("convert", from.path(), to.path(), "--to", "luanti", "--json");
    command.args(flags);
    command
}

/// Moves a world of [`mixed_blobs`], and returns the checksum.
fn carry(from: &World, to: &World, flags: &[&str], expected: &Blobs) -> String {
    let outcome = convert(from, to, flags).run().exits(3);
    assert!(!outcome.text().contains(PASSWORD));
    let report = outcome.json();
    assert!(to.blobs() == *expected, "{flags:?}");
    assert_eq!(report["moved"]["rows"], expected.len());
    assert_eq!(report["blocks"], expected.len() - 4);
    assert_eq!(damaged(&report).len(), 4);
    report["moved"]["checksum"].as_str().unwrap().to_owned()
}

#[test]
fn rows_move_between_the_two_tables_as_they_are() {
    let mut blobs = mixed_blobs(3);
    let world = World::of_blobs(Table::Pos, blobs.clone());
    let additions = "ALTER TABLE blocks ADD mtime; CREATE INDEX recent ON blocks (mtime); \
        INSERT INTO blocks (pos, data) VALUES ('stray', x'00'); PRAGMA journal_mode = WAL";
    world.open().execute_batch(additions).unwrap();
    let files = Snapshot::of(world.path());
    let [same, xyz, pos] = ["same", "xyz", "pos"].map(|name| world.beside(name));
    let with_null = carry(&world, &same, &["--table", "pos"], &blobs);

    blobs.insert([0, 2, 0], Some(Vec::new()));
    let words = ["column mtime", "index recent", "NULL", "no valid position"];
    convert(&world, &world.beside("told"), &["--table", "xyz"]).run().complains(&words);
    let checksum = carry(&world, &xyz, &["--table", "xyz"], &blobs);
    assert_eq!(carry(&xyz, &pos, &["--table", "pos"], &blobs), checksum);
    assert_ne!(with_null, checksum);
    assert!(
        xyz.schema()[1].contains("PRIMARY KEY (`x`, `z`, `y`)") && pos.schema()[1].contains("pos")
    );
    assert_eq!(pos.schema()[0], "wal");
    assert_eq!(Snapshot::of(pos.path()).names(), files.names());
    files.assert_unchanged();
}

#[test]
fn a_map_alone_and_a_store_get_the_table_too() {
    let world = World::of_blobs(Table::Pos, sound_blobs(4));
    let [folder, store, back] = ["folder", "store", "back"].map(|name| world.beside(name));
    let bare = world.scratch().join("bare.sqlite");
    let mut to_file = voxherd!("convert", world.path(), bare, "--to", "luanti", "--table", "xyz");
    to_file.run().exits(0).says(&["other files", "checksum"]);
    let mut to_folder =
        voxherd!("convert", bare, folder.path(), "--to", "luanti", "--table", "pos");
    to_folder.run().exits(0).complains(&["only a map"]);
    assert!(folder.blobs() == world.blobs() && folder.path().join("world.mt").exists());

    let mut to_store = voxherd!("convert", world.path(), store.path(), "--to", "store");
    to_store.json();
    to_store.args(["--table", "xyz"]).run().exits(2).complains(&["--to luanti"]);
    convert(&store, &back, &["--table", "xyz"]).run().exits(0);
    assert!(back.schema()[1].contains("`x`") && back.cells() == world.cells());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn rows_move_to_postgresql_and_back_as_they_are() {
    let cluster = cluster();
    for table in [Table::Pos, Table::Xyz] {
        let (blobs, first, second) = (mixed_blobs(5), cluster.database(), cluster.database());
        let world = World::of_blobs(table, blobs.clone());
        let [there, further, back] = ["there", "further", "back"].map(|name| world.beside(name));
        let checksum = carry(&world, &there, &["--pgsql", &first], &blobs);
        assert_eq!(there.connection().unwrap(), first);
        assert_eq!(Snapshot::of(there.path()).names(), ["map_meta.txt", "world.mt"]);
        assert_eq!(carry(&there, &further, &["--pgsql", &second], &blobs), checksum);
        assert_eq!(further.connection().unwrap(), second);
        assert_eq!(carry(&further, &back, &[], &blobs), checksum);
        let [old, new] = [&world, &back].map(|w| fs::read(w.path().join("world.mt")).unwrap());
        assert_eq!(old, new);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn rules_run_on_the_way_in_either_direction() {
    let (cluster, world) = (cluster(), World::of_blobs(Table::Pos, sound_blobs(6)));
    let (rules, expected) = (world.file("rules.toml", SPECKLE), world.beside("expected"));
    let cells =
        &voxherd!("apply", world.path(), rules, "-o", expected.path()).json()["cells_changed"];
    assert!(*cells != 0);
    let (twin, database) = (cluster.twin_of(&world), cluster.database());
    for (from, name, flags) in
        [(&world, "a", ["--pgsql", &database]), (&twin, "b", ["--table", "xyz"])]
    {
        let out = world.beside(name);
        let report = convert(from, &out, &flags).arg("--rules").arg(&rules).run().exits(0).json();
        assert_eq!(report["cells_changed"], *cells);
        assert!(out.blobs() == expected.blobs() && from.blobs() == world.blobs());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgresql_goes_to_a_store_and_back() {
    let (cluster, world) = (cluster(), World::of_blobs(Table::Pos, mixed_blobs(7)));
    let twin = cluster.twin_of(&world);
    for source in [&world, &twin] {
        let store = source.beside("store");
        voxherd!("convert", source.path(), store.path(), "--to", "store").run().exits(3);
        convert(&store, &source.beside("back"), &[]).run().exits(3);
    }
    let (store, again) = (twin.beside("store"), twin.beside("again"));
    let kept = fs::read_to_string(store.path().join("luanti-files/world.mt")).unwrap();
    assert!(!kept.contains(PASSWORD) && twin.beside("back").connection().is_none());
    convert(&store, &again, &["--pgsql", &cluster.database()]).run().exits(3);
    let expected = world.beside("back").blobs();
    assert!(twin.beside("back").blobs() == expected && again.blobs() == expected);
    assert!(again.connection().is_some() && !again.map().exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_table_that_has_rows_is_never_written_over_and_an_empty_one_is_used() {
    let (cluster, world) = (cluster(), stone_world(2));
    let (taken, out) = (cluster.twin_of(&stone_world(1)), world.beside("out"));
    let (before, files) = (taken.blobs(), Snapshot::of(world.scratch()));
    let connection = taken.connection().unwrap();
    for source in [&world, &taken] {
        convert(source, &out, &["--pgsql", &connection]).run().exits(1).complains(&["already has"]);
        assert!(taken.blobs() == before);
        files.assert_unchanged();
    }
    let empty = cluster.world("integer", "posx, posy, posz", &Blobs::new()).connection().unwrap();
    convert(&world, &out, &["--pgsql", &empty]).run().exits(0);
    assert!(out.blobs() == world.blobs());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_map_that_reads_back_differently_is_not_kept() {
    let (cluster, world) = (cluster(), stone_world(2));
    let files = Snapshot::of(world.scratch());
    for (when, body) in [
        (
            "BEFORE",
            "IF nextval('calls') = 9 THEN NEW.data = set_bit(NEW.data, 99, 1 - get_bit(NEW.data, 99)); END IF",
        ),
        ("BEFORE", "IF nextval('calls') = 9 THEN NEW.posx = 77; END IF"),
        ("AFTER", "DELETE FROM blocks WHERE posy = 3"),
    ] {
        let target = cluster.world("smallint", "posx, posy, posz", &Blobs::new());
        let connection = target.connection().unwrap();
        add_trigger(&connection, &format!("TRIGGER t {when} INSERT ON blocks FOR EACH ROW"), body);
        let outcome = convert(&world, &world.beside("out"), &["--pgsql", &connection]).run();
        outcome.exits(1).complains(&["16 rows", "checksum", "not kept"]);
        assert!(target.blobs().is_empty());
        files.assert_unchanged();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_move_that_is_killed_leaves_no_table_and_no_folder() {
    let (cluster, world) = (cluster(), stone_world(48));
    let (database, out) = (cluster.database(), world.beside("out"));
    let watcher = std::cell::RefCell::new(connect(&database));
    let writing = "SELECT FROM pg_stat_activity WHERE datname = current_database() \
        AND query LIKE 'INSERT INTO blocks%'";
    let is_writing = || !watcher.borrow_mut().query(writing, &[]).unwrap().is_empty();
    let mut command = convert(&world, &out, &["--pgsql", &database]);
    for (signal, status) in [(Signal::INT, Some(1)), (Signal::KILL, None)] {
        assert_eq!(signalled(&mut command, signal, is_writing).status, status);
        while is_writing() {}
        assert!(number(&database, TABLES) == 0 && !out.path().exists());
    }
    command.run().exits(0);
    assert!(out.blobs() == world.blobs());
}
