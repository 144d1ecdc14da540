//! `undo` and `diff`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::Output;

/// Undo the last job that changed a world in place
#[derive(Args)]
#[command(
    mut_args = Output::without_undo,
    mut_group("OutputChoice", |group| group.required(false)),
    group = ArgGroup::new("what").args(["output", "in_place", "dry_run", "list", "forget"]).required(true).multiple(true),
    after_help = "\
Examples:
  voxherd undo my_world --dry-run
  voxherd undo my_world --in-place
  voxherd undo my_world --list
  voxherd undo my_world --forget

Run it again to undo the job before that. Cells that have changed since the job are kept, and listed."
)]
pub(crate) struct UndoArgs {
    /// The world to change
    pub(crate) world: PathBuf,
    /// Only list the jobs that can be undone, newest first
    #[arg(long, conflicts_with_all = ["forget", "OutputChoice"])]
    pub(crate) list: bool,
    /// Delete all undo records, and undo nothing
    #[arg(long, conflicts_with = "output")]
    pub(crate) forget: bool,
    /// Try again on the cells that the last undo skipped because they had changed
    #[arg(long, conflicts_with_all = ["list", "forget"])]
    pub(crate) again: bool,
    #[command(flatten)]
    pub(crate) output: Output,
}

/// Say where two worlds differ
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd diff backup my_world
  voxherd diff backup my_world --area -200,-30,-200:200,80,200 --picture changes.png

Nodes, param2 and metadata are compared. Light, timers, objects and times of saving are not.")]
pub(crate) struct DiffArgs {
    /// The earlier world, such as a backup
    pub(crate) old: PathBuf,
    /// The later world, of the same kind
    pub(crate) new: PathBuf,
    /// Draw the changes (red), new land (green) and lost land (blue) on a grey map
    #[arg(long, value_name = "MAP.png")]
    pub(crate) picture: Option<PathBuf>,
}
