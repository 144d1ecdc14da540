//! `diff`, held to a comparison of one cell at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::BufReader;

use serde_json::{Value, json};
use voxherd_tests::block::index;
use voxherd_tests::cells::{self, Area, block_of};
use voxherd_tests::random::{NODES, Random};
use voxherd_tests::run::{Run, damaged, levels};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Cell, Pos, Table, World, voxherd};

use crate::undo::kit::{with_chest, yard};
use crate::upkeep::kit::{Blocks, plain, random_area, random_blocks, table};

const MIN: Pos = [-1, -1, -1];
const MAX: Pos = [1, 1, 0];

/// Some blocks stay, some are saved again, and some change, come or go.
fn played(old: &Blocks, random: &mut Random) -> Blocks {
    let mut new = random_blocks(random, MIN, MAX);
    for (at, block) in old {
        let mut block = block.clone();
        match random.below(7) {
            0 => continue,
            1 => {}
            2 => {
                block = Block {
                    timestamp: 99,
                    light: vec![3; 4096],
                    objects: Vec::new(),
                    ..plain(&block)
                }
            }
            3 => block.param2[random.below(4096)] ^= 1,
            4 => block = with_chest(block, [5, 6, 7], &["a:gem 2"]),
            5 => block.metadata.truncate(1),
            _ => block = (0..9).fold(block, |block, x| block.with([x, x, 3], random.pick(&NODES))),
        }
        new.insert(*at, block);
    }
    new
}

type Field = (Vec<u8>, Vec<u8>, bool);

/// The fields, in order, and the lists and stacks of a cell.
fn contents(cell: &Cell) -> (BTreeSet<&Field>, Vec<&[u8]>) {
    let lines = cell.metadata.iter().flat_map(|it| it.inventory.split(|&byte| byte == b'\n'));
    (
        cell.metadata.iter().flat_map(|it| &it.fields).collect(),
        lines.filter(|it| it.starts_with(b"Item") || it.starts_with(b"List")).collect(),
    )
}

fn assert_naive(report: &Value, [old, new]: [&Blocks; 2], area: Option<Area>) {
    let [before, after] = [old, new].map(cells::of_blocks);
    let ignore = Cell::new("ignore");
    let mut changes = BTreeMap::<_, u64>::new();
    let mut differing = Vec::new();
    let mut metadata = BTreeSet::new();
    let mut blocks = BTreeSet::new();
    for at in before.keys().chain(after.keys().filter(|at| !before.contains_key(*at))) {
        if area.is_some_and(|area| !area.contains(*at)) {
            continue;
        }
        let [a, b] = [&before, &after].map(|cells| cells.get(at).unwrap_or(&ignore));
        let has_other_node = (&a.node, a.param2) != (&b.node, b.param2);
        let has_other_metadata =
            a.node != ignore.node && b.node != ignore.node && contents(a) != contents(b);
        if has_other_node {
            *changes.entry((a.node.to_string(), b.node.to_string())).or_default() += 1;
        }
        metadata.extend(has_other_metadata.then_some(*at));
        differing.extend((has_other_node || has_other_metadata).then_some(*at));
        if has_other_node || has_other_metadata || before.contains_key(at) != after.contains_key(at)
        {
            blocks.insert(block_of(*at));
        }
    }

    let list = |key: &str| report[key].as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let position = |value: &Value| serde_json::from_value::<Pos>(value.clone()).unwrap();
    let found = list("changes")
        .map(|it| ((text(&it["old"]), text(&it["new"])), it["cells"].as_u64().unwrap()));
    assert_eq!(BTreeMap::from_iter(found), changes);
    assert_eq!(report["cells_changed"], changes.values().sum::<u64>());
    assert_eq!(report["blocks_changed"], blocks.len());
    assert_eq!(report["blocks_created"], blocks.iter().filter(|at| !old.contains_key(*at)).count());
    assert_eq!(report["blocks_deleted"], blocks.iter().filter(|at| !new.contains_key(*at)).count());
    assert_eq!(BTreeSet::from_iter(list("metadata").map(|it| position(&it["cell"]))), metadata);
    assert_eq!(report["metadata_changed"], metadata.len());
    assert_eq!(
        list("places").map(|it| it["cells"].as_u64().unwrap()).sum::<u64>(),
        differing.len() as u64
    );
    let corners = |place: &Value| [position(&place["min_cell"]), position(&place["max_cell"])];
    let boxes =
        Vec::from_iter(list("places").map(|it| Area { corners: corners(it), invert: false }));
    assert!(differing.iter().all(|&at| boxes.iter().any(|place| place.contains(at))));
}

#[test]
fn maps_and_stores_differ_as_a_naive_comparison_says() {
    for seed in 0..8 {
        let random = &mut Random::new(seed);
        let old = random_blocks(random, MIN, MAX);
        let new = played(&old, random);
        let area = (seed % 2 == 1).then(|| random_area(random, MIN, MAX));
        let maps = [&old, &new].map(|blocks| World::new(table(random), blocks.clone()));
        let stores = maps.each_ref().map(|map| map.beside("store"));
        for (map, store) in maps.iter().zip(&stores) {
            voxherd!("convert", map.path(), store.path(), "--to", "store").json();
        }
        let untouched = maps.each_ref().map(|map| Snapshot::of(map.scratch()));
        let reports = [&maps, &stores].map(|[a, b]| {
            let mut diff = voxherd!("diff", a.path(), b.path());
            diff.args(area.iter().flat_map(Area::arguments))
                .env("VOXHERD_SIMD", random.pick(&levels()))
                .json()
        });
        assert_naive(&reports[0], [&old, &new], area);
        assert_eq!(reports[0], reports[1]);
        untouched.iter().for_each(Snapshot::assert_unchanged);
    }
}

