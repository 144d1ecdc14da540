//! The real engine runs on what we wrote to PostgreSQL, and we work on what it wrote there.

use std::time::{Duration, Instant};

use serde_json::json;
use voxherd_tests::block::{Metadata, index};
use voxherd_tests::mishap::large_world;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::server::Server;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::databases::kit::{cluster, number, set_connection, while_locked};

/// Reads the chest of each old version, and saves a change of its own.
const INSPECT: &str = r#"
local nodes, chests = census(vector.new(0, 0, -16), vector.new(79, 15, -1)), {}
for x = 0, 4 do
  local at = vector.new(x * 16 + 1, 2, -13)
  local meta = minetest.get_meta(at)
  local stack = meta:get_inventory():get_stack("main", 1):to_string()
  chests[x + 1] = {stack, meta:get_string("note"), minetest.get_node_timer(at):get_timeout()}
end
minetest.set_node(vector.new(5, 5, -5), {name = "default:goldblock"})
answer({nodes = nodes, chests = chests})
"#;

fn block_with_chest(version: u8) -> Block {
    let mut block = Block::filled(version, "default:stone").with([1, 2, 3], "default:chest");
    let (cell, mut chest) = (index([1, 2, 3]) as u16, Metadata::chest(&["default:mese 42"]));
    chest.fields.push((b"note".into(), b"kept".into(), false));
    block.metadata.push((cell, chest));
    block.timers.push((cell, [900_000, 0]));
    block
}

#[test]
#[ignore = "needs PostgreSQL and minetest-server"]
fn the_server_runs_on_a_world_that_was_moved_changed_and_upgraded_in_postgresql() {
    let blocks = (0..).zip(25..=29).map(|(x, version)| ([x, 0, -1], block_with_chest(version)));
    let (cluster, source) = (cluster(), World::new(Table::Xyz, blocks));
    let (world, database) = (source.beside("moved"), cluster.database());
    voxherd!("convert", source.path(), world.path(), "--to", "luanti", "--pgsql", database).json();
    let replace = || voxherd!("replace", world.path(), "default:stone=default:brick", "--in-place");
    replace().json();
    let report =
        voxherd!("compact", world.path(), "--level", "19", "--upgrade", "--in-place").json();
    assert_eq!(report["blocks_upgraded"], 4);

    let mut server = Server::start(&world, INSPECT);
    let seen = server.answer();
    assert_eq!(seen["nodes"], json!({ "default:brick": 5 * 4095, "default:chest": 5 }));
    assert_eq!(seen["chests"], json!(vec![json!(["default:mese 42", "kept", 900]); 5]));
    replace().run().exits(1).complains(&[&server.id().to_string(), "--force"]);
    voxherd!("count", world.path()).json();
    server.stop();
    assert_eq!(nodes(&voxherd!("count", world.path()).json())["default:goldblock"], 1);
    assert!(!world.map().exists());
}

#[test]
#[ignore = "needs PostgreSQL and minetest-server"]
fn a_world_that_the_server_made_in_postgresql_opens_in_sqlite() {
    let (cluster, world) = (cluster(), World::without_map());
    set_connection(
        &world,
        &format!(
            "{}\ngameid = minetest\nplayer_backend = sqlite3\n\
        auth_backend = sqlite3\nmod_storage_backend = sqlite3",
            cluster.database()
        ),
    );
    let census = "answer(census(vector.new(-32, -32, -32), vector.new(47, 47, 47)))";
    let generate =
        format!("generate(vector.new(0, 0, 0), vector.new(1, 1, 1), function() {census} end)");
    let made = Server::ask(&world, &generate);
    let counted = voxherd!("count", world.path(), "--area", "-32,-32,-32:47,47,47").json();
    assert_eq!(counted["nodes"], made);

    let out = world.beside("out");
    voxherd!("compact", world.path(), "--level", "12", "-o", out.path()).json();
    drop(cluster);
    assert_eq!(Server::ask(&out, census), made);
}

#[test]
#[ignore = "needs PostgreSQL and minetest-server"]
fn a_server_that_connects_during_the_job_fails_it() {
    const WAITING: &str = "SELECT count(*) FROM pg_locks JOIN pg_database ON database = oid \
        WHERE datname = current_database() AND NOT granted";
    let cluster = cluster();
    let world = cluster.twin_of(&large_world(16));
    let (before, connection) = (world.blobs(), world.connection().unwrap());
    for mut job in [
        voxherd!("replace", world.path(), "a:stone=air", "--in-place"),
        voxherd!("compact", world.path(), "--level=9", "--in-place"),
    ] {
        let mut server = None;
        let outcome = while_locked(&cluster, &mut job, || {
            server = Some(Server::start(&world, "answer(1)"));
            // It connects, and then waits for the job's lock.
            let start = Instant::now();
            while number(&connection, WAITING) == 0 {
                assert!(start.elapsed() < Duration::from_secs(60), "the server does not connect");
            }
        });
        outcome.exits(1).complains(&["during the job", "nothing was changed"]);
        let mut server = server.unwrap();
        server.answer();
        server.stop();
        assert!(world.blobs() == before);
    }
}
