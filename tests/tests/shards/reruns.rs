//! A shard is safe to run twice.

use std::fs;

use rustix::process::Signal;
use voxherd_tests::mishap::{SPECKLE, bytes_under, is_writing, large_world, signalled};
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Table, World};

use crate::shards::kit::{Job, NEIGHBOURS, done, land};

#[test]
fn a_finished_shard_is_recognised_on_another_machine() {
    let world = World::of_blobs(Table::Pos, land(1));
    let job = Job::apply(&world, NEIGHBOURS, &[]);
    let first = job.make(2);
    let before = Snapshot::of(&job.folder);
    // Other paths, another table, and a rule file that only looks different.
    let twin = World::of_blobs(Table::Xyz, land(1).into_iter().rev());
    let mut there = Job::apply(&twin, &format!("# A comment.\n{NEIGHBOURS}"), &[]);
    there.folder.clone_from(&job.folder);
    let again = done(there.shard(2, 2).env("VOXHERD_SIMD", "scalar")).json();
    assert_eq!([&first[1]["already_done"], &again["already_done"]], [false, true]);
    assert_eq!(again["damaged"], first[1]["damaged"]);
    there.to(&job.file(2)).args(["--shard", "1/2"]).run().exits(1).complains(&["is shard 2/2"]);
    before.assert_unchanged();
}

#[test]
fn runs_at_the_same_time_all_succeed_and_leave_one_file() {
    let world = large_world(8);
    let job = Job::apply(&world, SPECKLE, &[]);
    let runs = std::thread::scope(|threads| {
        [(); 4].map(|()| threads.spawn(|| job.shard(1, 1).json())).map(|run| run.join().unwrap())
    });
    assert_eq!(runs.iter().filter(|run| run["already_done"] == false).count(), 1);
    assert_eq!(Snapshot::of(&job.folder).names(), ["1"]);
    assert_eq!(job.merge().arg("--dry-run").json()["blocks_changed"], 256);
}

#[test]
fn a_shard_or_a_merge_that_is_killed_is_run_again() {
    let world = large_world(20);
    let (job, whole) = (Job::apply(&world, SPECKLE, &[]), world.beside("whole"));
    job.to(whole.path()).json();
    let (before, has_begun) = (world.blobs(), || bytes_under(&job.folder) > 0);
    signalled(&mut job.shard(1, 2), Signal::INT, has_begun).exits(1);
    assert_eq!(fs::read_dir(&job.folder).unwrap().count(), 0);
    assert_eq!(signalled(&mut job.shard(1, 2), Signal::KILL, has_begun).status, None);
    job.shard(2, 2).json();
    assert_eq!(fs::read_dir(&job.folder).unwrap().count(), 2);
    job.merge().arg("--in-place").run().exits(1).complains(&["missing: 1"]);
    assert_eq!(job.shard(1, 2).json()["already_done"], false);
    assert_eq!(Snapshot::of(&job.folder).names(), ["1", "2"]);

    let killed = signalled(job.merge().arg("--in-place"), Signal::KILL, || is_writing(&world));
    assert_eq!(killed.status, None);
    assert!(world.blobs() == before);
    job.merge().arg("--in-place").json();
    assert!(world.blobs() == whole.blobs());
}

#[test]
fn a_shard_fails_if_the_world_changes_under_it() {
    let world = large_world(20);
    let job = Job::apply(&world, SPECKLE, &[]);
    let change = || {
        let db = world.open();
        db.busy_timeout(std::time::Duration::ZERO).unwrap();
        // The shard may have been stopped in the middle of a read.
        bytes_under(&job.folder) > 0 && db.execute("DELETE FROM blocks WHERE pos = 0", []).is_ok()
    };
    signalled(&mut job.shard(1, 1), Signal::CONT, change).exits(1).complains(&["changed while"]);
    assert_eq!(fs::read_dir(&job.folder).unwrap().count(), 0);
}