#[test]
fn a_store_and_its_edited_copy_differ_as_their_maps_do_on_every_level() {
    let world = World::new(Table::Pos, random_blocks(&mut Random::new(5), MIN, MAX));
    let [store, edited, edited_store] =
        ["store", "edited", "edited_store"].map(|name| world.beside(name));
    voxherd!("convert", world.path(), store.path(), "--to", "store").json();
    for (from, to) in [(&world, &edited), (&store, &edited_store)] {
        voxherd!(
            "replace",
            from.path(),
            "a:*=a:sand",
            "--param2",
            "1",
            "--area",
            "-9,-9,-9:3,3,3",
            "-o",
            to.path()
        )
        .json();
    }
    for level in levels() {
        let report =
            voxherd!("diff", store.path(), edited_store.path()).env("VOXHERD_SIMD", level).json();
        assert_naive(&report, [&world.blocks(), &edited.blocks()], None);
        assert!(report["cells_changed"].as_u64() > Some(0));
    }
}

#[test]
fn a_robbed_chest_a_hole_and_new_land_are_told_apart_and_drawn() {
    let row = |changed: Blocks| {
        let mut blocks = Blocks::from_iter((0..4).map(|x| ([x, 0, 0], yard())));
        blocks.extend(changed);
        World::new(Table::Pos, blocks)
    };
    let mut robbed = with_chest(yard(), [1, 8, 1], &["a:stone 6"]);
    robbed.metadata[0].1.fields[0].1 = b"Ha\x1b".into();
    robbed.timers.push((index([1, 8, 1]) as u16, [1, 1]));
    let dug = yard().with([4, 7, 4], "air").with([5, 6, 9], "air");
    let old = row(Blocks::new());
    let new = row([([0; 3], robbed), ([2, 0, 0], dug), ([4, 0, 0], yard())].into());
    let picture = old.scratch().join("diff.png");
    voxherd!("diff", old.path(), new.path(), "--picture", picture).run().exits(0).says(&[
        "2  a:stone -> air",
        "1,8,1 a:chest: lost 7 a:gold; gained 1 a:stone; changed infotext",
        "2  36,6,4:37,7,9",
        "only the new world has:\n          4,096  64,0,0:79,15,15",
        "2 nodes and the metadata of 1 cell, in 2 blocks",
    ]);

    let mut reader =
        png::Decoder::new(BufReader::new(File::open(picture).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; 80 * 16 * 3];
    reader.next_frame(&mut pixels).unwrap();
    let pixel = |x: usize, z: usize| pixels.as_chunks::<3>().0[(15 - z) * 80 + x];
    assert_eq!([pixel(1, 1), pixel(36, 4)], [[235, 40, 30]; 2]);
    assert!(matches!(pixel(20, 9), [r, g, b] if r == g && g == b));
    assert!(matches!(pixel(70, 9), [r, g, _] if g > r));
    voxherd!("diff", old.path(), old.map())
        .run()
        .exits(0)
        .says(&["No node and no metadata differs"]);
}

#[test]
fn damage_is_no_difference_and_is_reported_if_only_one_world_has_it() {
    let sound = Some(yard().encode());
    let cut = Some(vec![29, 0]);
    let world = |blobs: [&Option<Vec<u8>>; 3]| {
        World::of_blobs(Table::Pos, (0..).map(|x| [x, 0, 0]).zip(blobs.map(Clone::clone)))
    };
    let [old, new] = [world([&cut, &cut, &sound]), world([&cut, &sound, &None])];
    let report = voxherd!("diff", old.path(), new.path(), "--json").run().exits(3).json();
    assert!(damaged(&report).into_keys().eq([[1, 0, 0], [2, 0, 0]]));
    assert!(report["damaged"][0]["error"].as_str().unwrap().contains("old world"));
    assert_eq!(report["cells_changed"], 0);
}

#[test]
fn subspace_maps_are_compared_and_worlds_of_two_kinds_are_not() {
    let world = World::new(Table::Pos, [([0; 3], yard())]);
    let tile = |x: u32, y: u32, tile: u32| (tile << 24 | y << 12 | x).to_le_bytes();
    let old = world.file("old.lvl", [tile(1, 1, 1), tile(900, 700, 2)].concat());
    let new = world.file("new.lvl", tile(1, 1, 1));
    let report = voxherd!("diff", old, new).json();
    assert_eq!(report["changes"], json!([{ "old": "subspace:tile_2", "new": "air", "cells": 1 }]));
    assert_eq!((&report["blocks_changed"], &report["blocks_deleted"]), (&json!(1), &json!(0)));
    voxherd!("diff", old, world.path()).run().exits(1).complains(&["one kind", "lvl", "luanti"]);
}
