//! What every command that changes a world does and says.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Instant;

use indicatif::HumanBytes;
use serde_json::Value;
use voxherd_worlds::output::Destination;
use voxherd_worlds::{Job, Notes, Warning};

use crate::args::Output;
use crate::console::{Console, FEW_DAMAGED};
use crate::error::Status;
use crate::json::set_some;
use crate::shell;

/// One run of such a command.
pub(super) struct Change<'a> {
    pub(super) destination: Destination,
    pub(super) console: &'a Console,
    /// The words that named the world, if the command may change it in place.
    world: Option<String>,
    /// What `--unknown` has listed.
    pub(super) unknown: Option<Value>,
    /// Of steps before the job.
    pub(super) warnings: Vec<Warning>,
    start: Instant,
}

impl<'a> Change<'a> {
    pub(super) fn start(
        world: &Path,
        output: &Output,
        job: &Job,
        console: &'a Console,
    ) -> Change<'a> {
        let mut words = shell::quoted(world.as_os_str()).to_string();
        if let Some(dimension) = &job.dimension {
            words += &format!(" --dimension {}", shell::quoted(dimension.as_ref()));
        }
        Change { world: Some(words), ..Change::to(output.destination(), console) }
    }

    pub(super) fn to(destination: Destination, console: &'a Console) -> Change<'a> {
        Change {
            destination,
            console,
            world: None,
            unknown: None,
            warnings: Vec::new(),
            start: Instant::now(),
        }
    }

    pub(super) fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// `done`, or in a dry run `planned`.
    pub(super) fn verb(&self, done: &'a str, planned: &'a str) -> &'a str {
        if self.is_dry_run() { planned } else { done }
    }

    /// A database keeps the room of deleted rows for later ones.
    pub(super) fn mention_space(&self, bytes: u64) {
        if bytes > 0 {
            self.console.summary(format_args!(
                "That {} {} in the map; `voxherd compact` gives the space back to the disk.",
                self.verb("frees", "would free"),
                HumanBytes(bytes),
            ));
        }
    }

    pub(super) fn finish(self, mut fields: Value, notes: &Notes) -> Status {
        match &self.destination {
            Destination::New(path) => {
                self.console.summary(format_args!("Wrote {}.", path.display()))
            }
            Destination::DryRun => self.console.summary("Nothing was written."),
            Destination::InPlace { undo, .. } => {
                let is_kept =
                    undo.as_ref().is_some_and(|undo| undo.is_kept.load(Ordering::Relaxed));
                if let Some(world) = self.world.as_ref().filter(|_| is_kept) {
                    self.console
                        .summary(format_args!("To take it back: voxherd undo {world} --in-place"));
                }
            }
        }
        set_some(&mut fields, "unknown", self.unknown.clone());
        fields["dry_run"] = self.is_dry_run().into();
        fields["seconds"] = self.seconds().into();
        let mut notes = notes.clone();
        notes.begin_with(self.warnings);
        self.console.finish(fields, &notes, FEW_DAMAGED)
    }

    fn is_dry_run(&self) -> bool {
        matches!(self.destination, Destination::DryRun)
    }
}
