//! Reads and writes the parts of single chunks. What was written can be read back.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use voxherd_storage::Area;

use super::parts::LAND;
use super::swap::{Swap, is_unsettled};
use super::{EditError, Layout, Parts, dimension, lock};
use crate::error::Context;
use crate::minecraft::anvil::{
    ChunkPos, Outline, Region, RegionPos, RegionWriter, Slot, external_name,
};
use crate::platform::{FileStamp, HeldLock, file_stamp, remove_if_there};
use crate::seam::Access;
use crate::{Job, JobError, MinecraftWarning, Warning};

/// Regions that stay open. A window touches four, each in three folders.
const MAX_OPEN: usize = 48;
/// The data version (19w34a, before 1.15) from which a chunk may have a file of its own.
const EXTERNAL_FROM: i32 = 2200;

/// A folder of [`Layout::folders`], and a region.
type Key = (usize, RegionPos);

pub(super) struct Files {
    pub(super) layout: Layout,
    area: Area,
    readers: Mutex<BTreeMap<Key, Option<Arc<Region>>>>,
    writers: BTreeMap<Key, RegionWriter>,
    /// How each region file was when the job first read it.
    seen: Mutex<BTreeMap<PathBuf, FileStamp>>,
    /// Of a job in place. A copy is written directly.
    swap: Option<Swap>,
    is_copy: bool,
    _session: Option<HeldLock>,
}

