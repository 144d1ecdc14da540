//! Converts a world to a Luanti world whose map is in a chosen table or database.

use std::path::Path;

use parking_lot::Mutex;
use voxherd::ChunkGrid;
use voxherd_formats::luanti::{
    Layout, MAP_FILE, Map, MapSource, PostgresMap, create_folder, set_backend,
};

use super::rows::{check_room, create_like, move_rows};
use super::{MapFormat, MigrateError, Migrated};
use crate::error::Doing;
use crate::luanti::edit::edit_in;
use crate::luanti::read::Decoder;
use crate::luanti::rewrite::{Rewrite, copy_files, files_size};
use crate::output::Staging;
use crate::{
    Conversion, Converted, Destination, Edit, EditReport, Job, JobError, Notes, WorldPath, apply,
};

/// Converts a Luanti world to a Luanti world, or any world to one whose `conversion.map` is given.
pub(crate) fn convert(
    source: &WorldPath,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    if let (WorldPath::Luanti { map: MapSource::Sqlite(_), .. }, None) = (source, conversion.map) {
        let edit = conversion.edit.ok_or(JobError::Usage(
            "the world is of that kind already, and there is no --table, --pgsql or --rules",
        ))?;
        let report = apply(source, job, edit, &Destination::New(output.to_owned()))?;
        done.blocks = report.blocks;
        done.add_edit(report);
        return Ok(());
    }
    let format = conversion.map.cloned().unwrap_or(MapFormat::Sqlite(Layout::Pos));
    let bare = output.extension().is_some_and(|ending| ending == "sqlite");
    if bare && matches!(format, MapFormat::Postgres(_)) {
        return Err(JobError::Usage("with --pgsql, DST is a world folder, and no .sqlite file"));
    }
    let staging = Staging::new(output, 0)?;
    if source.path().is_dir() {
        staging.check_outside(source.path())?;
    }
    let target = Target { format, bare, staging };
    if let WorldPath::Luanti { folder, map } = source {
        let job = &if conversion.edit.is_some() { job.for_world(source)? } else { job.clone() };
        return target.fill(folder.as_deref(), map, conversion.edit, job, done);
    }
    if let MapFormat::Postgres(conninfo) = &target.format {
        // A wrong password should not cost the first step. Dropping it undoes it.
        PostgresMap::create(conninfo)?;
    }
    let between = target.staging.scratch();
    *done = crate::convert(source, &between, job, Conversion { map: None, ..conversion })?;
    target.fill(Some(&between), &MapSource::Sqlite(between.join(MAP_FILE)), None, job, done)
}

struct Target {
    format: MapFormat,
    /// Whether the output is a map alone.
    bare: bool,
    staging: Staging,
}

impl Target {
    /// Workers run on the new map once it is verified, and before it is committed.
    fn fill(
        self,
        folder: Option<&Path>,
        source: &MapSource,
        edit: Option<Edit<'_>>,
        job: &Job,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        let (mut notes, mut workers) = (Notes::default(), Vec::new());
        if let Some(edit) = edit {
            workers = edit.workers(&job.game, job)?;
            edit.check_without_labels(&mut notes.warnings)?;
        }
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
        let moved = move_rows(&from, &rewrite.map, Some(&Decoder::new()), job)?;
        from.into_inner().commit()?;
        done.blocks = moved.tally.rows - moved.notes.damaged_count;
        done.notes.merge(notes);
        done.notes.merge(moved.notes);
        if let Some(edit) = edit {
            let mut report = EditReport::default();
            edit_in(&rewrite, job, &workers, edit.seed, &mut report)?;
            done.add_edit(report);
        }
        done.migrated = Some(Migrated { format: self.format.clone(), tally: moved.tally });
        self.publish(rewrite, job)
    }

    fn write_files(
        &self,
        folder: Option<&Path>,
        job: &Job,
        warnings: &mut Vec<String>,
    ) -> Result<(), JobError> {
        let database = match &self.format {
            MapFormat::Postgres(conninfo) => Some(conninfo),
            MapFormat::Sqlite(_) => None,
        };
        let path = &self.staging.path();
        match (folder, self.bare) {
            (None, true) => {}
            (Some(_), true) => {
                warnings.push(
                    "the world's other files are left out; write a folder to have them".into(),
                );
            }
            (Some(folder), false) => {
                self.staging.check_space(files_size(Some(folder)))?;
                copy_files(folder, path, database, job, warnings)?;
            }
            (None, false) => {
                create_folder(path, ChunkGrid::default().chunk_size()).doing("create", path)?;
                set_backend(path, database)?;
                let warning = "only a map was given, so the new world is of Minetest Game, with no \
                               players and no map generator; name the world's folder to keep those";
                warnings.push(warning.into());
            }
        }
        Ok(())
    }

    /// A database and a folder cannot appear in one step. The database goes first, when only a
    /// rename is left: a folder that named an empty one would start as a new world.
    fn publish(self, rewrite: Rewrite, job: &Job) -> Result<(), JobError> {
        if let MapFormat::Sqlite(_) = self.format {
            rewrite.commit(job)?;
            return self.staging.publish(job);
        }
        self.staging.sync()?;
        rewrite.commit(job)?;
        self.staging.rename().map_err(|error| MigrateError::NoFolder(error.into()).into())
    }
}
