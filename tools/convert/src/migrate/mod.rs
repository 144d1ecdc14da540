//! Jobs that move a Luanti map's rows to another table or database, or pack them closer.

mod compact;
mod convert;
mod recompress;
pub(crate) mod rows;

use voxherd_formats::luanti::{Conninfo, Layout, MAX_BLOCK_BYTES, MapError, PostgresError, Tally};
use voxherd_storage::MapblockPos;

use crate::JobError;
pub use compact::{Compacted, Compaction, compact};
pub(crate) use convert::{Target, convert};

/// The table and database that a new map is to have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MapFormat {
    /// A SQLite file with this table.
    Sqlite(Layout),
    /// This PostgreSQL database, which must hold no mapblock yet.
    Postgres(Conninfo),
}

/// Rows that went to another table or database, and were found there again.
#[derive(Clone, Debug)]
pub struct Migrated {
    /// Where they are now.
    pub format: MapFormat,
    /// What both maps hold, before any worker or recompression.
    pub tally: Tally,
}

/// A map cannot be moved or compacted.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum MigrateError {
    #[error(
        "mapblock {0} is stored in more than {max} MiB, which voxherd does not move to another table or database",
        max = MAX_BLOCK_BYTES >> 20
    )]
    TooLarge(MapblockPos),
    #[error(
        "the map's index lists {listed} mapblocks, and {read} were read; stop the server that \
         writes it, or if none does, repair the index with REINDEX"
    )]
    SourceChanged { listed: u64, read: u64 },
    #[error("the new map was given {written}, and has {found}; it was not kept")]
    Differs { written: Tally, found: Tally },
    #[error("changing the table in place would lose {0}; write a copy without that with -o")]
    WouldLose(String),
    #[error(
        "{0}. The PostgreSQL database has the whole map; drop its `blocks` table to start again"
    )]
    NoFolder(Box<JobError>),
}

impl From<PostgresError> for JobError {
    fn from(error: PostgresError) -> JobError {
        MapError::from(error).into()
    }
}
