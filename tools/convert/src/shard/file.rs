//! A shard's file. Numbers are little-endian.
//!
//! ```text
//! "voxherd shard 2\n"
//! each row  i32 x, y, z; u32 length; the mapblock as a map stores it
//! manifest  JSON
//! u32 length of the manifest, u32 CRC-32 of the rows, u32 CRC-32 of the manifest and those two
//! ```
//!
//! The number in the first line is the version of the format, which covers the manifest and how its
//! checksums of the source are made. Fields may be added to the manifest within a version.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{self, Path, PathBuf};

use crc32fast::Hasher;
use tempfile::{Builder, TempPath};
use voxherd_formats::luanti::MAX_BLOCK_BYTES;
use voxherd_storage::{MapblockPos, platform};

use super::ShardError;
use super::manifest::Manifest;
use crate::error::Doing;
use crate::luanti::rewrite::Update;
use crate::world::readers_of;
use crate::{Job, JobError};

const MAGIC: &[u8; 16] = b"voxherd shard 2\n";
/// Its manifest has warnings as sentences only, and other digests of the job.
const MAGIC_1: &[u8; 16] = b"voxherd shard 1\n";
/// How every version begins.
const MARK: &[u8] = b"voxherd shard ";
const ROW_HEAD: u64 = 16;
const TRAILER: u64 = 12;
const MAX_MANIFEST_BYTES: u32 = 128 << 20;
const BUFFER: usize = 1 << 18;
const PARTIAL: &str = ".voxherd-partial";
const RANDOM_LETTERS: usize = 10;

/// A shard in the making, under a hidden name of its own. It takes no lock, which a shared folder
/// may not honour: runs of one shard each write a file, and the first to finish names its own.
pub(crate) struct Writer {
    file: BufWriter<File>,
    partial: TempPath,
    target: PathBuf,
    crc: Hasher,
}

/// A shard whose manifest is whole. It holds no file open, as a job may have thousands.
pub(super) struct Finished {
    pub(super) path: PathBuf,
    pub(super) manifest: Manifest,
    pub(super) row_bytes: u64,
    crc: u32,
}

impl Writer {
    /// The file is no more readable than the world at `source`.
    pub(super) fn create(target: &Path, source: &Path) -> Result<Writer, JobError> {
        let (folder, prefix) = partial_place(target)?;
        let made = (Builder::new().prefix(&prefix).rand_bytes(RANDOM_LETTERS).suffix(PARTIAL))
            .make_in(&folder, |path| readers_of(source, &folder).create(path));
        let (file, partial) = made.doing("write in", &folder)?.into_parts();
        let mut file = BufWriter::with_capacity(BUFFER, file);
        file.write_all(MAGIC).doing("write", target)?;
        Ok(Writer { file, partial, target: target.to_owned(), crc: Hasher::new() })
    }

    pub(crate) fn write(&mut self, rows: &[Update]) -> Result<(), JobError> {
        for (pos, blob) in rows {
            let head = [pos.x, pos.y, pos.z, blob.len() as i32].map(i32::to_le_bytes);
            for bytes in [head.as_flattened(), blob] {
                self.crc.update(bytes);
                self.file.write_all(bytes).doing("write", &self.target)?;
            }
        }
        Ok(())
    }

    /// Makes the file durable and gives it its name, unless something has that name.
    pub(super) fn finish(mut self, manifest: &Manifest) -> Result<(), JobError> {
        let mut end = manifest.to_json().to_string().into_bytes();
        end.extend([end.len() as u32, self.crc.finalize()].map(u32::to_le_bytes).as_flattened());
        end.extend(crc32fast::hash(&end).to_le_bytes());
        (self.file.write_all(&end).and_then(|()| self.file.flush()))
            .and_then(|()| self.file.get_ref().sync_all())
            .doing("write", &self.target)?;
        // Also before the rename, so that a folder that cannot be synced fails the job in time.
        let folder = self.partial.parent().unwrap_or(&self.partial);
        platform::sync_folder(folder).doing("sync", folder)?;
        // Not every system renames an open file.
        drop(self.file);
        platform::rename_new(&self.partial, &self.target).doing("create", &self.target)?;
        platform::sync_folder(folder).doing("sync", folder)
    }
}

