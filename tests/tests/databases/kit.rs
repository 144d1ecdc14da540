//! What these tests share.

use std::process::Command;
use std::sync::{Arc, Mutex, Weak};

use serde_json::Value;
use voxherd_tests::cells::between;
use voxherd_tests::mishap::midway;
use voxherd_tests::postgres::{Cluster, connect};
use voxherd_tests::random::Random;
use voxherd_tests::world::Blobs;
use voxherd_tests::{Block, Outcome, Table, World};

/// Tests that run at the same time share a server, and the last one stops it.
pub fn cluster() -> Arc<Cluster> {
    static SHARED: Mutex<Weak<Cluster>> = Mutex::new(Weak::new());
    let mut shared = SHARED.lock().unwrap();
    let cluster = shared.upgrade().unwrap_or_else(|| Arc::new(Cluster::start()));
    *shared = Arc::downgrade(&cluster);
    cluster
}

/// Sound blocks of every version around the origin, and two at opposite corners of the map.
pub fn sound_blobs(seed: u64) -> Blobs {
    let mut random = Random::new(seed);
    let positions = between([-2, -2, -1], [2, 1, 2]).chain([[-2048; 3], [2047; 3]]);
    positions.map(|at| (at, Some(random.block().encode()))).collect()
}

/// The same, with a NULL, an empty blob, one that is cut short and one of a later version.
pub fn mixed_blobs(seed: u64) -> Blobs {
    let mut blobs = sound_blobs(seed);
    let cut = Block::filled(29, "a:stone").encode()[..20].to_vec();
    let damaged = [None, Some(Vec::new()), Some(cut), Some(vec![30, 1, 2, 3])];
    blobs.extend((0..).map(|x| [x, 2, 0]).zip(damaged));
    blobs
}

/// `side * side * 4` blocks of stone: more than one fetch, or one batch of writes, from 23 on.
pub fn stone_world(side: i32) -> World {
    let blob = Some(Block::filled(29, "a:stone").encode());
    let positions = between([0; 3], [side - 1, 3, side - 1]);
    World::of_blobs(Table::Pos, positions.map(|at| (at, blob.clone())))
}

/// A report without what differs from run to run.
pub fn timeless(mut report: Value) -> Value {
    report.as_object_mut().unwrap().retain(|key, _| !key.contains("second"));
    report
}

/// The number that a query of a world's database gives.
pub fn number(connection: &str, sql: &str) -> i64 {
    connect(connection).query_one(sql, &[]).unwrap().get(0)
}

/// Makes the world's connection string another.
pub fn set_connection(world: &World, connection: &str) {
    let settings = format!("backend = postgresql\npgsql_connection = {connection}\n");
    std::fs::write(world.path().join("world.mt"), settings).unwrap();
}

/// Has the server run the PL/pgSQL `body` as a trigger.
pub fn add_trigger(connection: &str, trigger: &str, body: &str) {
    let sql = format!(
        "CREATE SEQUENCE calls; CREATE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql \
         AS $$ BEGIN {body}; RETURN NEW; END $$; CREATE {trigger} EXECUTE FUNCTION fire()"
    );
    connect(connection).batch_execute(&sql).unwrap();
}

/// The size of a world's `map.sqlite`.
pub fn map_size(world: &World) -> u64 {
    world.map().metadata().unwrap().len()
}

/// Runs a job, and stops it for `act` once it has locked its map.
pub fn while_locked(cluster: &Cluster, job: &mut Command, mut act: impl FnMut()) -> Outcome {
    let locks = "SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) \
        WHERE application_name = $1 AND locktype = 'relation' AND mode = 'ExclusiveLock'";
    let mut admin = cluster.admin();
    midway(job, |pid| {
        let lock = admin.query_opt(locks, &[&format!("voxherd {pid}")]).unwrap();
        lock.map(|_| act()).is_some()
    })
}
