//! Every call that differs between operating systems, but for the store's mapping and signals.

mod access;
mod locks;
mod processes;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use access::{
    Readers, allow_writing, copy_access, create_private_folder, is_private, others_may_write,
};
pub use locks::{FileId, LockProbe, Locker};
pub use processes::{Holder, OpenFile, Process, Sight, other_holder};

/// The URI option with which SQLite takes no file locks.
pub const SQLITE_WITHOUT_LOCKS: &str =
    if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };

/// Where Debian's and Red Hat's libpq look for a socket, and where PostgreSQL's own does.
pub const POSTGRES_SOCKET_FOLDERS: &[&str] =
    if cfg!(unix) { &["/var/run/postgresql", "/tmp"] } else { &[] };

/// Where Debian's libpq looks for the services that all users share.
pub const POSTGRES_SHARED_FOLDER: Option<&str> =
    if cfg!(unix) { Some("/etc/postgresql-common") } else { None };

/// Where libpq looks for a user's password file and service file. `env` looks up a variable.
pub fn postgres_user_files(env: &dyn Fn(&str) -> Option<String>) -> Option<[PathBuf; 2]> {
    let (folder, passwords) = match cfg!(windows) {
        true => (Path::new(&env("APPDATA")?).join("postgresql"), "pgpass.conf"),
        false => (env("HOME")?.into(), ".pgpass"),
    };
    Some([passwords, ".pg_service.conf"].map(|name| folder.join(name)))
}

/// The signal that a write past the limit on a file's size raises, where the system has one.
pub fn file_size_signal() -> Option<i32> {
    #[cfg(unix)]
    return Some(rustix::process::Signal::XFSZ.as_raw());
    #[cfg(not(unix))]
    None
}

/// Whether this process ignores SIGHUP, as it does under `nohup`, where the system tells.
pub fn ignores_hangup() -> Option<bool> {
    // SIGHUP is signal 1, and so the lowest bit.
    Some(u128::from_str_radix(&own_status("SigIgn:")?, 16).ok()? & 1 == 1)
}

/// The bytes that this user may still write on the disk that holds `path`, where the system tells.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn free_space(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    return rustix::fs::statvfs(path).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    #[cfg(not(unix))]
    None
}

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

/// The most memory that this process has held, in bytes, where the system tells.
pub fn peak_memory() -> Option<u64> {
    status_bytes("VmHWM:")
}

/// The memory that this process holds now and no file backs, in bytes, where the system tells.
pub fn heap_memory() -> Option<u64> {
    status_bytes("RssAnon:")
}

fn status_bytes(key: &str) -> Option<u64> {
    Some(own_status(key)?.strip_suffix("kB")?.trim().parse::<u64>().ok()? * 1024)
}

fn own_status(key: &str) -> Option<String> {
    processes::status(Path::new("/proc/self"), key)
}

/// Lets other threads go before this one, by up to 19 steps, where the system allows that for one
/// thread.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn lower_priority(steps: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(steps);
}

/// How long this thread has run on a CPU, where the system tells.
pub fn thread_time() -> Option<Duration> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    return rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok();
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    None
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
