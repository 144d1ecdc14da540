//! A region file: 32 x 32 chunks, in sectors of 4 KiB.
//!
//! ```text
//! sector 0  for each chunk, x fastest: u24 first sector, u8 sectors; all zero if there is none
//! sector 1  times
//! chunk     u32 length, u8 compression, data; with 128 added, the data is in c.X.Z.mcc
//! ```

use std::collections::BTreeMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use voxherd_storage::{Area, CellBox};

use super::error::{reading, shown};
use super::inflate::with_plain;
use super::nbt::Tag;
use super::{AnvilError, Chunk, ChunkError, ChunkPos, MAX_CHUNK_BYTES, RegionPos, Slot, Wanted};
use crate::platform::read_at;

pub(super) const SECTOR: u64 = 4096;
pub(super) const SLOTS: usize = 1024;
pub(super) const EXTERNAL: u8 = 128;

/// An open region file. Threads may share it.
pub struct Region {
    file: File,
    path: PathBuf,
    pos: RegionPos,
    len: u64,
    /// The entry of each slot, or why there are none.
    table: Result<Vec<u32>, ChunkError>,
    /// The slot that stands for the damage if there is no table.
    stand_in: usize,
    /// Each sector in which several chunks start, and which chunk is really there.
    shared: BTreeMap<u32, OnceLock<Option<ChunkPos>>>,
    /// Where else the files of large chunks may be.
    home: Option<PathBuf>,
}

/// Where a chunk's data is.
struct Place {
    compression: u8,
    /// The file, unless that is the region.
    external: Option<PathBuf>,
    start: u64,
    len: usize,
}

/// Whether a file of `len` bytes that begins with `start` has the table of a region.
pub fn is_likely(start: &[u8], len: u64) -> bool {
    let entries = start.as_chunks().0.iter().take(SLOTS).map(|entry| u32::from_be_bytes(*entry));
    let mut used = Vec::from_iter(entries.filter(|&entry| entry != 0));
    used.sort_unstable();
    let end = |entry: u32| (entry >> 8) + (entry & 255);
    used.first().is_some_and(|first| first >> 8 >= 2)
        && used.iter().all(|entry| entry & 255 > 0 && u64::from(entry >> 8) * SECTOR < len)
        && used.windows(2).all(|pair| end(pair[0]) <= pair[1] >> 8)
}

impl Region {
    /// Opens the file of the region at `pos`. An empty file has no chunks.
    pub fn open(path: &Path, pos: RegionPos) -> Result<Region, AnvilError> {
        let file = File::open(path).map_err(reading(path))?;
        let len = file.metadata().map_err(reading(path))?.len();
        let mut bytes = [[0; 4]; SLOTS];
        if len >= SECTOR {
            read_at(&file, 0, bytes.as_flattened_mut()).map_err(reading(path))?;
        }
        let table = bytes.map(u32::from_be_bytes).to_vec();
        let mut starts = Vec::from_iter(table.iter().map(|entry| entry >> 8).filter(|&at| at > 0));
        starts.sort_unstable();
        let shared = starts.windows(2).filter(|pair| pair[0] == pair[1]);
        let shared = shared.map(|pair| (pair[0], OnceLock::new())).collect();
        let table = (len == 0 || len >= SECTOR).then_some(table).ok_or(ChunkError::NoTable);
        Ok(Region { file, path: path.to_owned(), pos, len, table, stand_in: 0, shared, home: None })
    }

    /// Takes the file as one in a format that is not read, so that a job reports it.
    pub(in crate::minecraft) fn in_other_format(self) -> Region {
        let ending = shown(self.path.extension().unwrap_or_default().as_encoded_bytes());
        Region { table: Err(ChunkError::RegionFormat(ending)), ..self }
    }

    /// For a copy of a region of this folder, which has been made without its large chunks.
    pub(in crate::minecraft) fn copied_from(self, folder: &Path) -> Region {
        Region { home: Some(folder.to_owned()), ..self }
    }

    /// Whether the file begins with a sound table.
    pub(super) fn has_likely_table(&self) -> bool {
        let entries = self.table.iter().flatten().flat_map(|entry| entry.to_be_bytes());
        is_likely(&Vec::from_iter(entries), self.len)
    }

