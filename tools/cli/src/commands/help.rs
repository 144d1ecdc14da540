//! `completions` and `man`: the help, in the forms that other programs read.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use clap_complete::Shell;
use voxherd_worlds::Context;

use crate::console::Console;
use crate::error::{CliError, Status};

pub(super) fn completions(shell: Shell) -> Result<Status, CliError> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::command(), "voxherd", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Done)
}

pub(super) fn man(folder: &Path, console: &Console) -> Result<Status, CliError> {
    fs::create_dir_all(folder).context("create", folder)?;
    clap_mangen::generate_to(crate::command(), folder).context("write in", folder)?;
    console.summary(format_args!("Wrote the manual pages in {}.", folder.display()));
    Ok(Status::Done)
}
