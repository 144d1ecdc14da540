//! A Luanti world in a temporary folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, params};
use tempfile::TempDir;

use crate::block::Block;
use crate::cells::{self, Cells, Pos};

/// The `data` of every row, by mapblock position; `None` is NULL.
pub type Blobs = BTreeMap<Pos, Option<Vec<u8>>>;

/// The `world.mt` of a new world.
pub const WORLD_MT: &str = "gameid = minetest\nbackend = sqlite3\nplayer_backend = sqlite3\n\
    auth_backend = sqlite3\nmod_storage_backend = sqlite3\n";

/// The two forms of the `blocks` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// `blocks(pos, data)`.
    Pos,
    /// `blocks(x, y, z, data)`.
    Xyz,
}

/// A world folder, inside a scratch folder that has room for rule files and outputs.
#[derive(Clone, Debug)]
pub struct World {
    scratch: Arc<TempDir>,
    folder: PathBuf,
}

impl World {
    /// A world of these mapblocks.
    pub fn new(table: Table, blocks: impl IntoIterator<Item = (Pos, Block)>) -> World {
        World::of_blobs(table, blocks.into_iter().map(|(at, block)| (at, Some(block.encode()))))
    }

    /// A world of these rows, sound or not.
    pub fn of_blobs(
        table: Table,
        blobs: impl IntoIterator<Item = (Pos, Option<Vec<u8>>)>,
    ) -> World {
        let world = World::without_map();
        let meta = "mg_name = singlenode\nseed = 1\nchunksize = 5\n[end_of_params]\n";
        fs::write(world.folder.join("map_meta.txt"), meta).unwrap();
        let db = world.open();
        let columns = match table {
            Table::Pos => "pos INT PRIMARY KEY, data BLOB",
            Table::Xyz => "x INTEGER, y INTEGER, z INTEGER, data BLOB, PRIMARY KEY (x, z, y)",
        };
        let start = format!("PRAGMA synchronous = OFF; BEGIN; CREATE TABLE blocks ({columns})");
        db.execute_batch(&start).unwrap();
        for (at, blob) in blobs {
            let [x, y, z] = at.map(i64::from);
            let pos = (z * 4096 + y) * 4096 + x;
            match table {
                Table::Pos => db.execute("INSERT INTO blocks VALUES (?, ?)", params![pos, blob]),
                Table::Xyz => {
                    db.execute("INSERT INTO blocks VALUES (?, ?, ?, ?)", params![x, y, z, blob])
                }
            }
            .unwrap();
        }
        db.execute_batch("COMMIT").unwrap();
        world
    }

    /// A world around a writable copy of a database.
    pub fn copy_of(map: &Path) -> World {
        let world = World::without_map();
        fs::write(world.map(), fs::read(map).unwrap()).unwrap();
        world
    }

    /// A folder with only a `world.mt`.
    pub fn without_map() -> World {
        let scratch = Arc::new(TempDir::new().unwrap());
        let folder = scratch.path().join("world");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("world.mt"), WORLD_MT).unwrap();
        World { scratch, folder }
    }

    /// Another world in the same scratch folder, which need not exist yet: a place for `-o`.
    pub fn beside(&self, name: &str) -> World {
        World { scratch: self.scratch.clone(), folder: self.scratch().join(name) }
    }

    /// The folder that holds the world folder.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// The world folder.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Its `map.sqlite`.
    pub fn map(&self) -> PathBuf {
        self.folder.join("map.sqlite")
    }

    /// Writes a file into the scratch folder.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.scratch().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// A writable connection to the map.
    pub fn open(&self) -> Connection {
        Connection::open(self.map()).unwrap()
    }

    /// Every row: from PostgreSQL if `world.mt` says so, or else after SQLite has checked the map.
    pub fn blobs(&self) -> Blobs {
        #[cfg(unix)]
        if let Some(connection) = self.connection() {
            return crate::postgres::blobs(&connection);
        }
        assert!(self.map().is_file(), "{} is missing", self.map().display());
        let db = self.open();
        let verdict: String = db.query_row("PRAGMA integrity_check", [], |r| r.get(0)).unwrap();
        assert_eq!(verdict, "ok");
        // Adding 2048 to each of the three parts of `pos` makes them plain 12-bit fields.
        let unpacked = "SELECT (p & 4095) - 2048, (p >> 12 & 4095) - 2048, (p >> 24) - 2048, data \
            FROM (SELECT pos + 0x800800800 AS p, data FROM blocks)";
        let query =
            db.prepare(unpacked).or_else(|_| db.prepare("SELECT x, y, z, data FROM blocks"));
        let mut query = query.unwrap();
        let rows = query.query_map([], |r| Ok(([r.get(0)?, r.get(1)?, r.get(2)?], r.get(3)?)));
        let mut blobs = Blobs::new();
        for (at, blob) in rows.unwrap().map(Result::unwrap) {
            assert!(blobs.insert(at, blob).is_none(), "mapblock {at:?} has two rows");
        }
        blobs
    }

    /// Every mapblock. All must be sound.
    pub fn blocks(&self) -> BTreeMap<Pos, Block> {
        self.blobs().into_iter().map(|(at, blob)| (at, Block::decode(&blob.unwrap()))).collect()
    }

    /// Every cell.
    pub fn cells(&self) -> Cells {
        cells::of_blocks(&self.blocks())
    }

    /// The journal mode, then the definition of each table, index and trigger.
    pub fn schema(&self) -> Vec<String> {
        let db = self.open();
        let mode = db.query_row("PRAGMA journal_mode", [], |row| row.get(0)).unwrap();
        let query = db.prepare("SELECT coalesce(sql, name) FROM sqlite_master ORDER BY name");
        let mut query = query.unwrap();
        let definitions = query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap);
        [mode].into_iter().chain(definitions).collect()
    }
}

/// The names and bytes of all that is under a folder, to tell later that nothing has changed.
#[derive(Clone)]
pub struct Snapshot {
    root: PathBuf,
    entries: BTreeMap<PathBuf, Option<Vec<u8>>>,
}

impl Snapshot {
    /// Reads the folder. Closing a file drops this process's SQLite locks on it, so lock later.
    pub fn of(root: &Path) -> Snapshot {
        let (mut entries, mut open) = (BTreeMap::new(), vec![root.to_owned()]);
        while let Some(folder) = open.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let bytes = path.is_file().then(|| fs::read(&path).unwrap());
                entries.insert(path.strip_prefix(root).unwrap().to_owned(), bytes);
                open.extend(path.is_dir().then_some(path));
            }
        }
        Snapshot { root: root.to_owned(), entries }
    }

    /// The paths, from the folder down.
    pub fn names(&self) -> Vec<&str> {
        self.entries.keys().map(|path| path.to_str().unwrap()).collect()
    }

    /// Asserts that the folder holds the same files with the same bytes, and no others.
    #[track_caller]
    pub fn assert_unchanged(&self) {
        let now = Snapshot::of(&self.root);
        assert_eq!(now.names(), self.names(), "files came or went");
        for (path, bytes) in &self.entries {
            assert!(now.entries[path] == *bytes, "{} has changed", path.display());
        }
    }
}
