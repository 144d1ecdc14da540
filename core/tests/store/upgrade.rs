//! A store of format 1 becomes one of format 2 as it is written, whenever the power fails.

use voxherd::{ApplyOptions, Cell, Error, NodeId, Rules, Snapshot, World, WorldOptions};
use voxherd_storage::store::{Disk, Part};

use crate::store::crashes::Crashes;
use crate::store::rich_fixture;
use crate::support::{Contents, FakeDisk, Step, at, leaf};

pub fn fixture(name: &str) -> FakeDisk {
    FakeDisk::of_folder(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")))
}

pub fn version(disk: &FakeDisk) -> u32 {
    let mut field = [0; 4];
    disk.read(Part::Index, 8, &mut field).unwrap();
    u32::from_le_bytes(field)
}

/// The bytes that it takes to read all of a leaf.
fn stored_bytes(disk: &FakeDisk, world: &Snapshot, x: i32) -> usize {
    let before = disk.counts().bytes_read[Part::Leaves as usize];
    world.leaf(leaf(x, 0, 0)).unwrap().verify().unwrap();
    disk.counts().bytes_read[Part::Leaves as usize] - before
}

#[test]
fn only_the_leaves_that_are_written_are_upgraded() {
    let disk = fixture("store-v1-rich");
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    world.set_value("host/new", Some(b"value")).unwrap();
    world.commit().unwrap();
    assert_eq!(version(&disk), 1, "an older release can still open it");

    // Two leaves of one shelf. Only the light of the first changes.
    let before = [-2, -1].map(|x| stored_bytes(&disk, &world, x));
    let cell = at(-50, 9, 9);
    world.set(cell, Cell { light: 1, ..rich_fixture::cell(cell) }).unwrap();
    world.commit().unwrap();
    world.set(cell, rich_fixture::cell(cell)).unwrap();
    world.set_value("host/new", None).unwrap();
    world.commit().unwrap();
    drop(world);

    let world = disk.open(&WorldOptions::new()).unwrap();
    let after = [-2, -1].map(|x| stored_bytes(&disk, &world, x));
    assert_eq!(version(&disk), 2);
    assert!(after[0] < before[0] / 2 && after[1] == before[1], "{before:?} became {after:?}");
    rich_fixture::check(&world);
}

#[test]
fn at_every_moment_of_a_workload_on_an_old_store() {
    for (seed, memory) in [(1, 128 << 20), (2, 0)] {
        let disk = fixture("store-v1");
        let options = WorldOptions::new().memory(memory);
        let mut crashes = Crashes::new(options.clone(), seed, 40);
        let mut world = disk.open(&options).unwrap();
        let mut last = Contents::of(&world);
        disk.moments();
        for step in Step::list(seed, 2) {
            let run = |world: &mut World| step.run(world).unwrap();
            crashes.run(&disk, &mut world, &mut last, step.commits(), run);
        }
        assert_eq!(version(&disk), 2);
    }
}

#[test]
fn at_every_moment_of_upgrading_leaves_of_many_nodes() {
    let disk = fixture("store-v1-rich");
    let mut crashes = Crashes::new(WorldOptions::new(), 3, 0);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    let mut last = Contents::of(&world);
    disk.moments();
    let rules = Rules::parse("[[worker]]\nname = 'w'\nreplace = { glass = 'stone', n9 = 'air' }");
    crashes.run(&disk, &mut world, &mut last, true, |world| {
        world.apply(&rules.unwrap(), ApplyOptions::new()).unwrap();
        world.commit().unwrap();
    });
    let expected = |cell: Cell| match cell.node.0 {
        3 => Cell { node: NodeId(2), ..cell },
        9 => Cell { node: NodeId::AIR, ..cell },
        _ => cell,
    };
    let volume = world.read(rich_fixture::written()).unwrap();
    let is_right = |at| volume.get(at) == Some(expected(rich_fixture::cell(at)));
    assert!(rich_fixture::written().iter().all(is_right));
}

#[test]
fn a_damaged_old_part_stays_an_error_when_its_leaf_is_written() {
    let sound = fixture("store-v1");
    let mut found = 0;
    for page in (0..sound.lens()[Part::Leaves as usize] / 4096).step_by(4) {
        let disk = sound.now().killed();
        disk.flip_bit(Part::Leaves, page * 4096 * 8);
        let mut world = disk.open(&WorldOptions::new()).unwrap();
        let Err(damage) = world.leaf(leaf(0, 0, 0)).unwrap().verify() else { continue };
        match world.attach(at(9, 9, 9), 200, Some(b"new")) {
            Err(Error::Damage(_)) => continue,
            attached => attached.unwrap(),
        }
        world.commit().unwrap();
        drop(world);
        let world = disk.open(&WorldOptions::new()).unwrap();
        assert_eq!(world.leaf(leaf(0, 0, 0)).unwrap().verify(), Err(damage));
        found += 1;
    }
    assert!(found >= 4);
}