impl Finished {
    pub(super) fn open(path: &Path) -> Result<Finished, JobError> {
        let not_a_shard = || ShardError::NotAShard(path.to_owned());
        let size = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(JobError::Missing(path.to_owned()));
            }
            found => Some(found.doing("open", path)?).filter(fs::Metadata::is_file),
        };
        let size = size.ok_or_else(not_a_shard)?.len();
        let mut file = File::open(path).doing("open", path)?;
        let mut read = |start: u64, count: u64| {
            let mut bytes = vec![0; count as usize];
            let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes));
            read.map(|()| bytes).doing("read", path)
        };
        let start = read(0, size.min(2 * MAGIC.len() as u64))?;
        if !start.starts_with(MAGIC) && !start.starts_with(MAGIC_1) {
            let later = |version| ShardError::LaterFormat { path: path.to_owned(), version };
            return Err(version(&start).map_or_else(not_a_shard, later).into());
        }
        let cut = || damaged(path, "it is cut short, or its manifest fails its checksum");
        let room = size.checked_sub(MAGIC.len() as u64 + TRAILER).ok_or_else(cut)?;
        let [length, crc, own_crc] = words(&read(size - TRAILER, TRAILER)?);
        let row_bytes = room.checked_sub(length.into()).filter(|_| length <= MAX_MANIFEST_BYTES);
        let row_bytes = row_bytes.ok_or_else(cut)?;
        let end = read(MAGIC.len() as u64 + row_bytes, u64::from(length) + 8)?;
        if crc32fast::hash(&end) != own_crc {
            return Err(cut());
        }
        let json = serde_json::from_slice(&end[..length as usize]).ok();
        let unreadable = || damaged(path, "its manifest lacks a part");
        let manifest = json
            .and_then(|json| Manifest::from_json(json, version(&start)?))
            .ok_or_else(unreadable)?;
        Ok(Finished { path: path.to_owned(), manifest, row_bytes, crc })
    }

    /// Gives each row to `put`. They are known to be sound only once this has succeeded.
    pub(super) fn rows(
        &self,
        job: &Job,
        mut put: impl FnMut(MapblockPos, &[u8]) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        let (path, mut left) = (&self.path, self.row_bytes);
        let mut file = BufReader::with_capacity(BUFFER, File::open(path).doing("open", path)?);
        file.seek_relative(MAGIC.len() as i64).doing("read", path)?;
        let (mut crc, mut head, mut blob) = (Hasher::new(), [0; ROW_HEAD as usize], Vec::new());
        let unsound = || damaged(path, "its rows fail their checksum");
        while left > 0 {
            job.check_cancel()?;
            left = left.checked_sub(ROW_HEAD).ok_or_else(unsound)?;
            file.read_exact(&mut head).doing("read", path)?;
            let [x, y, z, length] = words(&head);
            let is_possible = length as usize <= 2 * MAX_BLOCK_BYTES;
            left = left.checked_sub(length.into()).filter(|_| is_possible).ok_or_else(unsound)?;
            blob.resize(length as usize, 0);
            file.read_exact(&mut blob).doing("read", path)?;
            crc.update(&head);
            crc.update(&blob);
            put(MapblockPos::from([x, y, z].map(u32::cast_signed)), &blob)?;
            job.advance(ROW_HEAD + u64::from(length));
        }
        if crc.finalize() == self.crc { Ok(()) } else { Err(unsound()) }
    }
}

/// Once a shard is finished: deletes what other runs of it have left, or are still writing.
pub(super) fn sweep(target: &Path) {
    let Ok((folder, prefix)) = partial_place(target) else { return };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let rest = name.as_encoded_bytes().strip_prefix(prefix.as_encoded_bytes());
        let letters = rest.and_then(|rest| rest.strip_suffix(PARTIAL.as_bytes()));
        if letters.is_some_and(|letters| letters.len() == RANDOM_LETTERS) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The folder of a shard, and how the names of its unfinished files begin.
pub(super) fn partial_place(target: &Path) -> Result<(PathBuf, OsString), JobError> {
    let absolute = path::absolute(target).doing("find", target)?;
    let (Some(folder), Some(name)) = (absolute.parent(), absolute.file_name()) else {
        return Err(JobError::OutputExists(target.to_owned()));
    };
    let folder = fs::canonicalize(folder).doing("open the folder", folder)?;
    Ok((folder, OsString::from_iter([".".as_ref(), name, ".".as_ref()])))
}

/// The version in a shard's first line.
fn version(start: &[u8]) -> Option<u32> {
    let rest = start.strip_prefix(MARK)?;
    str::from_utf8(&rest[..rest.iter().position(|&byte| byte == b'\n')?]).ok()?.parse().ok()
}

fn damaged(path: &Path, why: &'static str) -> JobError {
    ShardError::Damaged { path: path.to_owned(), why }.into()
}

fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|nth| u32::from_le_bytes(bytes.as_chunks().0[nth]))
}
