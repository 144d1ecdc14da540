//! A world folder: which map it uses, and what a new one needs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use voxherd_storage::text::TextError;

use super::{Conninfo, ConninfoError, MapSource};
use crate::luanti::Settings;

/// The name of the SQLite map in a world folder.
pub const MAP_FILE: &str = "map.sqlite";

const CONNECTION: &str = "pgsql_connection";

/// A world folder's map cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// A file of settings cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Settings {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: TextError,
    },
    /// A file of settings cannot be written.
    #[error("cannot change {}: {source}", path.display())]
    Change {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: TextError,
    },
    /// The map is in another kind of database.
    #[error(
        "world.mt says that the map's back end is {backend:?}, which voxherd does not read. \
         Convert it first: luantiserver --world {} --migrate sqlite3",
        folder.display()
    )]
    Backend {
        /// The world.
        folder: PathBuf,
        /// The value of `backend`.
        backend: String,
    },
    /// The map is in PostgreSQL, and it is not clear where.
    #[error("the map is in PostgreSQL, and world.mt's pgsql_connection cannot be used: {0}")]
    Connection(#[from] ConninfoError),
    /// The map is spread over two databases.
    #[error(
        "world.mt has a readonly_backend, so part of the map is elsewhere; voxherd does not read such worlds"
    )]
    ReadonlyBackend,
    /// The world is of an engine built with other mapblocks.
    #[error("world.mt has blocksize = {0:?}, and voxherd reads only mapblocks of 16 cells")]
    BlockSize(String),
    /// The world's mapchunks are not what a store's chunks can be.
    #[error(
        "map_meta.txt has chunksize = {0:?}, and a store's chunks are cubes of 1 to 16 mapblocks"
    )]
    ChunkSize(String),
}

/// The map of a world folder. `world.mt` decides, since a migration leaves a stale file behind.
pub fn map_of_folder(folder: &Path) -> Result<MapSource, FolderError> {
    let path = folder.join("world.mt");
    let settings =
        Settings::read(&path).map_err(|source| FolderError::Settings { path, source })?;
    match (settings.get("backend"), settings.get("readonly_backend"), settings.get("blocksize")) {
        (Some(backend), ..) if !["sqlite3", "postgresql"].contains(&backend) => {
            Err(FolderError::Backend { folder: folder.to_owned(), backend: backend.to_owned() })
        }
        (_, Some(_), _) => Err(FolderError::ReadonlyBackend),
        (.., Some(size)) if size != "16" => Err(FolderError::BlockSize(size.to_owned())),
        (Some("postgresql"), ..) => {
            Ok(MapSource::Postgres(Conninfo::parse(settings.get(CONNECTION).unwrap_or_default())?))
        }
        _ => Ok(MapSource::Sqlite(folder.join(MAP_FILE))),
    }
}

/// Makes the `world.mt` of a world in the making name this database, or else SQLite and no database.
pub fn set_backend(folder: &Path, database: Option<&Conninfo>) -> Result<(), FolderError> {
    let backend = if database.is_some() { "postgresql" } else { "sqlite3" };
    let changes = [("backend", Some(backend)), (CONNECTION, database.map(Conninfo::secret_text))];
    let path = folder.join("world.mt");
    Settings::change(&path, &changes).map_err(|source| FolderError::Change { path, source })
}

/// Writes the settings of a Minetest Game world in which the engine generates no terrain.
pub fn create_folder(folder: &Path, chunk_size: u32) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let databases =
        ["", "player_", "auth_", "mod_storage_"].map(|of| format!("{of}backend = sqlite3\n"));
    fs::write(folder.join("world.mt"), format!("gameid = minetest\n{}", databases.concat()))?;
    let generator = format!("mg_name = singlenode\nchunksize = {chunk_size}\n[end_of_params]\n");
    fs::write(folder.join("map_meta.txt"), generator)
}
