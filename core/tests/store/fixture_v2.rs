//! Stores of format version 2. Every release must open them.

use voxherd::{ApplyOptions, CellBox, Faces, NodeId, Rules, Snapshot, World, WorldOptions};

use crate::store::upgrade::{fixture, version};
use crate::store::{fixture as old, rich_fixture};
use crate::support::{FakeDisk, at, leaf};

/// What made `store-v2-upgraded` of `store-v1`: a leaf on the shelf of the old one. Its palette has
/// a vacant code, and two codes for stone.
fn add_leaf(world: &mut World) {
    let nodes = [2, 6, 7, 8, 9].map(NodeId);
    world.write((0..).zip(nodes).map(|(y, node)| (at(100, 2 * y, 0), node))).unwrap();
    let rules = Rules::parse("[[worker]]\nname = 'w'\nreplace = { n6 = 'stone' }").unwrap();
    world.apply(&rules, ApplyOptions::new()).unwrap();
    world.commit().unwrap();
}

fn check_upgraded(disk: &FakeDisk) {
    assert_eq!(version(disk), 2);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    check_added_leaf(&world);
    world.evict(leaf(3, 0, 0).cells()).unwrap();
    old::check(&world);
}

fn check_added_leaf(world: &Snapshot) {
    let column = world.read(CellBox::new([100, 0, 0], [100, 9, 0])).unwrap();
    assert_eq!(column.nodes(), [2, 1, 2, 1, 7, 1, 8, 1, 9, 1].map(NodeId));
    assert_eq!(world.leaf(leaf(3, 0, 0)).unwrap().summary(), [1, 2, 7, 8, 9].map(NodeId));
    assert_eq!(world.side_mask(at(100, 4, 0)).unwrap(), Faces::ALL);
}

#[test]
fn a_store_that_was_written_in_format_2_opens_whole() {
    let disk = fixture("store-v2-rich");
    assert_eq!(version(&disk), 2);
    rich_fixture::check(&disk.open(&WorldOptions::new()).unwrap());
}

#[test]
fn a_store_with_parts_of_both_formats_opens_whole() {
    check_upgraded(&fixture("store-v2-upgraded"));
}

#[test]
fn the_same_upgrade_can_be_made_today() {
    let disk = fixture("store-v1");
    add_leaf(&mut disk.open(&WorldOptions::new()).unwrap());
    check_upgraded(&disk);
}
