//! A store's two files in a folder, and the lock on them.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::mapping::Segments;
use super::{Disk, Mapped, Part, StoreError};
use crate::platform;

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

    /// Makes a store in a folder that is missing or empty, and lets `format` write its first roots.
    /// The index gets its name last, so a crash leaves a whole store or none.
    pub fn create(
        folder: &Path,
        format: impl FnOnce(&dyn Disk) -> Result<(), StoreError>,
    ) -> Result<Files, StoreError> {
        let failed = |source| StoreError::Open { path: folder.to_owned(), source };
        fs::create_dir_all(folder).map_err(failed)?;
        for entry in fs::read_dir(folder).map_err(failed)? {
            // What a crash in here leaves behind may be reused. Leaves that lost their index may not.
            let entry = entry.map_err(failed)?;
            let is_empty = entry.metadata().is_ok_and(|metadata| metadata.len() == 0);
            let name = entry.file_name();
            if !(name == NEW_INDEX
                || name == "lost+found"
                || name == Part::Leaves.file_name() && is_empty)
            {
                return Err(StoreError::NotEmpty(folder.to_owned()));
            }
        }
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true);
        let leaves = locked(folder, &options, true)?;
        let (new, index) = (folder.join(NEW_INDEX), folder.join(Part::Index.file_name()));
        let files = Files {
            index: open(&new, options.truncate(true))?,
            leaves,
            segments: Segments::default(),
        };
        format(&files)?;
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

    fn file(&self, part: Part) -> &File {
        match part {
            Part::Index => &self.index,
            Part::Leaves => &self.leaves,
        }
    }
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

    fn map(&self, offset: u64, len: usize) -> Option<Mapped> {
        self.segments.slot(&self.leaves, offset, len)
    }

    fn release(&self) {
        self.segments.release();
    }
}
