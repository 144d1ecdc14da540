//! The other files of a converted world, which a store keeps beside its own two.

use std::path::Path;
use std::{fs, io};

use super::StoreError;
use crate::platform;

/// Their folder, in the store's.
pub const KEPT_FILES: &str = "luanti-files";

/// Copies them from one store's folder to another's, durably.
pub(super) fn copy(from: &Path, to: &Path) -> Result<(), StoreError> {
    let from = from.join(KEPT_FILES);
    let copy = |exists| if exists { copy_folder(&from, &to.join(KEPT_FILES)) } else { Ok(()) };
    from.try_exists().and_then(copy).map_err(|source| StoreError::Open { path: from, source })
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        let kind = entry.file_type()?;
        if kind.is_dir() {
            copy_folder(&from, &to)?;
        } else if kind.is_symlink() {
            platform::link_folder(&fs::read_link(&from)?, &to)?;
        } else if kind.is_file() {
            fs::copy(&from, &to)?;
            platform::sync_file(&to)?;
        }
    }
    platform::sync_folder(to)?;
    platform::copy_access(&fs::metadata(from)?, to)
}
