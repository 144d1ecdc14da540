//! What the command warns of or refuses before it can do harm.

mod acceptance;
mod copy;
mod definitions;
use crate::minecraft::kit as saves;
use crate::upkeep::kit;
mod slips;
#[cfg(unix)]
mod terminal;
use crate::minecraft::writer;

use voxherd_tests::World;
use voxherd_tests::run::Run;

/// The messages of the warnings of a line that succeeds, one to a line. Each is shown once.
#[track_caller]
fn warnings(world: &World, line: &str) -> String {
    let mut command = kit::command(world, line);
    let outcome = command.current_dir(world.scratch()).arg("--json").run().exits(0);
    let mut all = String::new();
    for warning in outcome.json()["warnings"].as_array().unwrap() {
        let message = warning["message"].as_str().unwrap();
        assert_eq!(outcome.stderr.matches(message).count(), 1, "{outcome:#?}");
        assert!(!all.contains(message), "{outcome:#?}");
        all += &format!("{message}\n");
    }
    all
}

/// Asserts that a line warns with these words, and that `--strict` refuses it for that.
#[track_caller]
fn assert_doubted(world: &World, line: &str, words: &str) {
    let said = warnings(world, &format!("{line} --dry-run"));
    assert!(said.contains(words), "{line}: {said}");
    kit::refuse(world, &format!("{line} --strict"), 1, &["--strict", words]);
}

/// Asserts that a line has no warning, and so runs with `--strict` too.
#[track_caller]
fn assert_undoubted(world: &World, line: &str) {
    assert_eq!(warnings(world, &format!("{line} --strict --dry-run")), "", "{line}");
}
