//! The flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use voxherd_worlds::Job;
use voxherd_worlds::output::Destination;

/// Where the changes go.
#[derive(Args)]
pub(crate) struct Output {
    #[command(flatten)]
    choice: OutputChoice,
    /// With --in-place: go ahead even if a server seems to be using the world
    #[arg(long)]
    force: bool,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct OutputChoice {
    /// Write a new world of the same kind; OUT must not exist
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Change the world itself
    #[arg(long)]
    in_place: bool,
    /// Only say what would change
    #[arg(long)]
    dry_run: bool,
}

/// Of a command that changes nodes.
#[derive(Args)]
pub(crate) struct Light {
    /// Recompute the light around the changes
    #[arg(long)]
    pub(crate) relight: bool,
    #[command(flatten)]
    nodes: Nodes,
}

#[derive(Args)]
pub(crate) struct Nodes {
    /// The game's node definitions [default: the world's voxherd-nodes.toml, else Minetest Game's]
    #[arg(long, value_name = "FILE")]
    nodes: Option<PathBuf>,
}

impl Output {
    pub(crate) fn destination(&self) -> Destination {
        match &self.choice.output {
            Some(path) => Destination::New(path.clone()),
            None if self.choice.in_place => Destination::InPlace { force: self.force },
            None => Destination::DryRun,
        }
    }
}

impl Light {
    pub(crate) fn for_job(&self, job: &Job) -> Job {
        let mut job = self.nodes.for_job(job);
        job.relight = self.relight;
        job
    }
}

impl Nodes {
    pub(crate) fn for_job(&self, job: &Job) -> Job {
        let mut job = job.clone();
        job.nodes.clone_from(&self.nodes);
        job
    }
}
