//! Minecraft's region files, their four kinds of compression, NBT, and the chunks in that.

#[allow(dead_code, reason = "the tests of Minecraft use the rest")]
#[path = "../../../tests/minecraft/writer.rs"]
pub mod writer;

use std::collections::BTreeMap;

use voxherd_storage::{Area, CellBox};
use voxherd_worlds::minecraft::anvil::{
    Chunk, ChunkError, ChunkPos, MAX_CHUNK_BYTES, Region, RegionPos, Wanted,
};

use super::{MIB, input, within, write};
use writer::{Era, Nbt, compound, compress, text};

const ALL: Wanted = Wanted { light: true, block_entities: true };

/// The input is one part: a chunk's NBT.
pub fn check_chunk(input: &[u8]) -> bool {
    let (plain, pos) = (&input::parts(input)[0], ChunkPos { x: -3, z: 65_000 });
    let decode = |wanted| within(16 * MIB + 64 * plain.len(), || Chunk::decode(plain, pos, wanted));
    let (whole, bare) = (decode(ALL), decode(Wanted::default()));
    assert!(nodes(&whole) == nodes(&bare), "the nodes depend on what else is wanted");
    let Ok(Some(mut chunk)) = whole else {
        return false;
    };
    assert!(chunk.sections.is_sorted_by(|a, b| a.y < b.y));
    assert!(chunk.block_entities.iter().all(|entity| pos.cells().contains(entity.cell)));
    for section in &chunk.sections {
        assert!(section.ids.iter().all(|&id| usize::from(id) < section.names.len()));
        assert!(section.names.iter().all(|name| (1..=1024).contains(&name.as_bytes().len())));
    }
    let corner = pos.section(0).corner();
    chunk.clip(Area::Inside(CellBox::new(corner, corner.offset([3; 3]))));
    assert!(chunk.sections.len() <= 1);
    true
}

/// Each part is a chunk, of which the first byte says how it is stored: 1 to 4 to compress the rest
/// in that way, or else not to touch it. The last part is laid over the start of the file.
pub fn check_region(input: &[u8]) -> bool {
    let mut parts = input::parts(input);
    let table = parts.pop().unwrap();
    parts.truncate(8);
    let stored = parts.iter().map(|part| match part[..] {
        [kind @ 1..=4, ref plain @ ..] => compress(kind, plain),
        _ => part.get(1..).unwrap_or_default().to_vec(),
    });
    let file = writer::regions((0..).map(|x| [x, 0]).zip(stored)).pop_first();
    let mut file = file.map_or(table.clone(), |(_, file)| file);
    file.iter_mut().zip(&table).for_each(|(byte, change)| *byte ^= change);
    file.truncate(if table.len() > 8192 { table.len() } else { usize::MAX });
    write("c.0.0.mcc", parts.last().map_or(&[][..], |part| part.get(2..).unwrap_or_default()));
    let region = Region::open(&write("r.0.0.mca", file), RegionPos::default()).unwrap();

    let mut is_sound = false;
    for pos in region.chunks().take(16) {
        let found = within(4 * MAX_CHUNK_BYTES, || region.chunk(pos, ALL)).unwrap();
        let _ = region.entities(pos).unwrap();
        is_sound |= matches!(found, Ok(Some(_)));
        if let (Some([1..=4, plain @ ..]), []) =
            (parts.get(pos.x as usize).map(|p| &p[..]), &table[..])
        {
            assert!(nodes(&found) == nodes(&Chunk::decode(plain, pos, ALL)), "chunk {pos} differs");
        }
    }
    is_sound
}

/// Or why there are none.
fn nodes(chunk: &Result<Option<Chunk>, ChunkError>) -> impl PartialEq + use<> {
    let sections = chunk.iter().flatten().flat_map(|chunk| chunk.sections.clone());
    (chunk.as_ref().err().cloned(), Vec::from_iter(sections.map(|it| (it.y, it.names, it.ids))))
}

pub fn chunks() -> Vec<Vec<u8>> {
    let eras = [Era::Numeric, Era::Spanning, Era::Padded, Era::Modern, Era::ShortPalette];
    eras.into_iter()
        .flat_map(|era| [3, 20].map(|kinds| input::join(&[&chunk(era, kinds)])))
        .collect()
}

pub fn regions() -> Vec<Vec<u8>> {
    let plain = chunk(Era::Modern, 3);
    let mut seeds = Vec::new();
    for kind in 1..=4 {
        let (wrapped, stored) = ([&[kind], &plain[..]].concat(), compress(kind, &plain));
        let raw = [&[0], &stored[..]].concat();
        seeds.push(input::join(&[&wrapped, &raw, &[]]));
        seeds.push(input::join(&[&[0, kind + 128], &raw, &[0; 12]]));
        seeds.push(input::join(&[&raw, &wrapped, &[0, 0, 1, 0]]));
    }
    seeds
}

/// Two sections with so many kinds of block, light, a chest and a sign.
fn chunk(era: Era, kinds: usize) -> Vec<u8> {
    let (is_old, is_new) = (era == Era::Numeric, matches!(era, Era::Modern | Era::ShortPalette));
    let name = |kind: usize| match is_old {
        true => format!("{}:{}", [64, 175, 54, 26, 53, 300][kind % 6], kind * 9 % 16),
        false if kind.is_multiple_of(2) => format!("block{kind}"),
        false => format!("door[half=lower,n={kind}]"),
    };
    let names = Vec::from_iter((0..kinds).map(name));
    let mut blocks = Vec::from_iter(names.iter().map(String::as_str));
    blocks.resize(4096, if is_old { "0:0" } else { "block0" });
    let sections = BTreeMap::from([(0, blocks), (1, vec![&names[0][..]; 4096])]);

    let at = |x| compound([("x", Nbt::Int(x)), ("y", Nbt::Int(0)), ("z", Nbt::Int(0))]);
    let stack = compound([("id", text("wool")), ("Damage", Nbt::Short(3)), ("Slot", Nbt::Byte(1))]);
    let line = compound([("text", text("a")), ("extra", Nbt::List(vec![text("\u{a7}1b")]))]);
    let entities = Nbt::List(vec![
        at(0).with("Items", Nbt::List(vec![stack.with("tag/RepairCost", Nbt::Int(1))])),
        at(1).with("Text1", text(r#"{"text":"a","extra":[{"translate":"b"},2]}"#)),
        at(2).with("front_text/messages", Nbt::List(vec![line])),
    ]);
    let [light, listed] = match is_new {
        true => ["sections/1/SkyLight", "block_entities"],
        false => ["Level/Sections/1/SkyLight", "Level/TileEntities"],
    };
    let chunk = writer::chunk(era, [0, 0], &sections).with(light, Nbt::Bytes(vec![0x7f; 2048]));
    chunk.with(listed, entities).encode()
}
