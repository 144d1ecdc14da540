//! Schematics that are cut, too large, or not what they say.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::minecraft::writer::{Nbt, compound, compress};
use crate::schematics::kit::{filled, mts};
use crate::upkeep::kit::refuse;

fn schem(size: [i16; 3], data: &[u8]) -> Nbt {
    let sides = ["Width", "Height", "Length"].into_iter().zip(size.map(Nbt::Short));
    compound(sides)
        .with("Version", Nbt::Int(2))
        .with("Palette/stone", Nbt::Int(0))
        .with("BlockData", Nbt::Bytes(data.into()))
}

fn gzip(nbt: Nbt) -> Vec<u8> {
    compress(1, &nbt.encode())[1..].to_vec()
}

#[test]
fn each_fault_is_named_and_nothing_is_pasted() {
    let cells = |count| vec![(0, 127, 0); count];
    let plain =
        |size: [u16; 3], count| mts(4, size, &vec![127; size[1].into()], &["a:b"], &cells(count));
    let mut bomb = GzEncoder::new(Vec::new(), Compression::fast());
    (0..321).for_each(|_| bomb.write_all(&vec![0; 1 << 20]).unwrap());
    let whole = gzip(schem([2, 1, 1], &[0, 0]));
    let world = filled("air");
    for (name, bytes, cause) in [
        ("a.mts", plain([2, 2, 2], 7), "does not fill"),
        ("a.mts", plain([1000, 100, 1000], 7), "does not fill"),
        ("a.mts", plain([2, 2, 2], 1 << 20), "than its size allows"),
        ("a.mts", plain([30000, 300, 30000], 1), "at most 134217728"),
        ("a.mts", plain([0, 1, 1], 0), "0 x 1 x 1"),
        ("a.mts", mts(5, [1; 3], &[], &[], &[]), "version 5"),
        ("a.mts", mts(4, [1; 3], &[127], &[], &cells(1)), "no name"),
        ("a.schem", gzip(schem([2, 1, 1], &[0])), "does not fill"),
        ("a.schem", gzip(schem([2, 1, 1], &[0, 128])), "does not fill"),
        ("a.schem", gzip(schem([2, 1, 1], &[0; 3])), "than its size allows"),
        ("a.schem", gzip(schem([2, 1, 1], &[0, 7])), "lacks the number 7"),
        ("a.schem", gzip(schem([-1, -1, -1], &[0])), "65535 x"),
        ("a.schem", gzip(schem([1; 3], &[0]).with("Version", Nbt::Int(4))), "version 4"),
        ("a.schem", gzip(schem([1; 3], &[0]).with("Blocks", Nbt::Bytes(vec![1]))), "MCEdit"),
        ("a.schem", whole[..whole.len() - 5].to_vec(), "cut short"),
        ("a.schem", bomb.finish().unwrap(), "320 MiB"),
    ] {
        let file = world.file(name, bytes);
        refuse(&world, &format!("copy WORLD --from {}", file.display()), 1, &[cause]);
    }
    let whole = plain([2, 2, 2], 8);
    for len in 4..whole.len() {
        voxherd!("count", world.file("cut.mts", &whole[..len]))
            .run()
            .exits(1)
            .complains(&["not a valid schematic"]);
    }
}

#[test]
fn a_schematic_is_pasted_and_not_converted() {
    let world = filled("air");
    let file = world.file("a.mts", mts(4, [1; 3], &[127], &["a:b"], &[(0, 127, 0)]));
    let out = world.beside("out");
    voxherd!("convert", file, out.path(), "--to", "luanti")
        .run()
        .exits(2)
        .complains(&["copy WORLD --from"]);
    voxherd!("convert", world.path(), out.path(), "--to", "schem", "--area", "0,0,0:1,1,1")
        .run()
        .exits(2)
        .complains(&["--to mts"]);
    assert!(!out.path().exists());
}
