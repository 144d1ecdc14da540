//! The guide is followed from top to bottom, and each command prints what the guide shows.

use std::fs;
use std::process::Command;

use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::interface::kit::page;

/// Each command, with the lines below it.
fn steps(guide: &str) -> Vec<(&str, Vec<&str>)> {
    let mut steps = Vec::new();
    for line in guide.lines().filter_map(|line| line.strip_prefix("    ")) {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command, Vec::new())),
            None => steps.last_mut().unwrap().1.push(without_time(line)),
        }
    }
    steps
}

/// The time, the SIMD level and the threads depend on the machine.
fn without_time(line: &str) -> &str {
    if line.contains(" s, ") { line.split(" (").next().unwrap() } else { line }
}

#[test]
fn the_guide_shows_the_real_output() {
    let guide = page("docs/guide.md");
    let folder = tempfile::tempdir().unwrap();
    voxherd!("demo").current_dir(&folder).run().exits(0);
    let rule = guide.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
    fs::write(folder.path().join("crack.toml"), rule).unwrap();

    let steps = steps(&guide);
    assert!(steps.len() > 10);
    for (line, shown) in steps {
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut command = if program == "voxherd" { voxherd!() } else { Command::new(program) };
        let outcome = command.args(arguments.split(' ')).current_dir(&folder).run().exits(0);
        let printed = outcome.stderr.lines().chain(outcome.stdout.lines());
        assert_eq!(Vec::from_iter(printed.map(without_time)), shown, "{line}");
    }
}
