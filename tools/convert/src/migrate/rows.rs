//! Copies a map's rows, byte for byte, into an empty map, and reads them back.

use std::path::Path;

use parking_lot::Mutex;
use voxherd_formats::luanti::{BlockError, Layout, Map, Row, SqliteMap, Tally};
use voxherd_storage::Area;

use super::MigrateError;
use crate::luanti::read::{Decoder, positions, stream_rows};
use crate::output::Staging;
use crate::{Damaged, Job, JobError, MapWarning, Notes, Warning};

/// What was copied.
#[derive(Default)]
pub(crate) struct Moved {
    pub(crate) tally: Tally,
    /// The rows that have no valid position, and were left behind.
    pub(crate) strays: u64,
    /// Warnings; and the damaged blocks, if they were looked for.
    pub(crate) notes: Notes,
}

/// Copies all of `from`, whatever the job's area, and fails unless `to` then has the same rows.
/// With a `decoder` it also finds the damaged ones.
pub(crate) fn move_rows(
    from: &Mutex<Map>,
    to: &Mutex<Map>,
    decoder: Option<&Decoder>,
    job: &Job,
) -> Result<Moved, JobError> {
    let (job, mut moved, mut listed, mut emptied) =
        (&job.within(Area::Everywhere), Moved::default(), 0, 0);
    // From the index, and so by another way than the rows themselves.
    positions(&mut from.lock(), job, |_| listed += 1)?;
    let has_no_null = matches!(&*to.lock(), Map::Sqlite(map) if map.layout() == Layout::Xyz);

    let work = |mut rows: Vec<Row>| {
        let (mut damaged, mut emptied) = (Vec::new(), 0);
        for row in &mut rows {
            job.check_cancel()?;
            let error = decoder.and_then(|decoder| decoder.decode(row).err());
            damaged.extend(error.map(|error| Damaged::mapblock(row.pos, &error)));
            match row.blob {
                Err(BlockError::TooLarge) => return Err(MigrateError::TooLarge(row.pos).into()),
                Err(_) if has_no_null => (row.blob, emptied) = (Ok(Vec::new()), emptied + 1),
                _ => {}
            }
        }
        Ok((Tally::of(&rows), rows, damaged, emptied))
    };
    let write = |(tally, rows, damaged, nulls): (Tally, Vec<Row>, _, u64)| {
        let mut to = to.lock();
        for Row { pos, blob } in rows {
            match blob {
                Ok(blob) => to.insert(pos, &blob)?,
                Err(_) => to.insert_null(pos)?,
            }
        }
        job.advance(tally.rows);
        moved.tally.add(tally);
        moved.notes.add_damaged(damaged);
        emptied += nulls;
        Ok(true)
    };
    moved.strays = stream_rows(from, job, "copying", work, write)?;
    if moved.tally.rows != listed {
        return Err(MigrateError::SourceChanged { listed, read: moved.tally.rows }.into());
    }
    let found = tally(to, job)?;
    if found != moved.tally {
        return Err(MigrateError::Differs { written: moved.tally, found }.into());
    }

    moved.notes.warn_of(moved.strays, MapWarning::StrayRowsLeftOut);
    moved.notes.warn_of(emptied, MapWarning::NullsEmptied);
    moved.notes.warnings.extend(left_behind(&mut from.lock())?);
    Ok(moved)
}

/// A warning of what other tools added to a map, for a job that takes only its rows.
pub(crate) fn left_behind(map: &mut Map) -> Result<Option<Warning>, JobError> {
    let list = map.additions()?.join(", ");
    Ok((!list.is_empty()).then(|| MapWarning::AdditionsLeftOut(list.into()).into()))
}

/// Refuses to go on if a copy of the rows clearly cannot fit.
pub(crate) fn check_room(map: &mut Map, staging: &Staging, job: &Job) -> Result<(), JobError> {
    // The closer figure may cost a pass over the table. Pages in use may be half empty.
    let proceed = || job.check_cancel().is_ok();
    staging
        .check_space(map.size()?)
        .or_else(|_| staging.check_space(map.needed_bytes(&proceed)? / 2))
}

/// An empty map in SQLite for the rows of `source`.
pub(super) fn create_like(source: &Map, path: &Path, layout: Layout) -> Result<Map, JobError> {
    Ok(Map::Sqlite(match source {
        Map::Sqlite(source) => source.create_like(path, layout)?,
        Map::Postgres(_) => SqliteMap::create(path, layout)?,
    }))
}

fn tally(map: &Mutex<Map>, job: &Job) -> Result<Tally, JobError> {
    let mut sum = Tally::default();
    let add = |tally: Tally| {
        job.advance(tally.rows);
        sum.add(tally);
        Ok(true)
    };
    stream_rows(map, job, "verifying", |rows| Ok(Tally::of(&rows)), add)?;
    Ok(sum)
}
