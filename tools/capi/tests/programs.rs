//! Builds the C example and the C tests against both libraries, and runs them.
#![cfg(unix)]

use std::env;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Copy)]
enum Link {
    Static,
    Shared,
}

/// Returns standard output. Any other output is a failure, since the library prints nothing.
fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(
        output.status.success() && err.is_empty(),
        "{command:?}: {}\n{out}{err}",
        output.status
    );
    out
}

/// The program's argument is a folder that does not exist yet.
fn build_and_run(source: &str, link: Link) -> String {
    let (root, folder) = (Path::new(env!("CARGO_MANIFEST_DIR")), tempfile::tempdir().unwrap());
    // Cargo puts the libraries beside this test.
    let libraries = env::current_exe().unwrap().parent().unwrap().to_owned();
    let program = folder.path().join("program");
    let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    cc.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-O1"]);
    cc.arg("-I").arg(root.join("include")).arg(root.join(source)).arg("-o").arg(&program);
    match link {
        Link::Static => {
            cc.arg(libraries.join("libvoxherd_capi.a")).args(["-lpthread", "-ldl", "-lm"])
        }
        Link::Shared => {
            cc.arg("-L").arg(&libraries).arg("-lvoxherd_capi");
            cc.arg(format!("-Wl,-rpath,{}", libraries.display()))
        }
    };
    run(&mut cc);
    // Cargo's search path has the folder above too, where a library from an older build may lie.
    run(Command::new(program).arg(folder.path().join("store")).env_remove("LD_LIBRARY_PATH"))
}

/// Six chunks of 80 x 80 get snow once each, and the four that fell out of range come back.
const EXAMPLE: &str =
    "Chunks generated: 6\nChunks loaded again: 4\nCells changed: 38400\nCells sent: 38400\n";

#[test]
fn the_example_runs_linked_statically() {
    assert_eq!(build_and_run("examples/server.c", Link::Static), EXAMPLE);
}

#[test]
fn the_example_runs_with_the_shared_library() {
    assert_eq!(build_and_run("examples/server.c", Link::Shared), EXAMPLE);
}

#[test]
fn every_call_does_its_work() {
    assert_eq!(build_and_run("tests/calls.c", Link::Shared), "done\n");
}

#[test]
fn a_game_server_gets_what_it_needs() {
    assert_eq!(build_and_run("tests/host.c", Link::Shared), "done\n");
}

#[test]
fn wrong_calls_get_errors() {
    assert_eq!(build_and_run("tests/errors.c", Link::Shared), "done\n");
}
