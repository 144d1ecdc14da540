//! `replace --items`, and `replace` as a fill and as a setter of param2.

use voxherd_tests::block::{CELLS, Metadata};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Table, World};

use crate::upkeep::kit::*;

const BOOK: &str = r#"a:book 1 7 "\u0001text\u0002Item a:book 1\u0003""#;

fn chest_world(stacks: &[&str]) -> (World, Blocks) {
    let mut block = Block::filled(29, "a:chest").with([1, 0, 0], "a:bin").with([2, 0, 0], "a:book");
    block.metadata = vec![(0, Metadata::chest(stacks)), (1, Metadata::chest(stacks))];
    block.objects = stacks.iter().map(|stack| dropped([3; 3], stack)).collect();
    let blocks = Blocks::from([([0; 3], block)]);
    (World::new(Table::Xyz, blocks.clone()), blocks)
}

#[test]
fn stacks_and_nodes_change_as_the_model_says() {
    let (mut renamed, mut deleted) = (0, 0);
    for seed in 0..12 {
        let (random, [min, max]) = (&mut Random::new(seed), [[-2, -1, -1], [0, 0, 0]]);
        let (before, mut area) = (random_blocks(random, min, max), random_area(random, min, max));
        let (world, mut expected) = (World::new(table(random), before.clone()), before.clone());
        let mut line = "replace WORLD a:st*=c:ST* b:pick= --items".to_owned();
        match seed % 3 {
            0 => (area.corners, area.invert) = ([[99; 3]; 2], true),
            _ => line += &format!(" {}", area.arguments().join(" ")),
        }
        let (mut stacks, mut picks, mut cells) = (0, 0, 0);
        for (&at, block) in &mut expected {
            for (cell, Metadata { inventory, .. }) in &mut block.metadata {
                let text = String::from_utf8(inventory.clone()).unwrap();
                if area.contains(position(at, *cell)) && text.contains("Item") {
                    (stacks, picks) = (stacks + 1, picks + 1);
                    *inventory =
                        text.replace("a:st", "c:ST").replace("Item b:pick 1 300", "Empty").into();
                }
            }
            block.objects.retain_mut(|object| {
                let cell = cell_of(object);
                if area.contains(cell) && *object == dropped(cell, "a:stone 99") {
                    (*object, stacks) = (dropped(cell, "c:STone 99"), stacks + 1);
                }
                let goes = area.contains(cell) && *object == dropped(cell, "b:pick 1 300");
                picks += usize::from(goes);
                !goes
            });
            for cell in (0..CELLS as u16).filter(|&cell| area.contains(position(at, cell))) {
                if block.node(cell.into()) == "a:stone" {
                    *block = std::mem::replace(block, Block::filled(0, ""))
                        .with(position(at, cell), "c:STone");
                    cells += 1;
                }
            }
        }
        let report = edit(&world, &line, 0);
        assert_eq!(report["blocks_changed"], assert_blocks(&world, &before, &expected));
        let counts = ["stacks_changed", "stacks_deleted", "cells_changed"].map(|key| &report[key]);
        assert_eq!(counts, [&stacks, &picks, &cells]);
        (renamed, deleted) = (renamed + stacks, deleted + picks);
    }
    assert!(renamed > 50 && deleted > 50);
}

