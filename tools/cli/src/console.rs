//! All that a command shows: results on standard output; progress, warnings and errors on standard error.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use voxherd::{CellPos, Name};
use voxherd_worlds::{Damaged, JobError, Notes, Progress, Warner, Warning};

use crate::error::{CliError, Status, WRONG_USAGE};
use crate::json::{add_notes, failure, json_text};
use crate::progress::Bar;

/// More damaged blocks than this are listed by `check` and `--json` only.
pub(crate) const FEW_DAMAGED: usize = 20;

pub(crate) struct Console {
    pub(crate) json: bool,
    quiet: bool,
    bar: Option<Arc<Bar>>,
    warnings: Arc<Warnings>,
}

/// Shows each warning once: while the job runs, or else after it.
struct Warnings {
    quiet: bool,
    bar: Option<Arc<Bar>>,
    shown: Mutex<HashSet<String>>,
}

impl Warner for Warnings {
    fn warn(&self, warning: &Warning) {
        let line = escaped(format_args!("warning: {warning}"));
        if self.quiet || !self.shown.lock().insert(line.clone()) {
            return;
        }
        let show = || drop(writeln!(io::stderr(), "{line}"));
        match &self.bar {
            Some(bar) => bar.hidden_during(show),
            None => show(),
        }
    }
}

impl Console {
    pub(crate) fn new(json: bool, quiet: bool) -> Console {
        let bar = (!quiet && io::stderr().is_terminal()).then(Arc::default);
        let warnings = Arc::new(Warnings { quiet, bar: bar.clone(), shown: Mutex::default() });
        Console { json, quiet, bar, warnings }
    }

    pub(crate) fn warner(&self) -> Arc<dyn Warner> {
        self.warnings.clone()
    }

    pub(crate) fn progress(&self) -> Option<Arc<dyn Progress>> {
        self.bar.clone().map(|bar| bar as _)
    }

    pub(crate) fn clear_progress(&self) {
        self.bar.iter().for_each(|bar| bar.clear());
    }

    /// A line that is the answer to the command.
    pub(crate) fn result(&self, line: impl Display) -> io::Result<()> {
        self.clear_progress();
        if self.json { Ok(()) } else { writeln!(io::stdout(), "{}", escaped(line)) }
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
            writeln!(io::stdout(), "{}", json_text(&fields))?;
        }
        Ok(self.show_notes(notes, listed))
    }

    /// Shows the warnings and up to `listed` damaged blocks.
    pub(crate) fn show_notes(&self, notes: &Notes, listed: usize) -> Status {
        self.clear_progress();
        notes.warnings.iter().for_each(|warning| self.warnings.warn(warning));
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
        self.complain("warning", format_args!("skipped {blocks}{hint}"));
        Status::SkippedDamage
    }

    pub(crate) fn fail(&self, error: &CliError) -> ExitCode {
        if error.is_closed_pipe() {
            return ExitCode::SUCCESS;
        }
        let unchanged = if error.is_interruption() { "; nothing was changed" } else { "" };
        let message = format!("{error}{unchanged}");
        if lists_mistakes(error) {
            self.clear_progress();
            let _ = writeln!(io::stderr(), "error: {}", escaped_lines(&message));
        } else {
            self.complain("error", message);
        }
        if self.json && !matches!(error, CliError::Reported(_)) {
            let _ = writeln!(io::stdout(), "{}", json_text(&failure(error, error.exit_status())));
        }
        error.exit_status().into()
    }

    /// Ends a run that the argument parser has stopped, which `--help` and `--version` do too.
    pub(crate) fn refuse(&self, error: &clap::Error) -> ExitCode {
        let _ = error.print();
        if !error.use_stderr() {
            return ExitCode::SUCCESS;
        }
        if self.json {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let cause = Vec::from_iter(cause.split_whitespace()).join(" ");
            let _ = writeln!(io::stdout(), "{}", json_text(&failure(cause, WRONG_USAGE)));
        }
        WRONG_USAGE.into()
    }

    fn complain(&self, level: &str, message: impl Display) {
        self.clear_progress();
        let _ = writeln!(io::stderr(), "{level}: {}", escaped(message));
    }
}

/// Whether an error has lines of its own. It has escaped the name of its file itself.
fn lists_mistakes(error: &CliError) -> bool {
    matches!(
        error,
        CliError::Usage(_)
            | CliError::Rules(_)
            | CliError::Job(JobError::Rules(_) | JobError::World(voxherd::Error::Rules(_)))
    )
}

/// One line in which no path or name can steer a terminal.
fn escaped(line: impl Display) -> String {
    let mut safe = String::new();
    for letter in line.to_string().chars() {
        if letter.is_control() {
            safe.extend(letter.escape_debug());
        } else {
            safe.push(letter);
        }
    }
    safe
}

fn escaped_lines(text: &str) -> String {
    Vec::from_iter(text.lines().map(escaped)).join("\n")
}

pub(crate) fn describe(block: &Damaged) -> String {
    if block.leaf.is_some() {
        // The error names the leaf and its cells.
        return block.error.clone();
    }
    format!(
        "{} block {}, cells {}: {}",
        block.kind(),
        block.block,
        block.block.cells(),
        block.error
    )
}

/// 1234567 as `1,234,567`.
pub(crate) fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 cell`, `2 cells`.
pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A line of a list of counts.
pub(crate) fn tallied(number: u64, what: impl Display) -> String {
    format!("{:>15}  {what}", grouped(number))
}

/// `12,-3,40`, as the flags take it.
pub(crate) fn position(CellPos { x, y, z }: CellPos) -> String {
    format!("{x},{y},{z}")
}

/// `main slot 3`. Luanti's mods count slots from 1.
pub(crate) fn slot(list: &Name, index: u32) -> String {
    format!("{list} slot {}", u64::from(index) + 1)
}

/// A line for each name, the commonest first.
pub(crate) fn tallies(counts: &BTreeMap<Name, u64>) -> impl Iterator<Item = String> {
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(**count));
    counts.into_iter().map(|(name, count)| tallied(*count, name))
}
