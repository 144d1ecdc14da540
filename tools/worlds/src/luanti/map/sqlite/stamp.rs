//! Tells whether a database that is read without locks has changed.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use super::open::sibling;

/// The size and time of a database, and of its WAL if that is read too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    file: Option<(u64, SystemTime)>,
    wal: Option<(u64, SystemTime)>,
}

impl Stamp {
    pub(super) fn of(path: &Path) -> Stamp {
        Stamp { file: size_and_time(path), wal: size_and_time(&sibling(path, "-wal")) }
    }

    /// A WAL that a writer has made since does no harm: the file stays as it was until a checkpoint.
    pub(super) fn holds_for(self, path: &Path) -> bool {
        if self.wal.is_some() { self == Stamp::of(path) } else { self.file == size_and_time(path) }
    }
}

fn size_and_time(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
