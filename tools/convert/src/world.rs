//! Recognises a world by its content.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use voxherd_formats::luanti::{self, MAP_FILE, MapSource};
use voxherd_formats::{anvil, lvl};
use voxherd_storage::platform::Readers;
use voxherd_storage::store::Part;

use crate::error::Doing;
use crate::{Job, JobError, MapWarning, Warning, store};

/// Where a world is, and of what kind.
#[derive(Clone, Debug)]
pub enum WorldPath {
    /// A Luanti map.
    Luanti {
        /// The world's folder, if that is what was named and not the map alone.
        folder: Option<PathBuf>,
        /// Where its mapblocks are.
        map: MapSource,
    },
    /// The folder of a voxherd store.
    Store(PathBuf),
    /// A Subspace map.
    Lvl(PathBuf),
    /// A Minecraft Java world's folder, a folder of its regions, or one region file.
    Minecraft(PathBuf),
}

impl WorldPath {
    /// Finds out what is at `path`.
    pub fn recognise(path: &Path) -> Result<WorldPath, JobError> {
        let not_a_world = |reason| Err(JobError::NotAWorld { path: path.to_owned(), reason });
        let file = match fs::metadata(path) {
            Err(_) if luanti::has_password(&path.to_string_lossy()) => {
                return Err(JobError::NotAWorld {
                    path: "a connection string".into(),
                    reason: "name the folder whose world.mt has it",
                });
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(JobError::Missing(path.to_owned()));
            }
            metadata => metadata.doing("open", path)?,
        };
        let kind = file.file_type();
        if kind.is_dir() && store::is_store(path) {
            return Ok(WorldPath::Store(path.to_owned()));
        }
        if kind.is_dir() {
            let map = luanti::map_of_folder(path)?;
            return match (map.file().is_none_or(Path::exists), path.join("world.mt").exists()) {
                (true, _) => Ok(WorldPath::Luanti { folder: Some(path.to_owned()), map }),
                (false, true) => {
                    not_a_world("it has a world.mt but no map.sqlite, so nothing was generated yet")
                }
                (false, false) if path.join("db/CURRENT").exists() => not_a_world(
                    "it is of Minecraft's Bedrock Edition, and voxherd reads only Java worlds",
                ),
                (false, false) if anvil::is_world(path) => {
                    Ok(WorldPath::Minecraft(path.to_owned()))
                }
                (false, false) => not_a_world(
                    "the folder has neither world.mt nor map.sqlite, no Minecraft regions, and is no voxherd store",
                ),
            };
        }
        if !kind.is_file() {
            return not_a_world("it is neither a file nor a folder");
        }
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(4096).read_to_end(&mut start))
            .doing("read", path)?;
        // The name counts only for a file that is nothing else, so that a bad map is told why.
        let is_named = |kind| path.extension().is_some_and(|end| end.eq_ignore_ascii_case(kind));
        match &start[..] {
            _ if start.starts_with(b"SQLite format 3\0") => {
                Ok(WorldPath::Luanti { folder: None, map: MapSource::Sqlite(path.to_owned()) })
            }
            // A damaged or empty table could pass for a map, so here the name comes first.
            _ if anvil::is_region_name(path)
                || anvil::is_likely(&start, file.len()) && !is_named("lvl") =>
            {
                Ok(WorldPath::Minecraft(path.to_owned()))
            }
            [] => not_a_world("the file is empty"),
            [0x1f, 0x8b, ..] if path.ends_with("level.dat") => {
                not_a_world("it is one file of a Minecraft world; name the folder that it is in")
            }
            [b'P', b'K', 3, 4, ..] => not_a_world("it is a zip archive; unpack it first"),
            _ if lvl::is_likely(&start) || is_named("lvl") => Ok(WorldPath::Lvl(path.to_owned())),
            _ => not_a_world(
                "the file is not a SQLite database, nor any other kind that voxherd reads",
            ),
        }
    }

    /// The file or folder that was named.
    pub fn path(&self) -> &Path {
        match self {
            WorldPath::Luanti { folder, map } => {
                folder.as_deref().or(map.file()).unwrap_or(Path::new(""))
            }
            WorldPath::Store(path) | WorldPath::Lvl(path) | WorldPath::Minecraft(path) => path,
        }
    }

    /// The folder and the map, for a `command` that takes only Luanti worlds.
    pub(crate) fn luanti(
        &self,
        command: &'static str,
    ) -> Result<(Option<&Path>, &MapSource), JobError> {
        match self {
            WorldPath::Luanti { folder, map } => Ok((folder.as_deref(), map)),
            other => Err(JobError::NotLuanti { path: other.path().to_owned(), command }),
        }
    }

    /// Where a Luanti world's other files are. Those of a map that is named alone may be beside it.
    pub(crate) fn files(&self) -> &Path {
        match self {
            WorldPath::Luanti { folder: None, .. } => self.path().parent().unwrap_or(Path::new("")),
            _ => self.path(),
        }
    }

    /// Refuses a job whose settings mean nothing for this kind of world.
    pub fn check(&self, job: &Job) -> Result<(), JobError> {
        match job.dimension.is_some() && !matches!(self, WorldPath::Minecraft(_)) {
            true => Err(JobError::Usage("--dimension is for Minecraft worlds, and this is none")),
            false => Ok(()),
        }
    }

    /// What the user should know before any job on this world.
    pub fn warnings(&self) -> Vec<Warning> {
        match self {
            WorldPath::Luanti { folder: None, map: MapSource::Sqlite(map) }
                if map.ends_with(MAP_FILE) =>
            {
                let unused = map.parent().and_then(|folder| match luanti::map_of_folder(folder) {
                    Ok(used) => used
                        .file()
                        .is_none()
                        .then(|| "world.mt says that the map is in PostgreSQL".to_owned()),
                    Err(why) => Some(why.to_string()),
                });
                Vec::from_iter(unused.map(|why| MapWarning::MayNotBeTheMap(why.into()).into()))
            }
            _ => Vec::new(),
        }
    }
}

/// Who can read the cells of the world at `path`, whatever its kind, for a copy in `folder`.
pub(crate) fn readers_of(path: &Path, folder: &Path) -> Readers {
    let above = Readers::above(path, folder);
    // What opens a map in PostgreSQL is the connection string.
    let in_postgres = matches!(luanti::map_of_folder(path), Ok(MapSource::Postgres(_)));
    let map = if in_postgres { "world.mt" } else { MAP_FILE };
    let files =
        [map, Part::Index.file_name(), Part::Leaves.file_name()].map(|name| path.join(name));
    // One region stands for all of a folder's.
    let folders =
        [path.to_owned(), path.join("region"), path.join("dimensions/minecraft/overworld/region")];
    let regions = folders.iter().filter_map(|folder| {
        let mut files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
        files.find(|file| file.extension().is_some_and(|end| end == "mca" || end == "mcr"))
    });
    let parts = files.into_iter().chain(regions).chain(folders.clone());
    parts.map(|part| Readers::of(&part)).fold(above, Readers::and)
}
