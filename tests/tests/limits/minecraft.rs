//! Minecraft's chunks.

use crate::minecraft::writer;

use std::path::PathBuf;

use voxherd_tests::{World, voxherd};

use crate::limits::{MIB, capped, is_taken};
use writer::{Era, Nbt, compress, text};

/// A chunk with one section of stone.
pub fn chunk() -> Nbt {
    writer::chunk(Era::Modern, [0, 0], &[(0, vec!["stone"; 4096])].into())
}

/// A region file with this one chunk.
pub fn region(world: &World, chunk: &Nbt) -> PathBuf {
    region_of(world, 2, chunk)
}

fn region_of(world: &World, compression: u8, chunk: &Nbt) -> PathBuf {
    let stored = compress(compression, &chunk.encode());
    let (name, bytes) = writer::regions([([0, 0], stored)]).pop_first().unwrap();
    world.file(&name, bytes)
}

/// The chunk of that size is converted, and the next is passed over.
#[track_caller]
fn assert_limit(limit: usize, cause: &str, compression: u8, chunk: impl Fn(usize) -> Nbt) {
    let world = World::without_map();
    let convert = |size: usize| {
        let (region, out) = (region_of(&world, compression, &chunk(size)), size.to_string());
        voxherd!("convert", region, world.scratch().join(out), "--to", "luanti")
    };
    is_taken(convert(limit));
    capped(convert(limit + 1)).exits(3).says(&[cause]);
}

#[test]
fn a_chunk_has_32_mebibytes() {
    let filled = |bytes| chunk().with("filler", Nbt::Bytes(vec![0; bytes]));
    let rest = filled(0).encode().len();
    for compression in 1..=3 {
        assert_limit(32 * MIB, "32 MiB", compression, |bytes| filled(bytes - rest));
    }
}

#[test]
fn tags_nest_512_deep() {
    let lists = |depth: usize| [[9, 0, 0, 0, 1].repeat(depth - 1), vec![0; 5]].concat();
    assert_limit(512, "512", 2, |depth| chunk().with("deep", Nbt::Raw(9, lists(depth - 1))));
}

#[test]
fn a_section_has_8192_names_of_1024_bytes_and_lies_under_2048() {
    let palette = |names| chunk().with("sections/0/block_states/palette", Nbt::List(names));
    assert_limit(8192, "8193 entries", 2, |count| {
        let names = palette((0..count).map(|index| text(format!("block{index}"))).collect());
        names.with("sections/0/block_states/data", Nbt::Longs(vec![0; 1024]))
    });
    assert_limit(1024, "1,024", 2, |bytes| {
        palette(vec![text(format!("a:{}", "b".repeat(bytes - 2)))])
    });
    for sign in [|y| y, |y| -y - 1] as [fn(i32) -> i32; 2] {
        let at = |y| chunk().with("sections/0/Y", Nbt::Int(sign(y as i32)));
        assert_limit(127, "beyond the heights", 2, at);
    }
}

/// Each cell gets an inventory, so these few bytes become more than the cap.
#[test]
#[ignore = "slow"]
fn chunks_of_nothing_but_chests_are_converted() {
    let sections = (-4..36).map(|y| (y, vec!["chest"; 4096])).collect();
    let stored = compress(2, &writer::chunk(Era::Modern, [0, 0], &sections).encode());
    let world = World::without_map();
    let chunks = (0..25).map(|index| ([3 + index % 5, 2 + index / 5], stored.clone()));
    let (name, bytes) = writer::regions(chunks).pop_first().unwrap();
    let (region, out) = (world.file(&name, bytes), world.scratch().join("out"));
    is_taken(voxherd!("convert", region, out, "--to", "luanti"));
}
