//! Why a store cannot be opened or written.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::{FORMAT_VERSION, Part};
use crate::Damage;

/// A store cannot be opened or written. Its last commit is whole all the same.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum StoreError {
    #[error("cannot open {}: {source}", path.display())]
    #[non_exhaustive]
    Open { path: PathBuf, source: io::Error },
    #[error("there is no voxherd store in {}", .0.display())]
    Missing(PathBuf),
    #[error("{} holds other files and no voxherd store; a new store needs an empty folder", .0.display())]
    NotEmpty(PathBuf),
    #[error("the store {} is locked: it is open elsewhere, and a writer must be its only user", .0.display())]
    Locked(PathBuf),
    #[error(
        "the store has format version {0}, and this voxherd reads up to {FORMAT_VERSION}; use a newer voxherd"
    )]
    NewerVersion(u32),
    #[error("the store's index is damaged, in {what}: {cause}")]
    #[non_exhaustive]
    DamagedIndex { what: String, cause: String },
    #[error("the disk is full: cannot write the store's {file} ({source})")]
    #[non_exhaustive]
    DiskFull { file: &'static str, source: io::Error },
    #[error("cannot {doing} the store's {file}: {source}")]
    #[non_exhaustive]
    Io { doing: &'static str, file: &'static str, source: io::Error },
    #[error(
        "the store is read-only until it is reopened, because a sync or a commit's last write failed"
    )]
    Failed,
    #[error("the store was opened read-only")]
    ReadOnly,
    #[error("{0} bytes are too many for one value or one leaf's attachments; the limit is 2 GiB")]
    TooLarge(usize),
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
