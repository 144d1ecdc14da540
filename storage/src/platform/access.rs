//! Who may read and write a file.

use std::fs::{self, File};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{
    DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, chown, fchown, lchown,
};
use std::path::Path;

/// Who may read a file besides its owner. Without Unix's permissions, that is always everyone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    /// Nobody.
    Owner,
    /// The members of the group with this id.
    Group(u32),
    /// All users.
    Everyone,
}

impl Readers {
    /// Those of a file or folder. One that is missing keeps nobody out.
    pub fn of(path: &Path) -> Readers {
        Readers::with_rights(path, if path.is_dir() { 0o5 } else { 0o4 })
    }

    /// Those who can pass the folders above `path`, but for the folders that lead to `copy` too.
    pub fn above(path: &Path, copy: &Path) -> Readers {
        let [path, copy] = [path, copy].map(|path| path.canonicalize().unwrap_or_default());
        let own = path.ancestors().skip(1).filter(|folder| !copy.starts_with(folder));
        own.map(|folder| Readers::with_rights(folder, 0o1)).fold(Readers::Everyone, Readers::and)
    }

    #[cfg_attr(not(unix), allow(unused_variables))]
    fn with_rights(path: &Path, needed: u32) -> Readers {
        #[cfg(unix)]
        if let Ok(file) = fs::metadata(path) {
            let allows = |shift: u32| (file.mode() >> shift) & needed == needed;
            return match (allows(3), allows(0)) {
                (true, true) => Readers::Everyone,
                (true, false) => Readers::Group(file.gid()),
                (false, _) => Readers::Owner,
            };
        }
        Readers::Everyone
    }

    /// Those who are among both.
    pub fn and(self, other: Readers) -> Readers {
        match (self, other) {
            (Readers::Everyone, only) | (only, Readers::Everyone) => only,
            _ if self == other => self,
            _ => Readers::Owner,
        }
    }

    /// Takes all rights to a file or folder from everybody else. It adds none.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub fn limit(self, path: &Path) -> io::Result<()> {
        #[cfg(unix)]
        if self != Readers::Everyone {
            let file = fs::metadata(path)?;
            let keeps_group = matches!(self, Readers::Group(id)
                if file.gid() == id || chown(path, None, Some(id)).is_ok());
            let taken = if keeps_group { 0o007 } else { 0o077 };
            if file.mode() & taken != 0 {
                let limited = fs::Permissions::from_mode(file.mode() & !taken);
                return fs::set_permissions(path, limited).or_else(unless_without_permissions);
            }
        }
        Ok(())
    }

    /// Makes a new file that nobody else can open at any moment.
    pub fn create(self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        options.mode(if self == Readers::Everyone { 0o666 } else { 0o600 });
        let file = options.read(true).write(true).create_new(true).open(path)?;
        #[cfg(unix)]
        if let Readers::Group(id) = self
            && fchown(&file, None, Some(id)).is_ok()
        {
            let shared = fs::Permissions::from_mode(0o640);
            file.set_permissions(shared).or_else(unless_without_permissions)?;
        }
        Ok(file)
    }
}

/// FAT and some network disks give all files the same permissions, and refuse to change them.
#[cfg(unix)]
fn unless_without_permissions(error: io::Error) -> io::Result<()> {
    use rustix::io::Errno;
    match Errno::from_io_error(&error) {
        Some(Errno::PERM | Errno::NOTSUP | Errno::NOSYS) => Ok(()),
        _ => Err(error),
    }
}

/// Makes a folder that only its owner may enter, where the system has such permissions.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs::DirBuilder::new().mode(0o700).create(path);
    #[cfg(not(unix))]
    fs::create_dir(path)
}

/// Whether an ordinary user other than this one may write a file.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn others_may_write(file: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(file).is_ok_and(|file| {
        file.uid() != rustix::process::geteuid().as_raw() || file.mode() & 0o022 != 0
    });
    #[cfg(not(unix))]
    true
}

/// Whether only its owner may use a file, where the system has such permissions.
pub fn is_private(file: &Path) -> bool {
    #[cfg(unix)]
    return file.metadata().is_ok_and(|it| it.mode() & 0o077 == 0);
    #[cfg(not(unix))]
    file.exists()
}

/// Lets a file's owner write it, and gives nobody else that right where the system tells them apart.
pub fn allow_writing(file: &Path) -> io::Result<()> {
    let old = fs::metadata(file)?.permissions();
    let mut new = old.clone();
    #[cfg(unix)]
    new.set_mode(old.mode() | 0o200);
    #[cfg(not(unix))]
    #[allow(clippy::permissions_set_readonly_false, reason = "it warns of the effect on Unix")]
    new.set_readonly(false);
    if new == old { Ok(()) } else { fs::set_permissions(file, new) }
}

/// Gives `file` to the owner of `like`, if this user may. Root's job then locks no server's user out.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn give_to_owner_of(like: &Path, file: &Path) {
    #[cfg(unix)]
    if let Ok(like) = fs::metadata(like) {
        copy_owner(&like, file);
    }
}

/// Gives `file` the permissions of another, and its owner and group as far as this user may.
pub fn copy_access(like: &fs::Metadata, file: &Path) -> io::Result<()> {
    #[cfg(unix)]
    copy_owner(like, file);
    fs::set_permissions(file, like.permissions())
}

/// Gives `file` the owner and group of another; or only the group, if this user may do no more.
#[cfg(unix)]
fn copy_owner(like: &fs::Metadata, file: &Path) {
    let group = Some(like.gid());
    let _ = lchown(file, Some(like.uid()), group).or_else(|_| lchown(file, None, group));
}
