//! Saving, reading, editing and pasting an `.mts`, and cutting a part out of a Luanti world.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use voxherd_tests::cells::{between, census};
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{Table, World, sample, voxherd};

use crate::schematics::kit::{filled, mts, plus};
use crate::undo::kit::{job, yard};
use crate::upkeep::kit::{command, entity, random_blocks};

fn paste(world: &World, file: &[u8], flags: &str) -> Value {
    let path = world.file("a.mts", file);
    job(world, &format!("copy WORLD --from {} {flags}", path.display()))
}

#[test]
#[ignore = "needs the samples"]
fn the_samples_have_their_sizes_and_their_cells() {
    let answers: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(sample("schematics/expected.json")).unwrap()).unwrap();
    assert_eq!(answers.len(), 5);
    for (name, answer) in answers {
        let file = sample(&format!("schematics/{name}"));
        let mut counts = BTreeMap::<String, u64>::new();
        for (node, cells) in nodes(&voxherd!("count", file).json()) {
            let block = if node == "air" && name.ends_with("schem") {
                "minecraft:air"
            } else {
                node.split('[').next().unwrap()
            };
            *counts.entry(block.to_owned()).or_default() += cells;
        }
        assert_eq!(counts, nodes(&answer), "{name}");
        let last = answer["size"].as_array().unwrap().iter().map(|side| side.as_i64().unwrap() - 1);
        assert_eq!(
            voxherd!("info", file).json()["max_cell"],
            json!(Vec::from_iter(last)),
            "{name}"
        );
        let world = filled("air");
        let report =
            job(&world, &format!("copy WORLD --from {} --offset -9,-16,-9", file.display()));
        let never = answer["never_placed"].as_u64().unwrap_or(0);
        assert!(
            report["cells_copied"].as_u64().unwrap() <= counts.values().sum::<u64>() - never,
            "{name}"
        );
        assert!(report["cells_changed"].as_u64() > Some(200), "{name}");
    }
}

#[test]
fn saving_and_pasting_gives_the_same_cells_anywhere() {
    for (seed, offset) in (0..).zip([[-31, -15, -17], [0; 3], [-5, -9, 3]]) {
        let source =
            World::new(Table::Pos, random_blocks(&mut Random::new(seed), [-2, -1, -1], [0, 0, 1]));
        let file = source.beside("part.mts");
        let [min, max] = [[-19, -3, -2], [4, 9, 17]];
        voxherd!(
            "convert",
            source.path(),
            file.path(),
            "--to",
            "mts",
            "--area",
            "-19,-3,-2:4,9,17"
        )
        .json();
        let world = filled("a:clay");
        paste(
            &world,
            &fs::read(file.path()).unwrap(),
            &format!("--offset {},{},{}", offset[0], offset[1], offset[2]),
        );
        let old = source.cells();
        let mut expected =
            BTreeMap::from_iter(world.cells().into_keys().map(|at| (at, ("a:clay".into(), 0))));
        for at in between(min, max) {
            if let Some(cell) = old.get(&at).filter(|cell| &*cell.node != "ignore") {
                expected.insert(
                    plus(plus(at, min.map(|part| -part)), offset),
                    (cell.node.clone(), cell.param2),
                );
            }
        }
        assert!(
            world.cells().into_iter().all(|(at, cell)| expected[&at] == (cell.node, cell.param2))
        );
    }
}

#[test]
fn saving_lists_what_the_file_cannot_hold() {
    let mut block = yard();
    block.timers.push((0, [1000, 0]));
    block.objects = vec![entity([2, 9, 2], "a:cow", ""), entity([12, 9, 2], "a:cow", "")];
    let world = World::new(Table::Pos, [([0; 3], block)]);
    let report = voxherd!(
        "convert",
        world.path(),
        world.beside("a.mts").path(),
        "--to",
        "mts",
        "--area",
        "-1,0,0:5,9,5"
    )
    .json();
    assert_eq!(
        report["left_out"],
        json!({ "entities": 1, "metadata": 1, "stacks": 2, "timers": 1 })
    );
    assert!(report["warnings"].to_string().contains("has air: 60"));
    voxherd!("convert", world.path(), world.beside("b.mts").path(), "--to", "mts")
        .run()
        .exits(2)
        .complains(&["--area"]);
}

#[test]
fn a_cell_goes_only_into_air_unless_it_is_forced_and_one_with_no_chance_never_does() {
    let file = mts(4, [3, 1, 1], &[127], &["a:gold"], &[(0, 127, 1), (0, 255, 2), (0, 128, 3)]);
    for (ground, flags, expected) in
        [("air", "", [1, 2, 0]), ("a:clay", "", [0, 2, 0]), ("a:clay", "--only-over *", [1, 2, 0])]
    {
        let world = filled(ground);
        paste(&world, &file, flags);
        let cells = world.cells();
        assert_eq!([0, 1, 2].map(|x| cells[&[x, 0, 0]].param2), expected, "{ground} {flags}");
    }
}

