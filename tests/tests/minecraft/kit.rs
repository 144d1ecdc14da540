//! Minecraft worlds in a scratch folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use voxherd_tests::cells::between;
use voxherd_tests::run::Run;
use voxherd_tests::{Pos, World, voxherd};

use crate::minecraft::writer::{self, Blocks, Era, Nbt, compound, compress, text};

/// The blocks of a world that are not air.
#[derive(Clone, Default)]
pub struct Build(pub BTreeMap<Pos, String>);

/// Chunks by their x and z.
pub type Chunks = BTreeMap<[i32; 2], Nbt>;

/// A world's folder.
pub struct Save(World);

impl Build {
    pub fn set(&mut self, cell: Pos, block: &str) -> &mut Build {
        match block {
            "air" => self.0.remove(&cell),
            _ => self.0.insert(cell, block.to_owned()),
        };
        self
    }

    pub fn fill(&mut self, min: Pos, max: Pos, block: &str) -> &mut Build {
        between(min, max).fold(self, |build, cell| build.set(cell, block))
    }

    pub fn chunks(&self, era: Era) -> Chunks {
        let mut columns = BTreeMap::<[i32; 2], BTreeMap<i32, Blocks<'_>>>::new();
        for (&[x, y, z], block) in &self.0 {
            let sections = columns.entry([x >> 4, z >> 4]).or_default();
            let blocks = sections.entry(y >> 4).or_insert_with(|| vec!["air"; 4096]);
            blocks[((y & 15) * 256 + (z & 15) * 16 + (x & 15)) as usize] = block;
        }
        columns.iter().map(|(&at, sections)| (at, writer::chunk(era, at, sections))).collect()
    }

    /// How many cells hold each block, by the names that voxherd gives them.
    pub fn census(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        self.0
            .values()
            .for_each(|block| *counts.entry(format!("minecraft:{block}")).or_default() += 1);
        counts
    }
}

/// The layouts that can be edited.
pub const EDITABLE: [Era; 4] = [Era::Spanning, Era::Padded, Era::Modern, Era::ShortPalette];

/// The chunks of a build as a game from 1.14 on saves them: with light, heightmaps and a mod's tags.
pub fn played(build: &Build, era: Era) -> Chunks {
    let play = |mut chunk: Nbt| {
        let (land, sections) =
            if chunk.get("Level").is_some() { ("Level/", "Sections") } else { ("", "sections") };
        if era == Era::Spanning {
            chunk = chunk.with("DataVersion", Nbt::Int(2230)).with("Level/Status", text("full"));
        }
        for index in 0..chunk.list(&format!("{land}{sections}")).len() {
            for (key, value) in [
                ("SkyLight", Nbt::Bytes(vec![255; 2048])),
                ("mod:aura", Nbt::Short(7)),
                ("BlockLight", Nbt::Bytes(vec![0; 2048])),
                ("starlight.skylight_state", Nbt::Int(2)),
            ] {
                chunk = chunk.with(&format!("{land}{sections}/{index}/{key}"), value);
            }
        }
        let tags = [
            ("isLightOn", Nbt::Byte(1)),
            ("starlight.light_version", Nbt::Int(9)),
            ("Heightmaps/WORLD_SURFACE", Nbt::Longs(vec![0; 37])),
            ("mod:data/odd", text(b"\xff\xc0")),
            ("InhabitedTime", Nbt::Raw(4, vec![0; 8])),
        ];
        tags.into_iter()
            .fold(chunk, |chunk, (key, value)| chunk.with(&format!("{land}{key}"), value))
    };
    build.chunks(era).into_iter().map(|(at, chunk)| (at, play(chunk))).collect()
}

/// A floor of stone at y = 3, so many chunks along x and z.
pub fn floor(chunks: [i32; 2]) -> Build {
    Build::default().fill([0, 3, 0], [chunks[0] * 16 - 1, 3, chunks[1] * 16 - 1], "stone").clone()
}

/// The block entity of a chest with one stack.
pub fn chest(cell: Pos, item: &str, count: i32) -> Nbt {
    entity(cell)
        .with("id", text("minecraft:chest"))
        .with("Items", Nbt::List(vec![stack(0, item, count)]))
}

