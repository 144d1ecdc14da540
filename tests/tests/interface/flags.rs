//! No command, argument or flag goes away, and each is in the manual.

use std::collections::BTreeSet;

use clap::{Arg, Command};
use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::interface::kit::{assert_pinned, rows_under, spans};

const OUTPUT: [&str; 6] = ["output", "in-place", "dry-run", "force", "no-undo", "undo-budget"];

/// Each command that can be run, such as `labels add`, with the arguments that its help lists.
pub fn commands() -> Vec<(String, Vec<Arg>)> {
    fn add(name: String, command: &Command, outer: &[Arg], all: &mut Vec<(String, Vec<Arg>)>) {
        let own =
            command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help");
        let arguments =
            Vec::from_iter(outer.iter().filter(|it| it.is_positional()).chain(own).cloned());
        for inner in command.get_subcommands().filter(|inner| inner.get_name() != "help") {
            add(format!("{name} {}", inner.get_name()).trim().to_owned(), inner, &arguments, all);
        }
        all.extend((!command.has_subcommands()).then_some((name, arguments)));
    }
    let (mut root, mut all) = (voxherd_cli::command(), Vec::new());
    root.build();
    add(String::new(), &root, &[], &mut all);
    all
}

/// A line for each thing that a script can depend on.
fn facts(name: &str, arguments: &[Arg]) -> Vec<String> {
    let (mut facts, mut place) = (vec![name.to_owned()], 0);
    for arg in arguments {
        place += usize::from(arg.is_positional());
        let mut fact =
            arg.get_long().map_or(format!("{name} #{place}"), |it| format!("{name} --{it}"));
        fact.extend(arg.get_short().map(|short| format!(" -{short}")));
        if arg.get_action().takes_values() {
            let values = arg.get_possible_values().into_iter();
            facts.extend(values.map(|value| format!("{fact} = {}", value.get_name())));
            let is_list = matches!(arg.get_action(), clap::ArgAction::Append);
            fact += if is_list { " VALUE…" } else { " VALUE" };
            fact.extend(
                arg.get_default_values().iter().map(|it| format!(" default {}", it.display())),
            );
        }
        facts.push(fact + if arg.is_required_set() { " required" } else { "" });
    }
    facts
}

#[test]
fn the_flags_are_those_that_were_released() {
    let all = commands().into_iter().flat_map(|(name, arguments)| facts(&name, &arguments));
    assert_pinned("flags.txt", &all.collect());
}

#[test]
fn the_manual_lists_the_flags_of_each_command() {
    let flags_in = |text: &str| {
        let words = spans(text).into_iter().flat_map(|span| span.split(' '));
        let long = |word: &str| {
            word.strip_prefix("--").or((word == "-o").then_some("output")).map(str::to_owned)
        };
        BTreeSet::from_iter(words.filter_map(long))
    };
    let shared = flags_in(&String::from_iter(rows_under("Shared").iter().map(|row| &row[0][..])));
    let rows = rows_under("Commands");
    for (name, arguments) in commands() {
        let is_its = |row: &&Vec<String>| {
            let words = spans(&row[0]).into_iter().flat_map(|span| span.split([' ', '/']));
            name.split(' ').all(|part| words.clone().any(|word| word == part))
        };
        let row = rows.iter().find(is_its).unwrap_or_else(|| panic!("no row for {name}"));
        let mut listed = flags_in(&row.concat());
        listed.extend(OUTPUT.iter().filter(|_| row[2].contains("Output")).map(|it| it.to_string()));
        let flags =
            BTreeSet::from_iter(arguments.iter().filter_map(Arg::get_long).map(str::to_owned));
        assert_eq!(&listed - &shared, &flags - &shared, "the row of {name}");
    }
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (line, flag) in [
        ("demo --area 0,0,0:1,1,1", "--area"),
        ("--area 0,0,0:1,1,1 nodes-mod .", "--area"),
        ("completions bash --json", "--json"),
        ("simulate --area 0,0,0:1,1,1 --invert", "--invert"),
        ("set-metadata w a=b --dry-run --dimension end", "--dimension"),
        ("labels s list --dimension end", "--dimension"),
        ("labels s purge --dry-run --relight", "--relight"),
        ("labels s add a --all --dry-run --nodes n.toml", "--nodes"),
        ("relight w --dry-run --relight", "--relight"),
    ] {
        voxherd!().args(line.split(' ')).current_dir(&folder).run().exits(2).complains(&[flag]);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
