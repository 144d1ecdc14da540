//! A map behind the seam.

use std::fs;
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard, RwLock};
use voxherd::CellBox;
use voxherd_storage::MapblockPos;

use super::codec::MapblockCodec;
use super::looks::last_look;
use super::{Guard, Luanti, Map, MapSource, Scan, SqliteMap};
use crate::platform::{FileStamp, file_stamp};
use crate::seam::{Batches, Blob, Change, Codec, Commit, Facts, Format, Record, Records, read_box};
use crate::{Job, JobError, Warning};

type Stamps = [FileStamp; 2];

/// An open map. Dropping it undoes every change.
pub(super) struct MapRecords {
    /// The idle ones of some more connections, through which threads read until the first change.
    /// Before `map`, which must be the last to close.
    twins: RwLock<Option<Mutex<Vec<SqliteMap>>>>,
    map: Mutex<Map>,
    /// Of a job in place. After `map`, so that it is dropped after it.
    pub(super) guard: Option<Guard>,
    /// Where temporary files go if the map is no file.
    pub(super) folder: Option<PathBuf>,
    /// How the map's files were before anything was read.
    stamps: Stamps,
}

struct MapScan<'a> {
    map: &'a Mutex<Map>,
    scan: Scan,
}

impl MapRecords {
    pub(super) fn new(map: Map) -> Box<MapRecords> {
        let has_twins = matches!(&map, Map::Sqlite(map) if map.can_have_twins());
        Box::new(MapRecords {
            twins: RwLock::new(has_twins.then(Mutex::default)),
            stamps: stamps(&map),
            map: Mutex::new(map),
            guard: None,
            folder: None,
        })
    }

    /// Opens a map to read.
    pub(super) fn open(source: &MapSource) -> Result<Box<MapRecords>, JobError> {
        Ok(MapRecords::new(Map::open(source)?))
    }

    /// For what the seam has no word for. Change no row through it.
    pub(super) fn map(&self) -> MutexGuard<'_, Map> {
        self.map.lock()
    }

    pub(super) fn into_map(self) -> Map {
        drop(self.twins);
        self.map.into_inner()
    }

    fn new_twin(&self) -> Result<SqliteMap, JobError> {
        match &*self.map() {
            Map::Sqlite(map) => Ok(map.twin()?),
            Map::Postgres(_) => unreachable!("only a map in SQLite has twins"),
        }
    }
}

impl Records for MapRecords {
    fn facts(&self) -> Facts {
        Luanti.facts()
    }

    fn codec(&self) -> &dyn Codec {
        &MapblockCodec
    }

    fn scan(&self, cells: Option<CellBox>, bytes: bool) -> Box<dyn Batches + '_> {
        let scan = if bytes { Scan::new(cells) } else { Scan::new(cells).positions_only() };
        Box::new(MapScan { map: &self.map, scan })
    }

    fn get(&self, positions: &[MapblockPos]) -> Result<Vec<Option<Blob>>, JobError> {
        Ok(self.map().get(positions)?)
    }

    fn put(&self, pos: MapblockPos, change: Change<'_>) -> Result<(), JobError> {
        if self.reads_in_parallel() {
            // This waits for the twins that are reading.
            *self.twins.write() = None;
        }
        let mut map = self.map();
        Ok(match change {
            Change::Update(bytes) => map.update(pos, bytes),
            Change::Insert(Some(bytes)) => map.insert(pos, bytes),
            Change::Insert(None) => map.insert_null(pos),
            Change::Delete => map.delete(pos),
        }?)
    }

    /// On the map's disk, or else on the world folder's.
    fn scratch_folder(&self) -> PathBuf {
        let Map::Sqlite(map) = &*self.map() else {
            let is_writable = |folder: &PathBuf| tempfile::tempfile_in(folder).is_ok();
            return self.folder.clone().filter(is_writable).unwrap_or_else(std::env::temp_dir);
        };
        // A large map is often a link to a larger disk.
        let file = fs::canonicalize(map.path()).ok();
        file.as_deref().and_then(Path::parent).unwrap_or(Path::new(".")).to_owned()
    }

    fn read(&self, cells: CellBox, limit: usize) -> Result<Option<Vec<Record>>, JobError> {
        let mut scan = Scan::new(Some(cells));
        let twins = self.twins.read();
        let Some(idle) = &*twins else {
            return read_box(limit, || Ok(self.map().next_rows(&mut scan)?));
        };
        let twin = idle.lock().pop();
        let twin = twin.map_or_else(|| self.new_twin(), Ok)?;
        let records = read_box(limit, || Ok(twin.next_rows(&mut scan)?));
        idle.lock().push(twin);
        records
    }

    fn reads_in_parallel(&self) -> bool {
        self.twins.read().is_some()
    }

    /// PostgreSQL gives a reader a snapshot, and SQLite does not.
    fn may_have_changed(&self) -> bool {
        stamps(&self.map()) != self.stamps
    }
}

impl Commit for MapRecords {
    fn commit(mut self: Box<Self>, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        *self.twins.get_mut() = None;
        if let Some(guard) = &mut self.guard {
            self.map.get_mut().settle()?;
            last_look(guard, job, warnings)?;
        }
        Ok(self.map.into_inner().commit()?)
    }
}

impl Batches for MapScan<'_> {
    fn next_batch(&mut self) -> Result<Option<Vec<Record>>, JobError> {
        Ok(self.map.lock().next_rows(&mut self.scan)?)
    }

    fn strays(&self) -> u64 {
        self.scan.strays()
    }
}

fn stamps(map: &Map) -> Stamps {
    let Map::Sqlite(map) = map else { return [None; 2] };
    ["", "-wal"].map(|ending| {
        let mut path = fs::canonicalize(map.path()).ok()?.into_os_string();
        path.push(ending);
        file_stamp(Path::new(&path))
    })
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    use super::*;
    use crate::database::Layout;

    #[test]
    fn twins_read_a_locked_map_and_a_change_is_seen_afterwards() {
        for journal in ["DELETE", "WAL"] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("map.sqlite");
            let pos = MapblockPos { x: 1, y: -2, z: 3 };
            SqliteMap::create(&path, Layout::Pos).unwrap().commit().unwrap();
            // It stays open, so that a WAL is not merged into the file.
            let other = Connection::open(&path).unwrap();
            other.pragma_update(None, "journal_mode", journal).unwrap();
            let key = (3 << 24) - (2 << 12) + 1;
            other.execute("INSERT INTO blocks VALUES (?1, x'01')", [key]).unwrap();

            let records = MapRecords::new(Map::Sqlite(SqliteMap::open_to_write(&path).unwrap()));
            let read = || records.read(pos.cells(), 100).unwrap().unwrap().remove(0).blob.unwrap();
            assert_eq!((read(), records.reads_in_parallel()), (vec![1], true));
            records.put(pos, Change::Update(&[2])).unwrap();
            assert_eq!((read(), records.reads_in_parallel()), (vec![2], false));
        }
    }
}
