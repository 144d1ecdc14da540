//! Replaces several files of a dimension, all or none. Each is always whole, either old or new.
//!
//! ```text
//! FOLDER/.voxherd-pending/new/NAME  a new version, made on the same disk as the file
//! FOLDER/.voxherd-pending/old/NAME  a second name for the old version
//! region/.voxherd-pending/journal   lists the files, from before the first is replaced until the
//!                                   last one is
//! ```
//!
//! Whoever opens the dimension to write, and finds a journal, puts the old files back.
//! **The journal is a stored format.**

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::parts::LAND;
use super::{EditError, Layout};
use crate::error::Context;
use crate::minecraft::anvil::{ChunkPos, RegionPos, external_chunk};
use crate::minecraft::checksum::checksum;
use crate::platform::{self, FileStamp, file_stamp, remove_if_there};
use crate::{JobError, MinecraftWarning, read_text};

const PENDING: &str = ".voxherd-pending";
const JOURNAL: &str = "journal";
const FORMAT: u32 = 1;

/// New versions of some files. Dropping it deletes them.
pub(super) struct Swap {
    folders: Vec<PathBuf>,
    /// By folder and name.
    planned: BTreeMap<(usize, OsString), Planned>,
    lock: Option<File>,
}

struct Planned {
    region: RegionPos,
    /// Of the old version.
    seen: FileStamp,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    format: u32,
    /// In the order in which they are replaced.
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// 0 for `region`, 1 for `poi`, 2 for `entities`.
    folder: usize,
    name: String,
    /// The x and z of the region that it is, or belongs to.
    region: [i32; 2],
    is_added: bool,
    /// The length and CRC-32 of the new version, unless the file is deleted.
    new: Option<(u64, u32)>,
}

/// Whether a job is replacing files in this folder of regions, or was killed at that.
pub(in crate::minecraft) fn is_unsettled(layout: &Layout) -> bool {
    layout.folders[LAND].join(PENDING).join(JOURNAL).exists()
}

impl Swap {
    /// Keeps other jobs out, and takes back one that was killed. Returns what there is to say.
    pub(super) fn begin(folders: &[PathBuf]) -> Result<(Swap, Vec<MinecraftWarning>), JobError> {
        let pending = folders[LAND].join(PENDING);
        let path = pending.join("lock");
        let lock = make_folder(&pending).and_then(|()| platform::take_lock_file(&path));
        let Some(lock) = lock.context("write in", &folders[LAND])? else {
            return Err(JobError::OutputBusy(folders[LAND].clone()));
        };
        let swap = Swap { folders: folders.to_vec(), planned: BTreeMap::new(), lock: Some(lock) };
        let warnings = swap.take_back()?;
        swap.delete_versions();
        Ok((swap, warnings))
    }

    /// Where the new version of a file is, if one is planned.
    pub(super) fn new_version(&self, folder: usize, name: &OsStr) -> Option<PathBuf> {
        self.planned
            .contains_key(&(folder, name.to_owned()))
            .then(|| self.version(folder, "new", name))
    }

    /// Returns where to make the new version of a file. If none is made, the file is deleted.
    pub(super) fn plan(
        &mut self,
        folder: usize,
        name: &OsStr,
        region: RegionPos,
    ) -> io::Result<PathBuf> {
        let file = self.folders[folder].join(name);
        let new = self.version(folder, "new", name);
        if self.new_version(folder, name).is_none() {
            if file.exists() {
                // A rename would succeed even over a file that may not be written.
                File::options().append(true).open(&file)?;
            } else if !self.folders[folder].exists() {
                fs::create_dir(&self.folders[folder])?;
                platform::give_to_owner_of(&self.folders[LAND], &self.folders[folder]);
            }
            let pending = self.folders[folder].join(PENDING);
            [&pending, &pending.join("new"), &pending.join("old")]
                .into_iter()
                .try_for_each(|it| make_folder(it))?;
            self.planned
                .insert((folder, name.to_owned()), Planned { region, seen: file_stamp(&file) });
        }
        Ok(new)
    }

