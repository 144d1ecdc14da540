//! What Linux's `/proc` tells of other processes. Other systems list none.
//!
//! Every user may read a process's name and command line. Its open files, its folders and its
//! environment are only for its own user and root.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::FileId;

/// Which processes this one can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    /// All of this machine, or of this container.
    All,
    /// Only those of its own user.
    OwnUser,
    /// None.
    Nothing,
}

/// Another process. It may end at any moment, and then tells nothing more.
#[derive(Clone, Debug)]
pub struct Process {
    pid: u32,
    folder: PathBuf,
}

/// A process, as a message names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    /// Its process id.
    pub pid: u32,
    /// The name of its program.
    pub program: String,
}

/// A file that a process has open.
#[derive(Clone, Debug)]
pub struct OpenFile {
    /// Its path as the process knows it, which in a container is not ours.
    known_as: PathBuf,
    link: PathBuf,
}

impl Sight {
    /// That of this process.
    pub fn here() -> Sight {
        match ["/proc/self/fd", "/proc/1/comm"].map(|path| fs::metadata(path).is_ok()) {
            [true, true] => Sight::All,
            [true, false] => Sight::OwnUser,
            [false, _] => Sight::Nothing,
        }
    }
}

impl Process {
    /// All but this one.
    pub fn others() -> impl Iterator<Item = Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|&pid| pid != std::process::id()).map(Process::with_id)
    }

    /// The process that has this id.
    pub fn with_id(pid: u32) -> Process {
        Process { pid, folder: Path::new("/proc").join(pid.to_string()) }
    }

    /// Its id, and the first 15 bytes of its program's name.
    pub fn holder(&self) -> Holder {
        let name = fs::read(self.folder.join("comm")).unwrap_or_default();
        let program = String::from_utf8_lossy(&name).trim().escape_debug().to_string();
        Holder { pid: self.pid, program }
    }

    /// Its command line, from the program on. Empty once it has ended.
    pub fn arguments(&self) -> Vec<OsString> {
        self.words("cmdline").unwrap_or_default()
    }

    /// A variable of the environment that it started with, if this user may know.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        self.words("environ")?.iter().find_map(|word| {
            let value =
                word.as_encoded_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=")?;
            Some(os_string(value)).filter(|value| !value.is_empty())
        })
    }

    /// Its `HOME`, or else its user's home folder.
    pub fn home(&self) -> Option<PathBuf> {
        let listed = || {
            let ids = status(&self.folder, "Uid:")?;
            let id = ids.split_whitespace().next()?;
            let users = fs::read_to_string("/etc/passwd").ok()?;
            let user = users.lines().find(|user| user.split(':').nth(2) == Some(id))?;
            user.split(':').nth(5).map(OsString::from)
        };
        self.variable("HOME").or_else(listed).map(PathBuf::from)
    }

    /// The path of its program as it knows that, if this user may know.
    pub fn program_path(&self) -> Option<PathBuf> {
        fs::read_link(self.folder.join("exe")).ok()
    }

    /// Whether this user may see its open files and its folders.
    pub fn can_be_inspected(&self) -> bool {
        fs::read_link(self.folder.join("root")).is_ok()
    }

    /// Those that this user may see.
    pub fn open_files(&self) -> impl Iterator<Item = OpenFile> + use<> {
        let links = fs::read_dir(self.folder.join("fd")).into_iter().flatten().flatten();
        links.map(|link| link.path()).filter_map(|link| {
            let known_as = fs::read_link(&link).ok()?;
            Some(OpenFile { known_as, link })
        })
    }

    /// A path for us to what it calls `path`. Of a process that cannot be inspected, a relative
    /// path has none, and an absolute one is sure only if it [shares our mounts](Self::shares_mounts).
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        match (self.can_be_inspected(), path.strip_prefix("/")) {
            (true, Ok(from_root)) => Some(self.folder.join("root").join(from_root)),
            (true, Err(_)) => Some(self.folder.join("cwd").join(path)),
            (false, Ok(_)) => Some(path.to_owned()),
            (false, Err(_)) => None,
        }
    }

    /// Whether an absolute path means the same to it as to us. In a container it does not.
    pub fn shares_mounts(&self) -> bool {
        // A mount's id is its own among all containers.
        let first_mount = |folder: &Path| {
            let mounts = fs::read(folder.join("mountinfo")).ok()?;
            mounts.split(|&byte| byte == b' ').next().map(<[u8]>::to_vec)
        };
        first_mount(&self.folder) == first_mount(Path::new("/proc/self"))
    }

    fn words(&self, file: &str) -> Option<Vec<OsString>> {
        let bytes = fs::read(self.folder.join(file)).ok().filter(|bytes| !bytes.is_empty())?;
        let bytes = bytes.strip_suffix(b"\0").unwrap_or(&bytes);
        Some(bytes.split(|&byte| byte == 0).map(os_string).collect())
    }
}

impl OpenFile {
    /// The last part of its path.
    pub fn name(&self) -> &OsStr {
        self.known_as.file_name().unwrap_or_default()
    }

    /// Compare the [name](Self::name) first: asking about a file on a dead network mount hangs.
    pub fn is(&self, file: &FileId) -> bool {
        file.is_at(&self.link)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, pid {}", self.program, self.pid)
    }
}

/// Another process that has `file` open, among those that this user may inspect.
pub fn other_holder(file: &Path) -> Option<Holder> {
    let id = FileId::of(file).ok()?;
    let file = fs::canonicalize(file).ok()?;
    let is_it = |open: OpenFile| Some(open.name()) == file.file_name() && open.is(&id);
    Process::others().find(|process| process.open_files().any(is_it)).map(|it| it.holder())
}

/// A line of the `status` file in a process's folder.
pub(super) fn status(folder: &Path, key: &str) -> Option<String> {
    let status = fs::read(folder.join("status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    status.lines().find_map(|line| line.strip_prefix(key)).map(|value| value.trim().to_owned())
}

fn os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).to_owned();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}
