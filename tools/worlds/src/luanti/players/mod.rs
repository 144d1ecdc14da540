//! The inventories of a world's players. `world.mt` decides where they are, since a migration leaves
//! the old ones behind.

mod files;
mod pgsql;
mod sqlite;

use std::path::{Path, PathBuf};

use super::settings::{Settings, WORLD_MT, first_word};
use super::{FolderError, extras};
use crate::JobError;
use crate::database::{Conninfo, ConninfoError};
use crate::extras::Stack;
use crate::seam::{EachSlot, Players, SlotChange};

const DATABASE: &str = "players.sqlite";
const FOLDER: &str = "players";

/// Every slot, for a database that has Luanti's tables.
const SLOTS: &str = "FROM player_inventory_items JOIN player_inventories USING (player, inv_id)";

enum Backend {
    Files(PathBuf),
    Sqlite(PathBuf),
    Postgres(Conninfo),
}

#[derive(Debug, thiserror::Error)]
enum PlayersError {
    #[error("{} has no world.mt beside it to say where its players are; name a world folder", .0.display())]
    NoFolder(PathBuf),
    #[error(
        "world.mt has player_backend = {0:?}, and voxherd reads only sqlite3, postgresql and files; \
         convert it first with the server's --migrate-players sqlite3"
    )]
    Backend(String),
    #[error(
        "the players are in PostgreSQL, and world.mt's pgsql_player_connection cannot be used: {0}"
    )]
    Connection(ConninfoError),
    #[error(
        "the copy would share its players with the world, since they are in PostgreSQL or behind a \
         link; use --in-place, or leave --players out"
    )]
    Shared,
    #[error("the players in {} cannot be used: {source}", path.display())]
    Sqlite { path: PathBuf, source: rusqlite::Error },
    #[error("{} is not the file of a player: {why}", path.display())]
    File { path: PathBuf, why: String },
}

crate::particular_errors!(PlayersError);

/// The players of the world in `folder`. If that `is_copy`, they must be its own.
pub(super) fn open(folder: &Path, is_copy: bool) -> Result<Box<dyn Players>, JobError> {
    let file = folder.join(WORLD_MT);
    if !file.is_file() {
        return Err(PlayersError::NoFolder(folder.to_owned()).into());
    }
    let settings = Settings::read(&file).map_err(FolderError::from)?;
    let value = |key, default| settings.agreed(key, default).map_err(FolderError::from);
    let backend = match value("player_backend", Some("files"))?.unwrap_or("files") {
        "files" if is_copy && folder.join(FOLDER).is_symlink() => Err(PlayersError::Shared),
        "postgresql" if is_copy => Err(PlayersError::Shared),
        "files" => Ok(Backend::Files(folder.join(FOLDER))),
        "sqlite3" => Ok(Backend::Sqlite(folder.join(DATABASE))),
        "postgresql" => {
            Conninfo::parse(value("pgsql_player_connection", None)?.unwrap_or_default())
                .map(Backend::Postgres)
                .map_err(PlayersError::Connection)
        }
        other => Err(PlayersError::Backend(first_word(other).to_owned())),
    };
    Ok(Box::new(backend?))
}

impl Players for Backend {
    fn read(&self, each: EachSlot<'_>) -> Result<(), JobError> {
        match self {
            Backend::Files(folder) => files::read(folder, each),
            Backend::Sqlite(path) => sqlite::read(path, each),
            Backend::Postgres(conninfo) => pgsql::read(conninfo, each),
        }
    }

    fn stack(&self, bytes: &[u8]) -> Option<Stack> {
        extras::stack_of(bytes)
    }

    fn change(&self, changes: &[SlotChange]) -> Result<usize, JobError> {
        match self {
            Backend::Files(folder) => files::change(folder, changes),
            Backend::Sqlite(path) => sqlite::change(path, changes),
            Backend::Postgres(conninfo) => pgsql::change(conninfo, changes),
        }
    }
}
