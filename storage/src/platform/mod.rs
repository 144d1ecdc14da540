//! The calls of the store and the engine that differ between operating systems, but for the mapping.

mod access;

use std::fs::{self, File};
use std::io;
use std::path::Path;

pub use access::{
    Readers, allow_writing, copy_access, create_private_folder, give_to_owner_of, is_private,
    others_may_write,
};

/// Renames a file or folder, unless something has the new name.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            // Some file systems lack the flag.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            result => return Ok(result?),
        }
    }
    if fs::symlink_metadata(to).is_ok() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    fs::rename(from, to)
}

/// Fills `buffer` from `offset`, without moving the file's cursor where the system allows.
pub fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset);
    #[cfg(windows)]
    in_parts(buffer.len(), io::ErrorKind::UnexpectedEof, |done| {
        std::os::windows::fs::FileExt::seek_read(file, &mut buffer[done..], offset + done as u64)
    })
}

/// Writes all of `bytes` at `offset`.
pub fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(windows)]
    in_parts(bytes.len(), io::ErrorKind::WriteZero, |done| {
        std::os::windows::fs::FileExt::seek_write(file, &bytes[done..], offset + done as u64)
    })
}

/// Repeats a read or write that may move fewer bytes than it was asked to. `step` is told how many
/// are done. If it moves none, the error is `stalled`.
#[cfg(any(windows, test))]
fn in_parts(
    total: usize,
    stalled: io::ErrorKind,
    mut step: impl FnMut(usize) -> io::Result<usize>,
) -> io::Result<()> {
    let mut done = 0;
    while done < total {
        match step(done) {
            Ok(0) => return Err(stalled.into()),
            Ok(moved) => done += moved,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Makes a file's bytes durable. Windows does that only through a handle that may write.
pub fn sync_file(file: &Path) -> io::Result<()> {
    File::options().read(true).write(cfg!(windows)).open(file)?.sync_all()
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Makes `link` a symbolic link to the folder `target`.
pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    std::os::windows::fs::symlink_dir(target, link)
}

/// Lets other threads go before this one, by up to 19 steps, where the system allows that for one
/// thread.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn lower_priority(steps: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(steps);
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::{Interrupted, WriteZero};

    use super::*;

    #[test]
    fn a_short_read_or_write_goes_on_where_it_stopped() {
        let mut steps = [Ok(3), Err(Interrupted.into()), Ok(1), Ok(6)].into_iter();
        let mut starts = Vec::new();
        let step = |done| {
            starts.push(done);
            steps.next().unwrap()
        };
        in_parts(10, WriteZero, step).unwrap();
        assert_eq!(starts, [0, 3, 3, 4]);
        assert_eq!(in_parts(10, WriteZero, |_| Ok(0)).unwrap_err().kind(), WriteZero);
    }
}
