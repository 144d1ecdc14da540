//! `undo` and `diff`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::Output;

/// Take back the last job that changed a world in place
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

Run it again to take back the job before. What has changed since a job stays, and is listed."
)]
pub(crate) struct UndoArgs {
    /// The world to change
    pub(crate) world: PathBuf,
    /// Only list the jobs that can be taken back, the last first
    #[arg(long, conflicts_with_all = ["forget", "OutputChoice"])]
    pub(crate) list: bool,
    /// Delete all undo records, and take nothing back
    #[arg(long, conflicts_with = "output")]
    pub(crate) forget: bool,
    /// Try once more what the last undo had to leave because of newer work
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