impl Files {
    pub(super) fn open(
        path: &Path,
        job: &Job,
        access: Access<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Files, JobError> {
        let mut layout = Layout::of(path, &dimension(path, job, warnings)?)?;
        let mut session = None;
        let mut swap = None;
        match access {
            Access::Read | Access::Try => {
                job.warn_all(
                    warnings,
                    is_unsettled(&layout).then_some(MinecraftWarning::HalfAJob),
                )?;
            }
            Access::Write { force } => {
                session = lock::hold(&layout)
                    .or_else(|error| if force { Ok(None) } else { Err(error) })?;
                let (begun, taken_back) = Swap::begin(&layout.folders)?;
                if !taken_back.is_empty() {
                    // It may have added a region.
                    layout = Layout::of(path, &dimension(path, job, warnings)?)?;
                }
                job.warn_all(warnings, taken_back)?;
                swap = Some(begun);
            }
            Access::Copy(staging) => {
                lock::check(&layout)?;
                if is_unsettled(&layout) {
                    return Err(EditError::HalfAJob.into());
                }
                layout = layout.copy(path, staging, job, warnings)?;
                // This clears what a job left that was killed before it replaced any file.
                drop(Swap::begin(&layout.folders)?);
            }
        }
        Ok(Files {
            layout,
            area: job.area,
            readers: Mutex::default(),
            writers: BTreeMap::new(),
            seen: Mutex::default(),
            swap,
            is_copy: matches!(access, Access::Copy(_)),
            _session: session,
        })
    }

    /// For a dimension that is being made, in folders that nobody else sees.
    pub(super) fn of_new(layout: Layout) -> Files {
        let (readers, writers, seen) = Default::default();
        Files {
            layout,
            area: Area::Everywhere,
            readers,
            writers,
            seen,
            swap: None,
            is_copy: true,
            _session: None,
        }
    }

    /// A region in one of the folders, if it is there.
    pub(super) fn region(&self, key @ (folder, pos): Key) -> Result<Option<Arc<Region>>, JobError> {
        let mut readers = self.readers.lock();
        if let Some(known) = readers.get(&key) {
            return Ok(known.clone());
        }
        if let Some(name) = self.layout.names.get(&pos) {
            self.seen
                .lock()
                .entry(self.layout.folders[folder].join(name))
                .or_insert_with_key(|file| file_stamp(file));
        }
        let path = self.layout.names.get(&pos).map(|name| self.current(folder, name));
        let mut region =
            path.filter(|path| path.is_file()).map(|path| Region::open(&path, pos)).transpose()?;
        if self.layout.unsupported.contains(&pos) {
            region = region.map(Region::in_other_format);
        }
        let region =
            region.map(|it| it.copied_from(&self.layout.folders[folder]).for_area(self.area));
        if readers.len() >= MAX_OPEN {
            readers.clear();
        }
        Ok(readers.entry(key).or_insert(region.map(Arc::new)).clone())
    }

    /// `None` if a part is too large to load.
    pub(super) fn parts(&self, pos: ChunkPos) -> Result<Option<Parts>, JobError> {
        let mut parts = Parts::default();
        for (folder, part) in parts.0.iter_mut().enumerate().take(self.layout.folders.len()) {
            let Some(slot) = self.slot(folder, pos)? else { return Ok(None) };
            *part = slot;
        }
        Ok(Some(parts))
    }

    pub(super) fn has(&self, pos: ChunkPos) -> Result<bool, JobError> {
        Ok(self.region((LAND, pos.region()))?.is_some_and(|region| region.has(pos)))
    }

    /// Writes those of the parts that differ.
    pub(super) fn put(&mut self, pos: ChunkPos, parts: &Parts) -> Result<(), JobError> {
        for (folder, new) in parts.0.iter().enumerate().take(self.layout.folders.len()) {
            if self.slot(folder, pos)?.as_ref() != Some(new) {
                self.put_external(folder, pos, new)?;
                let name = self.name_to_write(pos)?;
                let file = self.layout.folders[folder].join(&name);
                self.writer((folder, pos.region()), &name)
                    .and_then(|writer| writer.put(pos, new))
                    .context("write", &file)?;
                self.readers.get_mut().remove(&(folder, pos.region()));
            }
        }
        Ok(())
    }

    /// Where to make the new version of a file. What is there already is that version.
    pub(super) fn plan(&mut self, (folder, region): Key, name: &OsStr) -> std::io::Result<PathBuf> {
        match &mut self.swap {
            Some(swap) => swap.plan(folder, name, region),
            None if self.is_copy => {
                fs::create_dir_all(&self.layout.folders[folder])?;
                Ok(self.layout.folders[folder].join(name))
            }
            None => unreachable!("a transaction that only reads writes nothing"),
        }
    }

    pub(super) fn commit(mut self) -> Result<(), JobError> {
        self.writers.clear();
        self.readers.get_mut().clear();
        let Some(swap) = self.swap.take() else { return Ok(()) };
        match self.seen.get_mut().iter().find(|(file, seen)| file_stamp(file) != **seen) {
            Some((file, _)) => Err(EditError::ChangedMeanwhile(file.clone()).into()),
            None => swap.commit(),
        }
    }

    fn slot(&self, folder: usize, pos: ChunkPos) -> Result<Option<Slot>, JobError> {
        let region = self.region((folder, pos.region()))?;
        Ok(region.map_or(Ok(Some(Slot::Empty)), |region| region.slot(pos))?)
    }

    fn current(&self, folder: usize, name: &OsStr) -> PathBuf {
        let new = self.swap.as_ref().and_then(|swap| swap.new_version(folder, name));
        new.unwrap_or_else(|| self.layout.folders[folder].join(name))
    }

    fn name_to_write(&mut self, pos: ChunkPos) -> Result<OsString, EditError> {
        let region = pos.region();
        let is_new = !self.layout.names.contains_key(&region);
        if self.layout.unsupported.contains(&region) || is_new && !self.layout.can_grow() {
            return Err(EditError::NoRegion(pos));
        }
        let usual = || format!("r.{}.{}.mca", region.x, region.z).into();
        Ok(self.layout.names.entry(region).or_insert_with(usual).clone())
    }

    fn writer(&mut self, key: Key, name: &OsStr) -> std::io::Result<&mut RegionWriter> {
        if self.writers.len() >= MAX_OPEN && !self.writers.contains_key(&key) {
            self.writers.clear();
        }
        let path = self.plan(key, name)?;
        let place = match self.writers.entry(key) {
            Entry::Occupied(open) => return Ok(open.into_mut()),
            Entry::Vacant(place) => place,
        };
        let old = self.layout.folders[key.0].join(name);
        match (path.exists(), old.exists()) {
            (true, _) => {}
            (false, true) => drop(fs::copy(old, &path)?),
            (false, false) => drop(File::create(&path)?),
        }
        Ok(place.insert(RegionWriter::open(&path)?))
    }

    /// Writes the file of a large chunk, or deletes one that would be stale.
    fn put_external(&mut self, folder: usize, pos: ChunkPos, new: &Slot) -> Result<(), JobError> {
        let name = OsString::from(external_name(pos));
        let file = self.current(folder, &name);
        let key = (folder, pos.region());
        let Some(data) = new.external_data() else {
            if file.exists() {
                self.plan(key, &name)
                    .and_then(|path| remove_if_there(&path))
                    .context("delete", &file)?;
            }
            return Ok(());
        };
        if self.is_copy && self.layout.is_one_file {
            return Err(EditError::NeedsFolder(pos).into());
        }
        let version = |plain: Vec<u8>| Outline::of(&plain).ok()?.version();
        if new.plain().and_then(Result::ok).and_then(version).is_some_and(|it| it < EXTERNAL_FROM) {
            return Err(EditError::TooLargeForVersion(pos).into());
        }
        self.plan(key, &name).and_then(|path| fs::write(path, data)).context("write", &file)
    }
}
