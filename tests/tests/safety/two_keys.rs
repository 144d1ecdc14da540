//! A `blocks` table with both `pos` and `x, y, z`.

use rusqlite::params;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Pos, World, voxherd};

use crate::safety::kit::dig;

const KEYED_BY_POS: &str = "(pos INT PRIMARY KEY, data BLOB, x INT, y INT, z INT); \
    CREATE UNIQUE INDEX by_axes ON blocks (z, x, y)";
const KEYED_BY_AXES: &str =
    "(x INT, y INT, z INT, data BLOB, pos INT UNIQUE, PRIMARY KEY (x, z, y))";
const PLACES: [Pos; 3] = [[-3, -1, 2], [1, 2, -3], [0, -2, -1]];

/// Which position a row was saved with.
#[derive(Clone, Copy, PartialEq)]
enum Saved {
    Both,
    ByOldServer,
    ByNewServer,
}

fn world(table: &str, rows: [Saved; 3]) -> World {
    let world = World::without_map();
    let db = world.open();
    db.execute_batch(&format!("CREATE TABLE blocks {table}")).unwrap();
    let blob = Block::filled(29, "a:stone").encode();
    for (at, saved) in PLACES.into_iter().zip(rows) {
        let pos = (saved != Saved::ByNewServer).then_some((at[2] * 4096 + at[1]) * 4096 + at[0]);
        let [x, y, z] = at.map(|part| (saved != Saved::ByOldServer).then_some(part));
        let insert = "INSERT INTO blocks (pos, x, y, z, data) VALUES (?, ?, ?, ?, ?)";
        db.execute(insert, params![pos, x, y, z, blob]).unwrap();
    }
    world
}

#[test]
fn no_row_is_lost_whichever_server_saved_it() {
    for table in [KEYED_BY_POS, KEYED_BY_AXES] {
        for saved in [Saved::Both, Saved::ByOldServer, Saved::ByNewServer] {
            let world = world(table, [Saved::Both, saved, saved]);
            let out = world.beside("out");
            voxherd!("convert", world.path(), out.path(), "--to=luanti", "--table=xyz").json();
            assert!(PLACES.iter().all(|at| out.blobs().contains_key(at)));
            assert_eq!(dig(&world).json()["blocks_changed"], 3);

            let from = ["--area=16,32,-48:31,47,-33", "--offset=-64,-80,0", "--in-place"];
            voxherd!("copy", world.path()).args(from).json();
            let both = "SELECT 1 FROM blocks \
                WHERE (x, y, z) = (-3, -3, -3) AND pos = (-3 * 4096 - 3) * 4096 - 3";
            assert!(world.open().prepare(both).unwrap().exists([]).unwrap());
        }
    }
}

#[test]
fn a_table_whose_two_positions_do_not_agree_is_refused() {
    let mixed = [Saved::Both, Saved::ByOldServer, Saved::ByNewServer];
    let self_filling = "(pos INTEGER PRIMARY KEY, data BLOB, x INT, y INT, z INT)";
    for world in [
        world(KEYED_BY_POS, mixed),
        world(KEYED_BY_AXES, mixed),
        world(self_filling, [Saved::Both, Saved::Both, Saved::ByNewServer]),
    ] {
        let files = Snapshot::of(world.scratch());
        for mut command in [voxherd!("count", world.path()), dig(&world)] {
            command.run().exits(1).complains(&["both `pos` and", "5.12"]);
        }
        files.assert_unchanged();
    }
}

#[test]
fn columns_in_capitals_mean_nothing_to_a_server() {
    let world = world("(pos INT PRIMARY KEY, data BLOB, X, Y, Z)", [Saved::Both; 3]);
    world.open().execute("UPDATE blocks SET X = 16 * X", []).unwrap();
    assert_eq!(dig(&world).json()["blocks_changed"], 3);
}
