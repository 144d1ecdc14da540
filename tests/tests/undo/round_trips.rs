//! Any run of jobs and as many undos gives back the first world.

use std::fs;

use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, levels};
use voxherd_tests::world::Blobs;
use voxherd_tests::{Table, World, toy, voxherd};

use crate::undo::kit::{job, records};
use crate::upkeep::kit::{command, edit, random_area, random_blocks, table};

const MIN: [i32; 3] = [-1, -1, -1];
const MAX: [i32; 3] = [1, 0, 0];

const RULES: &str = "
[[worker]]
name = 'moss'
chance = 0.3
replace = { 'a:*' = 'b:moss' }
where = [{ at = 'faces', is = 'air' }]
set_param2 = 4
clear_metadata = true

[[worker]]
name = 'flood'
replace = { air = 'b:water' }
where = [{ at = 'above', is = 'b:*' }]
";

/// Jobs that work on every kind of world that has metadata and light.
const ON_CELLS: [&str; 6] = [
    "replace WORLD a:stone=a:dirt a:dirt=b:snow",
    "replace WORLD a:*=air --clear-metadata --relight AREA",
    "replace WORLD *=* --param2 9 AREA",
    "replace WORLD *:stone=c:stone AREA",
    "apply WORLD RULES --relight",
    "relight WORLD AREA",
];
const ON_LUANTI: [&str; 12] = [
    "replace WORLD a:stone=a:sand b:pick= --items --relight",
    "clear objects WORLD AREA",
    "clear metadata WORLD * AREA",
    "clear timers WORLD",
    "clear blocks WORLD AREA",
    "clear blocks WORLD b:snow",
    "set-metadata WORLD note=x a:* --add AREA",
    "copy WORLD --area -16,-16,-16:20,9,9 --offset 5,-21,3 --objects --relight",
    "copy WORLD --area -16,-16,-16:15,15,15 --offset 16,0,0 --only a:* --only-over air b:*",
    "check WORLD --delete-damaged",
    "prune WORLD --keep-area 0,0,0:0,0,0 --margin 0",
    "compact WORLD",
];

/// Random blocks, one far away, and two damaged ones.
pub fn random_world(random: &mut Random) -> World {
    let mut blocks = random_blocks(random, MIN, MAX);
    blocks.extend([[0; 3], [40, 0, 0]].map(|at| (at, random.block())));
    let mut blobs =
        Blobs::from_iter(blocks.into_iter().map(|(at, block)| (at, Some(block.encode()))));
    blobs.extend([([2, 0, 0], None), ([2, -1, 0], Some(vec![29, 1, 2]))]);
    World::of_blobs(table(random), blobs)
}

/// Runs some jobs, and then takes each back. `state` must then be what it was before that job.
pub fn assert_round_trip<T: PartialEq>(
    world: &World,
    jobs: &[&str],
    random: &mut Random,
    state: impl Fn() -> T,
) -> usize {
    let rules = world.file("rules.toml", RULES);
    let mut states = Vec::new();
    for _ in 0..5 {
        let area = random_area(random, MIN, MAX).arguments().join(" ");
        let line =
            random.pick(jobs).replace("AREA", &area).replace("RULES", rules.to_str().unwrap());
        let before = state();
        let mut job = command(world, &line);
        let outcome = job.arg("--in-place").env("VOXHERD_SIMD", random.pick(&levels())).run();
        assert!(matches!(outcome.status, Some(0 | 3)) || line.starts_with("prune"), "{outcome:#?}");
        let has_record = outcome.stdout.contains("To take it back: voxherd undo");
        assert!(has_record || state() == before, "it kept no record: {outcome:#?}");
        states.extend(has_record.then_some((before, line)));
    }
    let count = states.len();
    assert_eq!(records(world.path()).len(), count);
    for (before, line) in states.into_iter().rev() {
        let report = edit(world, "undo WORLD", 0);
        assert!(state() == before, "after taking back {line}");
        assert_eq!(report["cells_kept"], 0, "{line}");
    }
    command(world, "undo WORLD --in-place").run().exits(1).complains(&["nothing to undo"]);
    count
}

pub fn all_jobs() -> Vec<&'static str> {
    [&ON_CELLS[..], &ON_LUANTI].concat()
}

#[test]
fn a_luanti_map_comes_back_row_for_row() {
    let undone = (0..14).map(|seed| {
        let random = &mut Random::new(seed);
        let world = random_world(random);
        let count = assert_round_trip(&world, &all_jobs(), random, || world.blobs());
        assert!(!world.path().join("voxherd-undo").exists());
        count
    });
    assert!(undone.sum::<usize>() > 40);
}

#[test]
fn a_store_comes_back_with_its_attachments_and_labels() {
    let jobs = [&ON_CELLS[..], &["labels WORLD add green --all", "labels WORLD purge"]].concat();
    let undone = (0..5).map(|seed| {
        let random = &mut Random::new(100 + seed);
        let source = World::new(Table::Pos, random_blocks(random, MIN, MAX));
        let store = source.beside("store");
        voxherd!("convert", source.path(), store.path(), "--to", "store").json();
        job(&store, "labels WORLD add old --chunk 0_0_0 --no-undo");
        let state = || {
            let out = source.beside("out");
            voxherd!("convert", store.path(), out.path(), "--to", "luanti").json();
            let labels = command(&store, "labels WORLD list").json()["labelled"].take();
            let state = (out.cells(), labels);
            fs::remove_dir_all(out.path()).unwrap();
            state
        };
        assert_round_trip(&store, &jobs, random, state)
    });
    assert!(undone.sum::<usize>() > 15);
}

#[test]
fn a_file_of_another_format_comes_back_byte_for_byte() {
    let scratch = World::without_map();
    let tile = |x: u32, y: u32, tile: u32| (tile << 24 | y << 12 | x).to_le_bytes();
    let column = toy::Columns::from([([3, 0, -2].into(), vec![1; 8192])]);
    for (name, bytes, pairs) in [
        (
            "a.lvl",
            [tile(1, 1, 1), tile(900, 700, 2)].concat(),
            ["subspace:tile_1=air", "air=subspace:tile_7"],
        ),
        ("a.toy", toy::join(&column), ["toy:1=toy:2", "toy:2=air"]),
    ] {
        let path = scratch.file(name, &bytes);
        for pair in pairs {
            voxherd!("replace", path, pair, "--area", "0,0,-30:60,0,30", "--in-place")
                .env("VOXHERD_TEST_TOY", "1")
                .json();
        }
        assert_ne!(fs::read(&path).unwrap(), bytes);
        assert!(scratch.scratch().join(format!("{name}.voxherd-undo")).is_dir());
        for _ in pairs {
            voxherd!("undo", path, "--in-place").env("VOXHERD_TEST_TOY", "1").json();
        }
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
}

#[test]
fn merged_shards_are_taken_back_too() {
    let world = World::new(Table::Xyz, random_blocks(&mut Random::new(7), MIN, MAX));
    let before = world.blobs();
    let shard = world.scratch().join("shard");
    voxherd!("apply", world.path(), world.file("r.toml", RULES), "--shard", "1/1", "-o", shard)
        .json();
    voxherd!("merge", world.path(), shard, "--in-place").json();
    assert!(world.blobs() != before);
    job(&world, "undo WORLD");
    assert!(world.blobs() == before);
}
