//! What the store reads, writes and holds: counted on the fake disk, never timed.

use voxherd::tools::{SnapshotTools, WorldTools};
use voxherd::{
    ApplyOptions, Cell, CellBox, ChunkId, GameTime, NodeDef, NodeDefs, NodeId, Rules, Volume,
    World, WorldOptions,
};
use voxherd_storage::store::Part;
use voxherd_storage::{Leaf, points};

use crate::support::{Contents, FakeDisk, Rng, at, leaf};

const LEAVES: usize = Part::Leaves as usize;

/// A store with `side` x 2 x `side` leaves of stone, one of which has planes and masks.
fn stone(side: i32) -> (FakeDisk, World) {
    let disk = FakeDisk::formatted(NodeId::IGNORE);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    let mut filled = Leaf::filled(world.names().register("stone").unwrap());
    filled.present = 0xff;
    let ids = points([0; 3], [side - 1, 1, side - 1]);
    world.put_leaves(ids.map(|[x, y, z]| (leaf(x, y, z), filled.clone()))).unwrap();
    world.register_tag("seen").unwrap();
    for chunk in points([0; 3], [side - 1, 0, side - 1]) {
        world.add_label(chunk.into(), "seen").unwrap();
    }
    world.set(at(5, 5, 5), NodeId::AIR).unwrap();
    world.commit().unwrap();
    (disk, world)
}

#[test]
fn opening_100_000_leaves_reads_no_leaf_data() {
    let disk = stone(224).0.now().killed();
    let world = disk.open(&WorldOptions::new()).unwrap();
    assert_eq!(world.leaf_count(), 100_352);
    assert_eq!(world.leaf(leaf(0, 0, 0)).unwrap().summary().len(), 2);
    assert_eq!(disk.counts().bytes_read[LEAVES], 0);
    // Uniform planes have no slot, and a plane is read once, when it is first used.
    assert_eq!(disk.lens()[LEAVES].div_ceil(4096), 2, "one plane, and the side masks");
    for _ in 0..2 {
        assert_eq!(world.get(at(5, 5, 5)).unwrap().node, NodeId::AIR);
        assert_eq!(disk.counts().bytes_read[LEAVES], 4096);
    }
}

#[test]
fn a_commit_costs_what_changed_and_not_the_size_of_the_world() {
    let [small, large] = [4, 100].map(|side| {
        let (disk, mut world) = stone(side);
        let before = disk.counts();
        world.set(at(6, 6, 6), NodeId::AIR).unwrap();
        world.remove_label(ChunkId::new(1, 0, 1), "seen").unwrap();
        world.commit().unwrap();
        let after = disk.counts();
        assert_eq!(after.syncs - before.syncs, 4);
        [0, 1].map(|part| after.bytes_written[part] - before.bytes_written[part])
    });
    println!("one leaf and one label: {small:?} bytes among 32 leaves, {large:?} among 20,000");
    assert!(
        small[LEAVES] == large[LEAVES] && small[LEAVES] < 5000,
        "one plane, and the side masks"
    );
    // Two pages of the table and the one above them, twice each.
    assert!(large[0] <= small[0] + 6 * 4096, "{large:?} against {small:?}");
}

#[test]
fn a_commit_of_nothing_does_not_touch_the_disk() {
    let (disk, mut world) = stone(4);
    let before = disk.counts();
    world.commit().unwrap();
    world.set(at(5, 5, 5), NodeId::AIR).unwrap();
    world.commit().unwrap();
    assert_eq!((disk.counts().writes, disk.counts().syncs), (before.writes, before.syncs));
}

#[test]
fn a_thousand_commits_to_the_same_leaves_do_not_grow_the_files() {
    let (disk, options) = (FakeDisk::formatted(NodeId::AIR), WorldOptions::new());
    let (mut world, mut rng, mut early) = (disk.open(&options).unwrap(), Rng(1), [0; 2]);
    let nodes = ["a", "b"].map(|name| world.names().register(name).unwrap());
    for round in 0..1100 {
        if round % 250 == 249 {
            drop(world);
            world = disk.open(&options).unwrap();
        }
        let cell = Cell { node: nodes[round % 2], light: 1 + round as u8 % 2, param2: 0 };
        world.write([(at(5, 5, 5), cell), (at(-5, 5, 5), cell)]).unwrap();
        world.set_time(GameTime::from_secs(round as u64)).unwrap();
        world.register_tag("seen").unwrap();
        world.add_label(ChunkId::new(rng.between(0, 9), 0, 0), "seen").unwrap();
        world.set_value("value", Some(&rng.bytes(4000))).unwrap();
        world.commit().unwrap();
        if round == 99 {
            early = disk.lens();
        }
    }
    let pages = |lens: [usize; 2]| lens.map(|len| len.div_ceil(4096));
    assert_eq!(pages(disk.lens()), pages(early));
    assert!(early[LEAVES] <= 2 * 2 * 4 * 4096, "{early:?}");
}

