//! The `voxherd` command line: arguments in, text or JSON out. The work is in `voxherd-jobs`.
//!
//! **Internal to voxherd**: a library only so that the end-to-end tests can build the command.

mod args;
mod commands;
mod console;
mod demo;
mod error;
mod formats;
mod json;
mod progress;
mod shell;
mod signals;
mod values;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

pub use crate::args::command;
use crate::console::Console;
pub use crate::formats::set_formats;

/// Runs the command in this process's arguments.
///
/// The status is 0 when done; 1 when it failed and nothing changed; 2 for wrong usage; 3 when
/// done, but damaged or unsupported blocks were skipped.
pub fn main() -> ExitCode {
    let words = Vec::from_iter(env::args_os());
    let cli = match args::parse(&words) {
        Ok(cli) => cli,
        Err(error) => {
            let mut flags = words.iter().take_while(|word| *word != "--");
            return Console::new(flags.any(|word| word == "--json"), true)
                .refuse(&error::explain_missing_output(error::fit_to_show(error)));
        }
    };
    let console = Console::new(cli.shared.json, cli.shared.quiet);
    match commands::run(cli, &console) {
        Ok(status) => status.into(),
        Err(error) => console.fail(&error),
    }
}

/// Reads a command line, the program's name included, and runs nothing.
pub fn check_usage(words: &[OsString]) -> Result<(), clap::Error> {
    args::parse(words).map(drop)
}
