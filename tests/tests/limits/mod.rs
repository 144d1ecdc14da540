//! Each limit of `docs/limits.md`, reached and then passed, under a cap on memory and time.
//!
//! What fills an input is what costs most to read. The tests that are slow for that are ignored.
#![cfg(unix)]

mod jobs;
mod luanti;
mod minecraft;
mod text;

use std::process::Command;

use voxherd_tests::run::Run;
use voxherd_tests::{Block, Outcome, Table, World};

const MIB: usize = 1 << 20;

/// Runs a command with 1 GiB of memory and five minutes of CPU time.
fn capped(mut command: Command) -> Outcome {
    command.args(["--threads", "2"]).after_shell("ulimit -d 1048576; ulimit -t 300").run()
}

#[track_caller]
fn is_taken(command: Command) -> Outcome {
    capped(command).exits(0)
}

#[track_caller]
fn is_refused(command: Command, cause: &str) {
    let outcome = capped(command).exits(1).complains(&[cause]);
    assert!(outcome.stderr.len() < 10_000, "{} bytes of message", outcome.stderr.len());
}

/// `command` makes an input of a size, which is taken at `limit` and refused beyond.
#[track_caller]
fn assert_limit(limit: usize, cause: &str, command: impl Fn(usize) -> Command) {
    is_taken(command(limit));
    is_refused(command(limit + 1), cause);
}

fn stone_world() -> World {
    World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))])
}

/// `start`, and then `filler` up to `bytes`.
fn padded(start: &str, filler: char, bytes: usize) -> String {
    start.to_owned() + &filler.to_string().repeat(bytes - start.len())
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}
