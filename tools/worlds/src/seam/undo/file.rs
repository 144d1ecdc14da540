//! The file of one undo record. **It is a stored format.** Numbers are little-endian, and text and
//! other bytes come after their `u32` length.
//!
//! ```text
//! file      "voxherd undo", u32 format, parts, manifest, u32 its length, u32 its CRC-32
//! part      a change log, in which no position comes twice
//! manifest  command, u64 Unix time, u64 entries, the world's format, seed and mark;
//!           u32 count, and for each part u64 length and u32 CRC-32; players
//! players   u32 count, and for each slot: player, list, u32 index, old bytes, new bytes
//! ```

use std::fs::File;
use std::io::{self, Write};
use std::mem;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use voxherd_storage::MapblockPos;
use voxherd_storage::codec::{Reader, Writer};

use super::UndoError;
use crate::error::Context;
use crate::log::{LogReader, LogWriter, MAX_ENTRY_BYTES, Seal, Update};
use crate::seam::{PlayerSlot, SlotChange};
use crate::write_back::WriteBack;
use crate::{Job, JobError, platform};

const MAGIC: &[u8; 12] = b"voxherd undo";
pub(super) const FORMAT: u32 = 1;
const HEAD_BYTES: u64 = 16;
const TAIL_BYTES: u64 = 8;
/// A part ends after the entry that takes it past this.
const PART_BYTES: u64 = 256 << 10;
/// Room for a few million changed slots.
pub(super) const MAX_MANIFEST_BYTES: usize = 256 << 20;

/// All that a record says besides its entries.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    pub command: String,
    pub unix_time: u64,
    pub entries: u64,
    pub(super) format: String,
    /// Empty if the world has none.
    pub(super) seed: String,
    pub(super) mark: Vec<u8>,
    pub(super) parts: Vec<Seal>,
    pub players: Vec<SlotChange>,
}

/// A record in the making.
pub(super) struct UndoWriter {
    file: File,
    write_back: WriteBack,
    part: LogWriter<Vec<u8>>,
    positions: HashSet<MapblockPos>,
    parts: Vec<Seal>,
    entries: u64,
    /// The size of the file, without the part that is being filled.
    written: u64,
}

/// A record that is open to read.
pub struct UndoFile {
    pub path: PathBuf,
    pub manifest: Manifest,
    file: File,
}

impl UndoWriter {
    /// `file` is the new, empty one at `path`.
    pub(super) fn new(mut file: File, path: &Path) -> io::Result<UndoWriter> {
        file.write_all(&[&MAGIC[..], &FORMAT.to_le_bytes()].concat())?;
        Ok(UndoWriter {
            file,
            write_back: WriteBack::new(path, Vec::new())?,
            part: LogWriter::new(Vec::new()),
            positions: HashSet::default(),
            parts: Vec::new(),
            entries: 0,
            written: HEAD_BYTES,
        })
    }

    pub(super) fn bytes(&self) -> u64 {
        self.written + self.part.bytes()
    }

    /// Returns whether the file grew.
    pub(super) fn append(&mut self, pos: MapblockPos, entry: &[u8]) -> io::Result<bool> {
        if entry.len() > MAX_ENTRY_BYTES as usize {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let ends_part = self.part.bytes() >= PART_BYTES || self.positions.contains(&pos);
        if ends_part {
            self.end_part()?;
        }
        self.positions.insert(pos);
        self.entries += 1;
        self.part.append(pos, entry).map(|()| ends_part)
    }

    /// Makes the file whole and durable, and returns its size.
    pub(super) fn finish(mut self, manifest: Manifest) -> io::Result<u64> {
        self.end_part()?;
        let bytes = Manifest { entries: self.entries, parts: self.parts, ..manifest }.encode();
        if bytes.len() > MAX_MANIFEST_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let tail = [bytes.len() as u32, crc32fast::hash(&bytes)].map(u32::to_le_bytes);
        self.file.write_all(&[&bytes, tail.as_flattened()].concat())?;
        self.write_back.finish()?;
        self.file.sync_all()?;
        Ok(self.written + bytes.len() as u64 + TAIL_BYTES)
    }

    fn end_part(&mut self) -> io::Result<()> {
        let (mut bytes, seal) = mem::replace(&mut self.part, LogWriter::new(Vec::new())).finish();
        self.file.write_all(&bytes)?;
        self.write_back.wrote(bytes.len());
        self.written += seal.bytes;
        self.parts.push(seal);
        self.positions.clear();
        bytes.clear();
        self.part = LogWriter::new(bytes);
        Ok(())
    }
}

impl UndoFile {
    /// Reads and checks all but the entries.
    pub fn open(path: &Path) -> Result<UndoFile, JobError> {
        if !path.is_file() {
            return Err(UndoError::Damaged { path: path.into(), why: "it is not a file" }.into());
        }
        let file = File::open(path).context("open", path)?;
        let size = file.metadata().context("open", path)?.len();
        let mut record = UndoFile { path: path.to_owned(), manifest: Manifest::default(), file };
        let body =
            size.checked_sub(HEAD_BYTES + TAIL_BYTES).ok_or(record.damage("it is cut short"))?;

        let head = record.read(0, HEAD_BYTES)?;
        match head.strip_prefix(MAGIC).and_then(|rest| Reader(rest).get()) {
            Some(FORMAT) => {}
            Some(format @ 2..) => {
                return Err(UndoError::LaterFormat { path: record.path, format }.into());
            }
            _ => return Err(record.damage("it does not begin like an undo record").into()),
        }
        let tail = record.read(size - TAIL_BYTES, TAIL_BYTES)?;
        let [length, crc]: [u32; 2] = Reader(&tail).get().unwrap_or_default();
        let in_parts =
            body.checked_sub(length.into()).filter(|_| length as usize <= MAX_MANIFEST_BYTES);
        let in_parts = in_parts.ok_or(record.damage("it is cut short"))?;
        let bytes = record.read(HEAD_BYTES + in_parts, length.into())?;
        if crc32fast::hash(&bytes) != crc {
            return Err(record.damage("its summary fails its checksum").into());
        }
        let manifest = Manifest::decode(&bytes).filter(|it| it.part_bytes() == Some(in_parts));
        record.manifest = manifest.ok_or(record.damage("its summary makes no sense"))?;
        Ok(record)
    }

