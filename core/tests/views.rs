//! Flat views are made on demand and freed again, counted by the allocator. It counts one thread's
//! memory, and is the whole program's, so these tests have a program of their own.

use allocation_counter::measure;
use voxherd::*;

const LEAVES: i32 = 40;
const VIEW_BYTES: i64 = 64 << 10;

fn world(folder: &std::path::Path) -> World {
    let mut world = WorldOptions::new().open(folder).unwrap();
    let stone = Cell { node: world.names().register("stone").unwrap(), light: 3, param2: 9 };
    world.write((0..LEAVES).map(|x| (CellPos::new(32 * x + x % 32, 5, 5), stone))).unwrap();
    world.commit().unwrap();
    world
}

fn view_all(world: &Snapshot) {
    for leaf in world.leaf_ids().into_iter().filter_map(|id| world.leaf(id)) {
        assert!(matches!(leaf.nodes(), Ok(PlaneView::Cells(_))));
    }
}

/// The bytes that `action` leaves on the heap.
fn kept_by(action: impl FnOnce()) -> i64 {
    measure(action).bytes_current
}

#[test]
fn views_are_freed_by_the_next_commit_or_tick_unless_a_snapshot_holds_them() {
    let folder = tempfile::tempdir().unwrap();
    let all = i64::from(LEAVES) * VIEW_BYTES;
    let mut world = world(folder.path());
    assert!(kept_by(|| view_all(&world)) >= all);
    assert_eq!(kept_by(|| view_all(&world)), 0, "each is made once");
    assert!(kept_by(|| world.commit().unwrap()) <= -all);

    let mut engine = EngineOptions::new().start(world).unwrap();
    let snapshot = engine.world().snapshot();
    view_all(engine.world());
    view_all(&snapshot);
    let freed = -kept_by(|| engine.tick(GameTime::ZERO).unwrap());
    assert!((all - VIEW_BYTES..all + VIEW_BYTES).contains(&freed), "{freed}");
    assert!(kept_by(|| drop(snapshot)) <= -all);
}

#[test]
fn a_reader_gives_what_views_do_and_keeps_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let world = world(folder.path());
    let leaves = Vec::from_iter(world.leaf_ids().into_iter().filter_map(|id| world.leaf(id)));
    let mut reader = LeafReader::new();
    assert!(
        kept_by(|| leaves.iter().for_each(|&leaf| _ = reader.nodes(leaf).unwrap())) < VIEW_BYTES
    );
    fn cells<T: Copy>(view: Result<PlaneView<'_, T>, Damage>) -> Vec<T> {
        let view = view.unwrap();
        (0..32_768).map(|cell| view.get(cell)).collect()
    }
    for leaf in leaves {
        assert!(cells(reader.nodes(leaf)) == cells(leaf.nodes()));
        assert!(cells(reader.light(leaf)) == cells(leaf.light()));
        assert!(cells(reader.param2(leaf)) == cells(leaf.param2()));
        assert_eq!(reader.sides(leaf), leaf.sides());
    }
}