    /// Makes sure that a job on `area` meets the damage, if the file has no whole table.
    pub fn for_area(mut self, area: Area) -> Region {
        if self.table.is_err() {
            self.stand_in = self.pos.chunks().position(|it| area.touches(it.cells())).unwrap_or(0);
        }
        self
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The chunks that the table lists. Without a whole table, one stands for the damage.
    pub fn chunks(&self) -> impl Iterator<Item = ChunkPos> {
        self.pos.chunks().filter(|&pos| self.has(pos))
    }

    /// Whether a position in this region is one of [`Region::chunks`].
    pub fn has(&self, pos: ChunkPos) -> bool {
        self.table.as_ref().map_or(slot(pos) == self.stand_in, |table| table[slot(pos)] != 0)
    }

    /// Decodes one of [`Region::chunks`]; `None` if the game has not finished generating it.
    pub fn chunk(
        &self,
        pos: ChunkPos,
        wanted: Wanted,
    ) -> Result<Result<Option<Chunk>, ChunkError>, AnvilError> {
        self.read(pos, |plain| Chunk::decode(plain, pos, wanted))
    }

    /// How many entities a chunk of a file in `entities/` has.
    pub fn entities(&self, pos: ChunkPos) -> Result<Result<u64, ChunkError>, AnvilError> {
        self.read(pos, |plain| Ok(Tag::root(plain)?.get("Entities").len() as u64))
    }

    /// Gives a chunk's decompressed bytes to `read`, which must not read another.
    pub fn read<T>(
        &self,
        pos: ChunkPos,
        read: impl FnOnce(&[u8]) -> Result<T, ChunkError>,
    ) -> Result<Result<T, ChunkError>, AnvilError> {
        match self.entry(pos) {
            Ok(entry) => self.read_entry(entry, pos, read),
            Err(error) => Ok(Err(error)),
        }
    }

    /// What is stored for a chunk; `None` if that is more than [`MAX_CHUNK_BYTES`].
    pub(in crate::minecraft) fn slot(&self, pos: ChunkPos) -> Result<Option<Slot>, AnvilError> {
        if !self.has(pos) {
            return Ok(Some(Slot::Empty));
        }
        let entry = match self.entry(pos) {
            Ok(entry) => entry,
            Err(error) => return Ok(Some(Slot::lost(&error, Vec::new()))),
        };
        match self.place(entry, pos)? {
            Ok(place) if place.len > MAX_CHUNK_BYTES => Ok(None),
            Ok(place) => {
                let mut data = vec![0; place.len];
                self.load(&place, &mut data)?;
                Ok(Some(Slot::Data { compression: place.compression, data }))
            }
            Err(error) => {
                let start = u64::from(entry >> 8) * SECTOR;
                let claimed = if start < 2 * SECTOR { 0 } else { u64::from(entry & 255) * SECTOR };
                let mut sectors = vec![0; claimed.min(self.len.saturating_sub(start)) as usize];
                read_at(&self.file, start, &mut sectors).map_err(reading(&self.path))?;
                Ok(Some(Slot::lost(&error, sectors)))
            }
        }
    }

    /// A chunk's entry in the table, unless that cannot be its own.
    fn entry(&self, pos: ChunkPos) -> Result<u32, ChunkError> {
        let entry = self.table.as_ref().map_err(ChunkError::clone)?[slot(pos)];
        if let Some(owner) = self.shared.get(&(entry >> 8)) {
            // Read once, or a table that names one bomb a thousand times would take as long.
            let whole = entry | 255;
            let find = || self.read_entry(whole, pos, stated_pos).ok()?.ok()?;
            if *owner.get_or_init(find) != Some(pos) {
                return Err(ChunkError::Shared);
            }
        }
        Ok(entry)
    }

    /// Where the region lies, by the first chunk that says so.
    pub(super) fn stated_pos(&self) -> Result<Option<RegionPos>, AnvilError> {
        for pos in self.chunks() {
            if let Ok(Some(stated)) = self.read(pos, stated_pos)? {
                return Ok(Some(stated.region()));
            }
        }
        Ok(None)
    }

    fn read_entry<T>(
        &self,
        entry: u32,
        pos: ChunkPos,
        read: impl FnOnce(&[u8]) -> Result<T, ChunkError>,
    ) -> Result<Result<T, ChunkError>, AnvilError> {
        match self.place(entry, pos)? {
            Ok(place) => {
                with_plain(place.compression, place.len, |out| self.load(&place, out), read)
            }
            Err(error) => Ok(Err(error)),
        }
    }

    fn load(&self, place: &Place, out: &mut [u8]) -> Result<(), AnvilError> {
        match &place.external {
            Some(path) => {
                File::open(path).and_then(|it| read_at(&it, 0, out)).map_err(reading(path))
            }
            None => read_at(&self.file, place.start, out).map_err(reading(&self.path)),
        }
    }

    fn place(&self, entry: u32, pos: ChunkPos) -> Result<Result<Place, ChunkError>, AnvilError> {
        let (start, mut header) = (u64::from(entry >> 8) * SECTOR, [0; 5]);
        if start < 2 * SECTOR || start + 5 > self.len {
            return Ok(Err(ChunkError::Sector(entry >> 8)));
        }
        read_at(&self.file, start, &mut header).map_err(reading(&self.path))?;
        let [length @ .., compression] = header;
        let length = u32::from_be_bytes(length);
        // Some servers let a chunk run on past the 255 sectors that the table can count.
        let sectors = if entry & 255 == 255 { u64::MAX } else { u64::from(entry & 255) * SECTOR };
        if length == 0 || u64::from(length) + 4 > sectors.min(self.len - start) {
            return Ok(Err(ChunkError::Length(length)));
        }
        if compression & EXTERNAL == 0 {
            let len = length as usize - 1;
            return Ok(Ok(Place { compression, external: None, start: start + 5, len }));
        }
        let name = external_name(pos);
        let mut path = self.path.with_file_name(&name);
        if let Some(home) = self.home.as_ref().filter(|_| !path.exists()) {
            path = home.join(&name);
        }
        let len = match path.metadata() {
            Ok(file) if file.is_file() => file.len().try_into().unwrap_or(usize::MAX),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(reading(&path)(error)),
            _ => return Ok(Err(ChunkError::External(name))),
        };
        Ok(Ok(Place { compression: compression - EXTERNAL, external: Some(path), start: 0, len }))
    }
}

impl RegionPos {
    /// Every cell that the region can have.
    pub fn cells(self) -> CellBox {
        self.chunk(0).cells().hull(self.chunk(SLOTS - 1).cells())
    }

