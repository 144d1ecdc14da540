//! A closed terminal, and a second Ctrl-C.

use std::io::{self, Read};
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use voxherd_tests::mishap::{is_writing, large_world, signalled};
use voxherd_tests::run::{self, Run};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{World, voxherd};

use crate::safety::kit::dig;

/// Sends SIGTERM until the job ends, which it must do by that signal.
fn insist(mut job: Child) {
    for _ in 0..1000 {
        if let Some(status) = job.try_wait().unwrap() {
            return assert_eq!(status.signal(), Some(Signal::TERM.as_raw()));
        }
        kill_process(Pid::from_child(&job), Signal::TERM).unwrap();
        thread::sleep(Duration::from_millis(100));
    }
    job.kill().and_then(|()| job.wait()).unwrap();
    panic!("the job is stuck");
}

/// The tests themselves may run under `nohup`, which no shell can undo.
fn with_hangups(job: &Command) -> Command {
    let mut command = run::command("env", &["--default-signal=HUP".as_ref(), job.get_program()]);
    command.args(job.get_args());
    command
}

#[test]
fn a_closed_terminal_rolls_back_unless_the_job_runs_under_nohup() {
    let world = large_world(24);
    let files = Snapshot::of(world.scratch());
    let hang_up = |mut job: Command| signalled(&mut job, Signal::HUP, || is_writing(&world));
    hang_up(with_hangups(&dig(&world))).exits(1).complains(&["interrupted"]);
    files.assert_unchanged();

    hang_up(dig(&world).after_shell("trap '' HUP")).exits(0);
    assert_eq!(world.blocks()[&[0; 3]].node(0), "air");
}

#[test]
fn a_second_signal_ends_a_job_whose_output_nobody_reads() {
    let world = large_world(4);
    let (mut reader, writer) = io::pipe().unwrap();
    let job = voxherd!("find", world.path(), "a:stone").stdout(writer).spawn().unwrap();
    reader.read_exact(&mut [0]).unwrap();
    insist(job);
}

#[test]
fn a_second_signal_ends_a_job_that_waits_for_postgresql() {
    let world = World::without_map();
    let silent = UnixListener::bind(world.scratch().join(".s.PGSQL.5432")).unwrap();
    let connection = format!("host={} port=5432 connect_timeout=999", world.scratch().display());
    let settings = format!("backend = postgresql\npgsql_connection = {connection}\n");
    fs::write(world.path().join("world.mt"), settings).unwrap();
    let job = voxherd!("count", world.path()).spawn().unwrap();
    let _waiting = silent.accept().unwrap();
    insist(job);
}
