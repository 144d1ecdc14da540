//! Reads Anvil files, plainly and slowly. It shares nothing with the product.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::ZlibDecoder;
use voxherd_tests::cells::Cell;
use voxherd_tests::{Cells, Pos};

use crate::minecraft::kit::Chunks;
use crate::minecraft::writer::Nbt;

impl Nbt {
    /// Encoding the result gives the same bytes, but for the root's name.
    pub fn decode(mut bytes: &[u8]) -> Nbt {
        let rest = &mut bytes;
        assert_eq!(take(rest, 1), [10]);
        read(8, rest);
        let root = read(10, rest);
        assert!(rest.is_empty());
        root
    }

    /// What a path such as `sections/0/Y` leads to.
    pub fn get(&self, path: &str) -> Option<&Nbt> {
        path.split('/').try_fold(self, |tag, step| match tag {
            Nbt::List(items) => items.get(step.parse::<usize>().ok()?),
            Nbt::Compound(entries) => entries.iter().find(|it| it.0 == step).map(|it| &it.1),
            _ => None,
        })
    }

    pub fn list(&self, path: &str) -> &[Nbt] {
        if let Some(Nbt::List(items)) = self.get(path) { items } else { &[] }
    }

    pub fn int(&self, path: &str) -> Option<i32> {
        match *self.get(path)? {
            Nbt::Byte(value) => Some(value.into()),
            Nbt::Short(value) => Some(value.into()),
            Nbt::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<String> {
        if let Nbt::Text(bytes) = self { String::from_utf8(bytes.clone()).ok() } else { None }
    }

    /// Of a chunk: the compound with its land.
    pub fn land(&self) -> &Nbt {
        self.get("Level").unwrap_or(self)
    }

    pub fn sections(&self) -> &[Nbt] {
        self.list(if self.get("Level").is_some() { "Level/Sections" } else { "sections" })
    }

    pub fn block_entities(&self) -> &[Nbt] {
        self.list(if self.get("Level").is_some() { "Level/TileEntities" } else { "block_entities" })
    }

    pub fn is_full(&self) -> bool {
        self.land().get("Status").and_then(Nbt::text).is_some_and(|it| it.ends_with("full"))
    }

    pub fn cell(&self) -> Pos {
        ["x", "y", "z"].map(|key| self.int(key).unwrap())
    }
}

fn take<'a>(rest: &mut &'a [u8], count: usize) -> &'a [u8] {
    rest.split_off(..count).unwrap()
}

fn number(rest: &mut &[u8], bytes: usize) -> u64 {
    take(rest, bytes).iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

fn read(kind: u8, rest: &mut &[u8]) -> Nbt {
    let start = *rest;
    match kind {
        1 => Nbt::Byte(number(rest, 1) as i8),
        2 => Nbt::Short(number(rest, 2) as i16),
        3 => Nbt::Int(number(rest, 4) as i32),
        4..=6 => Nbt::Raw(kind, take(rest, if kind == 5 { 4 } else { 8 }).to_vec()),
        7 => Nbt::Bytes((0..number(rest, 4)).map(|_| number(rest, 1) as u8).collect()),
        8 => Nbt::Text((0..number(rest, 2)).map(|_| number(rest, 1) as u8).collect()),
        9 => match [1, 4].map(|bytes| number(rest, bytes)) {
            [1..=12, 0] => Nbt::Raw(9, start[..5].to_vec()),
            [kind, count] => Nbt::List((0..count).map(|_| read(kind as u8, rest)).collect()),
        },
        10 => {
            let mut entries = Vec::new();
            while let kind @ 1.. = number(rest, 1) as u8 {
                entries.push((read(8, rest).text().unwrap(), read(kind, rest)));
            }
            Nbt::Compound(entries)
        }
        11 => Nbt::Ints((0..number(rest, 4)).map(|_| number(rest, 4) as i32).collect()),
        12 => Nbt::Longs((0..number(rest, 4)).map(|_| number(rest, 8)).collect()),
        _ => panic!("{kind} is no type"),
    }
}

/// Each chunk in a folder of regions: its type of compression, and its data.
pub fn stored(folder: &Path) -> BTreeMap<[i32; 2], Vec<u8>> {
    let mut chunks = BTreeMap::new();
    for path in fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let ["r", x, z, "mca"] = name.split('.').collect::<Vec<_>>()[..] else { continue };
        let [x, z] = [x, z].map(|part| part.parse::<i32>().unwrap() * 32);
        let file = fs::read(&path).unwrap();
        assert_eq!(file.len() % 4096, 0, "{name} is not padded");
        let mut used = BTreeSet::from([0, 1]);
        for (slot, mut entry) in (0..1024).zip(file.chunks(4)).filter(|(_, entry)| *entry != [0; 4])
        {
            let [first, count] = [3, 1].map(|bytes| number(&mut entry, bytes) as usize);
            assert!(
                (first..first + count).all(|sector| used.insert(sector)),
                "sectors are shared in {name}"
            );
            let sectors = &mut &file[first * 4096..][..count * 4096];
            let length = number(sectors, 4) as usize;
            let mut data = take(sectors, length).to_vec();
            let at = [x + slot % 32, z + slot / 32];
            if data[0] >= 128 {
                data = vec![data[0] - 128];
                data.extend(fs::read(folder.join(format!("c.{}.{}.mcc", at[0], at[1]))).unwrap());
            }
            chunks.insert(at, data);
        }
    }
    chunks
}

