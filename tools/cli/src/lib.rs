//! The `voxherd` command line: arguments in, text or JSON out. The work is in `voxherd-convert`.
//!
//! **Internal to voxherd**: a library only so that the end-to-end tests can build the command.

mod args;
mod commands;
mod console;
mod error;
mod signals;
mod values;

use std::process::ExitCode;

use clap::Parser;

use crate::args::Cli;
use crate::console::Console;

/// Runs the command in this process's arguments.
///
/// The status is 0 when done; 1 when it failed and nothing changed; 2 for wrong usage; 3 when
/// done, but damaged or unsupported blocks were passed over.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.shared.json, cli.shared.quiet);
    match commands::run(cli, &console) {
        Ok(status) => status.into(),
        Err(error) => console.fail(&error),
    }
}