    /// In the order of the table.
    fn chunks(self) -> impl Iterator<Item = ChunkPos> {
        (0..SLOTS).map(move |slot| self.chunk(slot))
    }

    fn chunk(self, slot: usize) -> ChunkPos {
        ChunkPos { x: self.x * 32 + slot as i32 % 32, z: self.z * 32 + slot as i32 / 32 }
    }
}

/// The chunk whose data a file holds, if it is named as such a file is.
pub fn external_chunk(file: &Path) -> Option<ChunkPos> {
    let name = file.file_name()?.to_str()?;
    let (x, z) = name.strip_prefix("c.")?.strip_suffix(".mcc")?.split_once('.')?;
    Some(ChunkPos { x: x.parse().ok()?, z: z.parse().ok()? })
}

pub(in crate::minecraft) fn external_name(pos: ChunkPos) -> String {
    format!("c.{}.{}.mcc", pos.x, pos.z)
}

pub(super) fn slot(pos: ChunkPos) -> usize {
    (pos.z & 31) as usize * 32 + (pos.x & 31) as usize
}

fn stated_pos(plain: &[u8]) -> Result<Option<ChunkPos>, ChunkError> {
    let root = Tag::root(plain)?;
    let [x, z, both] = root.get("Level").or(root).fields(["xPos", "zPos", "Position"]);
    Ok(match both.ints() {
        Some(&[x, z]) => Some(ChunkPos { x: i32::from_be_bytes(x), z: i32::from_be_bytes(z) }),
        _ => x.int().zip(z.int()).map(|(x, z)| ChunkPos { x, z }),
    })
}
