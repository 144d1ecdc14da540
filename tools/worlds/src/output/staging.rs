//! New worlds, which get their final name only when they are whole and durable.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use super::tree_size;
use crate::database::holds_password;
use crate::error::Context;
use crate::platform::{self, FileId, FileStamp, Readers, file_stamp};
use crate::{Job, JobError};

/// An output in the making, inside a hidden and private folder beside its final place.
///
/// Dropping it deletes that folder. One that `kill -9` left behind has a lock that nobody holds,
/// and the next job with the same output takes it over.
pub struct Staging {
    target: PathBuf,
    folder: PathBuf,
    lock: Option<File>,
    /// Who may read the output, at most.
    readers: Readers,
    /// The file that the output is to replace, as it was when the job began.
    old: Option<(FileId, FileStamp)>,
}

const LOCK: &str = "lock";

impl Staging {
    /// Refuses a `target` that exists, or that `needed` bytes clearly cannot fit beside.
    pub fn new(target: &Path, needed: u64) -> Result<Staging, JobError> {
        match fs::symlink_metadata(target) {
            Ok(_) => Err(JobError::OutputExists(target.to_owned())),
            Err(_) => Staging::beside(target, needed),
        }
    }

    /// For a new version of a file. Until this is dropped, no other job may begin one.
    pub fn to_replace(file: &Path) -> Result<Staging, JobError> {
        let mut staging =
            Staging::beside(&fs::canonicalize(file).context("open", file)?, tree_size(file))?;
        staging.old = Some((FileId::of(file).context("open", file)?, file_stamp(file)));
        Ok(staging)
    }

    /// Keeps the output from all but some readers, who are found out for the folder that it is in.
    pub fn limit_to(&mut self, readers: impl FnOnce(&Path) -> Readers) {
        self.readers = readers(&self.folder);
    }

    /// The name that the output is to have.
    pub fn target(&self) -> &Path {
        &self.target
    }

    fn beside(target: &Path, needed: u64) -> Result<Staging, JobError> {
        let absolute = path::absolute(target).context("find", target)?;
        let (Some(parent), Some(name)) = (absolute.parent(), absolute.file_name()) else {
            return Err(JobError::OutputExists(target.to_owned()));
        };
        let parent = fs::canonicalize(parent).context("open the folder", parent)?;
        let folder =
            parent.join(OsString::from_iter([".".as_ref(), name, ".voxherd-partial".as_ref()]));
        match platform::create_private_folder(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && !folder.is_symlink() => {
                Readers::Owner.limit(&folder).context("write in", &folder)?;
            }
            result => result.context("write in", &parent)?,
        }
        let lock = platform::take_lock_file(&folder.join(LOCK)).context("write in", &folder)?;
        let lock = lock.ok_or_else(|| JobError::OutputBusy(target.to_owned()))?;
        let staging = Staging {
            target: parent.join(name),
            folder,
            lock: Some(lock),
            readers: Readers::Everyone,
            old: None,
        };
        let entries = fs::read_dir(&staging.folder).into_iter().flatten().flatten();
        for left_over in entries.filter(|entry| entry.file_name() != LOCK).map(|it| it.path()) {
            let _ = fs::remove_dir_all(&left_over).or_else(|_| fs::remove_file(&left_over));
        }
        check_space(&parent, target, needed)?;
        Ok(staging)
    }

    /// Where to make the file or folder.
    pub fn path(&self) -> PathBuf {
        self.folder.join("output")
    }

    /// Where to make what the job needs only meanwhile.
    pub fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    /// Refuses to go on if `needed` more bytes clearly cannot fit.
    pub fn check_space(&self, needed: u64) -> Result<(), JobError> {
        check_space(&self.folder, &self.target, needed)
    }

    /// Refuses an output that a copy of the folder `source` would copy again.
    pub fn check_outside(&self, source: &Path) -> Result<(), JobError> {
        if self.target.starts_with(fs::canonicalize(source).context("open", source)?) {
            return Err(JobError::OutputInsideSource(self.target.clone()));
        }
        Ok(())
    }

    /// Syncs the output and gives it its name.
    pub fn publish(self, job: &Job) -> Result<(), JobError> {
        self.sync()?;
        job.check_cancel()?;
        self.rename()
    }

    /// The first half of publishing, after which little can fail.
    pub fn sync(&self) -> Result<(), JobError> {
        finish_tree(&self.path(), self.readers)?;
        self.sync_name()?;
        match fs::symlink_metadata(&self.target) {
            Ok(_) => Err(JobError::OutputExists(self.target.clone())),
            Err(_) => Ok(()),
        }
    }

    /// The second half.
    pub fn rename(self) -> Result<(), JobError> {
        match platform::rename_new(&self.path(), &self.target) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(JobError::OutputExists(self.target.clone()));
            }
            result => result.context("create", &self.target)?,
        }
        self.sync_name()
    }

    /// Puts the staged file in the place of the old one, which is whole until then.
    pub fn replace(self) -> Result<(), JobError> {
        let (new, old) = (self.path(), &self.target);
        self.sync_name()?;
        if self
            .old
            .as_ref()
            .is_some_and(|(file, stamp)| !file.is_at(old) || file_stamp(old) != *stamp)
        {
            return Err(JobError::Replaced(old.clone()));
        }
        // A rename would succeed even over a file that may not be written.
        let like = File::options().append(true).open(old).and_then(|file| file.metadata());
        like.and_then(|like| platform::copy_access(&like, &new))
            .and_then(|()| platform::sync_file(&new))
            .and_then(|()| fs::rename(&new, old))
            .context("write", old)?;
        self.sync_name().map_err(|error| JobError::Unsure(error.into()))
    }

    /// Also tried before a rename, so that a folder that cannot be synced fails the job in time.
    fn sync_name(&self) -> Result<(), JobError> {
        let parent = self.target.parent().unwrap_or(&self.target);
        platform::sync_folder(parent).context("sync", parent)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
        // On Windows and NFS an open file keeps its folder from being deleted.
        self.lock = None;
        let _ = fs::remove_dir(&self.folder);
    }
}

/// Refuses to write `needed` bytes to `output` if the disk of `folder` clearly lacks them.
pub fn check_space(folder: &Path, output: &Path, needed: u64) -> Result<(), JobError> {
    match platform::free_space(folder) {
        Some(free) if free < needed => {
            Err(JobError::NoSpace { path: output.to_owned(), needed, free })
        }
        _ => Ok(()),
    }
}

/// Keeps each file and folder from all but `readers`, and makes it durable.
fn finish_tree(path: &Path, readers: Readers) -> Result<(), JobError> {
    if path.is_symlink() {
        return Ok(());
    }
    // One that cannot be read to its end may have a password too.
    let is_secret = path.ends_with("world.mt") && holds_password(path).unwrap_or(true);
    let own_readers = if is_secret { Readers::Owner } else { readers };
    own_readers.limit(path).context("set the permissions of", path)?;
    if !path.is_dir() {
        return platform::sync_file(path).context("sync", path);
    }
    for entry in fs::read_dir(path).context("read", path)? {
        finish_tree(&entry.context("read", path)?.path(), readers)?;
    }
    platform::sync_folder(path).context("sync", path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_another_program_wrote_during_the_job_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("house.mts");
        fs::write(&file, "old").unwrap();
        let staging = Staging::to_replace(&file).unwrap();
        fs::write(staging.path(), "ours").unwrap();
        fs::write(&file, "theirs").unwrap();
        assert!(matches!(staging.replace(), Err(JobError::Replaced(_))));
        assert_eq!(fs::read(&file).unwrap(), b"theirs");
    }
}
