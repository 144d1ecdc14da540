//! One search for the signs of a server: open databases, locks and command lines.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::platform::{FileId, Holder, LockProbe, OpenFile, Process};

use super::server::{Luanti, Verdict, World};
use super::{MAP_FILE, Moment, Sign};

/// Before 5.12 a server opens its map only for the first block, but some of these at once.
const OTHER_DATABASES: [&str; 6] = [
    "mod_storage.sqlite",
    "auth.sqlite",
    "players.sqlite",
    "rollback.sqlite",
    "auth.db/LOCK",
    "players.db/LOCK",
];

pub(super) struct Search {
    world: World,
    map: Option<Database>,
    others: Vec<Database>,
    moment: Moment,
}

struct Database {
    path: PathBuf,
    id: FileId,
    /// Its file's name, which differs from the path's if that is a link.
    real_name: OsString,
}

impl Database {
    fn at(path: &Path) -> Option<Database> {
        let id = FileId::of(path).ok()?;
        let real_name = fs::canonicalize(path).ok()?.file_name()?.to_owned();
        Some(Database { path: path.to_owned(), id, real_name })
    }

    fn is(&self, open: &OpenFile) -> bool {
        // Through a hard link, a server knows any map by the usual name.
        (open.name() == self.real_name || open.name() == MAP_FILE) && open.is(&self.id)
    }
}

impl Search {
    pub(super) fn new(folder: Option<&Path>, map: Option<&Path>, moment: Moment) -> Search {
        let paths = folder.into_iter().flat_map(|it| OTHER_DATABASES.map(|name| it.join(name)));
        Search {
            world: World::new(folder, map),
            map: map.and_then(Database::at),
            others: paths.filter_map(|path| Database::at(&path)).collect(),
            moment,
        }
    }

    /// The first sign; or else the Luanti processes whose world is unknown.
    pub(super) fn run(&self, map_probe: Option<&LockProbe>) -> Result<Vec<Holder>, Sign> {
        let mut unclear = Vec::new();
        for process in Process::others() {
            self.check_open_files(&process)?;
            let Some(luanti) = Luanti::of(&process) else { continue };
            match luanti.verdict(&self.world) {
                Verdict::Here => {
                    let world = self.world.path().to_owned();
                    return Err(Sign::Started { world, holder: process.holder() });
                }
                Verdict::Unclear if !process.arguments().is_empty() => {
                    unclear.push(process.holder());
                }
                _ => {}
            }
        }
        if let (Some(map), Some(probe)) = (&self.map, map_probe) {
            self.check_lock(map, probe)?;
        }
        for database in &self.others {
            LockProbe::open(&database.path).map_or(Ok(()), |it| self.check_lock(database, &it))?;
        }
        Ok(unclear)
    }

    fn check_open_files(&self, process: &Process) -> Result<(), Sign> {
        for open in process.open_files() {
            let found = self.map.iter().chain(&self.others).find(|database| database.is(&open));
            if let Some(database) = found.filter(|found| !self.is_harmless(process, found)) {
                return Err(Sign::Open { file: database.path.clone(), holder: process.holder() });
            }
        }
        Ok(())
    }

    fn check_lock(&self, database: &Database, probe: &LockProbe) -> Result<(), Sign> {
        let Some(locker) = probe.locker() else { return Ok(()) };
        let process = locker.pid.map(Process::with_id);
        if process.as_ref().is_some_and(|process| self.is_harmless(process, database)) {
            return Ok(());
        }
        let holder = process.map(|it| it.holder()).filter(|holder| !holder.program.is_empty());
        Err(Sign::Locked { file: database.path.clone(), holder })
    }

    fn is_harmless(&self, process: &Process, database: &Database) -> bool {
        // It came while the map was locked, so it only reads, or else waits for its turn.
        if self.moment == Moment::Commit && process.holder().program.starts_with("voxherd") {
            return true;
        }
        // Worlds may share their players and passwords through links.
        let is_map = self.map.as_ref().is_some_and(|map| map.id == database.id);
        !is_map
            && Luanti::of(process).is_some_and(|it| it.verdict(&self.world) == Verdict::Elsewhere)
    }
}
