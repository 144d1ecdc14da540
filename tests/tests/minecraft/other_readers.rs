//! Two readers that we did not write find in our regions the blocks that our own parser does.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use fastanvil::{Chunk, JavaChunk, Region};
use serde_json::{Value, json};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{Cells, World, voxherd};

use crate::minecraft::editing::samples;
use crate::minecraft::kit::{Build, Save, played};
use crate::minecraft::parser::{cells, chunks};
use crate::minecraft::writer::{Era, Nbt, compound, text};

const RULES: &str = "[[worker]]\nname = 'a'\nchance = 0.3\nreplace = { 'minecraft:stone' = 'minecraft:gold_block' }\n\
    [[worker]]\nname = 'b'\nreplace = { air = 'minecraft:snow[layers=2]' }\nwhere = [{ at = 'below', is_not = 'air' }]";

/// Runs a script of `tests/readers`.
pub fn npm_reader(script: &str, arguments: &[&std::ffi::OsStr]) -> Value {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("readers").join(script);
    serde_json::from_str(&Command::new("node").arg(script).args(arguments).run().exits(0).stdout)
        .unwrap()
}

fn block(name: &str) -> &str {
    name.split('[').next().unwrap().trim_start_matches("minecraft:")
}

/// Edits a folder of regions, and has both readers look at a dozen of its chunks.
fn assert_others_agree(source: &Path, version: &str) {
    let scratch = World::without_map();
    let out = scratch.scratch().join("out");
    let report = voxherd!("apply", source, scratch.file("rules.toml", RULES), "-o", out).json();
    assert!(report["cells_changed"].as_u64() > Some(500));
    let by_prismarine = npm_reader("region.js", &[out.as_ref(), version.as_ref()]);
    let full = Vec::from_iter(chunks(&out).into_iter().filter(|(_, chunk)| chunk.is_full()));
    assert_eq!(by_prismarine.as_object().unwrap().len(), full.len());
    for ([x, z], chunk) in full.iter().step_by(full.len().div_ceil(12)) {
        let ours = cells([*x, *z], chunk);
        assert_eq!(by_prismarine[format!("{x},{z}")], summary(&ours), "{version} {x},{z}");
        let file = File::open(out.join(format!("r.{}.{}.mca", x >> 5, z >> 5))).unwrap();
        let data =
            Region::from_stream(file).unwrap().read_chunk(*x as usize & 31, *z as usize & 31);
        let theirs = JavaChunk::from_bytes(&data.unwrap().unwrap()).unwrap();
        for (&[x, y, z], cell) in &ours {
            let found = theirs.block(x as usize & 15, y as isize, z as usize & 15);
            assert_eq!(
                block(found.map_or("air", |it| it.name())),
                block(&cell.node),
                "{version} {x},{y},{z}"
            );
        }
    }
}

/// The count and the checksum of each block, as `region.js` prints them.
fn summary(cells: &Cells) -> Value {
    let mut blocks = BTreeMap::<String, [u32; 2]>::new();
    for (&[x, y, z], cell) in cells.iter().filter(|(_, cell)| &*cell.node != "air") {
        let [count, sum] = blocks.entry(format!("minecraft:{}", block(&cell.node))).or_default();
        *count += 1;
        *sum = sum.wrapping_add(((y + 2048) * 256 + (z & 15) * 16 + (x & 15)) as u32);
    }
    json!(blocks)
}

#[test]
#[ignore = "needs the readers from npm"]
fn other_readers_find_the_same_blocks_in_each_layout() {
    let colours = ["white", "orange", "magenta", "yellow", "lime", "pink", "gray", "cyan"];
    let wares = colours
        .iter()
        .flat_map(|colour| ["wool", "concrete"].map(|ware| format!("{colour}_{ware}")));
    let blocks = Vec::from_iter(wares.skip(1).chain(["stone".to_owned()]));
    for (era, version) in
        [(Era::Spanning, "1.15.2"), (Era::Padded, "1.16.1"), (Era::Modern, "1.21.1")]
    {
        let random = &mut Random::new(1);
        let mut build = Build::default();
        for cell in voxherd_tests::cells::between([-16, 0, 0], [31, 15, 15]) {
            build.set(cell, &random.pick(&blocks));
        }
        let chunks = played(&build, era).into_iter().map(|(at, chunk)| (at, completed(chunk)));
        assert_others_agree(&Save::of(&chunks.collect()).path().join("region"), version);
    }
}

/// A chunk with the other tags that a game always writes, and that these readers need.
fn completed(chunk: Nbt) -> Nbt {
    let never = || Nbt::Raw(4, vec![0; 8]);
    if chunk.get("Level").is_some() {
        return chunk
            .with("Level/Biomes", Nbt::Ints(vec![1; 1024]))
            .with("Level/LastUpdate", never());
    }
    let air = compound([("palette", Nbt::List(vec![compound([("Name", text("minecraft:air"))])]))]);
    let section = |y: i8| {
        let empty = compound([("Y", Nbt::Byte(y)), ("block_states", air.clone())]);
        let section = if y == 0 { chunk.sections()[0].clone() } else { empty };
        section.with("biomes/palette", Nbt::List(vec![text("minecraft:plains")]))
    };
    let sections = Nbt::List((-4..20).map(section).collect());
    let tags = [
        ("sections", sections),
        ("yPos", Nbt::Int(-4)),
        ("LastUpdate", never()),
        ("block_entities", Nbt::List(Vec::new())),
    ];
    tags.into_iter().fold(chunk, |chunk, (key, value)| chunk.with(key, value))
}

#[test]
#[ignore = "needs the samples"]
fn other_readers_find_the_same_blocks_in_every_edited_sample() {
    let scratch = World::without_map();
    for (folder, version) in samples(scratch.scratch()) {
        assert_others_agree(&folder, if version == "1.16" { "1.16.1" } else { version });
    }
}
