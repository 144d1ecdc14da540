//! The flags that several commands share.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Arg, Args};
use voxherd_worlds::Job;
use voxherd_worlds::database::has_password;
use voxherd_worlds::output::{Destination, Undo};

use crate::{shell, values};

/// Where the changes go.
#[derive(Args)]
pub(crate) struct Output {
    #[command(flatten)]
    choice: OutputChoice,
    /// With --in-place: go ahead even if a server seems to be using the world
    #[arg(long)]
    force: bool,
    /// With --in-place: keep no record for `voxherd undo`
    #[arg(long)]
    no_undo: bool,
    /// With --in-place: the disk space for all undo records of the world; the oldest are deleted first
    #[arg(long, value_name = "SIZE", default_value = "1GiB", value_parser = values::size)]
    undo_budget: u64,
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
            None if self.choice.in_place => {
                Destination::InPlace { force: self.force, undo: self.undo() }
            }
            None => Destination::DryRun,
        }
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.choice.dry_run
    }

    pub(crate) fn force(&self) -> bool {
        self.force
    }

    /// For a command that changes no content, and so keeps no record.
    pub(crate) fn without_undo(flag: Arg) -> Arg {
        let is_of_undo = ["no_undo", "undo_budget"].contains(&flag.get_id().as_str());
        if is_of_undo { flag.hide(true) } else { flag }
    }

    fn undo(&self) -> Option<Undo> {
        let words = env::args_os().skip(1).map(|word| shell::quoted(&word));
        let command = Vec::from_iter(words.filter(|word| !has_password(word))).join(" ");
        (!self.no_undo).then(|| Undo { budget: self.undo_budget, command, is_kept: Arc::default() })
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
