//! `completions` and `man`: the help, in the forms that other programs read.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use voxherd_worlds::Context;

use crate::console::Console;
use crate::error::{CliError, Status};

/// With the shared options handed down to each command.
static COMMANDS: LazyLock<Command> = LazyLock::new(|| {
    let mut root = crate::command().disable_help_subcommand(true);
    root.build();
    root
});

pub(super) fn completions(shell: Shell) -> Result<Status, CliError> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut without_hidden(&COMMANDS), "voxherd", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Status::Done)
}

pub(super) fn man(folder: &Path, console: &Console) -> Result<Status, CliError> {
    fs::create_dir_all(folder).context("create", folder)?;
    write_pages(&COMMANDS, folder).context("write in", folder)?;
    console.summary(format_args!("Wrote the manual pages in {}.", folder.display()));
    Ok(Status::Done)
}

/// Completions would offer hidden options too, which their commands refuse. An option cannot be
/// taken out of a command, so this copies what completions need of the others.
fn without_hidden(command: &'static Command) -> Command {
    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set());
    Command::new(command.get_name())
        .about(command.get_about().cloned().unwrap_or_default())
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_flag(true)
        .disable_version_flag(true)
        .args(shown.map(to_complete))
        .subcommands(command.get_subcommands().map(without_hidden))
}

fn to_complete(arg: &'static Arg) -> Arg {
    let copy = Arg::new(arg.get_id())
        .short(arg.get_short())
        .long(arg.get_long())
        .help(arg.get_help().cloned().unwrap_or_default())
        .action(arg.get_action().clone())
        .value_hint(arg.get_value_hint());
    match arg.get_possible_values() {
        values if values.is_empty() || !arg.get_action().takes_values() => copy,
        values => copy.value_parser(PossibleValuesParser::new(values)),
    }
}

fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    let man = Man::new(command.clone()).source(concat!("voxherd ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    let usage = command.clone().render_usage().to_string();
    write_lines("SYNOPSIS", usage.trim_start_matches("Usage: "), &mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    if let Some(examples) = command.get_after_help() {
        write_lines("NOTES", &examples.to_string(), &mut page)?;
    }
    fs::write(folder.join(man.get_filename()), page)?;
    command.get_subcommands().try_for_each(|command| write_pages(command, folder))
}

/// A section whose lines are not stretched to the margin, since they have commands to type.
fn write_lines(heading: &str, text: &str, page: &mut Vec<u8>) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("SH", [heading]).control("na", []).control("nh", []);
    for line in text.lines() {
        roff.text([roman(line)]).control("br", []);
    }
    roff.control("ad", []).to_writer(page)
}
