//! Stores that pass every checksum and still make no sense.

use voxherd_storage::codec::Writer;

use crate::targets::input;
use crate::targets::store::{Memory, check, seeds};

/// Where the parts are in the first seed.
const NODES: usize = 0;
const ATTACHMENTS: usize = 3;
const PLANE: usize = 4;
const SIDES: usize = 7;
const NAMES: usize = 12;
const MOTD: usize = 16;
const SHELF: usize = 19;
const NEW_SHELF: usize = 20;
const TABLE: usize = 21;
const ROOT: usize = 22;
/// Before its extent is filled in.
const ENTRY_BYTES: usize = 19;

fn changed(change: impl FnOnce(&mut Vec<Vec<u8>>)) -> Vec<Vec<u8>> {
    let mut parts = input::parts(&seeds()[0]);
    change(&mut parts);
    parts
}

fn entry(kind: u64, id: u64, part: usize) -> Vec<u8> {
    Writer::default().put([kind, id]).put([b'<', b'#', part as u8]).0.clone()
}

fn add_record(parts: &mut [Vec<u8>], entry: Vec<u8>) {
    parts[TABLE].extend(entry);
    parts[ROOT][24] += 1;
}

#[track_caller]
fn assert_refused(parts: Vec<Vec<u8>>, cause: &str) {
    let error = Memory::of(parts).open().expect_err("it opens").to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_table_whose_pages_are_all_one_page_does_not_fill_the_memory() {
    let mut parts = vec![vec![0; 4096]];
    parts.extend((0..5).map(|below| entry(1, 0, below).repeat(128)));
    let mut root = Writer::default();
    root.put([1u64, 0]).put([5u32, 0]).put(128u64.pow(6)).put([b'<', b'#', 5]);
    parts.push(root.0);
    assert_refused(parts, "the same pages");
}

#[test]
fn records_that_a_later_commit_would_garble_are_refused() {
    assert_refused(changed(|parts| add_record(parts, entry(6, 0, MOTD))), "twice");
    assert_refused(changed(|parts| add_record(parts, entry(6, 9, MOTD))), "a stored value");
    let overfull = changed(|parts| {
        let mut names = Writer(std::mem::take(&mut parts[NAMES]));
        (3..257).for_each(|id| _ = names.bytes(format!("n{id}")));
        parts[NAMES] = names.0;
    });
    assert_refused(overfull, "the node names");

    // Two pages with the right number of entries between them, but not 128 in the first.
    let mut uneven = input::parts(&seeds()[1]);
    let vacant = uneven[TABLE].split_off(4096 - 32);
    uneven[TABLE + 1].extend(vacant);
    assert_refused(uneven, "wrong number of entries");

    let far = changed(|parts| {
        let at = parts[SHELF].windows(3).position(|bytes| bytes == b"<#\x01").unwrap();
        let extent = Writer::default().put(u64::MAX - 8).put([32_768u32, 0]).0.clone();
        parts[SHELF].splice(at..at + 3, extent);
    });
    assert_refused(far, "the directory of leaf");
}

#[test]
fn a_value_may_have_any_id() {
    let parts =
        changed(|parts| parts[TABLE][(MOTD - NAMES + 2) * ENTRY_BYTES + 8..][..8].fill(0xff));
    assert!(check(&input::join(&Vec::from_iter(parts.iter().map(Vec::as_slice)))));
}

#[test]
fn the_highest_version_stays_the_highest() {
    let mut world = Memory::of(changed(|parts| parts[SHELF][8..16].fill(0xff))).open().unwrap();
    let (leaf, at) = (world.leaf_ids()[0], voxherd::CellPos::new(3, 0, 0));
    let old = world.get(at).unwrap();
    world.set(at, voxherd::Cell { param2: !old.param2, ..old }).unwrap();
    assert_eq!(world.leaf(leaf).unwrap().version(), u64::MAX);
}

#[test]
fn a_part_that_breaks_its_leafs_promise_is_damage() {
    for (part, at, byte, cause) in [
        (NODES, 900, 77, "node id 77"),
        (ATTACHMENTS, 0, 99, "attachments"),
        (ATTACHMENTS, 4, 2, "attachments"),
        (ATTACHMENTS, 5, 8, "attachments"),
    ] {
        let world = Memory::of(changed(|parts| parts[part][at] = byte)).open().unwrap();
        let damage = world.leaf(world.leaf_ids()[0]).unwrap().verify().unwrap_err().to_string();
        assert!(damage.contains(cause), "{damage}");
    }
}

#[test]
fn a_plane_or_side_masks_that_make_no_sense_are_damage_of_their_leaf() {
    for (part, byte, cause) in [(PLANE, 0xff, "palette lacks"), (SIDES, 1, "side masks")] {
        let world = Memory::of(changed(|parts| parts[part][0] = byte)).open().unwrap();
        let id = voxherd::LeafId::from_grid([4, 0, 0]).unwrap();
        let damage = world.leaf(id).unwrap().verify().unwrap_err();
        assert!(damage.leaf == id && damage.to_string().contains(cause), "{damage}");
    }
}

#[test]
fn a_palette_entry_that_no_cell_has_does_not_spoil_the_next_commit() {
    let parts = changed(|parts| {
        // Air, `ignore` and stone, with no cell in the first plane.
        let shelf = &mut parts[NEW_SHELF];
        shelf.splice(5..12, [2, 1, 3, 0, 0]);
    });
    let disk = Memory::of(parts);
    let mut world = disk.open().unwrap();
    let rules =
        "[[worker]]\nname = 'w'\nreplace = { stone = 'air' }\nwhere = [{ y = { min = 0 } }]";
    world.apply(&voxherd::Rules::parse(rules).unwrap(), voxherd::ApplyOptions::new()).unwrap();
    world.commit().unwrap();
    drop(world);
    let node = disk.open().unwrap().get(voxherd::CellPos::new(129, 0, 0)).unwrap().node;
    assert_eq!(node, voxherd::NodeId::AIR);
}
