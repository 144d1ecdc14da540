//! Runs a job in some of the ways that must not matter.

use std::collections::BTreeMap;

use serde_json::Value;
use voxherd_tests::cells::{self, Area};
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, levels};
use voxherd_tests::{Block, Cells, Pos, Table, World, voxherd};

pub type Blocks = BTreeMap<Pos, Block>;

/// The seeds of a test; `PROPTEST_CASES` asks for another number of them.
pub fn seeds(cases: u64) -> std::ops::Range<u64> {
    0..std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap())
}

/// Runs `arguments` on a map or a store of these blocks, with any threads, window and SIMD level.
/// `files` are written first, and an argument that names one becomes its path.
pub fn run(
    random: &mut Random,
    blocks: &Blocks,
    arguments: &[String],
    files: &[(&str, &str)],
) -> (World, Value) {
    let world = World::new(random.pick(&[Table::Pos, Table::Xyz]), blocks.clone());
    let paths =
        BTreeMap::from_iter(files.iter().map(|(name, text)| (*name, world.file(name, text))));
    let (store, as_store) = (world.scratch().join("store"), random.one_in(4));
    if as_store {
        voxherd!("convert", world.path(), &store, "--to", "store").json();
    }
    let mut command =
        voxherd!(&arguments[0], if as_store { &store } else { world.path() }, "--in-place");
    for argument in &arguments[1..] {
        command
            .arg(paths.get(argument.as_str()).map_or(argument.as_ref(), |path| path.as_os_str()));
    }
    let fastest = *levels().last().unwrap();
    command.env("VOXHERD_SIMD", if random.one_in(4) { random.pick(&levels()) } else { fastest });
    command.args(["--threads", random.pick(&["1", "2", "5"])]);
    let report = command.args(["--window", random.pick(&["1", "1", "2", "4"])]).json();
    if !as_store {
        return (world, report);
    }
    let back = world.beside("back");
    voxherd!("convert", &store, back.path(), "--to", "luanti").json();
    (back, report)
}

/// Nothing, or a box that cuts through the blocks.
pub fn area(random: &mut Random, blocks: &Blocks) -> Option<Area> {
    let all = Vec::from_iter(blocks.keys().copied());
    let corners =
        [(); 2].map(|()| random.pick(&all).map(|part| part * 16 + random.pick(&[0, 3, 9, 15])));
    random.one_in(2).then(|| Area { corners, invert: random.one_in(4) })
}

pub fn words(words: &[&str], area: Option<Area>) -> Vec<String> {
    words.iter().map(|word| word.to_string()).chain(area.iter().flat_map(Area::arguments)).collect()
}

#[track_caller]
pub fn assert_cells(world: &World, expected: &Cells, case: &str) {
    let found = world.cells();
    let wrong =
        BTreeMap::from_iter(expected.iter().filter(|(at, cell)| found.get(*at) != Some(cell)));
    if let Some((at, cell)) = wrong.first_key_value() {
        panic!(
            "{} cells are wrong; {at:?} is {:?}, not {cell:?}\n{case}",
            wrong.len(),
            found.get(*at)
        );
    }
    assert_eq!(found.len(), expected.len());
}

/// Blocks whose cells are `node` of their positions.
pub fn build(min: Pos, max: Pos, node: impl Fn(Pos) -> &'static str) -> Blocks {
    let block = |at: Pos| {
        let mut block = Block::filled(29, "air");
        for (index, (cell, _)) in cells::of_block(at, &block).enumerate() {
            let name = node(cell);
            if block.names.iter().all(|entry| entry.1 != name) {
                block.names.push((block.names.len() as u16, name.to_owned()));
            }
            block.ids[index] = block.names.iter().find(|entry| entry.1 == name).unwrap().0;
        }
        block.flags = 0;
        block.light.fill(0);
        (at, block)
    };
    cells::between(min, max).map(block).collect()
}
