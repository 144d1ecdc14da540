//! `copy --rotate` and `--mirror` in a Luanti world.

use serde_json::json;
use voxherd_tests::block::{Metadata, index};
use voxherd_tests::cells::between;
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Cells, Pos, Table, World};

use crate::schematics::kit::{flags, landed, plus, turns};
use crate::undo::kit::{job, with_chest};
use crate::upkeep::kit::{command, entity, refuse};

const NODES: [(&str, usize); 7] = [
    ("air", 1),
    ("default:stone", 256),
    ("stairs:stair_wood", 24),
    ("stairs:stair_outer_wood", 24),
    ("default:torch_wall", 6),
    ("doors:door_wood_a", 4),
    ("doors:door_wood_d", 4),
];

/// Noise in the blocks from -1,0,-1 to 0,0,0, with a chest, a timer and an object; and air around.
fn build() -> World {
    let random = &mut Random::new(3);
    let block = |at: Pos| {
        let mut block = Block::filled(29, "air");
        block.names = (0..).zip(NODES.map(|node| node.0.to_owned())).collect();
        for cell in (0..4096).filter(|_| at[0] <= 0 && at[2] <= 0) {
            let id = random.below(NODES.len());
            (block.ids[cell], block.param2[cell]) = (id as u16, random.below(NODES[id].1) as u8);
        }
        if at == [0; 3] {
            block = with_chest(block, [1, 2, 3], &["a:gold 7"]);
            block.timers.push((index([2, 2, 3]) as u16, [5000, 1250]));
            block.objects = vec![entity([3, 2, 1], "a:cow", "moo")];
        }
        (at, block)
    };
    World::new(Table::Pos, between([-1, 0, -1], [2, 0, 2]).map(block).collect::<Vec<_>>())
}

fn part(cells: &Cells, min: Pos, max: Pos) -> Vec<String> {
    between(min, max).map(|at| format!("{:?}", cells[&at])).collect()
}

#[test]
fn each_cell_lands_where_it_should_with_its_metadata_its_timer_and_its_object() {
    let (min, size) = ([-7, 1, -3], [19, 4, 9]);
    for turn in turns() {
        let world = build();
        let before = world.cells();
        let report = job(
            &world,
            &format!("copy WORLD --area -7,1,-3:11,4,5 --offset 20,7,9 --objects{}", flags(turn)),
        );
        assert_eq!(report["cells_copied"], 19 * 4 * 9);
        assert_eq!(
            report["warnings"].to_string().contains("rotated: a:chest"),
            turn != (None, 0),
            "{report}"
        );
        let after = world.cells();
        let lands = |at: Pos| plus(landed(plus(at, min.map(|part| -part)), size, turn), [13, 8, 6]);
        for at in between(min, [11, 4, 5]) {
            let [old, new] = [&before[&at], &after[&lands(at)]];
            assert_eq!(
                (&old.node[..3], &old.metadata, old.timer),
                (&new.node[..3], &new.metadata, new.timer),
                "{turn:?}"
            );
            assert!(&*old.node != "default:stone" || old.param2 == new.param2);
        }
        let cows = command(&world, "find WORLD a:cow --objects --area -99,6,-99:99,99,99").json();
        assert_eq!(cows["found"][0]["cell"], json!(lands([3, 2, 1])), "{turn:?}");
    }
}

#[test]
fn four_rotations_or_two_mirrorings_give_the_first_build_back() {
    for (turn, times) in [
        ("--rotate 90", 4),
        ("--rotate 270", 4),
        ("--mirror x", 2),
        ("--mirror z", 2),
        ("--mirror x --rotate 90", 2),
    ] {
        let world = build();
        let look = || {
            let objects =
                Vec::from_iter(world.blocks().into_values().flat_map(|block| block.objects));
            (part(&world.cells(), [-9, 0, -9], [9, 5, 9]), objects)
        };
        let first = look();
        for time in 1..=times {
            job(&world, &format!("copy WORLD --area -6,0,-5:7,4,8 --objects {turn}"));
            assert_eq!(look() == first, time == times, "{turn}, {time} times");
        }
    }
}

#[test]
fn a_mirrored_door_has_its_hinges_on_the_other_side_and_a_corner_stair_its_corner() {
    let mut block = Block::filled(29, "air");
    let row = [
        ("doors:door_wood_c", 1),
        ("stairs:stair_outer_wood", 0),
        ("stairs:stair_wood", 1),
        ("default:torch_wall", 2),
    ];
    for ((node, param2), z) in row.into_iter().zip(0..) {
        block = block.with([0, 0, z], node);
        block.param2[index([0, 0, z])] = param2;
    }
    block.metadata.push((0, Metadata::chest(&[])));
    let world = World::new(Table::Pos, [([0; 3], block)]);
    job(&world, "set-metadata WORLD state=1 doors:* --add");
    assert_eq!(job(&world, "copy WORLD --area 0,0,0:0,0,3 --mirror x")["warnings"], json!([]));
    let cells = world.cells();
    let found = [0, 1, 2, 3].map(|z| (&*cells[&[0, 0, z]].node, cells[&[0, 0, z]].param2));
    assert_eq!(found, [("doors:door_wood_d", 3), (row[1].0, 1), (row[2].0, 3), (row[3].0, 3)]);
    let fields = command(&world, "show WORLD 0,0,0").json()["fields"].take();
    assert!(
        fields
            .as_array()
            .unwrap()
            .iter()
            .any(|field| field["name"] == "state" && field["value"] == "3")
    );
}

#[test]
fn definitions_that_do_not_tell_how_nodes_face_are_said_to() {
    let world = build();
    std::fs::write(world.path().join("voxherd-nodes.toml"), "[nodes]\n'stairs:stair_wood' = {}")
        .unwrap();
    let report = job(&world, "copy WORLD --area 0,0,0:9,0,9 --rotate 90");
    assert!(report["warnings"].to_string().contains("stairs:stair_wood"));
    refuse(&world, "copy WORLD --area 0,0,0:9,0,9 --invert --rotate 90", 2, &["--invert"]);
    refuse(
        &world,
        "copy WORLD --area 0,0,0:9,0,9 --offset 31000,0,0 --rotate 90",
        1,
        &["outside a Luanti map"],
    );
}
