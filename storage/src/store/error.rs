//! Why a store cannot be opened or written.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::{FORMAT_VERSION, Part};
use crate::Damage;

/// A store cannot be opened or written. Its last commit is whole all the same.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum StoreError {
    /// The system refused to open or make a file.
    #[error("cannot open {}: {source}", path.display())]
    #[non_exhaustive]
    Open { path: PathBuf, source: io::Error },
    /// A read-only open found no store.
    #[error("there is no voxherd store in {}", .0.display())]
    Missing(PathBuf),
    /// A new store would mix with other files.
    #[error("{} holds other files and no voxherd store; a new store needs an empty folder", .0.display())]
    NotEmpty(PathBuf),
    /// Another process has it open, or a world or snapshot of this one.
    #[error("the store {} is locked: it is open elsewhere, and cannot be shared while it is open for writing", .0.display())]
    Locked(PathBuf),
    /// A later release wrote it.
    #[error(
        "the store has format version {0}, and this voxherd reads up to {FORMAT_VERSION}; use a newer voxherd"
    )]
    NewerVersion(u32),
    /// Its directory of leaves, names, labels or values cannot be read.
    #[error("the store's index is damaged, in {what}: {cause}")]
    #[non_exhaustive]
    DamagedIndex { what: String, cause: String },
    /// The same call can succeed once there is room.
    #[error("the disk is full: cannot write the store's {file} ({source})")]
    #[non_exhaustive]
    DiskFull { file: &'static str, source: io::Error },
    /// A read, write or sync failed.
    #[error("cannot {doing} the store's {file}: {source}")]
    #[non_exhaustive]
    Io { doing: &'static str, file: &'static str, source: io::Error },
    /// What is on the disk is unknown after an earlier error, so nothing more is written.
    #[error(
        "the store is read-only until it is reopened, because a sync or a commit's last write failed"
    )]
    Failed,
    /// A write to a world from `open_read_only`.
    #[error("the store was opened read-only")]
    ReadOnly,
    /// A value or attachment is over its limit.
    #[error("{0} bytes are too many for one value or one leaf's attachments; the limit is 2 GiB")]
    TooLarge(usize),
    /// It reaches the host as `Error::Cancelled`.
    #[doc(hidden)]
    #[error("interrupted")]
    Stopped,
    /// It reaches the host as `Error::Damage`.
    #[doc(hidden)]
    #[error(transparent)]
    Damage(#[from] Damage),
}

impl StoreError {
    pub(super) fn io(doing: &'static str, part: Part) -> impl FnOnce(io::Error) -> StoreError {
        let file = part.file_name();
        move |source| match source.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                StoreError::DiskFull { file, source }
            }
            _ => StoreError::Io { doing, file, source },
        }
    }

    #[doc(hidden)]
    pub fn damaged(what: impl ToString, cause: impl ToString) -> StoreError {
        StoreError::DamagedIndex { what: what.to_string(), cause: cause.to_string() }
    }
}
