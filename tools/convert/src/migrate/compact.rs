//! Makes a Luanti map smaller, and gives the space back to the disk.
//!
//! Neither database can do that inside a transaction. So a map in SQLite is changed and packed in
//! a copy, which then replaces it in one; a map in PostgreSQL is changed in one, and then packed.

use std::fs;
use std::path::Path;

use parking_lot::Mutex;
use voxherd_formats::luanti::{
    Conninfo, Guard, Layout, MAP_FILE, Map, MapSource, PostgresMap, SqliteMap,
};
use voxherd_storage::Area;

use super::recompress::recompress;
use super::rows::{check_room, create_like, left_behind, move_rows};
use super::{MapFormat, MigrateError, Migrated};
use crate::error::Doing;
use crate::luanti::read::Decoder;
use crate::luanti::rewrite::{copy_files, files_size, first_look, last_look, stage_copy};
use crate::output::{Staging, tree_size};
use crate::{Destination, Job, JobError, MapWarning, Notes, WorldPath};

/// What to do besides giving unused space back.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compaction {
    /// Compress each block again at this level of zstd, and keep the result if it is smaller.
    pub level: Option<u8>,
    /// Store older blocks as version 29.
    pub upgrade: bool,
    /// The table that a map in SQLite is to have.
    pub table: Option<Layout>,
}

/// What was saved, or would be.
#[derive(Clone, Debug, Default)]
pub struct Compacted {
    /// The size of the map before.
    pub bytes_before: u64,
    /// Its size afterwards; in a dry run, an estimate.
    pub bytes_after: u64,
    /// The sound mapblocks that were read for a level or an upgrade.
    pub blocks: u64,
    /// Those that have new bytes.
    pub blocks_changed: u64,
    /// Those that have a new version.
    pub blocks_upgraded: u64,
    /// The rows, if they went to another table or database.
    pub migrated: Option<Migrated>,
    /// Damage and warnings.
    pub notes: Notes,
}

/// Compacts a Luanti world or a store, all or nothing. The job's area limits only what is compressed again.
pub fn compact(
    world: &WorldPath,
    job: &Job,
    compaction: Compaction,
    destination: &Destination,
) -> Result<Compacted, JobError> {
    if let WorldPath::Store(path) = world {
        return crate::store::compact(path, job, compaction, destination);
    }
    let (folder, map) = world.luanti("compact")?;
    let mut run = Run { job, compaction, done: Compacted::default() };
    job.warn_all(&mut run.done.notes.warnings, world.warnings())?;
    if job.area != Area::Everywhere && !compaction.reads_blocks() {
        job.warn(&mut run.done.notes.warnings, MapWarning::AreaDoesNotLimitCompact)?;
    }
    match (destination, map) {
        (Destination::DryRun, _) => run.estimate(map)?,
        (Destination::New(output), _) => run.write_copy(folder, map, output)?,
        (&Destination::InPlace { force }, _) => {
            let guard = &mut first_look(folder, map, force, job, &mut run.done.notes.warnings)?;
            match map {
                MapSource::Sqlite(path) => run.in_sqlite(path, guard)?,
                MapSource::Postgres(conninfo) => run.in_postgres(conninfo, force, guard)?,
            }
        }
    }
    run.done.notes.damaged.sort();
    Ok(run.done)
}

impl Compaction {
    /// Whether any mapblock is decoded.
    pub fn reads_blocks(self) -> bool {
        self.level.is_some() || self.upgrade
    }

    /// The table that the rows must move to, on their way into a SQLite file.
    fn new_table(self, map: &Map) -> Option<Layout> {
        match map {
            Map::Sqlite(map) => self.table.filter(|table| *table != map.layout()),
            Map::Postgres(_) => self.table.or(Some(Layout::Pos)),
        }
    }
}

struct Run<'a> {
    job: &'a Job,
    compaction: Compaction,
    done: Compacted,
}

