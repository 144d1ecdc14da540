//! `replace`, `check` and the other commands of upkeep.

use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Subcommand};
use voxherd::Name;

use super::Output;
use crate::values;

#[derive(Subcommand)]
pub(crate) enum UpkeepCommand {}

/// Turn some nodes into others
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd replace my_world default:stone=default:desert_stone --in-place
  voxherd replace my_world 'oldmod:*=newmod:*' oldmod:ore=default:stone -o new_world
  voxherd replace my_world 'removed_mod:*=air' --clear-metadata --dry-run")]
pub(crate) struct ReplaceArgs {
    /// The world to change
    pub(crate) world: PathBuf,
    /// A * stands for any text, and in NEW for what it matched in OLD
    #[arg(required = true, value_name = "OLD=NEW", value_parser = OsStringValueParser::new().try_map(values::pair))]
    pub(crate) pairs: Vec<(Name, Name)>,
    /// Drop the metadata and timers of the cells that change
    #[arg(long)]
    pub(crate) clear_metadata: bool,
    #[command(flatten)]
    pub(crate) output: Output,
}

/// Read everything and list what is damaged
#[derive(Args)]
#[command(after_help = "Example:\n  voxherd check my_world --json")]
pub(crate) struct CheckArgs {
    /// The world to read
    pub(crate) world: PathBuf,
}
