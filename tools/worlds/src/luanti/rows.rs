//! Copies a map's rows, byte for byte, into an empty map, and reads them back.

use std::path::Path;

use voxherd_storage::{Area, MapblockPos};

use super::MAX_BLOCK_BYTES;
use super::records::MapRecords;
use crate::database::Layout;
use crate::luanti::{Decoder, Map, SqliteMap};
use crate::output::Staging;
use crate::seam::{
    Change, NoData, Record, Records, Tally, Transaction, list_records, stream_records,
};
use crate::{Damaged, Job, JobError, MapWarning, Notes, Warning};

/// A map cannot be moved or compacted.
#[derive(Debug, thiserror::Error)]
pub(super) enum MigrateError {
    #[error(
        "mapblock {0} is stored in more than {max} MiB, which voxherd does not move to another table or database",
        max = MAX_BLOCK_BYTES >> 20
    )]
    TooLarge(MapblockPos),
    #[error("mapblock {0} is stored in more than {max} MiB, which a store cannot keep; leave it out with --area and --invert", max = MAX_BLOCK_BYTES >> 20)]
    TooLargeForStore(MapblockPos),
    #[error(
        "the map's index lists {listed} mapblocks, and {read} were read; stop the server that \
         writes it, or if none does, repair the index with REINDEX"
    )]
    SourceChanged { listed: u64, read: u64 },
    #[error("the new map was given {written}, and has {found}; it was not kept")]
    Differs { written: Tally, found: Tally },
    #[error(
        "changing the table in place would lose {0}; use -o to write a copy that leaves it out"
    )]
    WouldLose(String),
    #[error(
        "{0}. The PostgreSQL database has the whole map; drop its `blocks` table to start again"
    )]
    NoFolder(Box<JobError>),
}

crate::particular_errors!(MigrateError);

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
pub(super) fn move_rows(
    from: &MapRecords,
    to: Box<MapRecords>,
    finds_damage: bool,
    job: &Job,
) -> Result<(Box<MapRecords>, Moved), JobError> {
    let job = &job.within(Area::Everywhere);
    // From the index, and so by another way than the rows themselves.
    let mut listed = 0;
    list_records(from, job, |_| listed += 1)?;
    let has_no_null = matches!(&*to.map(), Map::Sqlite(map) if map.layout() == Layout::Xyz);
    let decoder = Decoder::default();
    let work = |mut rows: Vec<Record>| {
        let mut damaged = Vec::new();
        let mut emptied = 0;
        for row in &mut rows {
            job.check_cancel()?;
            if finds_damage && let Err(error) = decoder.decode(row) {
                damaged.push(Damaged::mapblock(row.pos, &error));
            }
            match row.blob {
                Err(NoData::TooLarge) => return Err(MigrateError::TooLarge(row.pos).into()),
                Err(NoData::Null) if has_no_null => {
                    row.blob = Ok(Vec::new());
                    emptied += 1;
                }
                _ => {}
            }
        }
        Ok((Tally::of(&rows), rows, damaged, emptied))
    };
    let to = Transaction::of(to);
    let mut moved = Moved::default();
    let mut emptied = 0;
    let write = |(tally, rows, damaged, nulls): (Tally, Vec<Record>, _, u64)| {
        for Record { pos, blob } in rows {
            to.put(pos, Change::Insert(blob.as_deref().ok()))?;
        }
        job.advance(tally.rows);
        moved.tally.add(tally);
        moved.notes.add_damaged(damaged);
        emptied += nulls;
        Ok(true)
    };
    moved.strays = stream_records(from, job, "copying", work, write)?;
    if moved.tally.rows != listed {
        return Err(MigrateError::SourceChanged { listed, read: moved.tally.rows }.into());
    }
    job.start("verifying", Some(listed));
    let mut found = Tally::default();
    found.add_scan(to.opened().scan(None, true), job, |_| ())?;
    if found != moved.tally {
        return Err(MigrateError::Differs { written: moved.tally, found }.into());
    }
    moved.notes.warn_of(moved.strays, MapWarning::StrayRowsLeftOut);
    moved.notes.warn_of(emptied, MapWarning::NullsEmptied);
    moved.notes.warnings.extend(left_behind(&mut from.map())?);
    Ok((to.into_opened(), moved))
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
