//! `compact`, and what chooses a Luanti map's table and database.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum, value_parser};

use super::Output;

#[derive(Subcommand)]
pub(crate) enum MapCommand {
    Compact(CompactArgs),
}

/// Give a Luanti map's unused space back, and compress its blocks harder
#[derive(Args)]
#[command(after_help = "\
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
    /// With --to luanti: put the map in SQLite, in this table
    #[arg(long)]
    pub(crate) table: Option<Table>,
    /// With --to luanti: put the map in this PostgreSQL database, such as 'host=127.0.0.1 user=luanti dbname=world'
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