pub fn inflate(data: &[u8]) -> Nbt {
    assert_eq!(data[0], 2);
    let mut plain = Vec::new();
    ZlibDecoder::new(&data[1..]).read_to_end(&mut plain).unwrap();
    Nbt::decode(&plain)
}

pub fn chunks(folder: &Path) -> Chunks {
    stored(folder).iter().map(|(&at, data)| (at, inflate(data))).collect()
}

/// The cells of a finished chunk, from y = 0 to 255, or from -64 to 319 if it begins there.
pub fn cells([x, z]: [i32; 2], chunk: &Nbt) -> Cells {
    let mut cells = Cells::default();
    let heights = if chunk.int("yPos") == Some(-4) { -4..20 } else { 0..16 };
    for y in heights.filter(|_| chunk.is_full()) {
        let section = chunk.sections().iter().find(|section| section.int("Y") == Some(y));
        let blocks = section.and_then(|section| blocks(section, chunk.int("DataVersion").unwrap()));
        let blocks = blocks.unwrap_or_else(|| vec![Cell::new("air"); 4096]);
        let place =
            |index: i32| [x * 16 + index % 16, y * 16 + index / 256, z * 16 + index / 16 % 16];
        cells.extend((0..).map(place).zip(blocks));
    }
    cells
}

/// It takes only the width and the length that the game itself would write.
pub fn blocks(section: &Nbt, version: i32) -> Option<Vec<Cell>> {
    let is_nested = section.get("block_states").is_some();
    let keys = if is_nested {
        ["block_states/palette", "block_states/data"]
    } else {
        ["Palette", "BlockStates"]
    };
    section.get(keys[0])?;
    let palette =
        Vec::from_iter(section.list(keys[0]).iter().map(|entry| Cell::new(&state(entry))));
    if is_nested && palette.len() == 1 {
        assert!(section.get(keys[1]).is_none());
        return Some(vec![palette[0].clone(); 4096]);
    }
    let Some(Nbt::Longs(words)) = section.get(keys[1]) else { panic!("a section has no indices") };
    let bits = (4..).find(|bits| palette.len() <= 1 << bits).unwrap();
    let first_bit = |cell: usize| {
        if version < 2527 {
            cell * bits
        } else {
            cell / (64 / bits) * 64 + cell % (64 / bits) * bits
        }
    };
    assert_eq!(words.len(), (first_bit(4095) + bits).div_ceil(64));
    let bit = |at: usize| (words[at / 64] >> (at % 64) & 1) as usize;
    let index = |cell| (0..bits).map(|place| bit(first_bit(cell) + place) << place).sum::<usize>();
    Some((0..4096).map(|cell| palette[index(cell)].clone()).collect())
}

fn state(entry: &Nbt) -> String {
    let name =
        ["Name", "id", ""].iter().find_map(|key| entry.get(key)).unwrap_or(entry).text().unwrap();
    match entry.get("Properties").or(entry.get("properties")) {
        Some(Nbt::Compound(listed)) => {
            let pairs =
                BTreeMap::from_iter(listed.iter().map(|(key, value)| (key, value.text().unwrap())));
            let pairs = Vec::from_iter(pairs.iter().map(|(key, value)| format!("{key}={value}")));
            format!("{name}[{}]", pairs.join(","))
        }
        _ if name == "minecraft:air" => "air".to_owned(),
        _ => name,
    }
}
