//! When the path, the database, the disk or the process fails, nothing is lost.
#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use voxherd_tests::block::{CELLS, Metadata};
use voxherd_tests::cells::between;
use voxherd_tests::mishap::{
    SPECKLE, SmallDisk, bytes_under, chmod, is_writing, large_world, signalled, unprivileged,
};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Table, World, voxherd};

fn small_world() -> World {
    World::new(Table::Pos, [([0, 0, 0], Block::filled(29, "a:stone"))])
}

fn speckle(world: &World) -> Command {
    let rules = world.file("speckle.toml", SPECKLE);
    voxherd!("apply", world.path(), rules, "--window", "2", "--threads", "2")
}

/// Each command that takes a world, with its outputs in `scratch`.
fn every_command(world: &Path, scratch: &Path) -> [Command; 6] {
    [
        voxherd!("count", world),
        voxherd!("check", world),
        voxherd!("find", world, "a:stone"),
        voxherd!("render", world, "-o", scratch.join("map.png")),
        voxherd!("replace", world, "a:stone=air", "-o", scratch.join("out")),
        voxherd!("replace", world, "a:stone=air", "--in-place"),
    ]
}

#[test]
fn a_path_that_is_no_world_is_named_and_left_alone() {
    let world = World::without_map();
    let scratch = world.scratch();
    world.file("empty.sqlite", "");
    world.file("letter.txt", "Dear admin,\n".repeat(99));
    world.file("noise.sqlite", Random::new(3).bytes(8192));
    world.file("header.sqlite", [&b"SQLite format 3\0"[..], &[0xee; 4080]].concat());
    fs::create_dir(scratch.join("folder")).unwrap();
    for (name, table) in [("auth.sqlite", "auth (id, name)"), ("odd.sqlite", "blocks (id, text)")] {
        let db = rusqlite::Connection::open(scratch.join(name)).unwrap();
        db.execute_batch(&format!("CREATE TABLE {table}")).unwrap();
    }
    let files = Snapshot::of(scratch);
    let names = files.names().into_iter().filter(|name| !name.contains('/'));
    for name in names.chain(["missing", "missing/map.sqlite"]) {
        for mut command in every_command(&scratch.join(name), scratch) {
            let outcome = command.run().exits(1).complains(&[name]);
            assert_eq!(outcome.stdout, "");
            files.assert_unchanged();
        }
    }
}

#[test]
fn a_database_with_torn_pages_fails_whole() {
    let world = large_world(4);
    let mut bytes = fs::read(world.map()).unwrap();
    let middle = bytes.len() / 8192 * 4096;
    bytes[middle..].fill(0xee);
    for bytes in [&bytes[..], &bytes[..middle]] {
        fs::write(world.map(), bytes).unwrap();
        let files = Snapshot::of(world.scratch());
        for mut command in every_command(world.path(), world.scratch()) {
            command.run().exits(1).complains(&["map.sqlite"]);
            files.assert_unchanged();
        }
    }
}

#[test]
fn a_locked_database_is_reported() {
    let world = small_world();
    let files = Snapshot::of(world.scratch());
    let db = world.open();
    db.execute_batch("BEGIN EXCLUSIVE").unwrap();
    // Each waits a while for the lock, so they wait together.
    let mut commands = every_command(world.path(), world.scratch());
    commands[5].arg("--force");
    std::thread::scope(|scope| {
        for command in &mut commands {
            scope.spawn(|| command.run().exits(1).complains(&["lock"]));
        }
    });
    drop(db);
    files.assert_unchanged();
}

#[test]
fn a_reader_that_blocks_the_commit_leaves_the_world_as_it_was() {
    let world = small_world();
    let files = Snapshot::of(world.scratch());
    let db = world.open();
    db.execute_batch("BEGIN").unwrap();
    db.query_row("SELECT count(*) FROM blocks", [], |_| Ok(())).unwrap();
    let mut command = voxherd!("replace", world.path(), "a:stone=air", "--in-place", "--force");
    command.run().exits(1).complains(&["lock"]);
    drop(db);
    files.assert_unchanged();
}

