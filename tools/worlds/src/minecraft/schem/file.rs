//! The bytes of a Sponge schematic: gzip, and in that NBT.
//!
//! ```text
//! 1, 2  Width, Height, Length; Palette, BlockData, and TileEntities (1) or BlockEntities (2)
//! 3     Schematic.{Width, Height, Length; Blocks.{Palette, Data, BlockEntities}}
//! ```
//!
//! The data has each cell's number in the palette as a varint, x fastest and y slowest. A block
//! entity has `Pos` and `Id`, and its other tags beside those or, in version 3, under `Data`.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use voxherd::{CellPos, Name};
use voxherd_storage::codec::{Reader, Writer};

use crate::JobError;
use crate::minecraft::anvil::nbt::Tag;
use crate::minecraft::anvil::nbt_writer::NbtWriter;
use crate::minecraft::anvil::{full_name, stored_name};
use crate::schematic::{Grid, bounds, cell_count, damaged};

/// Two bytes for each cell of the largest schematic, and room for its other tags.
const MAX_BYTES: u64 = 320 << 20;
/// The tags that are written anew.
const OWN: [&[u8]; 10] = [
    b"Version",
    b"Width",
    b"Height",
    b"Length",
    b"PaletteMax",
    b"Palette",
    b"BlockData",
    b"TileEntities",
    b"BlockEntities",
    b"Blocks",
];

pub struct SchemFile {
    pub(super) grid: Grid,
    /// Each as a chunk has it.
    pub(super) block_entities: BTreeMap<CellPos, Vec<u8>>,
    pub(super) header: Header,
}

#[derive(Clone)]
pub(super) struct Header {
    pub(super) version: i32,
    /// A compound with all other tags, such as `DataVersion`, `Metadata` and `Entities`.
    pub(super) others: Vec<u8>,
    /// The block entities that lie in none of its cells, as they are stored.
    strays: Vec<Vec<u8>>,
}

impl Header {
    pub(super) fn new(version: u8, game_version: i32) -> Header {
        let others = NbtWriter::default()
            .int(b"DataVersion", game_version)
            .ints(b"Offset", &[0; 3])
            .finish();
        Header { version: version.into(), others, strays: Vec::new() }
    }

    pub(super) fn game_version(&self) -> Option<i32> {
        Tag::compound(&self.others).get("DataVersion").int()
    }
}

impl SchemFile {
    /// `path` names it in messages.
    pub fn read(path: &Path, input: impl Read) -> Result<SchemFile, JobError> {
        let mut plain = Vec::new();
        match GzDecoder::new(input).take(MAX_BYTES + 1).read_to_end(&mut plain) {
            Ok(bytes) if bytes as u64 > MAX_BYTES => {
                return Err(damaged(path, "it unpacks to more than the limit of 320 MiB"));
            }
            read => read.map_err(|error| {
                damaged(path, format!("the file is cut short or corrupt ({error})"))
            })?,
        };
        let root = Tag::root(&plain).map_err(|error| damaged(path, error))?;
        let root = root.get("Schematic").or(root);
        let [version, width, height, length, blocks, old_data] =
            root.fields(["Version", "Width", "Height", "Length", "Blocks", "BlockData"]);
        let version = version.int().unwrap_or(1);
        if blocks.bytes().is_some() {
            return Err(damaged(
                path,
                "it has MCEdit's old format; save it again with WorldEdit 7",
            ));
        } else if !(1..=3).contains(&version) {
            return Err(damaged(
                path,
                format!("it has version {version}, and only 1 to 3 are known"),
            ));
        }
        let side = |tag: Tag<'_>| tag.int().map(|cells| u64::from(cells as u16));
        let (Some(width), Some(height), Some(length)) = (side(width), side(height), side(length))
        else {
            return Err(damaged(path, "it has no Width, Height or Length"));
        };
        let home = if version == 3 { blocks } else { root };
        let [palette, data, entities, old_entities] =
            home.fields(["Palette", "Data", "BlockEntities", "TileEntities"]);
        let grid = read_cells(path, [width, height, length], palette, old_data.or(data))?;

        let mut block_entities = BTreeMap::new();
        let mut strays = Vec::new();
        for entity in entities.or(old_entities).items() {
            let cell = match entity.get("Pos").ints() {
                Some(&[x, y, z]) => Some(CellPos::from([x, y, z].map(i32::from_be_bytes))),
                _ => None,
            };
            match cell.filter(|&cell| bounds(grid.size).contains(cell)) {
                Some(cell) => drop(block_entities.insert(cell, as_in_chunk(entity, cell, version))),
                None => strays.extend(entity.is_compound().then(|| entity.payload.to_vec())),
            }
        }
        let mut others = NbtWriter::default();
        for (name, tag) in root.entries().filter(|(name, _)| !OWN.contains(name)) {
            others.copy(name, tag);
        }
        Ok(SchemFile {
            grid,
            block_entities,
            header: Header { version, others: others.finish(), strays },
        })
    }