#[test]
fn text_that_only_looks_like_an_inventory_is_left_alone() {
    let lookalike = Metadata::chest(&["a:book 5"]).inventory;
    let chest = |real: &str| {
        let mut chest = Metadata::chest(&[real, "a:bookshelf", "b:note 1 0 \"Item a:book\""]);
        chest.fields.push((b"Item a:book".into(), [b"\n", &lookalike[..]].concat(), true));
        // Outside a list, the engine passes over such a line.
        chest.inventory.splice(..0, *b"Item a:book 2\n");
        chest
    };
    let block = |real| Block {
        metadata: vec![(0, chest(real))],
        objects: vec![
            entity([1; 3], "a:frame", "return {itemstring=\"a:book\"}"),
            entity([1; 3], DROPPED, r#"return {by="itemstring=\"a:book\"",itemstring="b:note"}"#),
        ],
        ..Block::filled(28, "a:chest")
    };
    let [before, expected] = [BOOK, &BOOK.replacen("a:book", "b:tome", 1)]
        .map(|real| Blocks::from([([0; 3], block(real))]));
    let world = World::new(Table::Pos, before.clone());
    let outcome = command(&world, "replace WORLD a:book=b:tome --items --in-place").run().exits(0);
    assert_eq!(outcome.says(&["1 stack ", "Players' own inventories are untouched"]).stderr, "");
    assert_blocks(&world, &before, &expected);
}

#[test]
fn deleting_stacks_spares_placed_nodes_unless_they_become_air() {
    for (target, node) in [("", "a:book"), ("air", "air")] {
        let (world, before) = chest_world(&[BOOK]);
        let report = edit(&world, &format!("replace WORLD a:book={target} --items"), 0);
        let mut block =
            Block { objects: Vec::new(), ..before[&[0; 3]].clone() }.with([2, 0, 0], node);
        for (_, chest) in &mut block.metadata {
            chest.inventory =
                b"List main 2\nWidth 0\nEmpty\nEmpty\nEndInventoryList\nEndInventory\n".into();
        }
        assert_blocks(&world, &before, &Blocks::from([([0; 3], block)]));
        assert_eq!([&report["stacks_deleted"], &report["blocks_changed"]], [3, 1]);
        assert_eq!(report["warnings"].to_string().contains("also placed"), target.is_empty());
    }
}

#[test]
fn containers_and_item_metadata_can_be_chosen() {
    let (world, before) = chest_world(&[BOOK]);
    edit(&world, "replace WORLD a:book=a:blank --items-only --in a:bin --clear-item-metadata", 0);
    let mut expected = before.clone();
    expected.get_mut(&[0; 3]).unwrap().metadata[1].1 = Metadata::chest(&["a:blank 1 7"]);
    assert_blocks(&world, &before, &expected);
}

#[test]
fn only_a_name_that_is_neither_node_nor_item_is_warned_of() {
    let (world, _) = chest_world(&["b:pick"]);
    refuse(&world, "replace WORLD b:pick=", 2, &["--items"]);
    refuse(&world, "replace WORLD a:bin=x --in a:chest", 2, &["--items"]);
    // Windows has no command line so long.
    if cfg!(unix) {
        refuse(
            &world,
            &format!("replace WORLD b:pick={} --items", "x".repeat(65_500)),
            1,
            &["dropped"],
        );
    }
    let report = edit(&world, "replace WORLD b:pick=c:pick a:bin=c:bin b:pikc=c:pick --items", 0);
    let warning = r#""b:pikc" matched nothing; the nearest name is "b:pick""#;
    assert_eq!(report["warnings"], serde_json::json!([{ "message": warning }]));
}

#[test]
fn a_block_whose_stacks_and_param2_change_counts_once() {
    let (world, before) = chest_world(&[BOOK]);
    let report =
        edit(&world, "replace WORLD a:book=a:book --param2 9 --items --clear-item-metadata", 0);
    let mut expected = chest_world(&["a:book 1 7"]).1;
    expected.get_mut(&[0; 3]).unwrap().param2[2] = 9;
    assert_eq!(report["blocks_changed"], assert_blocks(&world, &before, &expected));

    edit(&world, "replace WORLD *=* --param2 4 --area 0,0,0:1,0,0", 0);
    edit(&world, "replace WORLD *=a:sand --area 1,0,0:2,0,0", 0);
    let block = &world.blocks()[&[0; 3]];
    let cells = [0, 1, 2, 3].map(|cell| (block.node(cell), block.param2[cell]));
    assert_eq!(cells, [("a:chest", 4), ("a:sand", 4), ("a:sand", 9), ("a:chest", 0)]);
}