#[test]
#[cfg(target_os = "linux")]
fn in_place_needs_force_while_another_process_has_the_map_open() {
    let world = small_world();
    let files = Snapshot::of(world.scratch());
    let _idle = fs::File::open(world.map()).unwrap();
    let mut command = voxherd!("replace", world.path(), "a:stone=air", "--in-place");
    command.run().exits(1).complains(&["open", "--force"]);
    files.assert_unchanged();
    assert_eq!(command.arg("--force").json()["cells_changed"], 4096);
}

#[test]
fn a_hot_journal_stops_readers_and_is_rolled_back_by_a_writer() {
    let (live, crashed) = (large_world(6), World::without_map());
    let before = live.blobs();
    // The files in the middle of a transaction are what a crash at that moment leaves.
    let db = live.open();
    db.execute_batch("PRAGMA cache_size = 5; BEGIN; UPDATE blocks SET data = x'00'").unwrap();
    for name in ["map.sqlite", "map.sqlite-journal"] {
        fs::copy(live.path().join(name), crashed.path().join(name)).unwrap();
    }

    let files = Snapshot::of(crashed.scratch());
    for command in &mut every_command(crashed.path(), crashed.scratch())[..5] {
        command.run().exits(1).complains(&["journal"]);
        files.assert_unchanged();
    }
    let report = voxherd!("replace", crashed.path(), "no:such=air", "--in-place").json();
    assert_eq!(report["cells_changed"], 0);
    assert!(!crashed.path().join("map.sqlite-journal").exists());
    assert!(crashed.blobs() == before);
}

#[test]
fn rows_that_are_only_in_the_wal_are_read_and_copied() {
    let world = small_world();
    let db = world.open();
    db.pragma_update(None, "journal_mode", "wal").unwrap();
    db.execute("INSERT INTO blocks VALUES (1, ?)", [Block::filled(29, "a:late").encode()]).unwrap();
    assert_eq!(voxherd!("count", world.path()).json()["nodes"]["a:late"], 4096);

    let out = world.beside("out");
    voxherd!("replace", world.path(), "a:stone=air", "-o", out.path()).json();
    assert_eq!(Snapshot::of(out.path()).names(), ["map.sqlite", "map_meta.txt", "world.mt"]);
    assert_eq!(out.blocks()[&[1, 0, 0]].node(0), "a:late");
}

#[test]
fn a_read_only_folder_can_be_read_and_copied() {
    for journal_mode in ["delete", "wal"] {
        let world = small_world();
        world.open().pragma_update(None, "journal_mode", journal_mode).unwrap();
        chmod(&world.map(), 0o444);
        chmod(world.path(), 0o555);
        let files = Snapshot::of(world.path());
        for command in every_command(world.path(), world.scratch()) {
            let mut command = unprivileged(&world, &command);
            if command.get_args().any(|argument| argument == "--in-place") {
                command.run().exits(1).complains(&["map.sqlite", "read"]);
            } else {
                command.run().exits(0);
            }
            files.assert_unchanged();
        }
        assert_eq!(world.beside("out").blocks()[&[0, 0, 0]].node(0), "air");
        chmod(world.path(), 0o755);
    }
}

#[test]
fn a_folder_that_cannot_be_synced_fails_the_job_before_anything_changes() {
    let world = small_world();
    let (folder, tile) = (world.scratch().join("drop_box"), [0, 0, 0, 1]);
    fs::create_dir(&folder).unwrap();
    let map = folder.join("map.lvl");
    fs::write(&map, tile).unwrap();
    chmod(&map, 0o666);
    let (files, rules) = (Snapshot::of(&folder), world.file("rules.toml", SPECKLE));
    for command in [
        voxherd!("apply", world.path(), rules, "--shard", "1/1", "-o", folder.join("shard")),
        voxherd!("replace", world.path(), "a:stone=air", "-o", folder.join("out")),
        voxherd!("replace", map, "subspace:tile_1=air", "--in-place"),
    ] {
        // It may be written, but not opened.
        chmod(&folder, 0o333);
        unprivileged(&world, &command).run().exits(1).complains(&["cannot sync", "drop_box"]);
        chmod(&folder, 0o755);
        files.assert_unchanged();
    }
}

