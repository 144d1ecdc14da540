//! The jobs work on a format that is one file of the tests and one line of a list.

use std::fs;
use std::path::{Path, PathBuf};

use voxherd_storage::MapblockPos;
use voxherd_tests::cells::{between, census};
use voxherd_tests::naive::Rules;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged, nodes};
use voxherd_tests::toy::{self, BAD_BYTE, Columns};
use voxherd_tests::{Cell, Cells, World, voxherd};

/// Tests across records and windows, a worker that feeds on another's work, and a move.
const RULES: &str = "
[[worker]]
name = 'rim'
replace = { air = 'toy:3' }
where = [{ at = 'faces', is = 'toy:1' }]
[[worker]]
name = 'spread'
chance = 0.5
replace = { air = 'toy:4' }
where = [{ at = 'faces', is = 'toy:3' }]
[[worker]]
name = 'fall'
replace = { 'toy:2' = 'air' }
move = { replace = { air = 'toy:2' }, to = ['below'] }";

macro_rules! with_toy {
    ($($word:expr),*) => { voxherd!($($word),*).env("VOXHERD_TEST_TOY", "1") };
}

/// Some columns are missing, and many are all air.
fn columns() -> Columns {
    let mut random = Random::new(3);
    let mut columns = Columns::new();
    for pos in between([-3, 0, -1], [2, 0, 2]).filter(|&pos| pos != [1, 0, 1]) {
        let is_empty = random.one_in(2);
        let cell = |_| if is_empty || !random.one_in(60) { 0 } else { 1 + random.below(2) as u8 };
        columns.insert(pos.into(), (0..2 * MapblockPos::CELLS).map(cell).collect());
    }
    columns
}

fn cells(columns: &Columns) -> Cells {
    let mut cells = Cells::default();
    for (&pos, bytes) in columns {
        for (cube, y) in bytes.chunks(MapblockPos::CELLS).zip(-1..) {
            let at = |cell| MapblockPos { y, ..pos }.cell(cell).to_array();
            cells.extend(
                cube.iter()
                    .enumerate()
                    .map(|(cell, &byte)| (at(cell), Cell::new(&toy::name_of(byte)))),
            );
        }
    }
    cells
}

fn cells_in(file: &Path) -> Cells {
    cells(&toy::split(&fs::read(file).unwrap()))
}

/// A folder with a toy and the rules, and the cells that those should make of it.
fn setup() -> (World, PathBuf, PathBuf, Cells) {
    let scratch = World::without_map();
    let world = scratch.file("a.toy", toy::join(&columns()));
    let rules = scratch.file("rules.toml", RULES);
    let mut expected = cells(&columns());
    Rules::parse(RULES).apply(&mut expected, 0, |_| true);
    assert!(census(expected.values())["toy:4"] > 1000);
    (scratch, world, rules, expected)
}

#[test]
fn it_is_counted_and_drawn() {
    let (scratch, world, ..) = setup();
    voxherd!("count", world).run().exits(1).complains(&["not a world"]);
    assert_eq!(nodes(&with_toy!("count", world).json()), census(cells(&columns()).values()));
    let picture = with_toy!("render", world, "-o", scratch.scratch().join("map.png")).json();
    assert!(
        picture["width"] == 96 && picture["height"] == 64 && picture["blocks"] == 46,
        "{picture}"
    );
}

#[test]
fn workers_give_the_result_of_the_naive_interpreter() {
    let (scratch, world, rules, expected) = setup();
    let copy = scratch.scratch().join("b.toy");
    with_toy!("apply", world, rules, "--dry-run").json();
    with_toy!("apply", world, rules, "--window=1", "-o", copy).json();
    assert!(cells_in(&copy) == expected && cells_in(&world) == cells(&columns()));
    with_toy!("apply", world, rules, "--in-place").json();
    assert!(cells_in(&world) == expected);
    with_toy!("replace", world, "toy:4=toy:9", "--in-place").json();
    assert_eq!(census(cells_in(&world).values())["toy:9"], census(expected.values())["toy:4"]);
    with_toy!("relight", world, "--in-place").run().exits(2).complains(&["a toy has no light"]);
}

#[test]
fn its_shards_merge_to_the_same_result() {
    let (scratch, world, rules, expected) = setup();
    let shards = [1, 2, 3].map(|index| {
        let file = scratch.scratch().join(index.to_string());
        with_toy!("apply", world, rules, "--window=1", format!("--shard={index}/3"), "-o", file)
            .json();
        file
    });
    with_toy!("merge", world, "--in-place").args(shards).json();
    assert!(cells_in(&world) == expected);
}

#[test]
fn it_converts_to_and_from_other_formats() {
    let (scratch, world, rules, expected) = setup();
    let luanti = scratch.beside("luanti");
    let [store, back, again] = ["store", "back", "again"].map(|name| scratch.scratch().join(name));
    with_toy!("convert", world, store, "--to=store").json();
    with_toy!("convert", store, back, "--to=toy", "--rules", rules).json();
    assert!(cells_in(&back) == expected);

    with_toy!("convert", back, luanti.path(), "--to=luanti").json();
    with_toy!("convert", luanti.path(), again, "--to=toy").json();
    for found in [luanti.cells(), cells_in(&again)] {
        assert!(expected.iter().all(|(at, cell)| found[at].node == cell.node));
    }
}

#[test]
fn a_damaged_record_is_reported_and_kept() {
    let (scratch, _, rules, _) = setup();
    let mut columns = columns();
    let pos = MapblockPos { x: -1, y: 0, z: 1 };
    columns.get_mut(&pos).unwrap()[7] = BAD_BYTE;
    let world = scratch.file("a.toy", toy::join(&columns));
    let report = with_toy!("apply", world, rules, "--in-place", "--json").run().exits(3).json();
    assert_eq!(Vec::from_iter(damaged(&report).into_keys()), [[-1, 0, 1]]);
    assert_eq!(toy::split(&fs::read(world).unwrap())[&pos], columns[&pos]);
}
