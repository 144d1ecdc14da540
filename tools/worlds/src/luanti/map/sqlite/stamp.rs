//! Tells whether a database that is read without locks has changed.

use std::path::Path;

use super::open::sibling;
use crate::platform::{FileStamp, file_stamp};

/// The size and time of a database, and of its WAL if that is read too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    file: FileStamp,
    wal: FileStamp,
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Stamp {
        Stamp { file: file_stamp(path), wal: file_stamp(&sibling(path, "-wal")) }
    }

    /// A WAL that a writer has made since does no harm: the file stays as it was until a checkpoint.
    pub(super) fn holds_for(self, path: &Path) -> bool {
        if self.wal.is_some() { self == Stamp::of(path) } else { self.file == file_stamp(path) }
    }
}