#[test]
fn the_copy_of_a_store_of_read_only_files_can_be_changed() {
    let world = small_world();
    let [store, out] = ["store", "out"].map(|name| world.scratch().join(name));
    voxherd!("convert", world.path(), store, "--to", "store").run().exits(0);
    let files = Snapshot::of(&store);
    for path in files.names().into_iter().map(|name| store.join(name)) {
        chmod(&path, if path.is_dir() { 0o755 } else { 0o444 });
    }
    unprivileged(&world, &voxherd!("replace", store, "a:stone=a:rock", "-o", out)).run().exits(0);
    assert_eq!(voxherd!("count", out).json()["nodes"]["a:rock"], 4096);
    files.assert_unchanged();
}

#[test]
fn changes_too_large_for_memory_need_no_room_in_the_worlds_folder() {
    // One window of 20 MB that do not compress.
    let (mut block, mut book) = (Block::filled(29, "a:stone"), Metadata::chest(&[]));
    book.fields.push((b"text".into(), Random::new(1).bytes(2_500_000), false));
    block.metadata.push((0, book));
    let blob = Some(block.encode());
    let world = World::of_blobs(Table::Pos, between([0; 3], [1; 3]).map(|at| (at, blob.clone())));
    let (command, real) = (speckle(&world), world.scratch().join("real.sqlite"));

    chmod(world.path(), 0o555);
    let shard = world.scratch().join("shard");
    unprivileged(&world, &command).args(["--shard", "1/1", "-o"]).arg(shard).run().exits(0);

    chmod(world.path(), 0o755);
    fs::rename(world.map(), &real).unwrap();
    std::os::unix::fs::symlink(&real, world.map()).unwrap();
    chmod(&real, 0o666);
    chmod(world.path(), 0o555);
    assert_eq!(unprivileged(&world, &command).arg("--in-place").json()["blocks_changed"], 8);
    chmod(world.path(), 0o755);
}

#[test]
fn a_write_that_fails_at_any_size_loses_nothing() {
    let world = large_world(8);
    let (command, out) = (speckle(&world), world.beside("out"));
    let (files, before) = (Snapshot::of(world.scratch()), world.blobs());
    let size = fs::metadata(world.map()).unwrap().len();
    let scratch = world.scratch().to_str().unwrap();
    for limit in [0, size / 10, size / 2, size + 8192] {
        // With the signal ignored, a write past the limit fails as one to a full disk does.
        let limited = || command.after_shell(&format!("trap '' XFSZ; ulimit -f {}", limit / 512));
        limited().arg("-o").arg(out.path()).run().exits(1).complains(&[scratch]);
        files.assert_unchanged();

        limited().arg("--in-place").run().exits(1).complains(&[scratch]);
        // The limit can stop the rollback too. Then this open finishes it.
        assert!(world.blobs() == before, "with a limit of {limit} bytes");
        files.assert_unchanged();
    }
}

#[test]
#[ignore = "needs the right to mount a tmpfs"]
fn a_full_disk_loses_nothing() {
    let world = large_world(12);
    let size = fs::metadata(world.map()).unwrap().len();
    let disk = world.beside("disk");

    // The first is refused at the start; the second holds the copy, but not its growth.
    for room in [size / 2, size + size / 20] {
        let _mount = SmallDisk::mount(disk.path(), room);
        let outcome = speckle(&world).arg("-o").arg(disk.path().join("out")).run().exits(1);
        assert!(["space", "full"].iter().any(|word| outcome.stderr.contains(word)), "{outcome:?}");
        assert_eq!(Snapshot::of(disk.path()).names(), [""; 0]);
    }
    for room in [size + 16384, size + size / 2, size * 2] {
        let _mount = SmallDisk::mount(disk.path(), room);
        for name in ["map.sqlite", "world.mt"] {
            fs::copy(world.path().join(name), disk.path().join(name)).unwrap();
        }
        let files = Snapshot::of(disk.path());
        let outcome = speckle(&disk).arg("--in-place").run().exits(1);
        assert!(["space", "full"].iter().any(|word| outcome.stderr.contains(word)), "{outcome:?}");
        files.assert_unchanged();
    }
}

