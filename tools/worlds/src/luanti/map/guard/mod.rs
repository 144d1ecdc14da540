//! Keeps a job that writes in place away from a world that a server is using.
//!
//! Luanti takes no lock on its world. It keeps blocks in memory and saves them over any edit, and
//! it generates new land where it finds the map locked. So a job looks for every sign of a server
//! when it starts, and again just before it commits. A sign that points to this world is an error.
//! A server whose world cannot be found out is a [`Doubt`].

mod server;
mod signs;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use signs::Search;

use super::{MAP_FILE, MapError, MapSource, map_of_folder};
use crate::MapWarning;
use crate::platform::{self, FileId, Holder, LockProbe, Sight};

/// A server keeps its files open. A file indexer, or a child that its parent is just starting, lets
/// go within this many pauses.
const PAUSES: u32 = 10;
const PAUSE: Duration = Duration::from_millis(50);

/// What shows that a world is in use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Sign {
    #[error("{} is open in another process ({holder})", file.display())]
    Open { file: PathBuf, holder: Holder },
    #[error(
        "{} is open and locked in another process{}",
        file.display(), holder.as_ref().map(|it| format!(" ({it})")).unwrap_or_default()
    )]
    Locked { file: PathBuf, holder: Option<Holder> },
    #[error("a Luanti server ({holder}) was started on {}", world.display())]
    Started { world: PathBuf, holder: Holder },
}

/// Why it is not sure that no server is using a world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// This Luanti process runs a world that cannot be found out.
    Server(Holder),
    /// The system does not show all processes.
    Hidden,
}

/// Watches over one job. It must outlive the connection to a map in SQLite, as a [`LockProbe`] must.
pub struct Guard {
    source: MapSource,
    /// The folder whose `world.mt` names the map.
    folder: Option<PathBuf>,
    /// The file that the job writes.
    map_id: Option<FileId>,
    probe: Option<LockProbe>,
    force: bool,
    doubts: Vec<Doubt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Start,
    Commit,
}

impl Guard {
    /// Takes the first look, before the map is opened. With `force`, no look is for servers.
    pub fn new(folder: Option<&Path>, source: &MapSource, force: bool) -> Result<Guard, MapError> {
        let mut guard = Guard {
            source: source.clone(),
            folder: folder.map(Path::to_owned).or_else(|| folder_of(source.file()?)),
            map_id: source.file().and_then(|file| FileId::of(file).ok()),
            probe: None,
            force,
            doubts: Vec::new(),
        };
        if let Some(sign) = guard.lasting_sign(Moment::Start) {
            return Err(MapError::InUse(sign));
        }
        // PostgreSQL lists its clients, and Windows tells of an open file, on any system.
        let needs_sight = |file: &Path| match Sight::here() {
            Sight::All => false,
            Sight::OwnUser => platform::others_may_write(file),
            Sight::Nothing => !cfg!(windows),
        };
        if !force && source.file().is_some_and(needs_sight) {
            guard.doubts.push(Doubt::Hidden);
        }
        Ok(guard)
    }

    /// Takes the last look. Only the commit may follow it.
    pub fn check_again(&mut self) -> Result<(), MapError> {
        if let Some(sign) = self.lasting_sign(Moment::Commit) {
            return Err(MapError::CameIntoUse(sign));
        }
        if let (Some(file), Some(id)) = (self.source.file(), &self.map_id)
            && !id.is_at(file)
        {
            return Err(MapError::Replaced(file.to_owned()));
        }
        match &self.folder {
            Some(folder) if !names_map(folder, &self.source) => {
                Err(MapError::OtherMap(folder.clone()))
            }
            _ => Ok(()),
        }
    }

    /// What could not be found out so far.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    fn lasting_sign(&mut self, moment: Moment) -> Option<Sign> {
        if self.force {
            return None;
        }
        for _ in 0..PAUSES {
            self.sign(moment)?;
            thread::sleep(PAUSE);
        }
        self.sign(moment)
    }

    fn sign(&mut self, moment: Moment) -> Option<Sign> {
        if moment == Moment::Start {
            self.probe = self.source.file().and_then(LockProbe::open);
        }
        let search = Search::new(self.folder.as_deref(), self.source.file(), moment);
        let unclear = match search.run(self.probe.as_ref()) {
            Ok(unclear) => unclear,
            Err(sign) => return Some(sign),
        };
        // No server uses a PostgreSQL database without being its client.
        for doubt in unclear.into_iter().map(Doubt::Server) {
            if self.source.file().is_some() && !self.doubts.contains(&doubt) {
                self.doubts.push(doubt);
            }
        }
        None
    }
}

/// The world of a map that was named alone, or through a link.
fn folder_of(map: &Path) -> Option<PathBuf> {
    let paths = [std::path::absolute(map), fs::canonicalize(map)].into_iter().flatten();
    let mut folders = paths
        .filter(|path| path.ends_with(MAP_FILE))
        .filter_map(|path| path.parent().map(Path::to_owned));
    folders.find(|folder| names_map(folder, &MapSource::Sqlite(map.to_owned())))
}

/// Whether a server on `folder` would use this map.
fn names_map(folder: &Path, source: &MapSource) -> bool {
    match (map_of_folder(folder), source) {
        (Ok(MapSource::Sqlite(named)), MapSource::Sqlite(file)) => {
            FileId::of(file).is_ok_and(|file| file.is_at(&named))
        }
        (Ok(MapSource::Postgres(named)), MapSource::Postgres(database)) => named == *database,
        _ => false,
    }
}

impl From<&Doubt> for MapWarning {
    fn from(doubt: &Doubt) -> MapWarning {
        match doubt {
            Doubt::Server(holder) => MapWarning::UnknownServer(holder.to_string().into()),
            Doubt::Hidden => MapWarning::HiddenPrograms,
        }
    }
}