impl Run<'_> {
    fn estimate(&mut self, source: &MapSource) -> Result<(), JobError> {
        let mut map = Map::open(source)?;
        self.done.bytes_before = map.size()?;
        let needed =
            map.needed_bytes(&|| self.job.check_cancel().is_ok())?.min(self.done.bytes_before);
        if self.compaction.table.and(self.compaction.new_table(&map)).is_some() {
            self.done.notes.warnings.extend(left_behind(&mut map)?);
        }
        let map = Mutex::new(map);
        let saved = recompress(&map, self.compaction, true, self.job, &mut self.done)?;
        self.done.bytes_after = needed.saturating_add_signed(-saved);
        Ok(map.into_inner().commit()?)
    }

    fn write_copy(
        &mut self,
        folder: Option<&Path>,
        source: &MapSource,
        output: &Path,
    ) -> Result<(), JobError> {
        let staging = stage_copy(folder, source, output, files_size(folder))?;
        let mut map = Map::open(source)?;
        self.done.bytes_before = map.size()?;
        let mut packed = staging.path();
        if let Some(folder) = folder {
            staging.check_outside(folder)?;
            copy_files(folder, &packed, None, self.job, &mut self.done.notes.warnings)?;
            packed.push(MAP_FILE);
        }
        let map = Mutex::new(map);
        let (copy, _) = self.changed_copy(&map, &staging)?;
        map.into_inner().commit()?;
        self.pack(&copy, &packed, &staging)?;
        drop(copy);
        staging.publish(self.job)
    }

    fn in_sqlite(&mut self, path: &Path, guard: &mut Guard) -> Result<(), JobError> {
        let mut map = Map::Sqlite(SqliteMap::open_to_replace(path)?);
        self.done.bytes_before = map.size()?;
        let mut beside = fs::canonicalize(path).doing("open", path)?.into_os_string();
        beside.push("-compact");
        // Never published: it is here for its lock and its cleaning up.
        let staging = Staging::new(beside.as_ref(), 0)?;
        let (packed, moves) = (staging.path(), self.compaction.new_table(&map).is_some());
        let additions = map.additions()?.join(", ");
        if moves && !additions.is_empty() {
            let what = format!("what other tools added ({})", additions.escape_debug());
            return Err(MigrateError::WouldLose(what).into());
        }
        let map = Mutex::new(map);
        if moves || self.compaction.reads_blocks() {
            let (copy, strays) = self.changed_copy(&map, &staging)?;
            if strays > 0 {
                let what = format!("{strays} rows that have no valid position");
                return Err(MigrateError::WouldLose(what).into());
            }
            self.pack(&copy, &packed, &staging)?;
            drop(copy);
            fs::remove_file(staging.scratch()).doing("remove", &staging.scratch())?;
        } else {
            self.pack(sqlite(&map.lock()), &packed, &staging)?;
        }
        let Compacted { bytes_before, bytes_after, blocks_changed, .. } = self.done;
        if !moves && blocks_changed == 0 && bytes_after >= bytes_before {
            self.done.bytes_after = bytes_before;
            return Ok(());
        }
        // For the journal.
        staging.check_space(bytes_after.min(bytes_before))?;
        self.job.start("saving", None);
        let Map::Sqlite(map) = map.into_inner() else { unreachable!("it was opened as one") };
        let last_look = || last_look(guard, self.job, &mut self.done.notes.warnings);
        map.replace_with(&packed, &|| self.job.check_cancel().is_ok(), last_look)
    }

    fn in_postgres(
        &mut self,
        conninfo: &Conninfo,
        force: bool,
        guard: &mut Guard,
    ) -> Result<(), JobError> {
        if self.compaction.table.is_some() {
            return Err(JobError::Usage(
                "--table chooses between SQLite's tables, and the map is in PostgreSQL; -o writes SQLite",
            ));
        }
        let mut map = PostgresMap::open_to_write(conninfo, force)?;
        map.check_owner()?;
        self.done.bytes_before = map.size()?;
        let map = Mutex::new(Map::Postgres(map));
        recompress(&map, self.compaction, false, self.job, &mut self.done)?;
        let Map::Postgres(mut map) = map.into_inner() else { unreachable!("it was opened as one") };
        self.job.check_cancel()?;
        last_look(guard, self.job, &mut self.done.notes.warnings)?;
        map.commit()?;

        self.job.start("vacuuming", None);
        let packed = map.vacuum(&|| self.job.check_cancel().is_ok());
        self.done.bytes_after = map.size().unwrap_or(self.done.bytes_before);
        match packed {
            // A job that fails has changed nothing, and this one has.
            Err(error) if self.done.blocks_changed > 0 => {
                self.done
                    .notes
                    .warnings
                    .push(MapWarning::SpaceNotFreed(error.to_string().into()).into());
            }
            Err(error) => return Err(error.into()),
            Ok(()) => {}
        }
        Ok(())
    }

    /// A scratch copy with the new table and blobs, and the number of stray rows that it lacks.
    fn changed_copy(
        &mut self,
        source: &Mutex<Map>,
        staging: &Staging,
    ) -> Result<(SqliteMap, u64), JobError> {
        let (job, path) = (self.job, &staging.scratch());
        check_room(&mut source.lock(), staging, job)?;
        let table = self.compaction.new_table(&source.lock());
        let (copy, strays) = if let Some(table) = table {
            let copy = Mutex::new(create_like(&source.lock(), path, table)?);
            let moved = move_rows(source, &copy, Some(&Decoder::new()), job)?;
            self.done.notes.merge(moved.notes);
            self.done.migrated =
                Some(Migrated { format: MapFormat::Sqlite(table), tally: moved.tally });
            (copy, moved.strays)
        } else {
            job.start("copying", None);
            let copy = sqlite(&source.lock()).copy_to(path, &|| job.check_cancel().is_ok())?;
            (Mutex::new(Map::Sqlite(copy)), 0)
        };
        recompress(&copy, self.compaction, false, job, &mut self.done)?;
        let Map::Sqlite(copy) = copy.into_inner() else { unreachable!("it was made as one") };
        Ok((copy, strays))
    }

    fn pack(&mut self, map: &SqliteMap, packed: &Path, staging: &Staging) -> Result<(), JobError> {
        // Pages in use may be half empty, so only a clear miss is refused.
        staging.check_space(map.needed_bytes()? / 4)?;
        self.job.start("vacuuming", None);
        map.pack_into(packed, &|| self.job.check_cancel().is_ok())?;
        self.done.bytes_after = tree_size(packed);
        Ok(())
    }
}

fn sqlite(map: &Map) -> &SqliteMap {
    let Map::Sqlite(map) = map else { unreachable!("rows in PostgreSQL always move") };
    map
}
