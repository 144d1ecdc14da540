//! Readers on other threads, through the real mapping, while the writer commits and reuses slots.

use std::collections::VecDeque;
use std::sync::mpsc;

use voxherd::{Cell, CellBox, ChunkId, Faces, GameTime, NodeId, Snapshot, Unwritten, WorldOptions};

use crate::support::at;

const STONE: NodeId = NodeId(2);
const ROUNDS: u64 = 120;

/// Each round has a bar of its own across the border of two leaves.
fn bar(round: u64) -> CellBox {
    let (y, z) = (round as i32 % 31, round as i32 / 31);
    CellBox::new([-3, y, z], [2, y, z])
}

fn check(world: &Snapshot) {
    let round = world.time().as_millis();
    assert_eq!(world.label(ChunkId::new(0, 0, 0), "seen"), Some(world.time()));
    let volume = world.read(CellBox::new([-4, 0, 0], [3, 31, 4])).unwrap();
    for cell in volume.cells().iter() {
        let ends = [(-3, Faces::NEG_X), (2, Faces::POS_X)].into_iter().find(|end| end.0 == cell.x);
        let sides = !(Faces::NEG_X | Faces::POS_X) | ends.map_or(Faces::NONE, |end| end.1);
        let expected = match bar(round).contains(cell) {
            true => (Cell { node: STONE, light: round as u8, param2: 0 }, sides),
            false => (NodeId::AIR.into(), Faces::NONE),
        };
        assert_eq!((volume.get(cell).unwrap(), world.side_mask(cell).unwrap()), expected);
    }
    world.leaf_ids().into_iter().for_each(|id| world.leaf(id).unwrap().verify().unwrap());
}

#[test]
fn snapshots_stay_whole_while_the_writer_commits() {
    let folder = tempfile::tempdir().unwrap();
    let mut world = WorldOptions::new().unwritten(Unwritten::Air).open(&folder).unwrap();
    assert_eq!(world.names().register("stone"), Ok(STONE));
    world.register_tag("seen").unwrap();
    std::thread::scope(|scope| {
        // Each reader goes on reading a snapshot for so many commits.
        let readers = [1, 2, 5].map(|kept| {
            let (sender, snapshots) = mpsc::sync_channel::<Snapshot>(1);
            scope.spawn(move || {
                let mut held = VecDeque::new();
                for snapshot in snapshots {
                    held.push_front(snapshot);
                    held.truncate(kept);
                    held.iter().for_each(check);
                }
            });
            sender
        });
        for round in 1..=ROUNDS {
            let old = bar(round - 1).iter().map(|cell| (cell, NodeId::AIR.into()));
            let stone = Cell { node: STONE, light: round as u8, param2: 0 };
            world.write(old.chain(bar(round).iter().map(|cell| (cell, stone)))).unwrap();
            world.set_time(GameTime::from_millis(round)).unwrap();
            world.add_label(ChunkId::new(0, 0, 0), "seen").unwrap();
            readers[0].send(world.snapshot()).unwrap();
            world.commit().unwrap();
            readers[1..].iter().for_each(|reader| reader.send(world.snapshot()).unwrap());
        }
    });
    let last = world.snapshot();
    world.set(at(0, 0, 0), STONE).unwrap();
    drop(world);
    check(&last);
}
