//! What holds for every command of upkeep.

use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::world::{Blobs, Snapshot};
use voxherd_tests::{Block, Table, World};

use crate::upkeep::kit::*;

/// Each changes several blocks of [`blobs`].
const LINES: [&str; 10] = [
    "prune WORLD --keep a:stone",
    "replace WORLD a:stone=c:rock b:pick= --items",
    "replace WORLD *=* --param2 7 --area 0,0,0:20,20,300",
    "clear objects WORLD",
    "clear metadata WORLD *",
    "clear timers WORLD",
    "clear blocks WORLD a:stone",
    "set-metadata WORLD infotext=Box",
    "copy WORLD --area -9,-9,-9:25,25,300 --offset 1,17,-33 --objects",
    "check WORLD --delete-damaged",
];

/// Builds at the origin, wilderness far from it, and two damaged blocks.
fn blobs() -> Blobs {
    let mut blocks = random_blocks(&mut Random::new(4), [-1; 3], [1; 3]);
    blocks.extend((40..44).map(|x| ([x, 0, 0], Block::filled(29, "b:water"))));
    let sound = blocks.into_iter().map(|(at, block)| (at, Some(block.encode())));
    sound.chain([[0, 0, 9], [1, 0, 9]].map(|at| (at, Some(vec![29, 0])))).collect()
}

fn status(line: &str) -> i32 {
    if line.starts_with("check") { 0 } else { 3 }
}

/// The rows after `line` has run in place on SQLite.
fn expected(line: &str) -> Blobs {
    let world = World::of_blobs(Table::Pos, blobs());
    command(&world, line).args(["--in-place", "--threads", "1"]).run().exits(status(line));
    assert!(world.blobs() != blobs(), "{line} did nothing");
    world.blobs()
}

#[test]
fn an_output_is_what_in_place_gives_and_damage_keeps_its_bytes() {
    let world = World::of_blobs(Table::Xyz, blobs());
    let extras = "ALTER TABLE blocks ADD mtime; CREATE INDEX by_time ON blocks (mtime); PRAGMA journal_mode = WAL";
    world.open().execute_batch(extras).unwrap();
    let (schema, snapshot) = (world.schema(), Snapshot::of(world.path()));
    for (nth, line) in LINES.into_iter().enumerate() {
        let copy = world.beside(&format!("copy{nth}"));
        let outcome = command(&world, line).args(["--json", "-o"]).arg(copy.path()).run();
        let passed_over = damaged(&outcome.exits(status(line)).json());
        assert!(copy.blobs() == expected(line), "{line}");
        assert_eq!(copy.schema(), schema);
        assert!(passed_over.keys().all(|at| copy.blobs()[at] == Some(vec![29, 0])));
        assert_eq!(passed_over.len(), if status(line) == 3 { 2 } else { 0 }, "{line}");
    }
    snapshot.assert_unchanged();
}

#[test]
fn a_write_that_fails_half_way_undoes_the_others() {
    let world = World::of_blobs(Table::Pos, blobs());
    let trigger = |event| {
        format!(
            "CREATE TRIGGER on_{event} AFTER {event} ON blocks BEGIN UPDATE writes SET n = n + 1; \
             SELECT raise(FAIL, 'no more') FROM writes WHERE n > 1; END;"
        )
    };
    let triggers = ["INSERT", "UPDATE", "DELETE"].map(trigger).concat();
    world
        .open()
        .execute_batch(&format!("CREATE TABLE writes AS SELECT 0 AS n; {triggers}"))
        .unwrap();
    let snapshot = Snapshot::of(world.scratch());
    for line in LINES {
        command(&world, line).arg("--in-place").run().exits(1).complains(&["no more"]);
        command(&world, line).arg("-o").arg(world.beside("copy").path()).run().exits(1);
        command(&world, line).run().exits(2).complains(&["--in-place"]);
        snapshot.assert_unchanged();
    }
}

#[test]
fn other_kinds_of_world_are_refused() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    let (store, lvl) = (world.beside("store"), world.beside("map.lvl"));
    command(&world, "convert WORLD --to store").arg(store.path()).run().exits(0);
    world.file("map.lvl", [1, 0, 0, 5]);
    for line in LINES.into_iter().filter(|line| !line.contains("--param2")) {
        for other in [&store, &lvl] {
            command(other, line)
                .arg("--in-place")
                .run()
                .exits(1)
                .complains(&["not a Luanti world"]);
        }
    }
    let line = format!("copy WORLD --from {} --area 0,0,0:1,1,1", store.path().display());
    refuse(&world, &line, 1, &["store is not a Luanti world"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn postgresql_gives_what_sqlite_does() {
    use voxherd_tests::postgres::Cluster;
    let (cluster, world) = (Cluster::start(), World::of_blobs(Table::Pos, blobs()));
    for line in LINES {
        let (twin, expected) = (cluster.twin_of(&world), expected(line));
        let copy = twin.beside("copy");
        command(&twin, line).arg("--dry-run").run().exits(3);
        command(&twin, line).arg("-o").arg(copy.path()).run().exits(status(line));
        assert!(twin.blobs() == blobs() && copy.blobs() == expected, "{line}");
        command(&twin, line).arg("--in-place").run().exits(status(line));
        assert!(twin.blobs() == expected, "{line}");
    }

    let restore = |into: &World, from: &World| {
        let mut copy =
            command(into, "copy WORLD --area -9,-9,-9:25,25,25 --offset 0,5,0 --in-place");
        copy.arg("--from").arg(from.path()).run().exits(0);
        into.blobs()
    };
    let fresh = || World::of_blobs(Table::Pos, blobs());
    let (twin, expected) = (cluster.twin_of(&world), restore(&fresh(), &world));
    assert!(restore(&fresh(), &twin) == expected);
    assert!(restore(&cluster.twin_of(&world), &twin) == expected);
    assert!(restore(&cluster.twin_of(&world), &world) == expected);
    assert!(restore(&twin, &twin) == expected);
}

#[test]
fn a_command_that_replaces_no_node_refuses_relight() {
    let world = World::of_blobs(Table::Pos, blobs());
    for line in
        LINES.iter().filter(|line| !line.starts_with("copy") && !line.starts_with("replace"))
    {
        refuse(&world, &format!("{line} --relight"), 2, &["--relight"]);
    }
}
