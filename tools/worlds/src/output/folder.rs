//! Copies a world's folder, and says how large that copy is.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Context;
use crate::platform::{self, Readers};
use crate::{Job, JobError, MapWarning, Warning};

/// The name of a folder of undo records, or how it ends.
pub(crate) const UNDO_FOLDER: &str = "voxherd-undo";

pub(crate) fn is_sqlite(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sqlite"))
}

/// A copy of a world never has its records.
pub(crate) fn is_undo_folder(path: &Path) -> bool {
    path.ends_with(UNDO_FOLDER) || path.extension().is_some_and(|ending| ending == UNDO_FOLDER)
}

/// The bytes in a file, or in those of a folder's files that are copied.
pub fn tree_size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => {
            let is_linked_folder = |path: &PathBuf| path.is_symlink() && path.is_dir();
            entries
                .flatten()
                .map(|e| e.path())
                .filter(|p| !is_linked_folder(p) && !is_undo_folder(p))
                .map(|p| tree_size(&p))
                .sum()
        }
        Err(_) => fs::metadata(path).map_or(0, |metadata| metadata.len()),
    }
}

/// Copies a folder into `to`, without the entries at its top for which `skip` holds.
///
/// A link to a file becomes a file, so that a copy never shares a database with its source. A link
/// to a folder, as mods often are, stays a link.
pub fn copy_folder(
    from: &Path,
    to: &Path,
    skip: &dyn Fn(&str) -> bool,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<(), JobError> {
    fs::create_dir_all(to).and_then(|()| Readers::of(from).limit(to)).context("create", to)?;
    for entry in fs::read_dir(from).context("read", from)? {
        job.check_cancel()?;
        let name = entry.context("read", from)?.file_name();
        let (source, copy) = (from.join(&name), to.join(&name));
        if name.to_str().is_some_and(skip) || is_undo_folder(&source) {
            continue;
        } else if source.is_file() {
            fs::copy(&source, &copy).context("copy", &source)?;
            // The copy has the same permissions, but perhaps another group.
            Readers::of(&source).limit(&copy).context("write", &copy)?;
            if is_sqlite(&source)
                && let Some(holder) = platform::other_holder(&source)
            {
                let (file, program) = (source.as_path().into(), holder.program.to_string().into());
                job.warn(warnings, MapWarning::CopiedWhileOpen { file, program })?;
            }
            // The source may be a read-only backup, and the job goes on to change the copy.
            platform::allow_writing(&copy).context("write", &copy)?;
        } else if !source.is_dir() {
            job.warn(warnings, MapWarning::NotCopied(source.as_path().into()))?;
        } else if source.is_symlink() {
            let link =
                fs::canonicalize(&source).and_then(|target| platform::link_folder(&target, &copy));
            link.context("copy the link", &source)?;
            job.warn(warnings, MapWarning::SharedFolder(source.as_path().into()))?;
        } else {
            copy_folder(&source, &copy, &|_| false, job, warnings)?;
        }
    }
    Ok(())
}
