//! `compact`, and what chooses a Luanti map's table and database.

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use voxherd_worlds::database::{Conninfo, Layout, MapFormat};

use super::Output;
use crate::error::{CliError, usage};

/// Make a world smaller on disk, without changing what it holds
#[derive(Args)]
#[command(mut_args = Output::without_undo, after_help = "\
Examples:
  voxherd compact my_world --in-place
  voxherd compact my_world --level 12 --upgrade --dry-run
  voxherd compact my_world --table pos -o world_for_older_servers")]
pub(crate) struct CompactArgs {
    /// The world to compact
    pub(crate) world: PathBuf,
    /// Compress each block again at this zstd level, 1 to 22 (older blocks: zlib, 9 at most), where that makes it smaller
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=22))]
    pub(crate) level: Option<u8>,
    /// Store older blocks as version 29, which needs Luanti 5.5 or later
    #[arg(long)]
    pub(crate) upgrade: bool,
    /// Move a SQLite map's rows to this table
    #[arg(long)]
    pub(crate) table: Option<Table>,
    #[command(flatten)]
    pub(crate) output: Output,
}

#[derive(Args)]
pub(crate) struct MapOptions {
    /// Put a new Luanti map in SQLite, in this table
    #[arg(long)]
    pub(crate) table: Option<Table>,
    /// Put a new Luanti map in this PostgreSQL database, such as 'host=127.0.0.1 user=luanti dbname=world'
    #[arg(long, value_name = "CONNECTION", conflicts_with = "table")]
    pub(crate) pgsql: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Table {
    /// blocks(pos, data), which every server reads
    Pos,
    /// blocks(x, y, z, data), which needs Luanti 5.12 or later
    Xyz,
}

impl MapOptions {
    /// The format that the flags ask for, if they ask for one.
    pub(crate) fn format(&self) -> Result<Option<MapFormat>, CliError> {
        // Not by the argument parser, whose errors quote the value, and so the password.
        match self.pgsql.as_deref().map(Conninfo::parse) {
            Some(Ok(conninfo)) => Ok(Some(MapFormat::Postgres(conninfo))),
            Some(Err(error)) => usage(format!("--pgsql cannot be used: {error}")),
            None => Ok(self.table.map(|table| MapFormat::Sqlite(table.into()))),
        }
    }
}

impl From<Table> for Layout {
    fn from(table: Table) -> Layout {
        match table {
            Table::Pos => Layout::Pos,
            Table::Xyz => Layout::Xyz,
        }
    }
}
