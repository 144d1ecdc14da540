//! Shards of a map in PostgreSQL, and merges into one.

use voxherd_tests::postgres::{Cluster, PASSWORD};
use voxherd_tests::run::Run;
use voxherd_tests::{Table, World};

use crate::shards::kit::{Job, NEIGHBOURS, assert_same_report, done, land};

#[test]
#[ignore = "needs PostgreSQL"]
fn sharded_equals_unsharded_from_in_and_to_postgresql() {
    let (cluster, local) = (Cluster::start(), World::of_blobs(Table::Pos, land(1)));
    let world = cluster.twin_of(&local);
    Job::convert(world.path(), &[]).assert_shardable(&world, 2);
    let (job, whole) = (Job::apply(&world, NEIGHBOURS, &["--relight"]), local.beside("whole"));
    job.assert_shardable(&world, 4);
    let expected = done(&mut job.to(whole.path()));
    assert_same_report(&done(job.merge().arg("--in-place")), &expected);
    assert!(world.blobs() == whole.blobs());
    job.merge().arg("--in-place").run().exits(1).complains(&["has changed"]);
    assert!(world.blobs() == whole.blobs());

    let (database, moved) = (cluster.database(), local.beside("moved"));
    let rules = local.file("rules.toml", NEIGHBOURS);
    let flags = ["--rules", rules.to_str().unwrap(), "--relight", "--pgsql", &database];
    let job = Job::convert(local.path(), &flags);
    job.make(3);
    assert!(!String::from_utf8_lossy(&std::fs::read(job.file(1)).unwrap()).contains(PASSWORD));
    job.merge().arg("-o").arg(moved.path()).run().exits(2).complains(&["--pgsql"]);
    done(job.merge().arg("-o").arg(moved.path()).args(["--pgsql", &database]));
    assert!(moved.connection().is_some() && moved.blobs() == whole.blobs());
}
