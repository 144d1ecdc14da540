//! A `compact` that fails, at any step, leaves the map as it was.

use std::fs;
use std::process::Command;

use rustix::process::Signal;
use voxherd_tests::mishap::{SmallDisk, bytes_under, is_writing, large_world, signalled};
use voxherd_tests::postgres::connect;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::databases::kit::{cluster, map_size, set_connection};

fn compact(world: &World, flags: &[&str]) -> Command {
    let mut command = voxherd!("compact", world.path(), "--in-place");
    command.args(flags);
    command
}

/// With space to give back, and a block to upgrade.
fn thinned_world(side: i32, journal_mode: &str) -> World {
    let world = large_world(side);
    let (db, old) = (world.open(), Block::filled(25, "a:old").encode());
    db.execute("UPDATE blocks SET data = ? WHERE pos = 1", [old]).unwrap();
    db.execute_batch("DELETE FROM blocks WHERE pos % 8 = 0").unwrap();
    db.pragma_update(None, "journal_mode", journal_mode).unwrap();
    world
}

#[test]
fn a_signal_while_it_copies_packs_or_writes_back_changes_nothing() {
    for journal_mode in ["delete", "wal"] {
        let world = thinned_world(36, journal_mode);
        let (before, files, size) = (world.blobs(), Snapshot::of(world.path()), map_size(&world));
        let staged = world.path().join(".map.sqlite-compact.voxherd-partial");
        let moments: [&dyn Fn() -> bool; 3] = [
            &|| bytes_under(&staged) > size / 10,
            &|| bytes_under(&staged.join("output")) > size / 10,
            &|| is_writing(&world),
        ];
        let mut command = compact(&world, &["--upgrade"]);
        for moment in moments {
            signalled(&mut command, Signal::INT, moment).exits(1).complains(&["interrupt"]);
            files.assert_unchanged();
        }
        assert_eq!(signalled(&mut command, Signal::KILL, moments[2]).status, None);
        assert!(world.blobs() == before && staged.exists());

        // What the killed run left is not copied, and the next one clears it away.
        let out = world.beside("out");
        voxherd!("replace", world.path(), "no:such=air", "-o", out.path()).json();
        assert_eq!(command.json()["blocks_upgraded"], 1);
        for world in [&world, &out] {
            assert_eq!(Snapshot::of(world.path()).names(), files.names());
        }
    }
}

#[test]
fn no_other_process_writes_between_the_copy_and_the_writing_back() {
    for journal_mode in ["delete", "wal"] {
        let world = thinned_world(24, journal_mode);
        let packed = world.path().join(".map.sqlite-compact.voxherd-partial/output");
        let tried = std::cell::Cell::new(false);
        let outcome = signalled(&mut compact(&world, &["--upgrade"]), Signal::CONT, || {
            tried.set(packed.exists());
            if tried.get() {
                let db = world.open();
                db.busy_timeout(std::time::Duration::ZERO).unwrap();
                assert!(db.execute_batch("DELETE FROM blocks").is_err(), "{journal_mode}");
            }
            tried.get()
        });
        assert!(outcome.status == Some(0) && tried.get(), "{outcome:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn in_place_needs_force_while_another_process_has_the_map_open() {
    let world = thinned_world(3, "delete");
    let (files, size) = (Snapshot::of(world.path()), map_size(&world));
    let idle = world.open();
    compact(&world, &[]).run().exits(1).complains(&["--force"]);
    files.assert_unchanged();
    compact(&world, &["--force"]).json();
    // It is still the file that the other process has.
    idle.execute_batch("DELETE FROM blocks").unwrap();
    assert!(map_size(&world) < size && world.blobs().is_empty());
}

#[test]
fn a_write_that_fails_while_the_map_is_replaced_loses_nothing() {
    for journal_mode in ["delete", "wal"] {
        let world = thinned_world(12, journal_mode);
        let out = world.beside("out");
        voxherd!("compact", world.path(), "-o", out.path()).json();
        let (before, files) = (world.blobs(), Snapshot::of(world.path()));
        // The packed copy fits. The journal or WAL, with a header for each page, does not.
        let limit = format!("trap '' XFSZ; ulimit -f {}", map_size(&out) / 512);
        compact(&world, &[]).after_shell(&limit).run().exits(1).complains(&["cannot write"]);
        assert!(world.blobs() == before);
        files.assert_unchanged();
    }
}

#[test]
#[ignore = "needs the right to mount a tmpfs"]
fn a_full_disk_loses_nothing() {
    let world = thinned_world(12, "delete");
    let (size, disk) = (map_size(&world), world.beside("disk"));
    for tenths in [11, 17, 22, 24] {
        let _mount = SmallDisk::mount(disk.path(), size * tenths / 10);
        fs::copy(world.map(), disk.map()).unwrap();
        let files = Snapshot::of(disk.path());
        for flags in [&[][..], &["--upgrade"], &["--table", "xyz"]] {
            let outcome = compact(&disk, flags).run().exits(1);
            assert!(outcome.stderr.contains("space"), "{outcome:?}");
            files.assert_unchanged();
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgresql_says_when_the_space_cannot_be_given_back() {
    let cluster = cluster();
    let world = cluster.twin_of(&World::new(Table::Pos, [([0; 3], Block::filled(25, "a:old"))]));
    let (before, owner) = (world.blobs(), world.connection().unwrap());
    let guest = "CREATE USER guest PASSWORD 'g'; GRANT SELECT, UPDATE ON blocks TO guest";
    connect(&format!("{owner} user=admin")).batch_execute(guest).unwrap();
    set_connection(&world, &format!("{owner} user=guest password=g"));
    compact(&world, &["--upgrade"]).run().exits(1).complains(&["owner"]);
    set_connection(&world, &owner);

    // A reader lets the blocks change, and keeps the table from being written anew.
    let mut reader = world.client();
    reader.batch_execute("BEGIN; SELECT FROM blocks").unwrap();

    let sql =
        "SELECT FROM pg_stat_activity WHERE query LIKE 'VACUUM%' AND wait_event_type = 'Lock'";
    let waiting = std::cell::RefCell::new(cluster.admin());
    let is_waiting = || !waiting.borrow_mut().query(sql, &[]).unwrap().is_empty();
    let outcome = signalled(&mut compact(&world, &["--force"]), Signal::INT, is_waiting);
    outcome.exits(1).complains(&["interrupted"]);
    assert!(world.blobs() == before);
    compact(&world, &["--force", "--upgrade"])
        .run()
        .exits(0)
        .complains(&["not given back", "locked"]);
    assert_eq!(world.blocks()[&[0; 3]].version, 29);
}
