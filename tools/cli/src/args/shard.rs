//! `merge`.

use std::path::PathBuf;

use clap::Args;

use super::{MapOptions, OutputChoice};

/// Join the shards of an `apply` or a `convert`, if all are there and the world is as they read it
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd merge my_world shards --in-place
  voxherd merge .minecraft/saves/home part1 part2 part3 -o my_world")]
pub(crate) struct MergeArgs {
    /// The world that the shards were made from
    pub(crate) world: PathBuf,
    /// The files of the shards, in any order, or a folder of them
    #[arg(value_name = "SHARD", required = true)]
    pub(crate) shards: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) choice: OutputChoice,
    /// With --in-place: go ahead even if another process has the world open
    #[arg(long)]
    pub(crate) force: bool,
    #[command(flatten)]
    pub(crate) map: MapOptions,
}
