//! The flags of every command that changes a world.

use std::path::PathBuf;

use clap::Args;

/// Where the changes go.
#[derive(Args)]
pub(crate) struct Output {
    #[command(flatten)]
    pub(crate) choice: OutputChoice,
    /// With --in-place: go ahead even if another process has the world open
    #[arg(long)]
    pub(crate) force: bool,
    /// Recompute the light around the changes
    #[arg(long)]
    pub(crate) relight: bool,
    /// The game's node definitions [default: the world's voxherd-nodes.toml, else Minetest Game's]
    #[arg(long, value_name = "FILE")]
    pub(crate) nodes: Option<PathBuf>,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(crate) struct OutputChoice {
    /// Write a new world of the same kind; OUT must not exist
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
    /// Change the world itself
    #[arg(long)]
    pub(crate) in_place: bool,
    /// Only say what would change
    #[arg(long)]
    pub(crate) dry_run: bool,
}
