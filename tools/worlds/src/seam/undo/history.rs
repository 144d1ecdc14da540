//! The folder of a world's undo records. Only its owner can read it.
//!
//! ```text
//! 7.undo    the record of a job; a later one has a higher number
//! 7.rest    that record, set aside: its undo had to leave newer work
//! 7.later   empty: a job after that one kept no record
//! partial   a record in the making
//! intent    a commit is under way, or was when its job was killed
//! lock      held by the job that may write here
//! ```

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Manifest, UndoError, UndoFile};
use crate::error::Context;
use crate::platform::{self, Readers, remove_if_there};
use crate::seam::SavedWorld;
use crate::{Job, JobError};

const RECORD: &str = "undo";
const REST: &str = "rest";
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
    pub is_set_aside: bool,
    /// Or why it cannot be read.
    pub manifest: Result<Manifest, JobError>,
}

impl History {
    pub fn of(world: &dyn SavedWorld, job: &Job) -> History {
        History { folder: world.undo_folder(job), world: world.path().to_owned(), lock: None }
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
        let listed = |(_, path): (u64, PathBuf)| Listed {
            bytes: size(&path),
            is_set_aside: is_set_aside(&path),
            manifest: UndoFile::open(&path).map(|it| it.manifest),
        };
        Ok(self.files().context("read", &self.folder)?.into_iter().rev().map(listed).collect())
    }

    /// The newest record, or the newest that is set aside; and whether a job after it kept none.
    pub fn newest(&self, set_aside: bool) -> Result<(UndoFile, bool), JobError> {
        let found = self.newest_file(set_aside).context("read", &self.folder)?;
        let (_, path) = found.ok_or_else(|| match set_aside {
            true => UndoError::NothingSetAside,
            false => UndoError::Nothing(self.folder.clone()),
        })?;
        Ok((UndoFile::open(&path)?, path.with_extension(LATER).exists()))
    }

    /// Deletes every record, and an intent that cannot be read.
    pub fn forget(&mut self) -> Result<(), JobError> {
        let forget = |history: &mut History| {
            history.lock_if_there()?;
            history.files()?.into_iter().try_for_each(|(number, _)| history.remove(number))?;
            remove_if_there(&history.partial())?;
            remove_if_there(&history.intent())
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

    /// Whether a record is there, set aside or not.
    pub(super) fn has(&self, number: u64) -> bool {
        self.record(number).exists() || self.record(number).with_extension(REST).exists()
    }

    pub(super) fn newest_file(&self, set_aside: bool) -> io::Result<Option<(u64, PathBuf)>> {
        Ok(self.files()?.into_iter().rfind(|(_, path)| is_set_aside(path) == set_aside))
    }

    pub(super) fn next_number(&self) -> io::Result<u64> {
        Ok(self.files()?.pop().map_or(1, |(newest, _)| newest + 1))
    }

    pub(super) fn remove(&self, number: u64) -> io::Result<()> {
        remove_if_there(&self.record(number))?;
        remove_if_there(&self.record(number).with_extension(REST))?;
        self.pass_on_later(number)
    }

    pub(super) fn set_aside(&self, number: u64) -> io::Result<()> {
        let record = self.record(number);
        if record.exists() {
            fs::rename(&record, record.with_extension(REST))?;
        }
        self.pass_on_later(number)
    }

    /// A job that came after a record also came after the one before it.
    fn pass_on_later(&self, number: u64) -> io::Result<()> {
        let later = self.record(number).with_extension(LATER);
        if later.exists() && self.newest_file(false)?.is_some_and(|(newest, _)| newest < number) {
            self.note_unrecorded()?;
        }
        remove_if_there(&later)
    }

    /// Notes that a job has changed the world, and kept no record.
    pub(super) fn note_unrecorded(&self) -> io::Result<()> {
        let later = self.newest_file(false)?.map(|(_, path)| path.with_extension(LATER));
        later.filter(|path| !path.exists()).map_or(Ok(()), |path| self.create(&path).map(drop))
    }

    /// Deletes the oldest records until the others fit, and returns how many went.
    pub(super) fn trim(&self, budget: u64) -> io::Result<u64> {
        let mut total = 0;
        let mut deleted = 0;
        for (number, path) in self.files()?.into_iter().rev() {
            total += size(&path);
            if total > budget {
                self.remove(number)?;
                deleted += 1;
            }
        }
        Ok(deleted)
    }

    /// Each record with its number, in rising order.
    fn files(&self) -> io::Result<Vec<(u64, PathBuf)>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut files = Vec::new();
        for entry in entries {
            let path = entry?.path();
            let number = path.file_stem().and_then(|stem| stem.to_str()?.parse::<u32>().ok());
            let Some(number) = number.map(u64::from) else { continue };
            if [RECORD, REST].iter().any(|it| path == self.record(number).with_extension(it)) {
                files.push((number, path));
            }
        }
        files.sort_unstable();
        Ok(files)
    }
}

pub(super) fn is_set_aside(record: &Path) -> bool {
    record.extension().is_some_and(|ending| ending == REST)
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

fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |file| file.len())
}
