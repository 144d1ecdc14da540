//! Reads a command line.
//!
//! The shared options are global, so that they may stand before the command too. One that means
//! nothing to a command is left out of its help, and refused.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches};

use super::Cli;

/// The definition of the commands and their flags.
pub fn command() -> clap::Command {
    let root = Cli::command();
    let shared = Vec::from_iter(root.get_arguments().cloned());
    root.mut_subcommands(|command| {
        let refused =
            shared.iter().filter(|flag| !takes(command.get_name(), flag.get_id().as_str()));
        let hidden = Vec::from_iter(refused.map(|flag| flag.clone().hide(true)));
        command.args(hidden)
    })
}

pub(crate) fn parse(words: &[OsString]) -> Result<Cli, clap::Error> {
    let mut root = command();
    let matches = root.try_get_matches_from_mut(words)?;
    let (name, given) =
        (matches.subcommand_name().unwrap_or_default(), Some(ValueSource::CommandLine));
    let mut flags = matches.ids().map(clap::Id::as_str);
    let refusal = match flags.find(|id| !takes(name, id) && matches.value_source(id) == given) {
        Some(flag) => format!("{name} takes no --{flag}"),
        None if matches.get_flag("invert") && !matches.contains_id("area") => {
            "--invert needs --area".to_owned()
        }
        None => return Cli::from_arg_matches(&matches),
    };
    let command = root.find_subcommand_mut(name).expect("it was just parsed");
    Err(command.error(ErrorKind::ArgumentConflict, refusal))
}

fn takes(command: &str, shared_flag: &str) -> bool {
    if ["completions", "man"].contains(&command) {
        return !["area", "invert", "dimension", "strict", "json"].contains(&shared_flag);
    }
    let has_no_area = ["demo", "nodes-mod", "merge", "undo", "show"].contains(&command);
    let never_changes = [
        "demo",
        "count",
        "find",
        "info",
        "show",
        "diff",
        "render",
        "nodes-mod",
        "simulate",
        "bench",
    ];
    match shared_flag {
        "area" => !has_no_area,
        "invert" => !has_no_area && command != "simulate",
        "dimension" => {
            !["demo", "nodes-mod", "merge", "set-metadata", "labels", "simulate"].contains(&command)
        }
        "strict" => !never_changes.contains(&command),
        _ => true,
    }
}
