//! A world folder: which map it uses, and what a new one needs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Conninfo, MapSource};
use crate::database::ConninfoError;
use crate::luanti::settings::{MAP_META, Settings, SettingsError, WORLD_MT, first_word};

/// The name of the SQLite map in a world folder.
pub const MAP_FILE: &str = "map.sqlite";

const CONNECTION: &str = "pgsql_connection";
const SQLITE: &str = "sqlite3";
const POSTGRES: &str = "postgresql";

/// A world folder's map cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// A file of settings cannot be read, or is unclear.
    #[error(transparent)]
    Settings(#[from] SettingsError),
    /// A file of settings cannot be written.
    #[error("cannot change {}: {source}", path.display())]
    Change {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: io::Error,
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
    /// The back end is nearly one that is read.
    #[error(
        "the Luanti server does not know the backend that world.mt names; write the line as \
         `backend = {0}`: in lower case, with no quotes and nothing after it"
    )]
    BackendSpelling(&'static str),
    /// The map is in PostgreSQL, and it is not clear where.
    #[error("the map is in PostgreSQL, and world.mt's pgsql_connection cannot be used: {0}")]
    Connection(#[from] ConninfoError),
    /// The map is spread over two databases.
    #[error(
        "world.mt has a readonly_backend, so part of the map is elsewhere; voxherd does not read such worlds"
    )]
    ReadonlyBackend,
    /// The world is from a Luanti that was built with another size of mapblock.
    #[error("world.mt has blocksize = {0:?}, and voxherd reads only a plain 16")]
    BlockSize(String),
    /// The world's mapchunks are not what a store's chunks can be.
    #[error(
        "map_meta.txt has chunksize = {0:?}, and a store's chunks are cubes: write a plain number \
         of mapblocks from 1 to 16"
    )]
    ChunkSize(String),
    /// The world's clock cannot be read.
    #[error("env_meta.txt has game_time = {0:?}, which is not a plain whole number of seconds")]
    GameTime(String),
}

/// The map of a world folder. `world.mt` decides, since a migration leaves a stale file behind.
pub fn map_of_folder(folder: &Path) -> Result<MapSource, FolderError> {
    let settings = Settings::read(&folder.join(WORLD_MT))?;
    let backend = settings.agreed("backend", Some(SQLITE))?.unwrap_or(SQLITE);
    if ![SQLITE, POSTGRES].contains(&backend) {
        return Err(other_backend(folder, backend));
    }
    if settings.agreed("readonly_backend", None)?.is_some() {
        return Err(FolderError::ReadonlyBackend);
    }
    // The server reads the digits that a number starts with, and no further.
    let is_16 = |size: &&str| {
        let digits = size.strip_prefix('+').unwrap_or(size).split(|c: char| !c.is_ascii_digit());
        digits.take(1).any(|digits| digits.parse() == Ok(16))
    };
    if let Some(size) = settings.agreed("blocksize", Some("16"))?.filter(|size| !is_16(size)) {
        return Err(FolderError::BlockSize(first_word(size).to_owned()));
    }
    Ok(match backend {
        SQLITE => MapSource::Sqlite(folder.join(MAP_FILE)),
        _ => {
            let connection = settings.agreed(CONNECTION, None)?.unwrap_or_default();
            MapSource::Postgres(Conninfo::parse(connection)?)
        }
    })
}

/// Makes the `world.mt` of a world in the making name this database, or else SQLite and no database.
pub fn set_backend(folder: &Path, database: Option<&Conninfo>) -> Result<(), FolderError> {
    let backend = if database.is_some() { POSTGRES } else { SQLITE };
    let changes = [("backend", Some(backend)), (CONNECTION, database.map(Conninfo::secret_text))];
    let path = folder.join(WORLD_MT);
    Settings::change(&path, &changes).map_err(|source| FolderError::Change { path, source })
}

/// Writes the settings of a world in which Luanti generates no terrain.
pub fn create_folder(folder: &Path, game: &str, chunk_size: u32) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let databases =
        ["", "player_", "auth_", "mod_storage_"].map(|of| format!("{of}backend = sqlite3\n"));
    fs::write(folder.join(WORLD_MT), format!("gameid = {game}\n{}", databases.concat()))?;
    let generator =
        format!("mg_name = singlenode\nchunksize = {chunk_size}\nseed = 0\n[end_of_params]\n");
    fs::write(folder.join(MAP_META), generator)
}

fn other_backend(folder: &Path, value: &str) -> FolderError {
    let backend = first_word(value).to_owned();
    match backend.to_lowercase() {
        word if word.contains("sqlite") => FolderError::BackendSpelling(SQLITE),
        word if word.contains("postgres") => FolderError::BackendSpelling(POSTGRES),
        _ => FolderError::Backend { folder: folder.to_owned(), backend },
    }
}
