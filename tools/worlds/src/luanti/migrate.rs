//! Writes a new Luanti world whose map is in a chosen table or database.

use std::path::Path;

use voxherd::ChunkGrid;

use super::copy::{copy_files, files_size};
use super::records::MapRecords;
use super::rows::{MigrateError, check_room, create_like, move_rows};
use super::sink::is_bare_map;
use super::{MAP_FILE, Map, MapSource, PostgresMap, set_backend};
use crate::database::{Layout, MapFormat};
use crate::output::{Staging, is_sqlite};
use crate::seam::Commit;
use crate::seam::{Converted, Migrated, Request, Step, Transaction, stage};
use crate::{JobError, MapWarning, Notes, Warning};

/// A new Luanti world in the making.
pub(super) struct NewWorld<'a> {
    request: Request<'a>,
    format: MapFormat,
    staging: Staging,
}

impl<'a> NewWorld<'a> {
    /// Its map is as the request says, or else in SQLite's `pos` table.
    pub(super) fn stage(request: Request<'a>) -> Result<NewWorld<'a>, JobError> {
        let format = request.options.database.cloned().unwrap_or(MapFormat::Sqlite(Layout::Pos));
        if is_sqlite(request.output) && matches!(format, MapFormat::Postgres(_)) {
            return Err(JobError::Usage("with --pgsql, DST is a world folder, not a .sqlite file"));
        }
        Ok(NewWorld { request, format, staging: stage(request.source, request.output)? })
    }

    /// Has `make` write a world folder for the meantime, and fills the new world from that.
    pub(super) fn fill_through(
        self,
        done: &mut Converted,
        make: impl FnOnce(&Path, &mut Converted) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        if let MapFormat::Postgres(conninfo) = &self.format {
            // A wrong password should not cost the first step. Dropping it undoes it.
            PostgresMap::create(conninfo)?;
        }
        let between = self.staging.scratch();
        make(&between, done)?;
        let map = MapSource::Sqlite(between.join(MAP_FILE));
        self.fill(Some(&between), &map, done, &mut |_, _| Ok(()))
    }

    /// `change` gets the new map once it is verified, and before it is committed.
    pub(super) fn fill(
        self,
        folder: Option<&Path>,
        source: &MapSource,
        done: &mut Converted,
        change: Step<'_>,
    ) -> Result<(), JobError> {
        let job = self.request.job;
        let from = MapRecords::open(source)?;
        let mut notes = Notes::default();
        self.write_files(folder, &mut notes.warnings)?;
        let to = self.create_map(&mut from.map())?;
        let (to, moved) = move_rows(&from, to, self.request.finds_damage, job)?;
        from.commit(job, &mut notes.warnings)?;
        done.blocks = moved.tally.rows - moved.notes.damaged_count;
        done.migrated = Some(Migrated { format: self.format.clone(), tally: moved.tally });
        done.notes.merge(notes);
        done.notes.merge(moved.notes);
        let to = Transaction::of(to).into();
        change(&to, done)?;
        self.publish(to, &mut done.notes.warnings)
    }

    fn create_map(&self, from: &mut Map) -> Result<Box<MapRecords>, JobError> {
        let path = self.staging.path();
        let mut records = MapRecords::new(match &self.format {
            MapFormat::Postgres(conninfo) => Map::Postgres(PostgresMap::create(conninfo)?),
            MapFormat::Sqlite(layout) => {
                check_room(from, &self.staging, self.request.job)?;
                let file =
                    if is_bare_map(&self.staging) { path.clone() } else { path.join(MAP_FILE) };
                create_like(from, &file, *layout)?
            }
        });
        records.folder = Some(path);
        Ok(records)
    }

    fn write_files(
        &self,
        folder: Option<&Path>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        let job = self.request.job;
        let database = match &self.format {
            MapFormat::Postgres(conninfo) => Some(conninfo),
            MapFormat::Sqlite(_) => None,
        };
        let path = &self.staging.path();
        match (folder, is_bare_map(&self.staging)) {
            (None, true) => {}
            (Some(_), true) => job.warn(warnings, MapWarning::FilesLeftOut)?,
            (Some(folder), false) => {
                self.staging.check_space(files_size(Some(folder)))?;
                copy_files(folder, path, database, job, warnings)?;
            }
            (None, false) => {
                job.game.create_folder(path, ChunkGrid::default())?;
                set_backend(path, database)?;
                job.keep_nodes(path)?;
                job.warn(warnings, MapWarning::OnlyMapGiven)?;
            }
        }
        Ok(())
    }

    /// A database and a folder cannot appear in one step. The database goes first, when only a
    /// rename is left: a folder that named an empty one would start as a new world.
    fn publish(self, map: Transaction, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        let job = self.request.job;
        if let MapFormat::Sqlite(_) = self.format {
            map.commit(job, warnings)?;
            return self.staging.publish(job);
        }
        self.staging.sync()?;
        map.commit(job, warnings)?;
        self.staging.rename().map_err(|error| MigrateError::NoFolder(error.into()).into())
    }
}
