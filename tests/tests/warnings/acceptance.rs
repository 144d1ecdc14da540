//! A block is damaged if every Luanti from 5.6 on refuses it, and unsupported if only some do.

use std::collections::BTreeMap;

use voxherd_tests::block::{Metadata, Part};
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::server::Server;
use voxherd_tests::{Block, Table, World, voxherd};

const SOUND: Option<&str> = None;
const DAMAGED: Option<&str> = Some("damaged");
const UNSUPPORTED: Option<&str> = Some("unsupported");

fn chest(version: u8) -> Block {
    let mut block = Block::filled(version, "default:stone").with([1, 0, 0], "default:chest");
    block.metadata.push((1, Metadata::chest(&["default:diamond 99"])));
    block.timers.push((1, [1000, 10]));
    block
}

fn with_list(version: u8, lines: &str) -> Vec<u8> {
    let mut block = chest(version);
    block.metadata[0].1.inventory = format!("{lines}\nEndInventoryList\nEndInventory\n").into();
    block.encode()
}

fn tampered(version: u8, part: Part, change: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
    chest(version).encode_tampered(|this, bytes| {
        if this == part {
            change(bytes);
        }
    })
}

fn with_narrow_ids(version: u8) -> Vec<u8> {
    chest(version).encode_tampered(|part, bytes| match part {
        Part::Widths => bytes[0] = 1,
        Part::Nodes => drop(bytes.drain(..4096)),
        _ => {}
    })
}

/// Blobs, each with the kind that `check` must give it.
fn cases() -> Vec<(Vec<u8>, Option<&'static str>)> {
    let mut cases = Vec::new();
    for (lines, kind) in [
        ("List main 3\nWidth 0\nItem default:dirt", SOUND),
        ("List main +1 more\nWidth -3x\nNonsense\nEmpty\nKeep\nKeep", SOUND),
        ("List main 1\nItem \"default:dirt\" 1 0 \"\\u0001a\\u0002\\\"\\u0003\"", SOUND),
        ("List main 2\nItem default:dirt 1  \"open\nItem craft \"open", SOUND),
        ("List main 2\nItem MaterialItem2 4095 1\nItem", SOUND),
        ("List main 1\nItem default:dirt\nEmpty", DAMAGED),
        ("List main 1\nEmpty\nItem default:dirt", DAMAGED),
        ("List main 1\nKeep\nEmpty", DAMAGED),
        ("List main 1\nWidth wide", DAMAGED),
        ("List main 1\nWidth", DAMAGED),
        ("List main 1\nWidth 4294967296", DAMAGED),
        ("List main 1\nItem \"default:dirt", DAMAGED),
        ("List main 1\nItem \"default:dirt\"x", DAMAGED),
        ("List main 1\nItem default:dirt 1 0 \"open\\\"", DAMAGED),
        ("List main 1\nItem default:dirt 1 0 \"\\u001\"", DAMAGED),
        ("List main 1\nItem MBOItem 1", DAMAGED),
        ("List main 1\nItem MaterialItem 4096 1", DAMAGED),
    ] {
        cases.push((with_list(29, lines), kind));
        // In an older block, Luanti drops the metadata and plays the nodes.
        cases.push((with_list(28, lines), kind.and(UNSUPPORTED)));
    }
    for version in [28, 29] {
        let mut twice = chest(version);
        twice.metadata.push(twice.metadata[0].clone());
        let mut unnamed = chest(version);
        unnamed.ids[4095] = 7;
        let unnamed_and_cut = unnamed.encode_tampered(|part, bytes| {
            bytes.truncate(if part == Part::Timers { 0 } else { usize::MAX });
        });
        cases.extend([
            (twice.encode(), if version == 29 { DAMAGED } else { UNSUPPORTED }),
            (unnamed.encode(), UNSUPPORTED),
            (unnamed_and_cut, DAMAGED),
            (with_narrow_ids(version), UNSUPPORTED),
            (tampered(version, Part::Timers, |bytes| bytes.truncate(1)), UNSUPPORTED),
            (tampered(version, Part::Timers, |bytes| bytes[2] = 9), UNSUPPORTED),
            (tampered(version, Part::Timers, |bytes| bytes[0] = 11), DAMAGED),
            (tampered(version, Part::Metadata, |bytes| bytes[5] = 0x80), UNSUPPORTED),
            (tampered(version, Part::Names, |bytes| bytes[0] = 1), DAMAGED),
            (tampered(version, Part::Objects, |bytes| bytes[2] = 1), DAMAGED),
            (tampered(version, Part::Objects, |bytes| bytes[0] = 9), SOUND),
            (tampered(version, Part::Widths, |bytes| bytes[0] = 3), DAMAGED),
        ]);
    }
    cases.push((tampered(28, Part::Nodes, |bytes| bytes.push(0)), UNSUPPORTED));
    cases
}

fn world_of(cases: &[(Vec<u8>, Option<&str>)]) -> World {
    let rows = (0..).zip(cases).map(|(x, case)| ([x, 0, 0], Some(case.0.clone())));
    World::of_blobs(Table::Pos, rows)
}

#[test]
fn check_gives_each_block_its_kind_and_deletes_only_the_damaged() {
    let mut cases = cases();
    // These would end the server's process, or take all of its memory.
    cases.push((with_list(29, "List main 0\nEmpty"), DAMAGED));
    cases.push((with_list(29, "List main 4000000000\nEmpty"), UNSUPPORTED));
    cases.push((with_list(29, "List main\nEmpty"), UNSUPPORTED));
    let world = world_of(&cases);
    let kinds = (0..).zip(&cases).filter_map(|(x, case)| Some(([x, 0, 0], case.1?.to_owned())));
    let kinds = BTreeMap::from_iter(kinds);
    assert_eq!(damaged(&voxherd!("check", world.path(), "--json").run().exits(3).json()), kinds);

    let mut kept = world.blobs();
    kept.retain(|at, _| kinds.get(at).map(String::as_str) != DAMAGED);
    voxherd!("check", world.path(), "--delete-damaged", "--in-place").run().exits(3);
    assert!(world.blobs() == kept);
}

/// Of the versions from 5.6 on, those up to 5.14 accept the most.
#[test]
#[ignore = "needs minetest-server"]
fn the_server_refuses_just_the_damaged_blocks() {
    let cases = cases();
    let script = format!(
        "minetest.settings:set('ignore_world_load_errors', 'true')
        local loaded = {{}}
        for x = 0, {} do
          local cell = {{x = 16 * x, y = 0, z = 0}}
          minetest.load_area(cell)
          loaded[x + 1] = minetest.get_node(cell).name ~= 'ignore'
        end
        answer(loaded)",
        cases.len() - 1
    );
    let loaded = Server::start(&world_of(&cases), &script).answer();
    for (nth, (_, kind)) in cases.iter().enumerate() {
        assert_eq!(loaded[nth], *kind != DAMAGED, "case {nth}");
    }
}