#[test]
fn ctrl_c_in_place_restores_the_world() {
    let world = large_world(36);
    let mut command = speckle(&world);
    command.arg("--in-place");
    let files = Snapshot::of(world.scratch());
    for signal in [Signal::INT, Signal::TERM] {
        signalled(&mut command, signal, || is_writing(&world)).exits(1).complains(&["interrupt"]);
        files.assert_unchanged();
    }
}

#[test]
fn kill_in_place_is_undone_at_the_next_writable_open() {
    for journal_mode in ["delete", "wal"] {
        let world = large_world(36);
        world.open().pragma_update(None, "journal_mode", journal_mode).unwrap();
        let (before, files) = (world.blobs(), Snapshot::of(world.path()));
        let killed =
            signalled(speckle(&world).arg("--in-place"), Signal::KILL, || is_writing(&world));
        assert_eq!(killed.status, None);

        // A reader sees the old world or says why it cannot; it never sees half a job.
        let count = voxherd!("count", world.path(), "--json").run();
        if count.status == Some(0) {
            assert_eq!(count.json()["nodes"]["a:stone"], before.len() * CELLS);
        } else {
            count.exits(1).complains(&["journal"]);
        }
        voxherd!("replace", world.path(), "no:such=air", "--in-place").json();
        assert!(world.blobs() == before);
        // A journal that was never synced is not hot, and stays until the next write.
        let _ = fs::remove_file(world.path().join("map.sqlite-journal"));
        files.assert_unchanged();
    }
}

#[test]
fn no_half_made_output_has_the_final_name() {
    let world = large_world(36);
    let (out, mut command) = (world.beside("out"), speckle(&world));
    command.arg("-o").arg(out.path());
    let (all, source) = (Snapshot::of(world.scratch()), Snapshot::of(world.path()));
    let size = bytes_under(world.scratch());
    // Early, and when the output is as large as the source.
    let moments = [size + 1, size * 2 - 65536];

    for bytes in moments {
        let outcome = signalled(&mut command, Signal::INT, || bytes_under(world.scratch()) > bytes);
        outcome.exits(1).complains(&["interrupt"]);
        all.assert_unchanged();
    }
    let killed =
        signalled(&mut command, Signal::KILL, || bytes_under(world.scratch()) > moments[1]);
    assert_eq!(killed.status, None);
    assert!(!out.path().exists());
    source.assert_unchanged();

    // What the killed run left does not stand in the way.
    assert_eq!(command.json()["blocks_changed"], 36 * 36 * 4);
}

#[test]
fn an_output_that_appears_meanwhile_is_not_overwritten() {
    let world = large_world(24);
    let (out, size) = (world.scratch().join("out.sqlite"), bytes_under(world.scratch()));
    let mut command = voxherd!("apply", world.map(), world.file("r.toml", SPECKLE), "-o", out);
    let outcome = signalled(&mut command, Signal::CONT, || {
        bytes_under(world.scratch()) > size + 65536 && fs::write(&out, "mine").is_ok()
    });
    outcome.exits(1).complains(&["out.sqlite", "exists"]);
    assert_eq!(fs::read(out).unwrap(), b"mine");
}

#[test]
fn copying_a_database_that_a_server_has_open_gets_a_warning() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    let players = world.path().join("players.sqlite");
    fs::write(&players, b"players").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let copy_to = |name: &str| {
        let out = folder.path().join(name);
        voxherd!("replace", world.path(), "a:stone=air", "-o", out).json()["warnings"].to_string()
    };
    assert!(!copy_to("first").contains("players.sqlite"));
    let _open = fs::File::open(&players).unwrap();
    assert!(copy_to("second").contains("may be damaged"));
}
