//! Subspace maps: 1,024 x 1,024 tiles, after an optional picture.
//!
//! ```text
//! file    [header] record ...
//! header  "BM", u32 offset of the first record, the rest of the picture, eLVL metadata
//! record  u32: x in bits 0-11, y in 12-23, tile in 24-31          all little-endian
//! ```
//!
//! The header is never parsed beyond its offset, so damaged metadata does no harm and comes back.

use std::io;
use std::path::Path;

use voxherd_storage::{Name, text};

/// Tiles along each side of a map.
pub const SIDE: usize = 1024;
/// The largest file that is read. A record for every tile takes 4 MiB.
const MAX_BYTES: usize = 64 << 20;

const MAGIC: &[u8] = b"BM";
const NAME_PREFIX: &str = "subspace:tile_";

/// One map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map {
    header: Vec<u8>,
    /// Row by row; 0 is empty.
    tiles: Vec<u8>,
}

/// A file is not a whole map.
#[derive(Debug, thiserror::Error)]
pub enum LvlError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("the file is cut short in the header of its picture")]
    CutInHeader,
    #[error(
        "the file is cut short: its tiles should start at byte {start}, and it has {len} bytes"
    )]
    CutInPicture { start: usize, len: usize },
    #[error("its header says that the tiles start at byte {0}, which is inside that header")]
    BadStart(usize),
    #[error("the file is cut short: the record at byte {at} has {len} of its 4 bytes")]
    CutInRecord { at: usize, len: usize },
    #[error(
        "the record at byte {at} is out of range: it is for ({x}, {y}), and a map ends at 1023"
    )]
    OutOfRange { at: usize, x: usize, y: usize },
}

impl Default for Map {
    /// No picture and no tiles.
    fn default() -> Map {
        Map { header: Vec::new(), tiles: vec![0; SIDE * SIDE] }
    }
}

impl Map {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Map, LvlError> {
        Map::decode(&text::read_bytes(path, MAX_BYTES)?)
    }

    /// Decodes and checks a file's bytes. The last record for a cell wins.
    pub fn decode(bytes: &[u8]) -> Result<Map, LvlError> {
        if bytes.is_empty() {
            return Err(LvlError::Empty);
        }
        let (header, records) = bytes.split_at(start_of_records(bytes)?);
        let mut map = Map::with_header(header);
        let (records, rest) = records.as_chunks();
        for (&record, at) in records.iter().zip((header.len()..).step_by(4)) {
            let [x, y, tile] = fields(record);
            if x >= SIDE || y >= SIDE {
                return Err(LvlError::OutOfRange { at, x, y });
            }
            map.set(x, y, tile as u8);
        }
        match rest.len() {
            0 => Ok(map),
            len => Err(LvlError::CutInRecord { at: bytes.len() - len, len }),
        }
    }

    /// The header, then one record for each tile, row by row as the editors write them.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = self.header.clone();
        for (x, y, tile) in self.tiles() {
            bytes.extend((x as u32 | (y as u32) << 12 | u32::from(tile) << 24).to_le_bytes());
        }
        // A file of no bytes would pass for one that was cut, so it gets a record of an empty cell.
        bytes.resize(bytes.len().max(4), 0);
        bytes
    }

    /// A map with no tiles, and with what [`Map::header`] gave.
    pub fn with_header(header: &[u8]) -> Map {
        Map { header: header.to_vec(), ..Map::default() }
    }

    /// The picture and the eLVL metadata, as stored. Empty if the map has no picture.
    pub fn header(&self) -> &[u8] {
        &self.header
    }

    /// The tile in a cell; 0 is none.
    pub fn get(&self, x: usize, y: usize) -> u8 {
        self.tiles[y * SIDE..][..SIDE][x]
    }

    /// Sets the tile in a cell.
    pub fn set(&mut self, x: usize, y: usize, tile: u8) {
        self.tiles[y * SIDE..][..SIDE][x] = tile;
    }

    /// x, y and the tile of each cell that is not empty, row by row.
    pub fn tiles(&self) -> impl Iterator<Item = (usize, usize, u8)> {
        let filled = self.tiles.iter().enumerate().filter(|(_, tile)| **tile != 0);
        filled.map(|(index, &tile)| (index % SIDE, index / SIDE, tile))
    }
}

/// Whether a file that begins with `start` is probably a map. One without a picture has no magic
/// number, but few other files begin with records that are all in range.
pub fn is_likely(start: &[u8]) -> bool {
    let mut records = start.as_chunks().0.iter().map(|&record| fields(record));
    start.starts_with(MAGIC)
        || records.clone().all(|[x, y, _]| x < SIDE && y < SIDE) && records.any(|[.., t]| t != 0)
}

/// The node that stands for a tile.
pub fn name_of(tile: u8) -> Name {
    if tile == 0 { "air".into() } else { format!("{NAME_PREFIX}{tile}").into() }
}

/// The tile that a node stands for, if there is one. `ignore` is empty, as `air` is.
pub fn tile_of(name: &Name) -> Option<u8> {
    match str::from_utf8(name.as_bytes()).ok()? {
        "air" | "ignore" => Some(0),
        text => text.strip_prefix(NAME_PREFIX)?.parse().ok().filter(|&tile| name_of(tile) == *name),
    }
}

fn start_of_records(bytes: &[u8]) -> Result<usize, LvlError> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        return Ok(0);
    };
    match u32::from_le_bytes(*rest.first_chunk().ok_or(LvlError::CutInHeader)?) as usize {
        start if start < MAGIC.len() + 4 => Err(LvlError::BadStart(start)),
        start if start > bytes.len() => Err(LvlError::CutInPicture { start, len: bytes.len() }),
        start => Ok(start),
    }
}

fn fields(record: [u8; 4]) -> [usize; 3] {
    let bits = u32::from_le_bytes(record) as usize;
    [bits & 0xfff, bits >> 12 & 0xfff, bits >> 24]
}