    pub(super) fn commit(self) -> Result<(), JobError> {
        if self.planned.is_empty() {
            return Ok(());
        }
        let mut files = Vec::new();
        for ((folder, name), planned) in &self.planned {
            let file = self.folders[*folder].join(name);
            if file_stamp(&file) != planned.seen {
                return Err(EditError::ChangedMeanwhile(file).into());
            }
            files.push(self.prepare(*folder, name, planned).context("write", &file)?);
        }
        // A region never names a large chunk whose file is missing.
        files.sort_by_key(|entry| (entry.new.is_none(), entry.chunk().is_none()));
        let journal = Journal { format: FORMAT, files };
        let replaced = self.write_journal(&journal).and_then(|()| self.replace(&journal));
        if let Err(error) = replaced.context("write in", &self.folders[LAND]) {
            return Err(if self.take_back().is_ok() {
                error
            } else {
                JobError::Unsure(error.into())
            });
        }
        let synced = platform::sync_folder(&self.folders[LAND].join(PENDING));
        synced.map_err(|error| JobError::Unsure(error.into()))
    }

    /// Makes both versions of a file durable.
    fn prepare(&self, folder: usize, name: &OsStr, planned: &Planned) -> io::Result<Entry> {
        let file = self.folders[folder].join(name);
        let [new, old] = ["new", "old"].map(|which| self.version(folder, which, name));
        if planned.seen.is_some() && fs::hard_link(&file, &old).is_err() {
            // Not every disk has links.
            fs::copy(&file, &old)?;
            platform::copy_access(&fs::metadata(&file)?, &old)?;
            platform::sync_file(&old)?;
        }
        if new.exists() {
            match fs::metadata(&file) {
                Ok(like) => platform::copy_access(&like, &new)?,
                Err(_) => platform::give_to_owner_of(&self.folders[LAND], &new),
            }
            platform::sync_file(&new)?;
        }
        Ok(Entry {
            folder,
            name: name.to_str().ok_or(ErrorKind::InvalidFilename)?.to_owned(),
            region: [planned.region.x, planned.region.z],
            is_added: planned.seen.is_none(),
            new: new.exists().then(|| checksum(&new)).transpose()?,
        })
    }

    fn write_journal(&self, journal: &Journal) -> io::Result<()> {
        self.sync(journal)?;
        let unfinished = self.journal().with_extension("new");
        fs::write(&unfinished, serde_json::to_vec(journal)?)?;
        platform::sync_file(&unfinished)?;
        fs::rename(&unfinished, self.journal())?;
        platform::sync_folder(&self.folders[LAND].join(PENDING))
    }

    fn replace(&self, journal: &Journal) -> io::Result<()> {
        for entry in &journal.files {
            let [file, new, _] = self.paths(entry);
            if entry.new.is_some() { fs::rename(new, file) } else { remove_if_there(&file) }?;
        }
        self.sync(journal)?;
        fs::remove_file(self.journal())
    }

    fn take_back(&self) -> Result<Vec<MinecraftWarning>, JobError> {
        let Some(journal) = self.read_journal()? else { return Ok(Vec::new()) };
        self.put_back(&journal).context("take back a killed job in", &self.folders[LAND])
    }

