//! A kill or a full disk at each call that changes a file.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{World, voxherd};

use crate::minecraft::upkeep::{all_stored, village};
use crate::minecraft::writer::Era;
use crate::undo::kit::{ITEM_JOB, Players, copy_tree, job, records, slots, world_with};
use crate::upkeep::kit::command;

/// It changes nothing.
const NEXT_COMMAND: &str = "replace WORLD no:thing=air";

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/undo/fault.c");
    let library =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fault-{}.so", std::process::id()));
    let flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"];
    Command::new("cc").args(flags).arg(&library).arg(source).arg("-ldl").run().exits(0);
    library
});

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Kill,
    /// For so many calls.
    Full(u32),
}

/// Runs `line` on a copy of `world` with a fault at each call in turn. After the next command, the
/// copy must be in the state from before or after it, with the records of that state.
fn assert_all_or_nothing<T: PartialEq + Debug>(
    world: &World,
    line: &str,
    fault: Fault,
    state: impl Fn(&World) -> T,
) {
    let fresh = || {
        let scratch = World::without_map().beside("copy");
        copy_tree(world.scratch(), scratch.path());
        scratch.beside(&format!("copy/{}", world.path().file_name().unwrap().display()))
    };
    let look = |world: &World| (state(world), records(world.path()).len());
    let before = look(world);
    let done = fresh();
    job(&done, line);
    let after = look(&done);
    assert!(before.0 != after.0);
    let mut seen = [0; 2];
    for at in 1.. {
        let copy = fresh();
        let reached = copy.scratch().join("reached");
        let mut run = command(&copy, line);
        run.arg("--in-place").env("LD_PRELOAD", &*LIBRARY).env("FAULT_AT", at.to_string());
        if let Fault::Full(calls) = fault {
            run.env("FAULT_FULL", calls.to_string());
        }
        let outcome = run.env("FAULT_SEEN", &reached).run();
        if !reached.exists() {
            break;
        }
        job(&copy, NEXT_COMMAND);
        let now = look(&copy);
        let has_warned = outcome.stderr.contains("cannot be undone");
        let is_done = now == after || has_warned && now.0 == after.0 && now.1 == before.1;
        assert!(is_done || now == before, "{fault:?} at {at}: {now:?} after {outcome:#?}");
        assert!(is_done || outcome.status != Some(0), "{fault:?} at {at}: {outcome:#?}");
        seen[usize::from(is_done)] += 1;
        if is_done && now.1 > before.1 {
            job(&copy, "undo WORLD");
            assert!(look(&copy) == before, "{fault:?} at {at}");
        }
    }
    assert!(seen[0] > 3 && seen[1] > 0, "{seen:?}");
}

fn map_and_players(world: &World) -> (Vec<u32>, Vec<String>) {
    let checksum = |blob: Option<Vec<u8>>| crc32fast::hash(&blob.unwrap());
    (world.blobs().into_values().map(checksum).collect(), slots(world))
}

#[test]
fn a_job_on_the_map_and_players_in_sqlite() {
    for fault in [Fault::Kill, Fault::Full(1), Fault::Full(u32::MAX)] {
        assert_all_or_nothing(&world_with(Players::Sqlite), ITEM_JOB, fault, map_and_players);
    }
}

#[test]
fn a_job_on_players_in_files_with_the_map_or_a_record_or_neither() {
    let world = world_with(Players::Files);
    let players_alone = "replace WORLD a:dirt=a:mud b:pick= --items-only --players";
    for line in [ITEM_JOB, players_alone, &format!("{ITEM_JOB} --no-undo")] {
        assert_all_or_nothing(&world, line, Fault::Kill, map_and_players);
    }
}

#[test]
fn an_undo() {
    for (players, fault) in
        [(Players::Sqlite, Fault::Kill), (Players::Files, Fault::Full(u32::MAX))]
    {
        let world = world_with(players);
        job(&world, ITEM_JOB);
        assert_all_or_nothing(&world, "undo WORLD", fault, map_and_players);
    }
}

#[test]
fn a_job_and_its_undo_on_a_store_and_on_a_single_file() {
    let source = world_with(Players::Sqlite);
    let store = source.beside("store");
    voxherd!("convert", source.map(), store.path(), "--to", "store").json();
    source.file("a.lvl", (1u32 << 24).to_le_bytes());
    let state = |world: &World| nodes(&command(world, "count WORLD").json());
    for (world, line) in [
        (store, "replace WORLD a:stone=a:dirt"),
        (source.beside("a.lvl"), "replace WORLD *:tile_1=*:tile_2"),
    ] {
        assert_all_or_nothing(&world, line, Fault::Kill, state);
        job(&world, line);
        assert_all_or_nothing(&world, "undo WORLD", Fault::Kill, state);
    }
}

#[test]
fn a_job_and_its_undo_on_the_files_of_a_minecraft_world() {
    let save = village(Era::Modern);
    let state = |world: &World| {
        all_stored(world).map(|it| Vec::from_iter(it.values().map(|data| crc32fast::hash(data))))
    };
    let edit = "replace WORLD minecraft:stone=minecraft:dirt --area -1,0,0:0,9,0";
    for fault in [Fault::Kill, Fault::Full(1), Fault::Full(u32::MAX)] {
        assert_all_or_nothing(save.world(), edit, fault, state);
    }
    job(save.world(), "clear blocks WORLD --area -16,-64,0:15,319,15");
    assert_all_or_nothing(save.world(), "undo WORLD", Fault::Kill, state);
}
