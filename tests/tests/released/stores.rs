//! Stores that the command made from other worlds give those worlds back.

use std::fs;

use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{Table, World, voxherd};

use crate::kit::{copy_of, fixture};

#[test]
fn a_store_from_luanti_has_every_row_and_file() {
    let source = copy_of("luanti-edit/source");
    let store = copy_of("stores/luanti");
    let back = store.beside("back");
    voxherd!("convert", store.path(), back.path(), "--to", "luanti").json();
    // The store was made of this part.
    let mut expected = source.blobs();
    expected.retain(|at, _| at[1] < 1 && at[0].abs() <= 2 && at[2] < 1);
    let expected = World::of_blobs(Table::Pos, expected);
    assert!(back.cells() == expected.cells(), "the cells differ");
    let rest = |world: &World| {
        let blocks = world.blocks().into_values();
        Vec::from_iter(blocks.map(|it| (it.version, it.flags, it.timestamp, it.objects)))
    };
    assert_eq!(rest(&back), rest(&expected));
    let settings = |world: &World| fs::read(world.path().join("map_meta.txt"));
    assert_eq!(settings(&back).unwrap(), settings(&source).unwrap());
}

#[test]
fn compact_upgrades_a_store_whole() {
    let store = copy_of("stores/luanti");
    let exported = |name| {
        let back = store.beside(name);
        voxherd!("convert", store.path(), back.path(), "--to", "luanti").json();
        back.blocks()
    };
    let before = exported("before");
    let report = voxherd!("compact", store.path(), "--in-place").json();
    assert!(report["bytes_after"].as_u64().unwrap() * 2 < report["bytes_before"].as_u64().unwrap());
    assert!(exported("after") == before, "the blocks differ");
}

#[test]
fn a_store_from_minecraft_has_its_blocks() {
    let store = copy_of("stores/minecraft");
    let mut found = nodes(&voxherd!("count", store.path()).json());
    found.remove("air");
    let mut count = voxherd!("count", fixture("minecraft/source"), "--area", "0,0,0:31,255,31");
    assert_eq!(found, nodes(&count.json()));
    assert!(found.len() > 3, "{found:?}");
}

#[test]
fn a_store_from_a_subspace_map_has_its_tiles_and_picture() {
    let store = copy_of("stores/lvl");
    let back = store.scratch().join("back.lvl");
    voxherd!("convert", store.path(), back, "--to", "lvl").json();
    assert_eq!(fs::read(back).unwrap(), fs::read(fixture("stores/map.lvl")).unwrap());
}
