//! Which file a path leads to, and whether another process has locked it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

/// Tells one file or folder from all others, whatever path leads to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

impl FileId {
    /// Follows links.
    pub fn of(path: &Path) -> io::Result<FileId> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            fs::metadata(path).map(|file| FileId((file.dev(), file.ino())))
        }
        #[cfg(not(unix))]
        fs::canonicalize(path).map(FileId)
    }

    /// Whether `path` leads to this file.
    pub fn is_at(&self, path: &Path) -> bool {
        FileId::of(path).is_ok_and(|found| found == *self)
    }
}

/// Makes and locks a file that its holder deletes when it is done. `None` if another job has it.
/// Where a disk has no locks, the file is always given.
pub fn take_lock_file(path: &Path) -> io::Result<Option<File>> {
    lock_if_still_at(File::create(path)?, path)
}

fn lock_if_still_at(file: File, path: &Path) -> io::Result<Option<File>> {
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        return Ok(None);
    }
    // Its holder may have deleted it since it was opened, and a third job have made another.
    #[cfg(unix)]
    let is_there = {
        use std::os::unix::fs::MetadataExt;
        let opened = file.metadata()?;
        FileId((opened.dev(), opened.ino())).is_at(path)
    };
    #[cfg(not(unix))]
    let is_there = path.exists();
    Ok(is_there.then_some(file))
}

/// Another process that holds a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locker {
    /// Its process id. A process in another container has none here.
    pub pid: Option<u32>,
}

/// Asks about the locks on a file, and takes none. It sees those of all users and containers.
///
/// On Unix, dropping it drops every lock that this process has on the file, SQLite's too.
#[derive(Debug)]
pub struct LockProbe {
    #[cfg(unix)]
    file: File,
    #[cfg(windows)]
    was_open: bool,
}

impl LockProbe {
    /// `None` if there is no such file, or it cannot be read.
    pub fn open(path: &Path) -> Option<LockProbe> {
        // Opening a pipe would wait for its writer.
        if !path.is_file() {
            return None;
        }
        #[cfg(unix)]
        return Some(LockProbe { file: File::open(path).ok()? });
        #[cfg(windows)]
        {
            use std::os::windows::fs::OpenOptionsExt;
            const SHARING_VIOLATION: i32 = 32;
            let alone = File::options().read(true).share_mode(0).open(path);
            let was_open = alone.is_err_and(|it| it.raw_os_error() == Some(SHARING_VIOLATION));
            Some(LockProbe { was_open })
        }
    }

    /// Who has locked any part of the file. On Windows: who had it open when this probe was made.
    pub fn locker(&self) -> Option<Locker> {
        #[cfg(unix)]
        {
            use rustix::process::{Flock, FlockType, fcntl_getlk};
            let lock = fcntl_getlk(&self.file, &Flock::from(FlockType::WriteLock)).ok()??;
            Some(Locker { pid: lock.pid.map(|pid| pid.as_raw_nonzero().get().unsigned_abs()) })
        }
        #[cfg(windows)]
        self.was_open.then_some(Locker { pid: None })
    }
}

/// A lock on all of a file, of the kind that Java takes. See [`LockProbe`] for what drops it.
#[derive(Debug)]
pub struct HeldLock {
    _file: File,
}

impl HeldLock {
    /// `None` if there is no such file, another process has a lock, or the disk has no locks.
    pub fn take(path: &Path) -> Option<HeldLock> {
        let file = File::options().write(true).open(Some(path).filter(|it| it.is_file())?).ok()?;
        #[cfg(unix)]
        rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::NonBlockingLockExclusive).ok()?;
        #[cfg(not(unix))]
        file.try_lock().ok()?;
        Some(HeldLock { _file: file })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_that_was_deleted_after_it_was_opened_is_not_held() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let stale = File::create(&path).unwrap();
        fs::remove_file(&path).unwrap();
        let held = take_lock_file(&path).unwrap();
        assert!(held.is_some());
        assert!(lock_if_still_at(stale, &path).unwrap().is_none());
        assert!(take_lock_file(&path).unwrap().is_none());
    }
}
