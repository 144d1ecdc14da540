//! How a command ends.

use std::io;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use voxherd::{Name, RuleError};
use voxherd_worlds::JobError;
use voxherd_worlds::database::has_password;

const FAILED: u8 = 1;
pub(crate) const WRONG_USAGE: u8 = 2;

/// A command that did its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    SkippedDamage,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CliError {
    /// Wrong usage that the argument parser cannot see.
    #[error("{0}")]
    Usage(String),
    #[error("cannot handle signals: {0}")]
    Signals(io::Error),
    #[error(transparent)]
    Rules(#[from] RuleError),
    #[error(transparent)]
    Job(#[from] JobError),
    #[error(transparent)]
    Bench(#[from] voxherd_bench::BenchError),
    /// A failure that the command has put in its own JSON.
    #[error(transparent)]
    Reported(Box<CliError>),
}

pub(crate) fn usage<T>(message: impl Into<String>) -> Result<T, CliError> {
    Err(CliError::Usage(message.into()))
}

/// The parser repeats a word that it refuses. That may be the rest of a connection string whose
/// quotes were forgotten, or a path with control characters.
pub(crate) fn fit_to_show(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
    {
        let Some(ContextValue::String(word)) = error.get(kind) else { continue };
        let shown = if has_password(word) {
            "(a password)".to_owned()
        } else {
            Name::from(word).to_string()
        };
        if shown != *word {
            error.insert(kind, ContextValue::String(shown));
            error.remove(ContextKind::Suggested);
        }
    }
    error
}

/// The parser lists a missing choice of output as `<--output <OUT>|--in-place|--dry-run>`.
pub(crate) fn explain_missing_output(mut error: clap::Error) -> clap::Error {
    const CHOICE: &str = "one of --dry-run (only count), -o NEW (write a changed copy) and \
                          --in-place (change the world itself)";
    if let Some(ContextValue::Strings(missing)) = error.get(ContextKind::InvalidArg) {
        let explained = |item: &String| {
            if item.contains("|--in-place|") { CHOICE.to_owned() } else { item.clone() }
        };
        let missing = ContextValue::Strings(missing.iter().map(explained).collect());
        error.insert(ContextKind::InvalidArg, missing);
    }
    error
}

impl CliError {
    pub(crate) fn exit_status(&self) -> u8 {
        match self.cause() {
            CliError::Usage(_) | CliError::Job(JobError::Usage(_)) => WRONG_USAGE,
            _ => FAILED,
        }
    }

    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self.cause(), CliError::Job(JobError::Cancelled))
    }

    /// As in `voxherd find ... | head`.
    pub(crate) fn is_closed_pipe(&self) -> bool {
        matches!(self.cause(), CliError::Job(JobError::Results(error)) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    fn cause(&self) -> &CliError {
        if let CliError::Reported(error) = self { error } else { self }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        match status {
            Status::Done => ExitCode::SUCCESS,
            Status::SkippedDamage => ExitCode::from(3),
        }
    }
}

impl From<io::Error> for CliError {
    /// The only I/O that a command does itself is to standard output.
    fn from(error: io::Error) -> CliError {
        JobError::Results(error).into()
    }
}