    /// Checks every entry's checksum.
    pub fn verify(&self, job: &Job) -> Result<(), JobError> {
        self.parts().try_for_each(|part| part.and(job.check_cancel()))
    }

    /// The entries in batches, the last batch first. No position comes twice in one.
    pub fn parts(&self) -> impl Iterator<Item = Result<Vec<Update>, JobError>> {
        let mut offset = HEAD_BYTES + self.manifest.part_bytes().unwrap_or(0);
        self.manifest.parts.iter().rev().map(move |&seal| {
            offset -= seal.bytes;
            let bytes = self.read(offset, seal.bytes)?;
            let mut log = LogReader::new(&bytes[..], seal);
            let entries = std::iter::from_fn(|| log.next_entry().transpose());
            let entries: Result<Vec<Update>, _> = entries.collect();
            Ok(entries.map_err(|_| self.damage("its entries fail their checksum"))?)
        })
    }

    /// The error for an entry that passes its checksum, and that no job can have written.
    pub fn senseless(&self) -> JobError {
        self.damage("an entry makes no sense").into()
    }

    fn damage(&self, why: &'static str) -> UndoError {
        UndoError::Damaged { path: self.path.clone(), why }
    }

    fn read(&self, offset: u64, count: u64) -> Result<Vec<u8>, JobError> {
        let mut bytes = vec![0; count as usize];
        platform::read_at(&self.file, offset, &mut bytes).context("read", &self.path)?;
        Ok(bytes)
    }
}

impl Manifest {
    /// `None` if a part is larger than any that is written.
    fn part_bytes(&self) -> Option<u64> {
        let is_possible = |bytes: &u64| *bytes <= 2 * PART_BYTES + u64::from(MAX_ENTRY_BYTES);
        self.parts.iter().map(|seal| Some(seal.bytes).filter(is_possible)).sum()
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.bytes(&self.command).put(self.unix_time).put(self.entries);
        out.bytes(&self.format).bytes(&self.seed).bytes(&self.mark);
        out.put(self.parts.len() as u32);
        for seal in &self.parts {
            out.put(seal.bytes).put(seal.crc);
        }
        write_players(&self.players, &mut out);
        out.0
    }

    fn decode(bytes: &[u8]) -> Option<Manifest> {
        let reader = &mut Reader(bytes);
        let manifest = Manifest {
            command: reader.text()?.to_owned(),
            unix_time: reader.get()?,
            entries: reader.get()?,
            format: reader.text()?.to_owned(),
            seed: reader.text()?.to_owned(),
            mark: reader.bytes()?.to_vec(),
            parts: read_list(reader, |reader| {
                Some(Seal { bytes: reader.get()?, crc: reader.get()? })
            })?,
            players: read_players(reader)?,
        };
        reader.is_empty().then_some(manifest)
    }
}

pub(super) fn write_players(changes: &[SlotChange], out: &mut Writer) {
    out.put(changes.len() as u32);
    for SlotChange { slot, old, new } in changes {
        out.bytes(&slot.player).bytes(&slot.list).put(slot.index).bytes(old).bytes(new);
    }
}

pub(super) fn read_players(reader: &mut Reader<'_>) -> Option<Vec<SlotChange>> {
    read_list(reader, |reader| {
        let slot = PlayerSlot {
            player: reader.bytes()?.into(),
            list: reader.bytes()?.into(),
            index: reader.get()?,
        };
        Some(SlotChange { slot, old: reader.bytes()?.to_vec(), new: reader.bytes()?.to_vec() })
    })
}

/// A `u32` count, and so many things.
pub(super) fn read_list<T>(
    reader: &mut Reader<'_>,
    read: impl Fn(&mut Reader<'_>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..reader.get::<u32>()?).map(|_| read(reader)).collect()
}
