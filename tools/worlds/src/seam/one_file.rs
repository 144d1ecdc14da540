//! The records of a format that is one small file, and has no transactions of its own.
//!
//! They are held in memory. The commit writes a new file, which takes the old one's place.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;
use voxherd::{CellBox, Name};
use voxherd_storage::MapblockPos;

use super::{Access, Batches, Blob, Change, Codec, Commit, Facts, Record, Records};
use crate::error::Context;
use crate::output::{Staging, tree_size};
use crate::{Job, JobError, Warning};

const BATCH: usize = 64;

type ByPosition = BTreeMap<MapblockPos, Vec<u8>>;
type Join = dyn Fn(&ByPosition) -> Result<Vec<u8>, JobError> + Send + Sync;

/// A file, cut into records.
pub struct FileContents {
    pub records: ByPosition,
    /// Makes the file's bytes from records, with all else that the file had.
    pub join: Box<Join>,
}

pub struct OneFile {
    facts: Facts,
    codec: &'static dyn Codec,
    contents: RwLock<FileContents>,
    is_changed: AtomicBool,
    output: Output,
}

enum Output {
    None,
    InPlace(Staging),
    Copy(PathBuf),
}

struct Scan<'a> {
    file: &'a OneFile,
    positions: std::vec::IntoIter<MapblockPos>,
}

impl OneFile {
    /// Opens the file at `path`, which `read` reads. Its facts may depend on what it holds.
    pub fn open(
        path: &Path,
        access: Access<'_>,
        codec: &'static dyn Codec,
        read: impl FnOnce() -> Result<(Facts, FileContents), JobError>,
    ) -> Result<Box<dyn Records>, JobError> {
        // Before reading, or one of two jobs would write over what the other has changed.
        let output = match access {
            Access::Read | Access::Try => Output::None,
            Access::Write { .. } => Output::InPlace(Staging::to_replace(path)?),
            Access::Copy(staging) => {
                staging.check_space(tree_size(path))?;
                Output::Copy(staging.path())
            }
        };
        let (facts, contents) = read()?;
        let contents = RwLock::new(contents);
        Ok(Box::new(OneFile { facts, codec, contents, is_changed: false.into(), output }))
    }
}

impl Records for OneFile {
    fn facts(&self) -> Facts {
        self.facts
    }

    fn codec(&self) -> &dyn Codec {
        self.codec
    }

    fn scan(&self, cells: Option<CellBox>, _: bool) -> Box<dyn Batches + '_> {
        let is_wanted = |pos: MapblockPos| {
            cells.is_none_or(|cells| cells.intersection(self.facts.cells_of(pos)).is_some())
        };
        let positions = Vec::from_iter(
            self.contents.read().records.keys().copied().filter(|&pos| is_wanted(pos)),
        );
        Box::new(Scan { file: self, positions: positions.into_iter() })
    }

    fn get(&self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, JobError> {
        let records = &self.contents.read().records;
        Ok(positions.iter().map(|pos| records.get(pos).cloned().map(Ok)).collect())
    }

    fn put(&self, pos: MapblockPos, change: Change<'_>) -> Result<(), JobError> {
        let records = &mut self.contents.write().records;
        match change {
            Change::Update(bytes) | Change::Insert(Some(bytes)) => {
                records.insert(pos, bytes.into())
            }
            Change::Insert(None) | Change::Delete => records.remove(&pos),
        };
        self.is_changed.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn check_targets(&self, targets: &[Name], _: &Job) -> Result<Vec<Warning>, JobError> {
        let first = self.contents.read().records.values().next().cloned();
        let version = first.and_then(|bytes| self.codec.decode(&Ok(bytes)).ok()?.game_version());
        self.codec.check_targets(targets, version)
    }

    fn scratch_folder(&self) -> PathBuf {
        std::env::temp_dir()
    }
}

impl Commit for OneFile {
    fn commit(self: Box<Self>, _: &Job, _: &mut Vec<Warning>) -> Result<(), JobError> {
        let OneFile { contents, is_changed, output, .. } = *self;
        let FileContents { records, join } = contents.into_inner();
        let is_changed = is_changed.into_inner();
        match output {
            Output::InPlace(staging) if is_changed => {
                fs::write(staging.path(), join(&records)?).context("write", staging.target())?;
                staging.replace()
            }
            Output::Copy(path) => fs::write(&path, join(&records)?).context("write", &path),
            Output::InPlace(_) | Output::None => Ok(()),
        }
    }
}

impl Batches for Scan<'_> {
    fn next_batch(&mut self) -> Result<Option<Vec<Record>>, JobError> {
        if self.positions.len() == 0 {
            return Ok(None);
        }
        let records = &self.file.contents.read().records;
        let record = |pos| Some(Record { pos, blob: Ok(records.get(&pos)?.clone()) });
        Ok(Some(self.positions.by_ref().take(BATCH).filter_map(record).collect()))
    }
}
