//! Undo and players with PostgreSQL.

use std::fs;

use voxherd_tests::postgres::{Cluster, connect};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{World, voxherd};

use crate::databases::kit::{add_trigger, cluster};
use crate::undo::kit::{
    ITEM_JOB, PICK, PLAYER_ITEMS, PLAYER_TABLES, Players, job, records, world_with,
};
use crate::undo::round_trips::{all_jobs, assert_round_trip, random_world};
use crate::upkeep::kit::{command, edit};

/// A world whose map and players are in one database, and the connection string.
fn world_with_players(cluster: &Cluster) -> (World, String) {
    let world = cluster.world("smallint", "posx, posy, posz", &world_with(Players::Files).blobs());
    let connection = world.connection().unwrap();
    connect(&connection).batch_execute(PLAYER_TABLES).unwrap();
    let settings = format!(
        "backend = postgresql\npgsql_connection = {connection}\n\
         player_backend = postgresql\npgsql_player_connection = {connection}\n"
    );
    fs::write(world.path().join("world.mt"), settings).unwrap();
    (world, connection)
}

fn slots(connection: &str) -> Vec<String> {
    connect(connection).query(PLAYER_ITEMS, &[]).unwrap().iter().map(|row| row.get(0)).collect()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_map_comes_back_row_for_row_and_equals_its_twin_in_sqlite() {
    let cluster = cluster();
    for seed in 20..24 {
        let random = &mut Random::new(seed);
        let source = random_world(random);
        let world = cluster.twin_of(&source);
        assert!(assert_round_trip(&world, &all_jobs(), random, || world.blobs()) > 0);
        assert_eq!(voxherd!("diff", world.path(), source.path()).json()["blocks_changed"], 0);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn players_change_and_come_back_and_no_copy_may_share_them() {
    let cluster = cluster();
    let (world, connection) = world_with_players(&cluster);
    let before = slots(&connection);
    assert_eq!(command(&world, "count WORLD --items --players").json()["items"]["a:stone"], 25);
    command(&world, ITEM_JOB)
        .arg("-o")
        .arg(world.beside("copy").path())
        .run()
        .exits(1)
        .complains(&["share"]);
    edit(&world, ITEM_JOB, 0);
    assert_eq!(slots(&connection), ["a:rock 9", "", &PICK.replace("pick", "axe"), "a:rock", ""]);
    edit(&world, "undo WORLD", 0);
    assert_eq!(slots(&connection), before);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_connection_that_is_lost_at_any_step_leaves_map_players_and_records_agreed() {
    const END: &str = "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(9)";
    let cluster = cluster();
    for table in ["player_inventory_items", "blocks"] {
        for trigger in [
            format!("TRIGGER t BEFORE UPDATE ON {table} FOR EACH ROW"),
            format!("CONSTRAINT TRIGGER t AFTER UPDATE ON {table} INITIALLY DEFERRED FOR EACH ROW"),
        ] {
            let (world, connection) = world_with_players(&cluster);
            let before = (world.blobs(), slots(&connection));
            add_trigger(
                &connection,
                &trigger,
                &format!("IF nextval('calls') = 2 THEN {END}; END IF"),
            );
            command(&world, ITEM_JOB).arg("--in-place").run().exits(1).complains(&["lost"]);
            job(&world, "clear timers WORLD");
            assert!((world.blobs(), slots(&connection)) == before, "{trigger}");
            assert!(records(world.path()).is_empty());
        }
    }
}
