//! One mod's keys and values: rows of `mod_storage.sqlite`, or a JSON file in `mod_storage/`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::Settings;
use super::map::sqlite::{MapError, read_only};

const DATABASE: &str = "mod_storage.sqlite";
const MAX_JSON_BYTES: u64 = 256 << 20;
const CREATE: &str = "CREATE TABLE IF NOT EXISTS `entries` (`modname` TEXT NOT NULL, \
    `key` BLOB NOT NULL, `value` BLOB NOT NULL, PRIMARY KEY (`modname`, `key`))";

pub(super) type Entries = BTreeMap<Vec<u8>, Vec<u8>>;

pub(super) struct ModStorage {
    name: &'static str,
    path: PathBuf,
    is_sqlite: bool,
}

/// A world's mod storage cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum ModStorageError {
    #[error("world.mt has mod_storage_backend = {0:?}, and voxherd reads only sqlite3 and files")]
    Backend(String),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is larger than the limit of {} MiB", .0.display(), MAX_JSON_BYTES >> 20)]
    TooLarge(PathBuf),
    #[error("{} is not a JSON object of strings: {source}", path.display())]
    Json { path: PathBuf, source: serde_json::Error },
    #[error("{}: {source}", path.display())]
    Sqlite { path: PathBuf, source: rusqlite::Error },
    #[error(transparent)]
    Open(#[from] MapError),
}

impl ModStorage {
    /// `world.mt` decides, since a migration leaves the old storage behind.
    pub(super) fn of_folder(folder: &Path, name: &'static str) -> Result<Self, ModStorageError> {
        let (database, file) = (folder.join(DATABASE), folder.join("mod_storage").join(name));
        let settings = Settings::read(&folder.join("world.mt")).unwrap_or_default();
        let is_sqlite = match settings.get("mod_storage_backend") {
            Some("sqlite3") => true,
            Some("files") => false,
            Some(other) => return Err(ModStorageError::Backend(other.to_owned())),
            None => database.exists() && !file.exists(),
        };
        Ok(ModStorage { name, path: if is_sqlite { database } else { file }, is_sqlite })
    }

    pub(super) fn read(&self) -> Result<Entries, ModStorageError> {
        let path = self.path.clone();
        match fs::metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Entries::new()),
            Ok(file) if file.len() == 0 => return Ok(Entries::new()),
            _ => {}
        }
        if self.is_sqlite {
            let rows = self.rows(&read_only(&path)?);
            return rows.map_err(|source| ModStorageError::Sqlite { path, source });
        }
        let mut json = Vec::new();
        match File::open(&path)
            .and_then(|file| file.take(MAX_JSON_BYTES + 1).read_to_end(&mut json))
        {
            Err(source) => return Err(ModStorageError::Io { path, source }),
            Ok(len) if len as u64 > MAX_JSON_BYTES => return Err(ModStorageError::TooLarge(path)),
            Ok(_) => {}
        }
        // The engine writes `null` for a mod with no keys.
        let object: Option<BTreeMap<String, String>> = serde_json::from_slice(&json)
            .map_err(|source| ModStorageError::Json { path, source })?;
        Ok(object.into_iter().flatten().map(|(key, value)| (key.into(), value.into())).collect())
    }

    /// Makes `entries` the mod's only ones. If they are already, no byte changes.
    pub(super) fn write(&self, entries: &Entries) -> Result<(), ModStorageError> {
        let (old, path) = (self.read()?, self.path.clone());
        if old == *entries {
            return Ok(());
        }
        if self.is_sqlite {
            let written = self.write_rows(&old, entries);
            return written.map_err(|source| ModStorageError::Sqlite { path, source });
        }
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let object: serde_json::Value =
            entries.iter().map(|(key, value)| (text(key), text(value))).collect();
        fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| fs::write(&path, object.to_string()))
            .map_err(|source| ModStorageError::Io { path, source })
    }

    fn rows(&self, connection: &Connection) -> rusqlite::Result<Entries> {
        let sql = "SELECT CAST(key AS BLOB), CAST(value AS BLOB) FROM entries \
                   WHERE CAST(modname AS TEXT) = ?1";
        connection.prepare(sql)?.query_map([self.name], |row| row.try_into())?.collect()
    }

    fn write_rows(&self, old: &Entries, new: &Entries) -> rusqlite::Result<()> {
        let mut connection = Connection::open(&self.path)?;
        let transaction = connection.transaction()?;
        transaction.execute_batch(CREATE)?;
        // The engine binds keys as blobs; other tools have written them as text.
        let delete = "DELETE FROM entries WHERE modname = ?1 AND key IN (?2, CAST(?2 AS TEXT))";
        for (key, _) in old.iter().filter(|(key, value)| new.get(*key) != Some(value)) {
            transaction.prepare_cached(delete)?.execute((self.name, key))?;
        }
        let insert = "INSERT INTO entries (modname, key, value) VALUES (?1, ?2, ?3)";
        for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
            transaction.prepare_cached(insert)?.execute((self.name, key, value))?;
        }
        transaction.commit()
    }
}
