//! `replace`, `check` and the other commands of upkeep.

mod check;
mod clear;
mod copy;
mod prune;
mod replace;

use std::time::Instant;

use indicatif::HumanBytes;
use serde_json::Value;
use voxherd_convert::{Destination, Job, Notes};

use super::edit;
use crate::args::{Output, UpkeepCommand};
use crate::console::{Console, FEW_DAMAGED};
use crate::error::{CliError, Status};
pub(super) use check::check;
pub(super) use replace::replace;

pub(super) fn run(
    command: UpkeepCommand,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    match command {
        UpkeepCommand::Prune(args) => prune::prune(&args, job, console),
        UpkeepCommand::Clear(args) => clear::clear(&args, job, console),
        UpkeepCommand::SetMetadata(args) => clear::set_metadata(&args, job, console),
        UpkeepCommand::Copy(args) => copy::copy(&args, job, console),
    }
}

/// One run of a command that changes a world.
struct Change<'a> {
    destination: Destination,
    start: Instant,
    console: &'a Console,
}

impl<'a> Change<'a> {
    fn start(output: &Output, console: &'a Console) -> Change<'a> {
        Change { destination: edit::destination(output), start: Instant::now(), console }
    }

    /// For a command that changes no node.
    fn without_light(output: &Output, console: &'a Console) -> Result<Change<'a>, CliError> {
        if output.relight || output.nodes.is_some() {
            return usage("this command replaces no node, so it takes no --relight or --nodes");
        }
        Ok(Change::start(output, console))
    }

    fn is_dry_run(&self) -> bool {
        matches!(self.destination, Destination::DryRun)
    }

    /// `done`, or in a dry run `planned`.
    fn verb(&self, done: &'a str, planned: &'a str) -> &'a str {
        if self.is_dry_run() { planned } else { done }
    }

    /// A database keeps the room of deleted rows for later ones.
    fn mention_space(&self, bytes: u64) {
        if bytes > 0 {
            self.console.summary(format_args!(
                "That {} {} in the map; `voxherd compact` gives the space back to the disk.",
                self.verb("frees", "would free"),
                HumanBytes(bytes),
            ));
        }
    }

    fn finish(self, mut fields: Value, notes: &Notes) -> Status {
        edit::mention_destination(&self.destination, self.console);
        fields["dry_run"] = self.is_dry_run().into();
        fields["seconds"] = self.start.elapsed().as_secs_f64().into();
        self.console.finish(fields, notes, FEW_DAMAGED)
    }
}

fn usage<T>(message: &str) -> Result<T, CliError> {
    Err(CliError::Usage(message.to_owned()))
}
