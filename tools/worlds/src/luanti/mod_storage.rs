//! One mod's keys and values: rows of `mod_storage.sqlite`, or a JSON file in `mod_storage/`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use rusqlite::Connection;
use serde::de::{Deserializer, MapAccess, Visitor};
use voxherd_storage::text;

use super::map::sqlite::{MapError, read_only};
use super::settings::{Settings, SettingsError, WORLD_MT, first_word};

const DATABASE: &str = "mod_storage.sqlite";
/// Of a JSON file, or of a database's keys and values together. All are held in memory.
const MAX_BYTES: usize = 256 << 20;
/// One for each mapchunk of a map of well over 100 GB.
const MAX_KEYS: usize = 4_000_000;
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
pub enum ModStorageError {
    #[error("world.mt has mod_storage_backend = {0:?}, and voxherd reads only sqlite3 and files")]
    Backend(String),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} holds more for the mod than the limit of 4,000,000 keys or 256 MiB", .0.display())]
    TooLarge(PathBuf),
    #[error("{} is not a JSON object of strings: {source}", path.display())]
    Json { path: PathBuf, source: serde_json::Error },
    #[error("{}: {source}", path.display())]
    Sqlite { path: PathBuf, source: rusqlite::Error },
    #[error("mod_storage is a link to a folder, which another world may use")]
    Shared,
    #[error(transparent)]
    Open(#[from] MapError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("the labels have more tags than the limit of 1,024")]
    TooManyTags,
}

impl ModStorage {
    /// `world.mt` decides, since a migration leaves the old storage behind.
    pub(super) fn of_folder(folder: &Path, name: &'static str) -> Result<Self, ModStorageError> {
        let (database, file) = (folder.join(DATABASE), folder.join("mod_storage").join(name));
        let path = folder.join(WORLD_MT);
        let is_sqlite = match Settings::read(&path)?.agreed("mod_storage_backend", Some("files"))? {
            Some("sqlite3") => true,
            Some("files") => false,
            Some(other) => return Err(ModStorageError::Backend(first_word(other).to_owned())),
            // The server takes a missing key for `files`, and writes a missing file anew.
            None => !path.exists() && database.exists() && !file.exists(),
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
        let entries = if self.is_sqlite {
            let rows = read_only(&path, |connection| self.rows(connection))?;
            rows.map_err(|source| ModStorageError::Sqlite { path, source })?
        } else {
            let json = text::read_bytes(&path, MAX_BYTES)
                .map_err(|source| ModStorageError::Io { path: path.clone(), source })?;
            let mut json = serde_json::Deserializer::from_slice(&json);
            let object = json.deserialize_any(Object).and_then(|all| json.end().map(|()| all));
            object.map_err(|source| ModStorageError::Json { path, source })?
        };
        entries.ok_or_else(|| ModStorageError::TooLarge(self.path.clone()))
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
        let folder = path.parent().unwrap_or(&path);
        // A copy of a world keeps its links to folders, so this may be the live world's storage.
        if folder.is_symlink() {
            return Err(ModStorageError::Shared);
        }
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let object: serde_json::Value =
            entries.iter().map(|(key, value)| (text(key), text(value))).collect();
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, object.to_string()))
            .map_err(|source| ModStorageError::Io { path, source })
    }

    /// `None` if they are over the limits.
    fn rows(&self, connection: &Connection) -> rusqlite::Result<Option<Entries>> {
        const ROWS: &str = "(SELECT CAST(key AS BLOB) AS k, CAST(value AS BLOB) AS v, \
            octet_length(key) + octet_length(value) AS bytes \
            FROM entries WHERE CAST(modname AS TEXT) = ?1)";
        let size =
            format!("SELECT count(*) <= {MAX_KEYS} AND total(bytes) <= {MAX_BYTES} FROM {ROWS}");
        if !connection.query_row(&size, [self.name], |row| row.get::<_, bool>(0))? {
            return Ok(None);
        }
        let mut rows = connection.prepare(&format!("SELECT k, v FROM {ROWS}"))?;
        rows.query_map([self.name], |row| row.try_into())?.collect::<Result<_, _>>().map(Some)
    }

    fn write_rows(&self, old: &Entries, new: &Entries) -> rusqlite::Result<()> {
        let mut connection = Connection::open(&self.path)?;
        let transaction = connection.transaction()?;
        transaction.execute_batch(CREATE)?;
        // Luanti binds keys as blobs; other tools have written them as text.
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

/// Reads a JSON object of strings; `None` if it has too many.
struct Object;

impl<'de> Visitor<'de> for Object {
    type Value = Option<Entries>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    /// Luanti writes `null` for a mod with no keys.
    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Some(Entries::new()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut entries = Some(Entries::new());
        while let Some((key, value)) = object.next_entry::<String, String>()? {
            if let Some(entries) = &mut entries {
                entries.insert(key.into(), value.into());
            }
            entries.take_if(|entries| entries.len() > MAX_KEYS);
        }
        Ok(entries)
    }
}

crate::particular_errors!(ModStorageError);