    pub fn encode(mut self) -> Vec<u8> {
        let Header { version, others, strays } = &self.header;
        let mut out = NbtWriter::default();
        if *version == 3 {
            out.begin(b"");
        }
        out.begin(b"Schematic").int(b"Version", *version);
        for (name, tag) in Tag::compound(others).entries() {
            out.copy(name, tag);
        }
        for (name, side) in [&b"Width"[..], b"Height", b"Length"].into_iter().zip(self.grid.size) {
            out.short(name, side as u16);
        }
        let (palette, data) = write_cells(&mut self.grid);
        if *version == 3 {
            out.begin(b"Blocks")
        } else {
            out.int(b"PaletteMax", palette.len() as i32)
        };
        out.begin(b"Palette");
        for (state, number) in palette.iter().zip(0..) {
            out.int(&full_name(state), number);
        }
        out.end().bytes(if *version == 3 { b"Data" } else { b"BlockData" }, &data);
        let entities = self.block_entities.iter().map(|(&cell, it)| as_in_file(it, cell, *version));
        let entities = Vec::from_iter(entities.chain(strays.iter().cloned()));
        out.compounds(if *version == 1 { b"TileEntities" } else { b"BlockEntities" }, &entities);
        if *version == 3 {
            out.end().end();
        }
        let mut file = GzEncoder::new(Vec::new(), Compression::default());
        file.write_all(&out.finish())
            .and_then(|()| file.finish())
            .expect("a vector takes all bytes")
    }
}

/// The start of each row along x, in the order of the file.
fn rows([width, height, length]: [usize; 3]) -> impl Iterator<Item = usize> {
    (0..height).flat_map(move |y| (0..length).map(move |z| (z * height + y) * width))
}

fn read_cells(
    path: &Path,
    size: [u64; 3],
    palette: Tag<'_>,
    data: Tag<'_>,
) -> Result<Grid, JobError> {
    const UNFILLED: &str = "its data does not fill its size";
    let data = data.bytes().filter(|_| palette.is_compound());
    let data = data.ok_or_else(|| damaged(path, "it has no palette or no data of blocks"))?;
    if data.len() < cell_count(size)? {
        return Err(damaged(path, UNFILLED));
    }
    let mut grid = Grid::new(size)?;
    let mut ids = HashMap::default();
    for (state, number) in palette.entries() {
        let number = number
            .int()
            .ok_or_else(|| damaged(path, "its palette holds something that is not a number"))?;
        ids.insert(number as u64, grid.names.register(stored_name(&Name::from(state)))?.0);
    }
    let mut reader = Reader(data);
    for start in rows(grid.size) {
        for id in &mut grid.ids[start..][..grid.size[0]] {
            let number = reader.number().ok_or_else(|| damaged(path, UNFILLED))?;
            *id = *ids
                .get(&number)
                .ok_or_else(|| damaged(path, format!("its palette lacks the number {number}")))?;
        }
    }
    if reader.is_empty() {
        Ok(grid)
    } else {
        Err(damaged(path, "it has more data than its size allows"))
    }
}

fn write_cells(grid: &mut Grid) -> (Vec<Name>, Vec<u8>) {
    // A user may have spelt one state in several ways.
    let mut palette = Vec::new();
    let mut known = HashMap::default();
    let number_of = |name: &Name| {
        *known.entry(stored_name(name)).or_insert_with_key(|state| {
            palette.push(state.clone());
            palette.len() as u64 - 1
        })
    };
    let numbers = Vec::from_iter(grid.renumber().iter().map(number_of));
    let mut data = Writer::default();
    for &id in rows(grid.size).flat_map(|start| &grid.ids[start..][..grid.size[0]]) {
        data.number(numbers[usize::from(id)]);
    }
    (palette, data.0)
}

fn as_in_chunk(entity: Tag<'_>, cell: CellPos, version: i32) -> Vec<u8> {
    let mut out = NbtWriter::default();
    out.int(b"x", cell.x).int(b"y", cell.y).int(b"z", cell.z);
    let tags = if version == 3 { entity.get("Data") } else { entity };
    if let Some(id) = entity.get("Id").or(tags.get("id")).string() {
        out.string(b"id", id);
    }
    for (name, tag) in tags.entries() {
        if !matches!(name, b"Pos" | b"Id" | b"ContentVersion" | b"id" | b"x" | b"y" | b"z") {
            out.copy(name, tag);
        }
    }
    out.finish()
}

fn as_in_file(payload: &[u8], cell: CellPos, version: i32) -> Vec<u8> {
    let entity = Tag::compound(payload);
    let mut out = NbtWriter::default();
    out.ints(b"Pos", &cell.to_array()).string(b"Id", entity.get("id").string().unwrap_or_default());
    match version {
        1 => out.int(b"ContentVersion", 0),
        3 => out.begin(b"Data"),
        _ => &mut out,
    };
    for (name, tag) in
        entity.entries().filter(|(name, _)| !matches!(*name, b"id" | b"x" | b"y" | b"z"))
    {
        out.copy(name, tag);
    }
    if version == 3 {
        out.end();
    }
    out.finish()
}
