//! Every call that differs between operating systems, but for the store's mapping and signals.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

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

/// Another process that has a file open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    /// Its process id.
    pub pid: u32,
    /// The name of its program.
    pub program: String,
}

/// Another process that has `file` open, where the system tells: Linux does, of the processes that
/// this user may inspect.
pub fn other_holder(file: &Path) -> Option<Holder> {
    let file = fs::canonicalize(file).ok()?;
    fs::read_dir("/proc").ok()?.flatten().find_map(|process| {
        let pid =
            process.file_name().to_str()?.parse().ok().filter(|&pid| pid != std::process::id())?;
        let mut open_files = fs::read_dir(process.path().join("fd")).ok()?.flatten();
        open_files.find(|open| is_same_file(&open.path(), &file))?;
        let program = fs::read_to_string(process.path().join("comm")).unwrap_or_default();
        Some(Holder { pid, program: program.trim().escape_debug().to_string() })
    })
}

/// By identity and not by path, since a server in a container knows the file by another one.
#[cfg(unix)]
fn is_same_file(open: &Path, file: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |path| fs::metadata(path).map(|meta| (meta.dev(), meta.ino())).ok();
    // The name comes first, because asking about a file on a dead network mount would hang.
    fs::read_link(open).is_ok_and(|target| target.file_name() == file.file_name())
        && identity(open).is_some_and(|open| Some(open) == identity(file))
}

#[cfg(not(unix))]
fn is_same_file(_: &Path, _: &Path) -> bool {
    false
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
    match std::os::windows::fs::FileExt::seek_read(file, buffer, offset)? {
        read if read == buffer.len() => Ok(()),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// Writes all of `bytes` at `offset`.
pub fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(windows)]
    match std::os::windows::fs::FileExt::seek_write(file, bytes, offset)? {
        written if written == bytes.len() => Ok(()),
        _ => Err(io::ErrorKind::WriteZero.into()),
    }
}

/// Makes a file's bytes durable. Windows does that only through a handle that may write.
pub fn sync_file(file: &Path) -> io::Result<()> {
    File::options().read(true).write(cfg!(windows)).open(file)?.sync_all()
}

/// Whether only its owner may use a file, where the system has such permissions.
pub fn is_private(file: &Path) -> bool {
    #[cfg(unix)]
    return file.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o077 == 0);
    #[cfg(not(unix))]
    file.exists()
}

/// Lets a file's owner write it, and gives nobody else that right where the system tells them apart.
pub fn allow_writing(file: &Path) -> io::Result<()> {
    let old = fs::metadata(file)?.permissions();
    let mut new = old.clone();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        new.set_mode(old.mode() | 0o200);
    }
    #[cfg(not(unix))]
    #[allow(clippy::permissions_set_readonly_false, reason = "it warns of the effect on Unix")]
    new.set_readonly(false);
    if new == old { Ok(()) } else { fs::set_permissions(file, new) }
}

/// Gives `file` the permissions of another, and its owner and group as far as this user may.
pub fn copy_access(like: &fs::Metadata, file: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        let group = Some(like.gid());
        let _ = chown(file, Some(like.uid()), group).or_else(|_| chown(file, None, group));
    }
    fs::set_permissions(file, like.permissions())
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
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(key))?;
    Some(line.trim().strip_suffix("kB")?.trim().parse::<u64>().ok()? * 1024)
}

/// Lets other threads go before this one, where the system allows that for one thread.
pub fn run_in_background() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
