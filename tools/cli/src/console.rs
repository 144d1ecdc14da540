//! All that a command shows: results on standard output; progress, warnings and errors on standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use voxherd_convert::{Damaged, JobError, Notes, Progress};
use voxherd_formats::luanti::MapError;

use crate::error::{CliError, Status};

/// More damaged blocks than this are listed by `check` and `--json` only.
pub(crate) const FEW_DAMAGED: usize = 20;

pub(crate) struct Console {
    pub(crate) json: bool,
    quiet: bool,
    bar: Option<ProgressBar>,
}

impl Console {
    pub(crate) fn new(json: bool, quiet: bool) -> Console {
        let bar = (!quiet && io::stderr().is_terminal()).then(ProgressBar::no_length);
        Console { json, quiet, bar }
    }

    pub(crate) fn progress(&self) -> Option<Arc<dyn Progress>> {
        self.bar.clone().map(|bar| Arc::new(Bar(bar)) as _)
    }

    pub(crate) fn clear_progress(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }

    /// A line that is the answer to the command.
    pub(crate) fn result(&self, line: impl Display) -> io::Result<()> {
        self.clear_progress();
        if self.json { Ok(()) } else { writeln!(io::stdout(), "{line}") }
    }

    /// A line about work that is done. The work stands even if nobody can read this.
    pub(crate) fn summary(&self, line: impl Display) {
        if !self.quiet {
            let _ = self.result(line);
        }
    }

    /// Shows the warnings and up to `listed` damaged blocks, and with `--json` prints `fields`.
    /// The work stands even if nobody can read this.
    pub(crate) fn finish(&self, fields: Value, notes: &Notes, listed: usize) -> Status {
        self.answer(fields, notes, listed).unwrap_or_else(|error| {
            self.complain("warning", format_args!("cannot write the results: {error}"));
            self.show_notes(notes, listed)
        })
    }

    /// As [`Console::finish`], for a command that has failed if its `fields` are lost.
    pub(crate) fn answer(
        &self,
        mut fields: Value,
        notes: &Notes,
        listed: usize,
    ) -> io::Result<Status> {
        if self.json {
            add_notes(&mut fields, notes);
            self.clear_progress();
            writeln!(io::stdout(), "{fields}")?;
        }
        Ok(self.show_notes(notes, listed))
    }

    /// Shows the warnings and up to `listed` damaged blocks.
    pub(crate) fn show_notes(&self, notes: &Notes, listed: usize) -> Status {
        notes
            .warnings
            .iter()
            .filter(|_| !self.quiet)
            .for_each(|warning| self.complain("warning", warning));
        if notes.damaged_count == 0 {
            return Status::Done;
        }
        let listed = if self.json { 0 } else { listed };
        notes
            .damaged
            .iter()
            .take(listed)
            .for_each(|block| self.complain("warning", describe(block)));
        let more = notes.damaged.len() > listed && listed > 0;
        let hint = if more { "; `voxherd check` lists them" } else { "" };
        let blocks = counted(notes.damaged_count, "damaged or unsupported block");
        self.complain("warning", format_args!("passed over {blocks}{hint}"));
        Status::PassedOverDamage
    }

    pub(crate) fn fail(&self, error: &CliError) -> ExitCode {
        let (status, unchanged) = match error {
            // As in `voxherd find ... | head`.
            CliError::Job(JobError::Results(io)) | CliError::Reported(JobError::Results(io))
                if io.kind() == ErrorKind::BrokenPipe =>
            {
                return ExitCode::SUCCESS;
            }
            CliError::Usage(_) | CliError::Job(JobError::Usage(_)) => (2, ""),
            CliError::Job(JobError::Cancelled | JobError::Map(MapError::Cancelled)) => {
                (1, "; nothing was changed")
            }
            _ => (1, ""),
        };
        self.complain("error", format_args!("{error}{unchanged}"));
        if self.json && !matches!(error, CliError::Reported(_)) {
            let _ = writeln!(io::stdout(), "{}", json!({ "error": error.to_string() }));
        }
        ExitCode::from(status)
    }

    fn complain(&self, level: &str, message: impl Display) {
        self.clear_progress();
        let _ = writeln!(io::stderr(), "{level}: {message}");
    }
}

/// Adds the fields that every command's JSON has.
pub(crate) fn add_notes(fields: &mut Value, notes: &Notes) {
    let entry = |block: &Damaged| {
        let (pos, corner) = (block.block.to_array(), block.block.corner().to_array());
        let mut entry =
            json!({ "block": pos, "cell": corner, "kind": kind(block), "error": block.error });
        if let Some(leaf) = block.leaf {
            entry["leaf"] = json!(leaf.grid());
        }
        entry
    };
    fields["damaged"] = notes.damaged.iter().map(entry).collect();
    fields["damaged_count"] = notes.damaged_count.into();
    fields["warnings"] = notes.warnings.clone().into();
}

fn kind(block: &Damaged) -> &'static str {
    if block.unsupported { "unsupported" } else { "damaged" }
}

pub(crate) fn describe(block: &Damaged) -> String {
    if block.leaf.is_some() {
        // The error names the leaf and its cells.
        return block.error.clone();
    }
    format!("{} block {}, cells {}: {}", kind(block), block.block, block.block.cells(), block.error)
}

/// 1234567 as `1,234,567`.
pub(crate) fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 cell`, `2 cells`.
pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

struct Bar(ProgressBar);

impl Progress for Bar {
    fn start(&self, phase: &'static str, total: Option<u64>, unit: &'static str) {
        let template = match total {
            Some(_) => {
                "{msg:10} {wide_bar} {human_pos}/{human_len} {prefix}, {per_sec:0}, {eta} left"
            }
            None => "{msg:10} {spinner} {elapsed}",
        };
        self.0.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        self.0.set_message(phase);
        self.0.set_prefix(unit);
        self.0.set_length(total.unwrap_or(0));
        self.0.reset();
        self.0.enable_steady_tick(Duration::from_millis(200));
    }

    fn advance(&self, blocks: u64) {
        self.0.inc(blocks);
    }
}
