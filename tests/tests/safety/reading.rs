//! A reading stays right, or says that it cannot, when a writer arrives.

use std::collections::BTreeSet;

use voxherd_tests::cells::between;
use voxherd_tests::{Table, World};
use voxherd_worlds::luanti::{MapError, Scan, SqliteMap};

use crate::safety::kit::use_wal;

const BLOCKS: usize = 40 * 2 * 40;

fn world(table: Table) -> World {
    World::of_blobs(table, between([-20, -1, -20], [19, 0, 19]).map(|at| (at, Some(vec![1; 99]))))
}

#[test]
fn each_block_is_read_once_although_saving_moves_it() {
    for table in [Table::Pos, Table::Xyz] {
        let world = world(table);
        let stray = if table == Table::Pos { "'a', x''" } else { "'a', 0, 0, x''" };
        let server = world.open();
        server.execute_batch(&format!("INSERT INTO blocks VALUES ({stray})")).unwrap();
        let map = SqliteMap::open(&world.map()).unwrap();
        let mut scan = Scan::new(None);
        let mut read = Vec::new();
        for batch in 0.. {
            let Some(rows) = map.next_rows(&mut scan).unwrap() else { break };
            read.extend(rows.iter().map(|row| row.pos));
            if batch > 0 {
                // As Luanti saves: both blocks that were read, and blocks that were not.
                server
                    .execute("REPLACE INTO blocks SELECT * FROM blocks WHERE rowid % 7 = 1", [])
                    .unwrap();
            }
        }
        assert_eq!([read.len(), BTreeSet::from_iter(read).len()], [BLOCKS; 2]);
        assert_eq!(scan.strays(), 1);
    }
}

#[test]
fn a_sound_map_that_changes_under_a_reading_without_locks_is_not_called_damaged() {
    let world = world(Table::Pos);
    use_wal(&world);
    let map = SqliteMap::open(&world.map()).unwrap();
    let mut scan = Scan::new(None);
    map.next_rows(&mut scan).unwrap();

    // Until its checkpoint, a writer leaves the file as it is.
    let server = world.open();
    server.execute_batch("DELETE FROM blocks WHERE pos % 3 != 0; VACUUM").unwrap();
    assert!(map.next_rows(&mut scan).unwrap().is_some());
    drop(server);
    assert!(matches!(map.next_rows(&mut scan), Err(MapError::ChangedWhileRead(_))));
    let copy = map.copy_to(&world.scratch().join("copy"), &|| true);
    assert!(matches!(copy, Err(MapError::ChangedWhileRead(_))));
}