#[test]
fn chances_follow_the_seed_and_a_layer_that_is_left_out_lets_the_others_down() {
    let cells = Vec::from_iter(
        (0..2700).map(|i: u16| (i / 30 % 3, [32, 127, 127][usize::from(i / 30 % 3)], 0)),
    );
    let file = mts(4, [30, 3, 30], &[127, 0, 127], &["a:low", "a:middle", "a:top"], &cells);
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let world = filled("air");
        paste(&world, &file, &format!("--seed {seed}"));
        world.cells()
    });
    assert!(first == again && first != other);
    let counts = census(first.values());
    assert!(
        (170..270).contains(&counts["a:low"]) && !counts.contains_key("a:middle"),
        "{counts:?}"
    );
    assert_eq!([&*first[&[7, 1, 7]].node, &*first[&[7, 2, 7]].node], ["a:top", "air"]);
}

#[test]
fn older_versions_have_their_own_chances() {
    let names = ["ignore", "a:gold"];
    for (version, layers, chance, placed) in
        [(1, &[][..], 0, 2), (2, &[], 0, 1), (2, &[], 255, 3), (3, &[255], 255, 3)]
    {
        let file =
            mts(version, [3, 1, 1], layers, &names, &[(0, chance, 0), (1, chance, 0), (1, 255, 0)]);
        assert_eq!(paste(&filled("air"), &file, "")["cells_copied"], placed, "{version}");
    }
}

#[test]
fn it_is_a_small_world_whose_edits_keep_its_chances() {
    let scratch = World::without_map();
    let cells = |node| {
        Vec::from_iter((0..17).map(|x| (if x == 16 { node } else { 0 }, 100 + x as u8, x as u8)))
    };
    let old = mts(4, [17, 1, 1], &[99], &["air", "default:dirt"], &cells(1));
    let [before, file] = ["before.mts", "a.mts"].map(|name| {
        scratch.file(name, &old);
        scratch.beside(name)
    });
    assert_eq!(
        command(&file, "check WORLD").json()["nodes"],
        json!({ "air": 16, "default:dirt": 1 })
    );
    assert_eq!(command(&file, "find WORLD *:*").run().exits(0).stdout, "16,0,0 default:dirt\n");
    assert_eq!(
        command(&file, "render WORLD -o").arg(scratch.beside("a.png").path()).json()["width"],
        17
    );
    assert_eq!(job(&file, "replace WORLD default:dirt=default:sand")["cells_changed"], 1);
    assert_eq!(voxherd!("diff", before.path(), file.path()).json()["cells_changed"], 1);
    let unpacked = |bytes: &[u8], head: usize| {
        let body = std::io::read_to_string(flate2::read::ZlibDecoder::new(&bytes[head..])).unwrap();
        (bytes[..head].to_vec(), body)
    };
    let expected = mts(4, [17, 1, 1], &[99], &["air", "default:sand"], &cells(1));
    assert_eq!(unpacked(&fs::read(file.path()).unwrap(), 34), unpacked(&expected, 34));
    job(&file, "undo WORLD");
    assert_eq!(unpacked(&fs::read(file.path()).unwrap(), 34), unpacked(&old, 34));
    let part = scratch.beside("part.mts");
    voxherd!("convert", file.path(), part.path(), "--to", "mts", "--area", "15,0,0:99,9,9").json();
    let expected = mts(4, [2, 1, 1], &[99], &["air", "default:dirt"], &cells(1)[15..]);
    assert_eq!(unpacked(&fs::read(part.path()).unwrap(), 34), unpacked(&expected, 34));
}

#[test]
fn a_part_is_cut_out_of_a_luanti_world_or_a_store_with_all_that_it_holds() {
    let world = World::new(Table::Pos, (-3..3).map(|x| ([x, 0, 0], yard())));
    let store = world.beside("store");
    voxherd!("convert", world.path(), store.path(), "--to", "store").json();
    let [part, store_part] = ["part", "store_part"].map(|name| world.beside(name));
    for (from, to, kind) in [(&world, &part, "luanti"), (&store, &store_part, "store")] {
        assert_eq!(
            voxherd!("convert", from.path(), to.path(), "--to", kind, "--area", "-1,0,0:1,1,1")
                .json()["blocks"],
            2
        );
        assert_eq!(
            command(to, "count WORLD --items").json()["items"],
            json!({ "a:gold": 14, "a:stone": 10 })
        );
    }
    let whole = world.cells();
    assert!(part.cells().iter().all(|(at, cell)| whole[at] == *cell));
}