/// A chunk's points of interest, all in the section at y = 0.
pub fn points(cells: &[Pos]) -> Nbt {
    let records = cells.iter().map(|cell| compound([("pos", Nbt::Ints(cell.to_vec()))])).collect();
    let section = |records| compound([("Valid", Nbt::Byte(1)), ("Records", Nbt::List(records))]);
    compound([("Sections", compound([("0", section(records)), ("5", section(Vec::new()))]))])
}

/// A modern chunk with one stone at its corner.
pub fn stone_chunk([x, z]: [i32; 2]) -> Nbt {
    Build::default().set([x * 16, 0, z * 16], "stone").chunks(Era::Modern).pop_first().unwrap().1
}

/// Where one of Minecraft's cells is in Luanti.
pub fn turned([x, y, z]: Pos) -> Pos {
    [x, y - 64, -z - 1]
}

/// A block entity.
pub fn entity([x, y, z]: Pos) -> Nbt {
    compound([("x", Nbt::Int(x)), ("y", Nbt::Int(y)), ("z", Nbt::Int(z))])
}

/// A stack, as it is saved from 1.20.5 on.
pub fn stack(slot: i8, item: &str, count: i32) -> Nbt {
    let id = text(format!("minecraft:{item}"));
    compound([("Slot", Nbt::Byte(slot)), ("id", id), ("count", Nbt::Int(count))])
}

/// Sets a tag of one chunk.
pub fn set_tag(chunks: &mut Chunks, at: [i32; 2], path: &str, value: Nbt) {
    let chunk = chunks.remove(&at).unwrap();
    chunks.insert(at, chunk.with(path, value));
}

impl Save {
    pub fn empty() -> Save {
        let folder = World::without_map().beside("save");
        fs::create_dir(folder.path()).unwrap();
        Save(folder)
    }

    pub fn of(chunks: &Chunks) -> Save {
        let save = Save::empty();
        save.add("region", chunks);
        save
    }

    /// Writes region files into one of its folders.
    pub fn add(&self, folder: &str, chunks: &Chunks) {
        self.add_stored(folder, chunks.iter().map(|(&at, nbt)| (at, compress(2, &nbt.encode()))));
    }

    pub fn add_stored(&self, folder: &str, chunks: impl IntoIterator<Item = ([i32; 2], Vec<u8>)>) {
        for (name, bytes) in writer::regions(chunks) {
            self.file(&format!("{folder}/{name}"), bytes);
        }
    }

    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Writes a `level.dat` with this as its `Data`.
    pub fn level(&self, data: Nbt) {
        self.file("level.dat", &compress(1, &compound([("Data", data)]).encode())[1..]);
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn world(&self) -> &World {
        &self.0
    }

    /// A place for an output.
    pub fn beside(&self, name: &str) -> World {
        self.0.beside(name)
    }

    /// Converts it to a Luanti world of this name, and gives that and the report.
    #[track_caller]
    pub fn to_luanti(&self, name: &str, more: &[&str]) -> (World, Value) {
        let world = self.beside(name);
        let report =
            voxherd!("convert", self.path(), world.path(), "--to", "luanti").args(more).json();
        (world, report)
    }
}

/// The name in every cell that is not air.
pub fn found(world: &Path, more: &[&str]) -> BTreeMap<Pos, String> {
    let listing = voxherd!("find", world, "*:*").args(more).run().exits(0).stdout;
    let hit = |line: &str| {
        let (cell, name) = line.split_once(' ').unwrap();
        let cell = Vec::from_iter(cell.split(',').map(|part| part.parse().unwrap()));
        (cell.try_into().unwrap(), name.replace("minecraft:", ""))
    };
    listing.lines().map(hit).collect()
}

/// The width, height and RGB pixels of a world's picture.
pub fn picture(world: &Path, more: &[&str]) -> (usize, usize, Vec<[u8; 3]>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.png");
    voxherd!("render", world, "-o", path).args(more).json();
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(fs::read(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    (frame.width as usize, frame.height as usize, bytes.as_chunks().0.to_vec())
}
