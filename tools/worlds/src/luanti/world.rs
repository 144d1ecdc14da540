//! A Luanti world behind the seam: a folder, or a map alone.

use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use voxherd::{CellBox, ChunkGrid, Name, World};
use voxherd_games::NODES_FILE;

use super::copy::copy_world;
use super::looks::first_look;
use super::records::MapRecords;
use super::{
    CLAIMS_FILE, ClaimsError, Luanti, MAP_BOUNDS, MAP_FILE, Map, MapSource, compact, game, import,
    map_of_folder, mapchunk_size, nodes_file, players, read_claims,
};
use crate::game::Game;
use crate::output::{Destination, UNDO_FOLDER};
use crate::seam::{
    Access, Compacted, Compaction, Converted, Description, Format, LandUnits, Options, Players,
    Records, SavedWorld, undo,
};
use crate::stored::NewStore;
use crate::{Job, JobError, MapWarning, Warning};

#[derive(Debug, thiserror::Error)]
enum LandError {
    #[error("nothing was pruned, since the land claims in {} cannot be read: {source}", path.display())]
    Claims { path: PathBuf, source: ClaimsError },
    #[error("map_meta.txt has chunksize = {0:?}, which is not a valid size for a mapchunk")]
    ChunkSize(Name),
}

crate::particular_errors!(LandError);

pub struct LuantiWorld {
    /// The world's folder, if that is what was named and not the map alone.
    pub(super) folder: Option<PathBuf>,
    /// Where its mapblocks are.
    pub map: MapSource,
}

impl LuantiWorld {
    /// For a `command` that takes only Luanti worlds.
    pub fn of<'a>(
        world: &'a dyn SavedWorld,
        command: &'static str,
    ) -> Result<&'a LuantiWorld, JobError> {
        world
            .downcast()
            .ok_or_else(|| JobError::NotLuanti { path: world.path().to_owned(), command })
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Where its other files are. Those of a map that is named alone may be beside it.
    pub fn files(&self) -> &Path {
        self.folder().or(self.path().parent()).unwrap_or(Path::new(""))
    }
}

impl SavedWorld for LuantiWorld {
    fn format(&self) -> &'static dyn Format {
        &Luanti
    }

    fn path(&self) -> &Path {
        self.folder().or(self.map.file()).unwrap_or(Path::new(""))
    }

    fn open(
        &self,
        job: &Job,
        access: Access<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError> {
        Ok(match access {
            Access::Read | Access::Try => MapRecords::open(&self.map)?,
            Access::Write { force } => {
                let guard = first_look(self.folder(), &self.map, force, job, warnings)?;
                let mut records = MapRecords::new(Map::open_to_write(&self.map, force)?);
                records.guard = Some(guard);
                records.folder.clone_from(&self.folder);
                records
            }
            Access::Copy(staging) => copy_world(self, staging, job, warnings)?,
        })
    }

    fn import(
        &self,
        store: &NewStore<'_>,
        _: Options<'_>,
        done: &mut Converted,
    ) -> Result<World, JobError> {
        import::import(self, store, done)
    }

    fn describe(&self) -> Result<Description, JobError> {
        self.description()
    }

    fn seed(&self) -> Option<String> {
        self.generator_setting("seed")
    }

    fn players(&self, copy: Option<&Path>) -> Result<Box<dyn Players>, JobError> {
        if copy.is_some() && self.folder.is_none() {
            return Err(JobError::Usage(
                "the copy of a map alone has no players; name the world's folder",
            ));
        }
        players::open(copy.unwrap_or(self.files()), copy.is_some())
    }

    /// The same, whether a world is named by its folder or by its map.
    fn undo_folder(&self, _: &Job) -> PathBuf {
        if self.folder.is_some() || self.path().ends_with(MAP_FILE) {
            let folder = self.files().join(UNDO_FOLDER);
            path::absolute(&folder).unwrap_or(folder)
        } else {
            undo::folder_beside(self.path())
        }
    }

    fn land_units(&self, _: &'static str) -> Result<LandUnits, JobError> {
        let stated = mapchunk_size(self.files())?.transpose();
        let stated = stated.map_err(|text| LandError::ChunkSize(text.into()))?;
        let size = stated.unwrap_or([ChunkGrid::default().chunk_size(); 3]).map(u32::cast_signed);
        Ok(LandUnits {
            size,
            is_assumed: stated.is_none(),
            bounds: MAP_BOUNDS,
            usual_heights: None,
        })
    }

    fn claims(&self, given: Option<&Path>) -> Result<Vec<CellBox>, JobError> {
        let path = given.map_or_else(|| self.files().join(CLAIMS_FILE), Path::to_owned);
        match read_claims(&path) {
            Err(ClaimsError::Io(error))
                if error.kind() == ErrorKind::NotFound && given.is_none() && !path.is_symlink() =>
            {
                Ok(Vec::new())
            }
            read => Ok(read.map_err(|source| LandError::Claims { path, source })?),
        }
    }

    fn items_folder(&self) -> Option<PathBuf> {
        Some(self.files().to_owned())
    }

    fn has_no_mods(&self) -> bool {
        nodes_file::has_mods(self.files()) == Some(false)
    }

    fn warnings(&self) -> Vec<Warning> {
        if self.folder.is_some() || !self.path().ends_with(MAP_FILE) {
            return Vec::new();
        }
        let why = match map_of_folder(self.files()) {
            Ok(MapSource::Sqlite(_)) => return Vec::new(),
            Ok(MapSource::Postgres(_)) => "world.mt says that the map is in PostgreSQL".to_owned(),
            Err(why) => why.to_string(),
        };
        vec![MapWarning::MayNotBeTheMap(why.into()).into()]
    }

    fn compact(
        &self,
        job: &Job,
        compaction: Compaction,
        destination: &Destination,
    ) -> Result<Compacted, JobError> {
        compact::compact(self, job, compaction, destination)
    }

    fn copied_folder(&self) -> Option<&Path> {
        self.folder()
    }

    /// What opens a map in PostgreSQL is the connection string.
    fn private_parts(&self) -> Vec<PathBuf> {
        vec![self.map.file().map_or_else(|| self.files().join("world.mt"), Path::to_owned)]
    }

    fn nodes_file(&self) -> Option<PathBuf> {
        Some(self.files().join(NODES_FILE)).filter(|file| file.exists())
    }

    fn built_in_game(&self) -> Game {
        if game::has_minecrafts_names(self.files()) {
            Game::Minecraft
        } else {
            game::built_in_for(self.files())
        }
    }

    fn doubt_of_definitions(&self, found: &Game) -> Result<Option<Warning>, JobError> {
        Ok(if let Game::Written(_) = found {
            let newer = nodes_file::newer_than_nodes(self.files());
            newer.map(|newer| Warning::OldDefinitions { newer: newer.as_path().into() })
        } else {
            (nodes_file::has_mods(self.files()) == Some(true))
                .then_some(Warning::NoDefinitionsOfMods)
        })
    }
}
