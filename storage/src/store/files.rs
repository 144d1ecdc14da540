//! A store's two files in a folder, and the lock on them.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::mapping::Segments;
use super::{Disk, KEPT_FILES, Mapped, NoBorrows, Part, StoreError};
use crate::platform::{self, Readers};

const NEW_INDEX: &str = "index.voxherd.new";

/// The real [`Disk`].
pub struct Files {
    index: File,
    leaves: File,
    segments: Segments,
}

impl Files {
    /// Whether `folder` holds a store.
    pub fn exist_in(folder: &Path) -> bool {
        folder.join(Part::Index.file_name()).is_file()
    }

    /// A path that leads to a store's folder even after the working directory has changed.
    pub fn lasting_path(folder: &Path) -> Result<PathBuf, StoreError> {
        folder.canonicalize().map_err(|source| StoreError::Open { path: folder.to_owned(), source })
    }

    /// Opens a store's files, with an exclusive lock to write or a shared one to read.
    pub fn open(folder: &Path, writable: bool) -> Result<Files, StoreError> {
        if !Files::exist_in(folder) {
            return Err(StoreError::Missing(folder.to_owned()));
        }
        let mut options = OpenOptions::new();
        options.read(true).write(writable);
        let leaves = locked(folder, &options, writable)?;
        let index = open(&folder.join(Part::Index.file_name()), &options)?;
        Ok(Files { index, leaves, segments: Segments::default() })
    }

    /// Makes a store in a folder that is missing or empty, and lets `fill` write it. The index
    /// gets its name last, so a crash leaves a whole store or none. The files get the permissions of
    /// those of the store in `like`.
    pub fn create(
        folder: &Path,
        like: Option<&Path>,
        fill: impl FnOnce(Arc<dyn Disk>) -> Result<(), StoreError>,
    ) -> Result<Arc<Files>, StoreError> {
        let failed = |source| StoreError::Open { path: folder.to_owned(), source };
        fs::create_dir_all(folder).map_err(failed)?;
        check_unused(folder)?;
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true);
        let leaves = locked(folder, &options, true)?;
        // Another process may have made a store here before it gave up the lock.
        check_unused(folder)?;
        let new = folder.join(NEW_INDEX);
        let index = folder.join(Part::Index.file_name());
        let files = Arc::new(Files {
            index: open(&new, options.truncate(true))?,
            leaves,
            segments: Segments::default(),
        });
        files.empty(folder).map_err(failed)?;
        if let Some(like) = like {
            files.limit_readers(folder, like)?;
        }
        if let Err(error) = fill(Arc::clone(&files) as Arc<dyn Disk>) {
            // The first error is the one to report.
            let _ = files.empty(folder);
            return Err(error);
        }
        platform::sync_folder(folder)
            .and_then(|()| platform::rename_new(&new, &index))
            .and_then(|()| platform::sync_folder(folder))
            .and_then(|()| platform::sync_folder(&folder.join("..")))
            .map_err(failed)?;
        Ok(files)
    }

    /// Files without names in the system's folder for temporary files.
    pub fn scratch() -> Result<Files, StoreError> {
        let file = || {
            tempfile::tempfile()
                .map_err(|source| StoreError::Open { path: std::env::temp_dir(), source })
        };
        Ok(Files { index: file()?, leaves: file()?, segments: Segments::default() })
    }

    /// Drops what a try that failed has written.
    fn empty(&self, folder: &Path) -> io::Result<()> {
        self.leaves.set_len(0)?;
        self.index.set_len(0)?;
        match fs::remove_dir_all(folder.join(KEPT_FILES)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    /// Keeps out all who cannot read the store in `like`.
    fn limit_readers(&self, folder: &Path, like: &Path) -> Result<(), StoreError> {
        let failed = |source| StoreError::Open { path: folder.to_owned(), source };
        for part in [Part::Index, Part::Leaves] {
            let path = like.join(part.file_name());
            let readers = Readers::of(&path);
            // If the store has been moved, neither its readers nor its kept files are known.
            path.metadata().map_err(|source| StoreError::Open { path, source })?;
            let name = if part == Part::Index { NEW_INDEX } else { part.file_name() };
            readers.limit(&folder.join(name)).map_err(failed)?;
        }
        let readers = Readers::of(like).and(Readers::above(like, folder));
        readers.limit(folder).map_err(failed)
    }

    fn file(&self, part: Part) -> &File {
        match part {
            Part::Index => &self.index,
            Part::Leaves => &self.leaves,
        }
    }
}

/// A folder may hold what a crash in [`Files::create`] left, but no leaves that lost their index.
fn check_unused(folder: &Path) -> Result<(), StoreError> {
    let failed = |source| StoreError::Open { path: folder.to_owned(), source };
    let is_unfinished = folder.join(NEW_INDEX).exists();
    for entry in fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let is_empty = entry.metadata().is_ok_and(|metadata| metadata.len() == 0);
        let name = entry.file_name();
        let is_left_over = name == NEW_INDEX
            || name == Part::Leaves.file_name() && (is_empty || is_unfinished)
            || name == KEPT_FILES && is_unfinished;
        if !is_left_over && name != "lost+found" {
            return Err(StoreError::NotEmpty(folder.to_owned()));
        }
    }
    Ok(())
}

fn open(path: &Path, options: &OpenOptions) -> Result<File, StoreError> {
    options.open(path).map_err(|source| StoreError::Open { path: path.to_owned(), source })
}

fn locked(folder: &Path, options: &OpenOptions, exclusive: bool) -> Result<File, StoreError> {
    let path = folder.join(Part::Leaves.file_name());
    let file = open(&path, options)?;
    match if exclusive { file.try_lock() } else { file.try_lock_shared() } {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(StoreError::Locked(folder.to_owned())),
        Err(TryLockError::Error(source)) => Err(StoreError::Open { path, source }),
    }
}

impl Drop for Files {
    /// Closing is not enough: a child that another thread is just starting shares the handle.
    fn drop(&mut self) {
        let _ = self.leaves.unlock();
    }
}

impl Disk for Files {
    fn len(&self, part: Part) -> io::Result<u64> {
        Ok(self.file(part).metadata()?.len())
    }

    fn read(&self, part: Part, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        platform::read_at(self.file(part), offset, buffer)
    }

    fn write(&self, part: Part, offset: u64, bytes: &[u8]) -> io::Result<()> {
        platform::write_at(self.file(part), offset, bytes).map_err(|error| match error.kind() {
            ErrorKind::WriteZero => ErrorKind::StorageFull.into(),
            _ => error,
        })
    }

    fn sync(&self, part: Part) -> io::Result<()> {
        self.file(part).sync_data()
    }

    fn cut(&self, part: Part, len: u64) -> io::Result<()> {
        self.file(part).set_len(len)
    }

    fn map(&self, offset: u64, len: usize) -> Option<Mapped> {
        self.segments.slot(&self.leaves, offset, len)
    }

    fn release(&self, quiet: &NoBorrows) {
        self.segments.release(quiet);
    }
}
