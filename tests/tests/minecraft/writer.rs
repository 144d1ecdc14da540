//! Writes Anvil files, plainly and slowly. It shares nothing with the reader.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};

/// An NBT value.
#[derive(Clone, Debug, PartialEq)]
pub enum Nbt {
    Byte(i8),
    Short(i16),
    Int(i32),
    Bytes(Vec<u8>),
    Text(Vec<u8>),
    List(Vec<Nbt>),
    Compound(Vec<(String, Nbt)>),
    Ints(Vec<i32>),
    Longs(Vec<u64>),
    /// A type and a payload, right or wrong.
    Raw(u8, Vec<u8>),
}

/// The ways in which chunks have been laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// To 1.12. A block is written `ID:DATA`.
    Numeric,
    /// 1.13 to 1.15.
    Spanning,
    /// 1.16 and 1.17.
    Padded,
    /// From 1.18.
    Modern,
    /// From 26.3.
    ShortPalette,
}

/// The blocks of a section, by `y * 256 + z * 16 + x`.
pub type Blocks<'a> = Vec<&'a str>;

pub fn text(text: impl AsRef<[u8]>) -> Nbt {
    Nbt::Text(text.as_ref().to_vec())
}

pub fn compound<'a>(entries: impl IntoIterator<Item = (&'a str, Nbt)>) -> Nbt {
    Nbt::Compound(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

impl Nbt {
    /// The bytes of a file with this as its root.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = vec![self.kind(), 0, 0];
        self.write(&mut out);
        out
    }

    /// Sets what a path such as `sections/0/Y` leads to, adding its last key if need be.
    pub fn with(mut self, path: &str, value: Nbt) -> Nbt {
        let place = path.split('/').fold(&mut self, |tag, step| match tag {
            Nbt::List(items) => &mut items[step.parse::<usize>().unwrap()],
            Nbt::Compound(entries) => {
                let index = entries.iter().position(|entry| entry.0 == step).unwrap_or_else(|| {
                    entries.push((step.to_owned(), compound([])));
                    entries.len() - 1
                });
                &mut entries[index].1
            }
            other => panic!("{other:?} has no {step}"),
        });
        *place = value;
        self
    }

    fn kind(&self) -> u8 {
        match self {
            Nbt::Byte(_) => 1,
            Nbt::Short(_) => 2,
            Nbt::Int(_) => 3,
            Nbt::Bytes(_) => 7,
            Nbt::Text(_) => 8,
            Nbt::List(_) => 9,
            Nbt::Compound(_) => 10,
            Nbt::Ints(_) => 11,
            Nbt::Longs(_) => 12,
            Nbt::Raw(kind, _) => *kind,
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let count = |len: usize| (len as u32).to_be_bytes().into_iter();
        match self {
            Nbt::Byte(value) => out.extend(value.to_be_bytes()),
            Nbt::Short(value) => out.extend(value.to_be_bytes()),
            Nbt::Int(value) => out.extend(value.to_be_bytes()),
            Nbt::Bytes(bytes) => out.extend(count(bytes.len()).chain(bytes.clone())),
            Nbt::Text(bytes) => out.extend(count(bytes.len()).skip(2).chain(bytes.clone())),
            Nbt::Ints(all) => {
                out.extend(count(all.len()).chain(all.iter().flat_map(|n| n.to_be_bytes())))
            }
            Nbt::Longs(all) => {
                out.extend(count(all.len()).chain(all.iter().flat_map(|n| n.to_be_bytes())))
            }
            Nbt::Raw(_, payload) => out.extend(payload),
            Nbt::List(items) => {
                out.push(items.first().map_or(0, Nbt::kind));
                out.extend(count(items.len()));
                items.iter().for_each(|item| item.write(out));
            }
            Nbt::Compound(entries) => {
                for (key, value) in entries {
                    out.push(value.kind());
                    text(key).write(out);
                    value.write(out);
                }
                out.push(0);
            }
        }
    }
}

/// A finished chunk.
pub fn chunk(era: Era, [x, z]: [i32; 2], sections: &BTreeMap<i32, Blocks<'_>>) -> Nbt {
    let sections = Nbt::List(sections.iter().map(|(&y, blocks)| section(era, y, blocks)).collect());
    let place = compound([("xPos", Nbt::Int(x)), ("zPos", Nbt::Int(z))]);
    let old = |level: Nbt| compound([("Level", level.with("Sections", sections.clone()))]);
    let (root, version) = match era {
        Era::Numeric => return old(place.with("TerrainPopulated", Nbt::Byte(1))),
        Era::Spanning => (old(place.with("Status", text("postprocessed"))), 1631),
        Era::Padded => (old(place.with("Status", text("full"))), 2566),
        _ => (place.with("Status", text("minecraft:full")).with("sections", sections), 3955),
    };
    root.with("DataVersion", Nbt::Int(version))
}

fn section(era: Era, y: i32, blocks: &[&str]) -> Nbt {
    let section = compound([("Y", Nbt::Byte(y as i8))]);
    if era == Era::Numeric {
        let number = |block: &str| {
            let (id, data) = block.split_once(':').unwrap_or(("0", "0"));
            [id, data].map(|part| part.parse::<u16>().unwrap())
        };
        let cells = Vec::from_iter(blocks.iter().map(|block| number(block)));
        let nibbles = |of: fn([u16; 2]) -> u16| {
            Nbt::Bytes(cells.chunks(2).map(|two| (of(two[0]) | of(two[1]) << 4) as u8).collect())
        };
        let section = section
            .with("Blocks", Nbt::Bytes(cells.iter().map(|cell| cell[0] as u8).collect()))
            .with("Data", nibbles(|cell| cell[1]));
        let has_high_ids = cells.iter().any(|cell| cell[0] > 255);
        return if has_high_ids {
            section.with("Add", nibbles(|cell| cell[0] >> 8))
        } else {
            section
        };
    }
    let (mut places, mut palette) = (BTreeMap::new(), Vec::new());
    let indices = Vec::from_iter(blocks.iter().map(|&block| {
        *places.entry(block).or_insert_with(|| {
            palette.push(block);
            palette.len() - 1
        })
    }));
    let bits = (4..).find(|bits| palette.len() <= 1 << bits).unwrap();
    let mut words = Vec::new();
    for (cell, index) in indices.into_iter().enumerate() {
        let first = match era {
            Era::Spanning => cell * bits,
            _ => cell / (64 / bits) * 64 + cell % (64 / bits) * bits,
        };
        words.resize((first + bits).div_ceil(64), 0);
        for bit in 0..bits {
            words[(first + bit) / 64] |= ((index >> bit & 1) as u64) << ((first + bit) % 64);
        }
    }
    let is_plain = palette.iter().all(|state| !state.contains('['));
    let entries = Nbt::List(palette.iter().map(|state| entry(era, state, is_plain)).collect());
    match era {
        Era::Spanning | Era::Padded => {
            section.with("Palette", entries).with("BlockStates", Nbt::Longs(words))
        }
        _ if palette.len() == 1 => section.with("block_states/palette", entries),
        _ => section
            .with("block_states", compound([("palette", entries), ("data", Nbt::Longs(words))])),
    }
}

fn entry(era: Era, state: &str, is_plain: bool) -> Nbt {
    let (block, properties) = state.trim_end_matches(']').split_once('[').unwrap_or((state, ""));
    let name =
        text(if block.contains(':') { block.to_owned() } else { format!("minecraft:{block}") });
    // Backwards, so that the reader has to sort them.
    let pairs = properties.rsplit(',').filter_map(|pair| pair.split_once('='));
    let listed = compound(pairs.map(|(key, value)| (key, text(value))));
    match (era, properties) {
        (Era::ShortPalette, _) if is_plain => name,
        (Era::ShortPalette, "") => compound([("", name)]),
        (Era::ShortPalette, _) => compound([("id", name), ("properties", listed)]),
        (_, "") => compound([("Name", name)]),
        _ => compound([("Properties", listed), ("Name", name)]),
    }
}

/// A compression type, and then `plain` compressed in that way.
pub fn compress(kind: u8, plain: &[u8]) -> Vec<u8> {
    let mut out = vec![kind];
    match kind {
        1 => GzEncoder::new(&mut out, Compression::default()).write_all(plain).unwrap(),
        2 => ZlibEncoder::new(&mut out, Compression::default()).write_all(plain).unwrap(),
        3 => out.extend(plain),
        _ => {
            for (index, block) in plain.chunks(1000).chain([&[][..]]).enumerate() {
                // Every other block is stored as it is; the rest are LZ4 with only literals.
                let mut data = Vec::new();
                let is_lz4 = index % 2 == 0 && block.len() >= 15;
                if is_lz4 {
                    data.push(0xf0);
                    data.resize(1 + (block.len() - 15) / 255, 255);
                    data.push(((block.len() - 15) % 255) as u8);
                }
                data.extend(block);
                out.extend(b"LZ4Block");
                out.push(if is_lz4 { 0x26 } else { 0x16 });
                let sum = if block.is_empty() { 0 } else { checksum(block) };
                out.extend(
                    [data.len() as u32, block.len() as u32, sum].map(u32::to_le_bytes).concat(),
                );
                out.extend(data);
            }
        }
    }
    out
}

/// XXH32, as lz4-java seeds and cuts it.
fn checksum(mut data: &[u8]) -> u32 {
    use std::num::Wrapping as W;
    let [p1, p2, p3, p4, p5] = [2654435761u32, 2246822519, 3266489917, 668265263, 374761393].map(W);
    let (seed, len) = (W(0x9747b28c), data.len());
    let turn = |value: W<u32>, by| W(value.0.rotate_left(by));
    let word =
        |data: &mut &[u8]| W(u32::from_le_bytes(data.split_off(..4).unwrap().try_into().unwrap()));
    let mut v = [seed + p1 + p2, seed + p2, seed, seed - p1];
    for lane in 0..len / 16 * 4 {
        v[lane % 4] = turn(v[lane % 4] + word(&mut data) * p2, 13) * p1;
    }
    let lanes = turn(v[0], 1) + turn(v[1], 7) + turn(v[2], 12) + turn(v[3], 18);
    let mut hash = if len >= 16 { lanes } else { seed + p5 } + W(len as u32);
    while data.len() >= 4 {
        hash = turn(hash + word(&mut data) * p3, 17) * p4;
    }
    data.iter().for_each(|&byte| hash = turn(hash + W(byte.into()) * p5, 11) * p1);
    for (shift, prime) in [(15, p2), (13, p3), (16, W(1))] {
        hash = (hash ^ hash >> shift) * prime;
    }
    hash.0 & 0x0fff_ffff
}

/// The name and bytes of each region file that these compressed chunks are in.
pub fn regions(chunks: impl IntoIterator<Item = ([i32; 2], Vec<u8>)>) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for ([x, z], data) in chunks {
        let name = format!("r.{}.{}.mca", x.div_euclid(32), z.div_euclid(32));
        let file = files.entry(name).or_insert_with(|| vec![0; 8192]);
        let (first, sectors) = (file.len() / 4096, (data.len() + 4).div_ceil(4096));
        let slot = (z.rem_euclid(32) * 32 + x.rem_euclid(32)) as usize;
        let entry = (first * 256 + sectors.min(255)) as u32;
        file[slot * 4..][..4].copy_from_slice(&entry.to_be_bytes());
        file.extend((data.len() as u32).to_be_bytes());
        file.extend(data);
        file.resize((first + sectors) * 4096, 0);
    }
    files
}
