//! Worlds, objects and comparisons that the tests of several commands share.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::Value;
use voxherd_tests::block::DAY_NIGHT_DIFFERS;
use voxherd_tests::cells::{self, Area};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Pos, Table, World, voxherd};

pub type Blocks = BTreeMap<Pos, Block>;
pub type Object = (u8, [i32; 3], Vec<u8>);

pub const DROPPED: &str = "__builtin:item";

/// The command for a line of words, in which `WORLD` stands for the world.
pub fn command(world: &World, line: &str) -> Command {
    let mut command = voxherd!();
    for word in line.split_whitespace() {
        if word == "WORLD" {
            command.arg(world.path())
        } else {
            command.arg(word)
        };
    }
    command
}

/// Runs a line as a dry run, which must change nothing, and then in place, with the same report.
#[track_caller]
pub fn edit(world: &World, line: &str, status: i32) -> Value {
    let report = |how| {
        let mut report = command(world, line).args([how, "--json"]).run().exits(status).json();
        assert_eq!(report["dry_run"].take(), how == "--dry-run");
        report["seconds"].take();
        report
    };
    let snapshot = Snapshot::of(world.path());
    let planned = report("--dry-run");
    snapshot.assert_unchanged();
    assert_eq!(report("--in-place"), planned, "{line}");
    planned
}

/// Runs a line that must fail with these words, and change nothing.
#[track_caller]
pub fn refuse(world: &World, line: &str, status: i32, words: &[&str]) {
    let snapshot = Snapshot::of(world.scratch());
    command(world, line).arg("--in-place").run().exits(status).complains(words);
    snapshot.assert_unchanged();
}

pub fn table(random: &mut Random) -> Table {
    random.pick(&[Table::Pos, Table::Xyz])
}

/// Random blocks at most places from `min` to `max`, with objects that lie in them.
pub fn random_blocks(random: &mut Random, min: Pos, max: Pos) -> Blocks {
    let mut blocks = Blocks::new();
    for at in cells::between(min, max) {
        let mut block = random.block();
        for object in &mut block.objects {
            let cell = at.map(|part| part * 16 + random.below(16) as i32);
            *object = match random.below(4) {
                0 => (object.0, entity(cell, "", "").1, vec![0xff; 3]),
                1 => entity(
                    cell,
                    random.pick(&["a:cart", "b:cow"]),
                    "return {itemstring=\"a:stone\"}",
                ),
                _ => dropped(cell, random.pick(&["a:stone 99", "a:dirt", "b:pick 1 300"])),
            };
        }
        blocks.extend((!random.one_in(6)).then_some((at, block)));
    }
    blocks
}

/// A box with corners near those blocks, or all that is outside it.
pub fn random_area(random: &mut Random, min: Pos, max: Pos) -> Area {
    let [low, high] = [min, max].map(|at| at.map(|part| part * 16 - 4 + random.below(24) as i32));
    Area { corners: [high, low], invert: random.one_in(3) }
}

pub fn entity(cell: Pos, name: &str, state: &str) -> Object {
    let lengths = ((name.len() as u16).to_be_bytes(), (state.len() as u32).to_be_bytes());
    let data =
        [&[1][..], &lengths.0, name.as_bytes(), &lengths.1, state.as_bytes(), &[0, 1], &[0; 16]];
    (7, cell.map(|part| part * 10_000 - 4000), data.concat())
}

pub fn dropped(cell: Pos, stack: &str) -> Object {
    entity(cell, DROPPED, &format!("return {{age=3,itemstring={stack:?}}}"))
}

pub fn cell_of(object: &Object) -> Pos {
    object.1.map(|part| (f64::from(part) / 10_000.0).round() as i32)
}

pub fn position(at: Pos, index: u16) -> Pos {
    let index = i32::from(index);
    [at[0] * 16 + index % 16, at[1] * 16 + index / 16 % 16, at[2] * 16 + index / 256]
}

/// Asserts that a world that was `before` is `expected` now, and returns how many blocks changed.
/// Those have flag 0x02 as well; the others have their old bytes.
#[track_caller]
pub fn assert_blocks(world: &World, before: &Blocks, expected: &Blocks) -> usize {
    let (blobs, mut changed) = (world.blobs(), 0);
    assert_eq!(Vec::from_iter(blobs.keys()), Vec::from_iter(expected.keys()));
    for (at, block) in expected {
        let blob = blobs[at].as_ref().unwrap();
        if before.get(at).is_some_and(|old| plain(old) == plain(block)) {
            assert!(*blob == before[at].encode(), "mapblock {at:?} has no change, but new bytes");
            continue;
        }
        let (found, mut wanted) = (plain(&Block::decode(blob)), plain(block));
        wanted.flags |= DAY_NIGHT_DIFFERS;
        let lists =
            |block: &Block| (block.metadata.clone(), block.timers.clone(), block.objects.clone());
        let header = |b: &Block| (b.version, b.flags, b.timestamp, b.lighting_complete);
        assert_eq!(header(&found), header(&wanted), "the header of {at:?}");
        assert_eq!(lists(&found), lists(&wanted), "mapblock {at:?}");
        assert!(found == wanted, "the cells of {at:?}");
        changed += 1;
    }
    changed
}

/// The block with its names numbered in the order of first use.
pub fn plain(block: &Block) -> Block {
    let by_id = BTreeMap::from_iter(block.names.iter().map(|entry| (entry.0, entry.1.as_str())));
    let (mut plain, mut ids) = (Block { names: Vec::new(), ..block.clone() }, BTreeMap::new());
    for id in &mut plain.ids {
        let name = by_id[id];
        *id = *ids.entry(name).or_insert_with(|| {
            plain.names.push((plain.names.len() as u16, name.to_owned()));
            plain.names.len() as u16 - 1
        });
    }
    plain
}
