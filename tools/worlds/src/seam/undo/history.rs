//! The folder of a world's undo records. Only its owner can read it.
//!
//! ```text
//! 7.undo    the record of a job; a later one has a higher number
//! 7.later   empty: a job after that one kept no record
//! partial   a record in the making
//! intent    a commit is under way, or was when its job was killed
//! lock      held by the job that may write here
//! ```

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Manifest, UndoError, UndoFile};
use crate::JobError;
use crate::error::Context;
use crate::platform::{self, Readers};
use crate::seam::SavedWorld;

const RECORD: &str = "undo";
const LATER: &str = "later";
const LOCK: &str = "lock";

pub struct History {
    folder: PathBuf,
    /// New files go to its owner.
    world: PathBuf,
    lock: Option<File>,
}

/// A record, as a list shows it.
pub struct Listed {
    pub bytes: u64,
    /// Or why it cannot be read.
    pub manifest: Result<Manifest, JobError>,
}

impl History {
    pub fn of(world: &dyn SavedWorld) -> History {
        History { folder: world.undo_folder(), world: world.path().to_owned(), lock: None }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether a job is committing, or was killed at that.
    pub fn is_unsettled(&self) -> bool {
        self.intent().exists()
    }

    /// The records, the newest first.
    pub fn list(&self) -> Result<Vec<Listed>, JobError> {
        let listed = |number| {
            let path = self.record(number);
            Listed { bytes: size(&path), manifest: UndoFile::open(&path).map(|it| it.manifest) }
        };
        Ok(self.numbers().context("read", &self.folder)?.into_iter().rev().map(listed).collect())
    }

    /// The newest record, and whether a job after it kept none.
    pub fn newest(&self) -> Result<(UndoFile, bool), JobError> {
        let number = self.newest_number().context("read", &self.folder)?;
        let record = self.record(number.ok_or_else(|| UndoError::Nothing(self.folder.clone()))?);
        Ok((UndoFile::open(&record)?, record.with_extension(LATER).exists()))
    }

    /// Deletes every record, and an intent that cannot be read.
    pub fn forget(&mut self) -> Result<(), JobError> {
        let forget = |history: &mut History| {
            history.lock_if_there()?;
            history.numbers()?.into_iter().try_for_each(|number| history.remove(number))?;
            remove(&history.partial())?;
            remove(&history.intent())
        };
        forget(self).context("delete in", &self.folder)
    }

    /// The other job that may hold the lock has let go of the world, and is about to end.
    pub(super) fn lock_if_there(&mut self) -> io::Result<()> {
        if self.lock.is_none() && self.folder.exists() {
            let path = self.folder.join(LOCK);
            let lock = match self.create(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => File::open(&path)?,
                lock => lock?,
            };
            // Not every disk has locks, and the world's own lock does most of the work.
            let _ = lock.lock();
            self.lock = Some(lock);
        }
        Ok(())
    }

    /// Makes the folder if there is none, and locks it.
    pub(super) fn enter(&mut self) -> io::Result<()> {
        if !self.folder.exists() {
            self.lock = None;
            platform::create_private_folder(&self.folder)?;
            platform::give_to_owner_of(&self.world, &self.folder);
            let parent = self.folder.parent().unwrap_or(&self.folder);
            platform::sync_folder(parent).inspect_err(|_| drop(fs::remove_dir(&self.folder)))?;
        }
        self.lock_if_there()
    }

    pub(super) fn create(&self, path: &Path) -> io::Result<File> {
        let file = Readers::Owner.create(path)?;
        platform::give_to_owner_of(&self.world, path);
        Ok(file)
    }

    pub(super) fn partial(&self) -> PathBuf {
        self.folder.join("partial")
    }

    pub(super) fn intent(&self) -> PathBuf {
        self.folder.join("intent")
    }

    pub(super) fn record(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{number}.{RECORD}"))
    }

    pub(super) fn newest_number(&self) -> io::Result<Option<u64>> {
        Ok(self.numbers()?.pop())
    }

    /// Deletes a record. A job that came after it also came after the one before it.
    pub(super) fn remove(&self, number: u64) -> io::Result<()> {
        let later = self.record(number).with_extension(LATER);
        let had_later = later.exists();
        remove(&self.record(number))?;
        remove(&later)?;
        if had_later && self.newest_number()?.is_some_and(|newest| newest < number) {
            self.note_unrecorded()?;
        }
        Ok(())
    }

    /// Notes that a job has changed the world, and kept no record.
    pub(super) fn note_unrecorded(&self) -> io::Result<()> {
        let later = self.newest_number()?.map(|it| self.record(it).with_extension(LATER));
        later.filter(|path| !path.exists()).map_or(Ok(()), |path| self.create(&path).map(drop))
    }

    /// Deletes the oldest records until the others fit.
    pub(super) fn trim(&self, budget: u64) -> io::Result<()> {
        let mut total = 0;
        for number in self.numbers()?.into_iter().rev() {
            total += size(&self.record(number));
            if total > budget {
                self.remove(number)?;
            }
        }
        Ok(())
    }

    /// In rising order.
    fn numbers(&self) -> io::Result<Vec<u64>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut numbers = Vec::new();
        for entry in entries {
            let path = entry?.path();
            let number = path.file_stem().and_then(|stem| stem.to_str()?.parse::<u32>().ok());
            numbers.extend(number.map(u64::from).filter(|&number| path == self.record(number)));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }
}

/// A folder with no record in it goes.
impl Drop for History {
    fn drop(&mut self) {
        let is_bare = fs::read_dir(&self.folder).is_ok_and(|entries| entries.count() == 1);
        if self.lock.is_some() && is_bare {
            let _ = fs::remove_file(self.folder.join(LOCK));
            self.lock = None;
            let _ = fs::remove_dir(&self.folder);
        }
    }
}

/// Deletes a file, if it is there.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}
