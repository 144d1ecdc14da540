//! How a command ends.

use std::io;
use std::process::ExitCode;

use voxherd::RuleError;
use voxherd_convert::JobError;

/// A command that did its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Done,
    PassedOverDamage,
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
    Reported(JobError),
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> ExitCode {
        match status {
            Status::Done => ExitCode::SUCCESS,
            Status::PassedOverDamage => ExitCode::from(3),
        }
    }
}

impl From<io::Error> for CliError {
    /// The only I/O that a command does itself is to standard output.
    fn from(error: io::Error) -> CliError {
        JobError::Results(error).into()
    }
}
