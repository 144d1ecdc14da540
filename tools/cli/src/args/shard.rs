//! `merge`.

use std::path::PathBuf;

use clap::Args;

use super::{MapOptions, Output};

/// Join the shards of an `apply` or a `convert`, if all are there and the world is as they read it
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd merge my_world shards --in-place
  voxherd merge .minecraft/saves/home part1 part2 part3 -o my_world

The area and the dimension are those of the shards.")]
pub(crate) struct MergeArgs {
    /// The world that the shards were made from
    pub(crate) world: PathBuf,
    /// The files of the shards, in any order, or a folder of them
    #[arg(value_name = "SHARD", required = true)]
    pub(crate) shards: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) map: MapOptions,
}
