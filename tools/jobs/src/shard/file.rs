//! A shard's file. Numbers are little-endian.
//!
//! ```text
//! "voxherd shard 2\n"
//! rows      a change log, with each record as the world stores it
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

use tempfile::{Builder, TempPath};
use voxherd_storage::{MapblockPos, platform};
use voxherd_worlds::log::{LogError, LogReader, LogWriter, Seal};
use voxherd_worlds::seam::{SavedWorld, ShardLog};
use voxherd_worlds::{Context, Job, JobError};

use super::ShardError;
use super::manifest::Manifest;

const MAGIC: &[u8; 16] = b"voxherd shard 2\n";
/// Its manifest has warnings as sentences only, and other digests of the job.
const MAGIC_1: &[u8; 16] = b"voxherd shard 1\n";
/// How every version begins.
const MARK: &[u8] = b"voxherd shard ";
const TRAILER: u64 = 12;
const MAX_MANIFEST_BYTES: u32 = 128 << 20;
const BUFFER: usize = 1 << 18;
const PARTIAL: &str = ".voxherd-partial";
const RANDOM_LETTERS: usize = 10;

/// A shard in the making, under a hidden name of its own. It takes no lock, which a shared folder
/// may not honour: runs of one shard each write a file, and the first to finish names its own.
pub(super) struct Partial(TempPath);

/// A shard whose manifest is whole. It holds no file open, as a job may have thousands.
pub(super) struct Finished {
    pub(super) path: PathBuf,
    pub(super) manifest: Manifest,
    /// Of its rows.
    pub(super) seal: Seal,
}

impl Partial {
    /// The file is no more readable than the world `source`.
    pub(super) fn create(
        target: &Path,
        source: &dyn SavedWorld,
    ) -> Result<(Partial, ShardLog), JobError> {
        let (folder, prefix) = partial_place(target)?;
        let made = (Builder::new().prefix(&prefix).rand_bytes(RANDOM_LETTERS).suffix(PARTIAL))
            .make_in(&folder, |path| source.readers(&folder).create(path));
        let (file, partial) = made.context("write in", &folder)?.into_parts();
        let mut file = BufWriter::with_capacity(BUFFER, file);
        file.write_all(MAGIC).context("write", target)?;
        Ok((Partial(partial), ShardLog { writer: LogWriter::new(file), path: target.to_owned() }))
    }

    /// Makes the file durable and gives it its name, unless something has that name.
    pub(super) fn finish(self, log: ShardLog, manifest: &Manifest) -> Result<(), JobError> {
        let target = &log.path;
        let (mut file, seal) = log.writer.finish();
        let mut end = manifest.to_json();
        end.extend([end.len() as u32, seal.crc].map(u32::to_le_bytes).as_flattened());
        end.extend(crc32fast::hash(&end).to_le_bytes());
        let written = file.write_all(&end).and_then(|()| file.flush());
        written.and_then(|()| file.get_ref().sync_all()).context("write", target)?;
        // Also before the rename, so that a folder that cannot be synced fails the job in time.
        let folder = self.0.parent().unwrap_or(&self.0);
        platform::sync_folder(folder).context("sync", folder)?;
        // Not every system renames an open file.
        drop(file);
        platform::rename_new(&self.0, target).context("create", target)?;
        platform::sync_folder(folder).context("sync", folder)
    }
}

impl Finished {
    pub(super) fn open(path: &Path) -> Result<Finished, JobError> {
        let not_a_shard = || ShardError::NotAShard(path.to_owned());
        let size = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(JobError::Missing(path.to_owned()));
            }
            found => Some(found.context("open", path)?).filter(fs::Metadata::is_file),
        };
        let size = size.ok_or_else(not_a_shard)?.len();
        let mut file = File::open(path).context("open", path)?;
        let mut read = |start: u64, count: u64| {
            let mut bytes = vec![0; count as usize];
            let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes));
            read.map(|()| bytes).context("read", path)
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
        let manifest =
            version(&start).and_then(|format| Manifest::from_json(&end[..length as usize], format));
        let manifest = manifest.ok_or_else(|| damaged(path, "its manifest lacks a part"))?;
        Ok(Finished { path: path.to_owned(), manifest, seal: Seal { bytes: row_bytes, crc } })
    }

    /// Gives each row to `put`. They are known to be sound only once this has succeeded.
    pub(super) fn rows(
        &self,
        job: &Job,
        mut put: impl FnMut(MapblockPos, &[u8]) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        let path = &self.path;
        let mut file = BufReader::with_capacity(BUFFER, File::open(path).context("open", path)?);
        file.seek_relative(MAGIC.len() as i64).context("read", path)?;
        let mut log = LogReader::new(file, self.seal);
        loop {
            job.check_cancel()?;
            let left = log.bytes_left();
            match log.next_entry() {
                Ok(Some((pos, bytes))) => put(pos, &bytes)?,
                Ok(None) => return Ok(()),
                Err(LogError::Damaged) => {
                    return Err(damaged(path, "its rows fail their checksum"));
                }
                Err(LogError::Io(error)) => return Err(error).context("read", path),
            }
            job.advance(left - log.bytes_left());
        }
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
    let absolute = path::absolute(target).context("find", target)?;
    let (Some(folder), Some(name)) = (absolute.parent(), absolute.file_name()) else {
        return Err(JobError::OutputExists(target.to_owned()));
    };
    let folder = fs::canonicalize(folder).context("open the folder", folder)?;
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
