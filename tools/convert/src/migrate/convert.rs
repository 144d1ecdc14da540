//! Converts a world to a Luanti world whose map is in a chosen table or database.

use std::path::Path;

use parking_lot::Mutex;
use voxherd::ChunkGrid;
use voxherd_formats::luanti::{Layout, MAP_FILE, Map, MapSource, PostgresMap, set_backend};

use super::rows::{check_room, create_like, move_rows};
use super::{MapFormat, MigrateError, Migrated};
use crate::luanti::edit::edit_in;
use crate::luanti::read::Decoder;
use crate::luanti::rewrite::{Rewrite, copy_files, files_size};
use crate::luanti::window_plan::Margin;
use crate::output::{Staging, is_bare_map};
use crate::{
    Conversion, Converted, EditReport, Job, JobError, MapWarning, Notes, Warning, WorldPath,
};

/// Converts a world to a Luanti world whose map is `conversion.map`, or else SQLite's `pos` table.
pub(crate) fn convert(
    source: &WorldPath,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let (target, decoder) = (Target::new(source, output, conversion.map)?, Decoder::new());
    let WorldPath::Luanti { folder, map } = source else {
        return target.fill_through(Some(&decoder), job, done, |between, done| {
            crate::convert::write(
                source,
                between,
                job,
                Conversion { map: None, ..conversion },
                done,
            )
        });
    };
    let Some(edit) = conversion.edit else {
        return target.fill(folder.as_deref(), map, Some(&decoder), job, done, |_, _| Ok(()));
    };
    let workers = edit.workers(&job.game, job)?;
    edit.check_without_labels(job, &mut done.notes.warnings)?;
    // Before the rows are moved for nothing.
    Margin::of(&workers, job.relight)?;
    target.fill(folder.as_deref(), map, Some(&decoder), job, done, |rewrite, done| {
        let mut report = EditReport::default();
        edit_in(rewrite, job, &workers, edit.seed, &mut report)?;
        // The move has listed them, and a NULL that became empty would be listed twice.
        (report.notes.damaged, report.notes.damaged_count) = Default::default();
        done.add_edit(report);
        Ok(())
    })
}

/// A new Luanti world in the making.
pub(crate) struct Target {
    format: MapFormat,
    /// Whether the output is a map alone.
    bare: bool,
    staging: Staging,
}

impl Target {
    pub(crate) fn new(
        source: &WorldPath,
        output: &Path,
        format: Option<&MapFormat>,
    ) -> Result<Target, JobError> {
        let format = format.cloned().unwrap_or(MapFormat::Sqlite(Layout::Pos));
        let bare = is_bare_map(output);
        if bare && matches!(format, MapFormat::Postgres(_)) {
            return Err(JobError::Usage(
                "with --pgsql, DST is a world folder, and no .sqlite file",
            ));
        }
        let staging = Staging::new(output, 0)?.like(source.path());
        if source.path().is_dir() {
            staging.check_outside(source.path())?;
        }
        Ok(Target { format, bare, staging })
    }

    /// Has `make` write a world folder for the meantime, and fills the target from that.
    pub(crate) fn fill_through(
        self,
        decoder: Option<&Decoder>,
        job: &Job,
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
        self.fill(Some(&between), &map, decoder, job, done, |_, _| Ok(()))
    }

    /// `change` gets the new map once it is verified, and before it is committed. With a `decoder`
    /// the damaged rows are reported.
    pub(crate) fn fill(
        self,
        folder: Option<&Path>,
        source: &MapSource,
        decoder: Option<&Decoder>,
        job: &Job,
        done: &mut Converted,
        change: impl FnOnce(&Rewrite, &mut Converted) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        let mut notes = Notes::default();
        let (mut from, path) = (Map::open(source)?, self.staging.path());
        self.write_files(folder, job, &mut notes.warnings)?;
        let to = match &self.format {
            MapFormat::Postgres(conninfo) => Map::Postgres(PostgresMap::create(conninfo)?),
            MapFormat::Sqlite(layout) => {
                check_room(&mut from, &self.staging, job)?;
                create_like(
                    &from,
                    &if self.bare { path.clone() } else { path.join(MAP_FILE) },
                    *layout,
                )?
            }
        };
        let (from, rewrite) = (Mutex::new(from), Rewrite::of(to, &path));
        let moved = move_rows(&from, &rewrite.map, decoder, job)?;
        from.into_inner().commit()?;
        done.blocks = moved.tally.rows - moved.notes.damaged_count;
        done.notes.merge(notes);
        done.notes.merge(moved.notes);
        change(&rewrite, done)?;
        done.migrated = Some(Migrated { format: self.format.clone(), tally: moved.tally });
        self.publish(rewrite, job, &mut done.notes.warnings)
    }

    fn write_files(
        &self,
        folder: Option<&Path>,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        let database = match &self.format {
            MapFormat::Postgres(conninfo) => Some(conninfo),
            MapFormat::Sqlite(_) => None,
        };
        let path = &self.staging.path();
        match (folder, self.bare) {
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
    fn publish(
        self,
        rewrite: Rewrite,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        if let MapFormat::Sqlite(_) = self.format {
            rewrite.commit(job, warnings)?;
            return self.staging.publish(job);
        }
        self.staging.sync()?;
        rewrite.commit(job, warnings)?;
        self.staging.rename().map_err(|error| MigrateError::NoFolder(error.into()).into())
    }
}
