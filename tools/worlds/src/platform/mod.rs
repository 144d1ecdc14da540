//! The calls that differ between operating systems, and that only the tools make.

mod locks;
mod processes;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use locks::{FileId, HeldLock, LockProbe, Locker, take_lock_file};
pub use processes::{Holder, OpenFile, Process, Sight, other_holder};
pub use voxherd_storage::platform::*;

/// The URI option with which SQLite takes no file locks.
pub const SQLITE_WITHOUT_LOCKS: &str =
    if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };

/// Where Debian's and Red Hat's libpq look for a socket, and where PostgreSQL's own does.
pub const POSTGRES_SOCKET_FOLDERS: &[&str] =
    if cfg!(unix) { &["/var/run/postgresql", "/tmp"] } else { &[] };

/// Where Debian's libpq looks for the services that all users share.
pub const POSTGRES_SHARED_FOLDER: Option<&str> =
    if cfg!(unix) { Some("/etc/postgresql-common") } else { None };

/// The files that libpq looks for among a user's own.
pub struct PostgresFiles {
    /// Passwords.
    pub passwords: PathBuf,
    /// Services.
    pub services: PathBuf,
    /// The folder of certificates and keys.
    pub certificates: PathBuf,
}

/// Where those are. `env` looks up a variable.
pub fn postgres_user_files(env: &dyn Fn(&str) -> Option<String>) -> Option<PostgresFiles> {
    let (folder, passwords, certificates) = if cfg!(windows) {
        (Path::new(&env("APPDATA")?).join("postgresql"), "pgpass.conf", "")
    } else {
        (PathBuf::from(env("HOME")?), ".pgpass", ".postgresql")
    };
    Some(PostgresFiles {
        passwords: folder.join(passwords),
        services: folder.join(".pg_service.conf"),
        certificates: folder.join(certificates),
    })
}

/// The size and the time of a file, which tell whether it has changed. `None` if it is missing.
pub type FileStamp = Option<(u64, SystemTime)>;

pub fn file_stamp(file: &Path) -> FileStamp {
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)))
}

/// Deletes a file, if it is there.
pub fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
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

/// How long this thread has run on a CPU, where the system tells.
pub fn thread_time() -> Option<Duration> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    return rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok();
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    None
}
