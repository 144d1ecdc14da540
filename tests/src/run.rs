//! Runs the command and checks how it ended.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use voxherd_kernels::Simd;

use crate::cells::Pos;

/// A [`Command`] for the binary, with these arguments.
///
/// It is a macro because only a test's own crate is told where the binary is.
#[macro_export]
macro_rules! voxherd {
    ($($argument:expr),* $(,)?) => {
        $crate::run::command(
            env!("CARGO_BIN_EXE_voxherd-under-test"),
            &[$(::std::convert::AsRef::<::std::ffi::OsStr>::as_ref(&$argument)),*],
        )
    };
}

/// A command with no input, whose output is kept.
pub fn command(program: impl AsRef<OsStr>, arguments: &[&OsStr]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The values of `VOXHERD_SIMD` that this CPU can run.
pub fn levels() -> Vec<&'static str> {
    Simd::available().into_iter().map(Simd::name).collect()
}

/// Ways to run a [`Command`].
pub trait Run {
    /// Runs it to its end.
    fn run(&mut self) -> Outcome;

    /// The same program and arguments, started by a shell after `setup`, such as a `ulimit`. Off
    /// Unix it is started without that.
    fn after_shell(&self, setup: &str) -> Command;

    /// Runs it with `--json`, expects success, and gives the object.
    #[track_caller]
    fn json(&mut self) -> Value;
}

impl Run for Command {
    fn run(&mut self) -> Outcome {
        Outcome::new(self, |command| command.output().unwrap())
    }

    fn after_shell(&self, setup: &str) -> Command {
        if !cfg!(unix) {
            return command(self.get_program(), &Vec::from_iter(self.get_args()));
        }
        let script = format!("set -e; {setup}; exec \"$0\" \"$@\"");
        let mut shell = command("sh", &["-c".as_ref(), script.as_ref(), self.get_program()]);
        shell.args(self.get_args());
        shell
    }

    fn json(&mut self) -> Value {
        self.arg("--json").run().exits(0).json()
    }
}

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The command line, for messages.
    pub command: String,
    /// The exit status; `None` after a fatal signal.
    pub status: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl Outcome {
    /// Lets `finish` run the command. No run may panic or print anything but UTF-8.
    pub fn new(command: &mut Command, finish: impl FnOnce(&mut Command) -> Output) -> Outcome {
        let output = finish(command);
        let outcome = Outcome {
            command: format!("{command:?}"),
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        };
        assert!(!outcome.stderr.contains("panicked at"), "it panicked: {outcome:#?}");
        outcome
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Outcome {
        assert!(self.status == Some(status), "expected exit status {status}: {self:#?}");
        self
    }

    /// Asserts that standard error has each of these, in any case.
    #[track_caller]
    pub fn complains(self, words: &[&str]) -> Outcome {
        self.has(&self.stderr, words);
        self
    }

    /// Asserts that the two outputs together have each of these, in any case.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Outcome {
        self.has(&self.text(), words);
        self
    }

    /// Both outputs.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Standard output, which must be one JSON object.
    #[track_caller]
    pub fn json(&self) -> Value {
        let value = serde_json::from_str(&self.stdout).ok().filter(Value::is_object);
        value.unwrap_or_else(|| panic!("expected one JSON object: {self:#?}"))
    }

    #[track_caller]
    fn has(&self, text: &str, words: &[&str]) {
        for word in words {
            assert!(text.to_lowercase().contains(&word.to_lowercase()), "no {word:?}: {self:#?}");
        }
    }
}

/// The `nodes` of a report.
pub fn nodes(report: &Value) -> BTreeMap<String, u64> {
    serde_json::from_value(report["nodes"].clone()).expect("counts by name")
}

/// The kind of each block under a report's `damaged`. Each must be there once, with a cause.
pub fn damaged(report: &Value) -> BTreeMap<Pos, String> {
    let mut kinds = BTreeMap::new();
    for entry in report["damaged"].as_array().expect("a list of damaged blocks") {
        assert!(!entry["error"].as_str().unwrap().is_empty(), "{entry}");
        let at = serde_json::from_value(entry["block"].clone()).unwrap();
        let kind = entry["kind"].as_str().unwrap().to_owned();
        assert!(kinds.insert(at, kind).is_none(), "listed twice: {entry}");
    }
    kinds
}
