//! Luanti's and Sponge's schematics. The fuzzer changes what is inside their compression.

use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use voxherd_worlds::minecraft::SchemFile;
use voxherd_worlds::mts::MtsFile;

use super::anvil::writer::{Nbt, compound, text};
use super::{MIB, input, within};

/// The two parts are the header with the names, and the cells.
pub fn check_mts(input: &[u8]) -> bool {
    let parts = input::parts(input);
    let cells = parts.get(1).map_or(&[][..], |part| part);
    let mut file = ZlibEncoder::new(parts[0].to_vec(), Compression::fast());
    file.write_all(cells).unwrap();
    let read = |bytes: &[u8]| MtsFile::read(Path::new("a.mts"), bytes);
    let file = file.finish().unwrap();
    let Ok(schematic) = within(8 * MIB + 64 * (parts[0].len() + cells.len()), || read(&file))
    else {
        return false;
    };
    let again = schematic.encode();
    assert!(read(&again).unwrap().encode() == again, "it does not read back");
    true
}

pub fn mts_files() -> Vec<Vec<u8>> {
    let file = |version: u8| {
        let layers: &[u8] = if version >= 3 { &[127, 60] } else { &[] };
        let head =
            [b"MTSM\0", &[version, 0, 2, 0, 2, 0, 1][..], layers, b"\0\x02\0\x06ignore\0\x03a:b"];
        input::join(&[&head.concat(), &[0, 0, 0, 1, 0, 1, 0, 0, 0, 255, 127, 9, 0, 1, 2, 3]])
    };
    (1..=4).map(file).collect()
}

/// The one part is its NBT.
pub fn check_schem(input: &[u8]) -> bool {
    let plain = &input::parts(input)[0];
    let mut file = GzEncoder::new(Vec::new(), Compression::fast());
    file.write_all(plain).unwrap();
    let read = |bytes: &[u8]| SchemFile::read(Path::new("a.schem"), bytes);
    let file = file.finish().unwrap();
    let Ok(schematic) = within(8 * MIB + 64 * plain.len(), || read(&file)) else { return false };
    read(&schematic.encode()).expect("it reads back");
    true
}

pub fn schem_files() -> Vec<Vec<u8>> {
    let palette =
        compound([("minecraft:air", Nbt::Int(0)), ("minecraft:chest[facing=east]", Nbt::Int(130))]);
    let data = Nbt::Bytes(vec![0, 130, 1]);
    let chest = compound([("Pos", Nbt::Ints(vec![1, 0, 0])), ("Id", text("minecraft:chest"))]);
    let head = |version| {
        let size = [("Width", 2), ("Height", 1), ("Length", 1)]
            .map(|(key, cells)| (key, Nbt::Short(cells)));
        compound(size).with("Version", Nbt::Int(version))
    };
    let old = |version, key| {
        head(version)
            .with("Palette", palette.clone())
            .with("BlockData", data.clone())
            .with(key, Nbt::List(vec![chest.clone()]))
    };
    let entities = Nbt::List(vec![chest.clone().with("Data/Lock", text("key"))]);
    let blocks = compound([
        ("Palette", palette.clone()),
        ("Data", data.clone()),
        ("BlockEntities", entities),
    ]);
    let files = [
        old(1, "TileEntities"),
        old(2, "BlockEntities"),
        compound([("Schematic", head(3).with("Blocks", blocks))]),
    ];
    files.iter().map(|file| input::join(&[&file.encode()])).collect()
}
