//! Makes a Luanti map smaller, and gives the space back to the disk.
//!
//! Neither database can do that inside a transaction. So a map in SQLite is changed and packed in
//! a copy, which then replaces it in one; a map in PostgreSQL is changed in one, and then packed.

use std::fs;
use std::path::Path;

use voxherd_storage::Area;

use super::copy::{copy_files, files_size};
use super::looks::{first_look, last_look};
use super::recompress::recompress;
use super::records::MapRecords;
use super::rows::{MigrateError, check_room, create_like, left_behind, move_rows};
use super::{Guard, LuantiWorld, MAP_FILE, Map, MapSource, PostgresMap, SqliteMap};
use crate::database::{Conninfo, Layout, MapFormat};
use crate::error::Context;
use crate::output::{Destination, Staging, tree_size};
use crate::seam::{
    Access, Compacted, Compaction, Migrated, SavedWorld, Transaction, rewrite, undo,
};
use crate::{Job, JobError, MapWarning};

/// Compacts a world, all or nothing. The job's area limits only what is compressed again.
pub(super) fn compact(
    world: &LuantiWorld,
    job: &Job,
    compaction: Compaction,
    destination: &Destination,
) -> Result<Compacted, JobError> {
    let mut run = Run { job, compaction, done: Compacted::default() };
    job.warn_all(&mut run.done.notes.warnings, world.warnings())?;
    if job.area != Area::Everywhere && !compaction.reads_blocks() {
        job.warn(&mut run.done.notes.warnings, MapWarning::AreaDoesNotLimitCompact)?;
    }
    undo::settle_before(world, job, destination, &mut run.done.notes.warnings)?;
    rewrite(world, job, destination, |access| match access {
        Access::Read | Access::Try => run.estimate(&world.map),
        Access::Copy(staging) => run.write_copy(world, staging),
        Access::Write { force } => {
            let warnings = &mut run.done.notes.warnings;
            let guard = &mut first_look(world.folder(), &world.map, force, job, warnings)?;
            match &world.map {
                MapSource::Sqlite(path) => run.in_sqlite(path, guard),
                MapSource::Postgres(conninfo) => run.in_postgres(conninfo, force, guard),
            }
        }
    })?;
    run.done.notes.damaged.sort();
    Ok(run.done)
}

impl Compaction {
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
        let map = Transaction::dry_run(MapRecords::new(map));
        let (map, saved) = recompress(map, self.compaction, self.job, &mut self.done)?;
        self.done.bytes_after = needed.saturating_add_signed(-saved);
        Ok(map.into_map().commit()?)
    }

    fn write_copy(&mut self, world: &LuantiWorld, staging: &Staging) -> Result<(), JobError> {
        staging.check_space(files_size(world.folder()))?;
        let map = MapRecords::open(&world.map)?;
        self.done.bytes_before = map.map().size()?;
        let mut packed = staging.path();
        if let Some(folder) = world.folder() {
            copy_files(folder, &packed, None, self.job, &mut self.done.notes.warnings)?;
            packed.push(MAP_FILE);
        }
        let (copy, _) = self.changed_copy(&map, staging)?;
        map.into_map().commit()?;
        self.pack(&copy, &packed, staging)
    }

    fn in_sqlite(&mut self, path: &Path, guard: &mut Guard) -> Result<(), JobError> {
        let mut map = Map::Sqlite(SqliteMap::open_to_replace(path)?);
        self.done.bytes_before = map.size()?;
        let mut beside = fs::canonicalize(path).context("open", path)?.into_os_string();
        beside.push("-compact");
        // Never published: it is here for its lock and its cleaning up.
        let staging = Staging::new(beside.as_ref(), 0)?;
        let (packed, moves) = (staging.path(), self.compaction.new_table(&map).is_some());
        let additions = map.additions()?.join(", ");
        if moves && !additions.is_empty() {
            let what = format!("what other tools added ({})", additions.escape_debug());
            return Err(MigrateError::WouldLose(what).into());
        }
        let map = MapRecords::new(map);
        if moves || self.compaction.reads_blocks() {
            let (copy, strays) = self.changed_copy(&map, &staging)?;
            if strays > 0 {
                let what = format!("{strays} rows that have no valid position");
                return Err(MigrateError::WouldLose(what).into());
            }
            self.pack(&copy, &packed, &staging)?;
            drop(copy);
            fs::remove_file(staging.scratch()).context("remove", &staging.scratch())?;
        } else {
            self.pack(sqlite(&map.map()), &packed, &staging)?;
        }
        let Compacted { bytes_before, bytes_after, blocks_changed, .. } = self.done;
        if !moves && blocks_changed == 0 && bytes_after >= bytes_before {
            self.done.bytes_after = bytes_before;
            return Ok(());
        }
        // For the journal.
        staging.check_space(bytes_after.min(bytes_before))?;
        self.job.start("saving", None);
        let Map::Sqlite(map) = map.into_map() else { unreachable!("it was opened as one") };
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
        let map = Transaction::of(MapRecords::new(Map::Postgres(map)));
        let (map, _) = recompress(map, self.compaction, self.job, &mut self.done)?;
        let Map::Postgres(mut map) = map.into_map() else { unreachable!("it was opened as one") };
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
        source: &MapRecords,
        staging: &Staging,
    ) -> Result<(SqliteMap, u64), JobError> {
        let (job, path) = (self.job, &staging.scratch());
        check_room(&mut source.map(), staging, job)?;
        let table = self.compaction.new_table(&source.map());
        let (copy, strays) = if let Some(table) = table {
            let copy = MapRecords::new(create_like(&source.map(), path, table)?);
            let (copy, moved) = move_rows(source, copy, true, job)?;
            self.done.notes.merge(moved.notes);
            self.done.migrated =
                Some(Migrated { format: MapFormat::Sqlite(table), tally: moved.tally });
            (copy, moved.strays)
        } else {
            job.start("copying", None);
            let copy = sqlite(&source.map()).copy_to(path, &|| job.check_cancel().is_ok())?;
            (MapRecords::new(Map::Sqlite(copy)), 0)
        };
        let (copy, _) = recompress(Transaction::of(copy), self.compaction, job, &mut self.done)?;
        let Map::Sqlite(copy) = copy.into_map() else { unreachable!("it was made as one") };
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