#[test]
fn a_snapshot_holds_its_space_only_while_it_lives() {
    let (disk, mut world) = stone(1);
    let churn = |world: &mut World, x| {
        world.set(at(x, 9, 9), NodeId::AIR).unwrap();
        world.commit().unwrap();
        world.snapshot()
    };
    let held: Vec<_> = (0..10).map(|x| churn(&mut world, x)).collect();
    let grown = disk.lens()[LEAVES];
    assert!(grown >= 10 * 4096);
    drop(held);
    let _held: Vec<_> = (10..18).map(|x| churn(&mut world, x)).collect();
    assert_eq!(disk.lens()[LEAVES].div_ceil(4096), grown.div_ceil(4096));
}

#[test]
fn uncommitted_leaves_stay_within_the_budget() {
    let region = CellBox::new([0, 0, 0], [159, 40, 159]);
    let rules =
        Rules::parse("[[worker]]\nname = 'w'\nchance = 0.5\nreplace = { a = 'b' }").unwrap();
    for budget in [0, 50 << 10, 200 << 10] {
        let (disk, options) =
            (FakeDisk::formatted(NodeId::AIR), WorldOptions::new().memory(budget));
        let mut worlds =
            [disk.open(&options).unwrap(), crate::store::crashes::twin(voxherd::Unwritten::Air)];
        for (step, seed) in (0..24).flat_map(|step| [(step, 0), (step, 1)]) {
            let (world, rng) = (&mut worlds[seed], &mut Rng(step));
            let cell = Cell { node: world.names().register("a").unwrap(), light: 7, param2: 1 };
            match step % 8 {
                0 => world.write_volume(&Volume::new(rng.box_in(region), cell).unwrap()),
                3 => world.apply(&rules, ApplyOptions::new().seed(step)).map(drop),
                5 => {
                    let def = NodeDef::partial(voxherd::Faces::from_bits(step as u8));
                    world.set_node_defs(NodeDefs::new().define("a", def))
                }
                _ => world.write((0..rng.below(6)).map(|_| (rng.cell_in(region), cell))),
            }
            .unwrap();
            let leaves = world.leaf_ids().into_iter();
            let held: usize = leaves.map(|id| world.stored_leaf(id).unwrap().heap_bytes()).sum();
            let told = world.uncommitted_bytes();
            assert!(seed == 1 || held <= told && told <= budget, "{held}, {told} of {budget}");
        }
        let [mut world, twin] = worlds;
        assert!(disk.lens()[LEAVES] > 500 << 10, "the rest waits in the file");
        world.commit().unwrap();
        assert_eq!(world.uncommitted_bytes(), 0);
        drop(world);
        assert_eq!(Contents::of(&disk.open(&options).unwrap()), Contents::of(&twin));
    }
}

#[test]
fn a_rename_writes_no_plane_and_a_masked_change_only_those_that_differ() {
    let disk = FakeDisk::formatted(NodeId::IGNORE);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    let nodes = Vec::from_iter((0..13).map(|n| world.names().register(format!("n{n}")).unwrap()));
    let cells = leaf(0, 0, 0).cells().iter();
    world.write(cells.zip(nodes.into_iter().cycle())).unwrap();
    world.commit().unwrap();
    let mut written = |worker: &str| {
        let before = disk.counts().bytes_written[LEAVES];
        let rules = Rules::parse(&format!("[[worker]]\nname = 'w'\n{worker}")).unwrap();
        assert!(world.apply(&rules, ApplyOptions::new()).unwrap().workers[0].cells_changed > 0);
        world.commit().unwrap();
        disk.counts().bytes_written[LEAVES] - before
    };
    assert_eq!(written("replace = { n1 = 'new' }"), 0);
    assert_eq!(written("replace = { n2 = 'n3' }"), 0);
    assert_eq!(written("replace = { n12 = 'rare' }\nchance = 0.1"), 4096);
}

#[test]
fn small_parts_share_pages() {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    (0..100).for_each(|x| world.attach(at(32 * x, 0, 0), 200, Some(&[x as u8; 100])).unwrap());
    world.commit().unwrap();
    assert_eq!(disk.lens()[LEAVES].div_ceil(4096), 3);
    // A page stays taken while any of its parts is in use, in this opening and in the next.
    for _ in 0..2 {
        (1..100).for_each(|x| world.attach(at(32 * x, 0, 0), 200, Some(&[0; 100])).unwrap());
        world.commit().unwrap();
        drop(world);
        world = disk.open(&WorldOptions::new()).unwrap();
        (1..100).for_each(|x| world.attach(at(32 * x, 0, 0), 200, Some(&[1; 100])).unwrap());
        world.commit().unwrap();
        assert_eq!(world.attachment(at(0, 0, 0), 200).unwrap(), Some(vec![0; 100]));
    }
}