    /// It may itself be killed, and run again.
    fn put_back(&self, journal: &Journal) -> io::Result<Vec<MinecraftWarning>> {
        let mut warnings = vec![MinecraftWarning::KilledJobTakenBack];
        let mut replaced = Vec::new();
        let mut played = BTreeSet::new();
        for entry in journal.files.iter().rev() {
            let [file, new, old] = self.paths(entry);
            let now = file.exists().then(|| checksum(&file)).transpose()?;
            let is_back = if entry.is_added { now.is_none() } else { !old.exists() };
            let is_waiting = new.exists() || entry.new.is_none() && now.is_some();
            if is_back || is_waiting {
                continue;
            }
            if now == entry.new {
                replaced.push(entry);
            } else {
                played.insert((entry.folder, entry.region));
                let name = |nth| {
                    format!(
                        "{}.voxherd{}.backup",
                        entry.name,
                        if nth == 1 { String::new() } else { format!("{nth}") }
                    )
                };
                let backup =
                    (1..u32::MAX).map(|nth| file.with_file_name(name(nth))).find(|it| !it.exists());
                if let Some(backup) = backup.filter(|_| old.exists()) {
                    fs::copy(&old, &backup)?;
                    platform::sync_file(&backup)?;
                }
                warnings.push(MinecraftWarning::PlayedOnHalfAJob(file.as_path().into()));
            }
        }
        for entry in replaced.into_iter().filter(|it| !played.contains(&(it.folder, it.region))) {
            let [file, _, old] = self.paths(entry);
            if entry.is_added { remove_if_there(&file) } else { fs::rename(old, file) }?;
        }
        self.sync(journal)?;
        fs::remove_file(self.journal())?;
        platform::sync_folder(&self.folders[LAND].join(PENDING))?;
        Ok(warnings)
    }

    fn read_journal(&self) -> Result<Option<Journal>, JobError> {
        let path = self.journal();
        if !path.exists() {
            return Ok(None);
        }
        let is_own = |entry: &Entry| {
            entry.folder < self.folders.len()
                && Path::new(&entry.name).file_name() == Some(entry.name.as_ref())
        };
        let cause = match serde_json::from_str::<Journal>(&read_text(&path)?) {
            Err(error) => error.to_string(),
            Ok(journal) if journal.format != FORMAT => "it needs a later voxherd".to_owned(),
            Ok(journal) if journal.files.iter().all(is_own) => return Ok(Some(journal)),
            Ok(_) => "it names files in other folders; name the whole world".to_owned(),
        };
        Err(EditError::Journal { path, cause }.into())
    }

    /// Makes the names in all folders of these files durable.
    fn sync(&self, journal: &Journal) -> io::Result<()> {
        for folder in
            BTreeSet::from_iter(journal.files.iter().map(|entry| &self.folders[entry.folder]))
        {
            let pending = folder.join(PENDING);
            let all = [pending.join("new"), pending.join("old"), pending, folder.clone()];
            all.iter().filter(|it| it.exists()).try_for_each(|it| platform::sync_folder(it))?;
        }
        Ok(())
    }

    fn delete_versions(&self) {
        for folder in &self.folders {
            let _ =
                ["new", "old"].map(|which| fs::remove_dir_all(folder.join(PENDING).join(which)));
        }
    }

    fn journal(&self) -> PathBuf {
        self.folders[LAND].join(PENDING).join(JOURNAL)
    }

    fn version(&self, folder: usize, which: &str, name: &OsStr) -> PathBuf {
        self.folders[folder].join(PENDING).join(which).join(name)
    }

    /// The file, its new version and its old one.
    fn paths(&self, entry: &Entry) -> [PathBuf; 3] {
        let [new, old] =
            ["new", "old"].map(|which| self.version(entry.folder, which, entry.name.as_ref()));
        [self.folders[entry.folder].join(&entry.name), new, old]
    }
}

impl Entry {
    fn chunk(&self) -> Option<ChunkPos> {
        external_chunk(Path::new(&self.name))
    }
}

impl Drop for Swap {
    fn drop(&mut self) {
        if self.journal().exists() {
            return;
        }
        // The folder with the lock goes last.
        for folder in self.folders.iter().rev() {
            let _ = fs::remove_dir_all(folder.join(PENDING));
        }
        // On Windows and NFS an open file keeps its folder from being deleted.
        self.lock = None;
        let _ = fs::remove_dir(self.folders[LAND].join(PENDING));
    }
}

fn make_folder(path: &Path) -> io::Result<()> {
    if !path.is_dir() {
        platform::create_private_folder(path)?;
        platform::give_to_owner_of(path.parent().unwrap_or(path), path);
    }
    Ok(())
}
