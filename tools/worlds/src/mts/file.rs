//! The bytes of an `.mts`. All numbers are big-endian.
//!
//! ```text
//! "MTSM", u16 version, 3 x u16 size, [from version 3: u8 chance of each layer], u16 count, names
//! zlib(u16 node of each cell, u8 chance of each, u8 param2 of each), x fastest and z slowest
//! ```
//!
//! In version 4 a chance runs from 0, never, to 127, always. Its top bit forces the node in.

use std::io::{BufRead, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;
use voxherd::{Name, NameTable, NodeId};

use crate::JobError;
use crate::schematic::{Grid, cell_count, damaged};

pub(super) const MAGIC: &[u8] = b"MTSM";
pub(super) const ALWAYS: u8 = 127;
/// In a cell's chance: it replaces any node, and not only air.
pub const FORCED: u8 = 128;

const VERSION: u16 = 4;
const CUT_SHORT: &str = "the file is cut short";
/// A name has at most 64 KiB, and no game has names of this many bytes in all.
const MAX_NAMES_BYTES: usize = 16 << 20;

/// With the chances as version 4 has them.
pub struct MtsFile {
    pub(super) grid: Grid,
    pub(super) layer_chances: Vec<u8>,
    pub(super) chances: Vec<u8>,
    pub(super) param2: Vec<u8>,
}

/// The version, and the cells along each axis.
pub(super) fn read_header(path: &Path, input: &mut impl Read) -> Result<(u16, [u64; 3]), JobError> {
    let header = exactly(path, input, 12)?;
    let [version, x, y, z] =
        [4, 6, 8, 10].map(|at| u16::from_be_bytes([header[at], header[at + 1]]));
    if !header.starts_with(MAGIC) {
        return Err(damaged(path, "it does not begin with MTSM"));
    } else if !(1..=VERSION).contains(&version) {
        return Err(damaged(path, format!("it has version {version}, and only 1 to 4 are known")));
    }
    let size = [x, y, z].map(u64::from);
    cell_count(size)?;
    Ok((version, size))
}

/// Beyond a little, memory is taken only for bytes that are there.
fn exactly(path: &Path, input: &mut impl Read, count: usize) -> Result<Vec<u8>, JobError> {
    let mut bytes = Vec::with_capacity(count.min(1 << 16));
    match input.take(count as u64).read_to_end(&mut bytes) {
        Ok(found) if found == count => Ok(bytes),
        Ok(_) => Err(damaged(path, format!("{CUT_SHORT}, or its data does not fill its size"))),
        Err(error) => Err(damaged(path, format!("{CUT_SHORT}, or its data is corrupt ({error})"))),
    }
}

fn short(path: &Path, input: &mut impl Read) -> Result<usize, JobError> {
    exactly(path, input, 2).map(|bytes| u16::from_be_bytes([bytes[0], bytes[1]]).into())
}

/// Each cell's node, by its id in `table`; and whether any has no name. It is read in pieces that stay in
/// the cache.
fn read_ids(
    path: &Path,
    body: &mut impl Read,
    cells: usize,
    names: &[Name],
    table: &NameTable,
) -> Result<(Vec<u16>, bool), JobError> {
    const PIECE: usize = 1 << 15;
    let mut by_stored = Box::new([0; 1 << 16]);
    for (id, name) in by_stored.iter_mut().zip(names) {
        *id = table.register(name)?.0;
    }
    let mut ids = Vec::new();
    let mut highest = 0;
    while ids.len() < cells {
        let piece = exactly(path, body, 2 * PIECE.min(cells - ids.len()))?;
        let stored = piece.as_chunks().0.iter().map(|bytes| u16::from_be_bytes(*bytes));
        highest = stored.clone().fold(highest, u16::max);
        ids.extend(stored.map(|id| by_stored[usize::from(id)]));
    }
    Ok((ids, usize::from(highest) >= names.len()))
}

impl MtsFile {
    /// `path` names it in messages.
    pub fn read(path: &Path, mut input: impl BufRead) -> Result<MtsFile, JobError> {
        let input = &mut input;
        let (version, size) = read_header(path, input)?;
        let height = size[1] as usize;
        let mut layer_chances =
            if version >= 3 { exactly(path, input, height)? } else { vec![u8::MAX; height] };
        let mut names = Vec::new();
        let mut name_bytes = 0;
        for _ in 0..short(path, input)? {
            let len = short(path, input)?;
            name_bytes += len;
            if name_bytes > MAX_NAMES_BYTES {
                return Err(damaged(path, "its names take more than the limit of 16 MiB"));
            }
            names.push(Name::from(&exactly(path, input, len)?));
        }

        let cells = cell_count(size)?;
        let body = &mut ZlibDecoder::new(input);
        let table = NameTable::default();
        let (ids, has_nameless) = read_ids(path, body, cells, &names, &table)?;
        let mut chances = exactly(path, body, cells)?;
        let param2 = exactly(path, body, cells)?;
        if !body.read(&mut [0]).is_ok_and(|more| more == 0) {
            return Err(damaged(path, "its data is corrupt, or longer than its size allows"));
        }
        let mut grid = Grid { size: size.map(|side| side as usize), names: table, ids };
        if has_nameless {
            return Err(damaged(path, "a cell holds a node that has no name"));
        }

        if version == 1 {
            for (chance, &id) in chances.iter_mut().zip(&grid.ids) {
                *chance = if id == NodeId::IGNORE.0 {
                    0
                } else {
                    Some(*chance).filter(|&it| it > 0).unwrap_or(u8::MAX)
                };
            }
        }
        if version < 4 {
            layer_chances.iter_mut().chain(&mut chances).for_each(|chance| *chance /= 2);
        }
        // As in Luanti.
        if names.iter().any(|name| *name == "ignore") {
            grid.ids.iter_mut().for_each(|id| *id = NodeId::AIR.0.max(*id));
        }
        Ok(MtsFile { grid, layer_chances, chances, param2 })
    }

    pub fn encode(mut self) -> Vec<u8> {
        let names = self.grid.renumber();
        let mut out = [MAGIC, &VERSION.to_be_bytes()].concat();
        out.extend(self.grid.size.iter().flat_map(|&side| (side as u16).to_be_bytes()));
        out.extend(&self.layer_chances);
        out.extend((names.len() as u16).to_be_bytes());
        for name in &names {
            out.extend((name.as_bytes().len() as u16).to_be_bytes());
            out.extend(name.as_bytes());
        }
        self.grid.ids.iter_mut().for_each(|id| *id = id.to_be());
        let mut body = ZlibEncoder::new(out, Compression::default());
        let planes = [bytemuck::cast_slice(&self.grid.ids), &self.chances[..], &self.param2];
        let written = planes.into_iter().try_for_each(|plane| body.write_all(plane));
        written.and_then(|()| body.finish()).expect("a vector takes all bytes")
    }
}
