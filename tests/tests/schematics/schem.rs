//! Sponge schematics, and copies that begin in Minecraft.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;

use serde_json::json;
use voxherd_tests::cells::between;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Pos, World, sample, voxherd};

use crate::minecraft::kit::{Save, chest, floor, found, played, set_tag, turned};
use crate::minecraft::other_readers::npm_reader;
use crate::minecraft::parser::chunks;
use crate::minecraft::upkeep::{all_stored, village};
use crate::minecraft::writer::{Era, Nbt};
use crate::schematics::kit::{filled, flags, landed, plus, turns};
use crate::undo::kit::job;
use crate::upkeep::kit::command;

const AREA: &str = "13,3,14:19,5,17";
const CHEST: Pos = [17, 4, 15];

/// A floor with 200 kinds of block above it, some that face a way, and a chest.
pub fn house() -> Save {
    let mut build = floor([4, 3]);
    for (at, note) in between([0, 6, 0], [19, 6, 9]).zip(0..) {
        build.set(at, &format!("note_block[note={note}]"));
    }
    let blocks = [
        "oak_stairs[facing=north,half=top,shape=inner_left]",
        "oak_log[axis=x]",
        "oak_sign[rotation=1]",
        "rail[shape=south_east]",
        "oak_fence[east=false,north=true,south=false,west=true]",
        "oak_door[facing=east,hinge=left]",
    ];
    for (block, x) in blocks.iter().zip(13..) {
        build.set([x, 5, 14], block);
    }
    let mut land = played(build.set(CHEST, "chest[facing=south]"), Era::Modern);
    set_tag(&mut land, [1, 0], "block_entities", Nbt::List(vec![chest(CHEST, "diamond", 9)]));
    Save::of(&land)
}

fn save(world: &Save, name: &str, area: &str, more: &[&str]) -> World {
    let file = world.beside(name);
    voxherd!("convert", world.path(), file.path(), "--to", "schem", "--area", area)
        .args(more)
        .json();
    file
}

fn nbt(file: &World) -> Nbt {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&fs::read(file.path()).unwrap()[..])
        .read_to_end(&mut plain)
        .unwrap();
    Nbt::decode(&plain)
}

#[test]
fn saving_and_pasting_gives_the_same_blocks_and_block_entities_in_both_versions() {
    for (version, key) in [("2", "BlockEntities"), ("3", "Schematic/Blocks/BlockEntities")] {
        let source = house();
        let file = save(&source, "a.schem", "0,3,0:19,6,17", &["--schem-version", version]);
        assert_eq!(nbt(&file).list(key)[0].get("Pos"), Some(&Nbt::Ints(vec![17, 1, 15])));
        let world = village(Era::Modern);
        let report = job(
            world.world(),
            &format!("copy WORLD --from {} --offset -29,14,-2", file.path().display()),
        );
        // The first two rows fall outside the world.
        assert_eq!(report["cells_copied"], 20 * 4 * 16);
        let [warning] = &report["warnings"].as_array().unwrap()[..] else { panic!("{report}") };
        assert!(warning["message"].as_str().unwrap().contains("nothing was copied into"));
        let expected = found(source.path(), &["--area", "0,3,2:19,6,17"])
            .into_iter()
            .map(|(at, block)| (plus(at, [-29, 11, -2]), block));
        assert_eq!(
            found(world.path(), &["--area", "-99,9,-99:99,99,99"]),
            BTreeMap::from_iter(expected)
        );
        assert_eq!(
            chunks(&world.path().join("region"))[&[-1, 0]].block_entities(),
            [chest([-12, 15, 13], "diamond", 9)]
        );
    }
}

#[test]
fn blocks_turn_with_their_cells_and_four_rotations_give_them_back() {
    let file = save(&house(), "a.schem", AREA, &[]);
    let before = found(file.path(), &[]);
    for turn in turns() {
        let world = village(Era::Modern);
        job(
            world.world(),
            &format!("copy WORLD --from {} --offset -3,20,1{}", file.path().display(), flags(turn)),
        );
        let after = found(world.path(), &["--area", "-99,9,-99:99,99,99"]);
        // North is -z, so z counts from the other end.
        let depth = if turn.1 % 2 == 0 { 4 } else { 7 };
        let lands = |[x, y, z]: Pos| {
            let [x, y, z] = landed([x, y, 3 - z], [7, 3, 4], turn);
            [x - 3, y + 20, depth - z]
        };
        assert!(
            before.len() == after.len()
                && before.iter().all(|(&at, block)| after[&lands(at)][..4] == block[..4]),
            "{turn:?}"
        );
        let row = (0..6)
            .map(|x| after[&lands([x, 2, 0])].split(['[', ']']).nth(1).unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ");
        let expected = match turn {
            (None, 1) => {
                "facing=east,half=top,shape=inner_left axis=z rotation=5 shape=south_west east=true,north=true,south=false,west=false facing=south,hinge=left"
            }
            (Some('x'), 0) => {
                "facing=north,half=top,shape=inner_right axis=x rotation=15 shape=south_west east=true,north=true,south=false,west=false facing=west,hinge=right"
            }
            (Some('z'), 0) => {
                "facing=south,half=top,shape=inner_right axis=x rotation=7 shape=north_east east=false,north=false,south=true,west=true facing=east,hinge=right"
            }
            _ => continue,
        };
        assert_eq!(row, expected);
    }
    for (turn, times) in [("--rotate 90", 4), ("--mirror z", 2)] {
        let world = house();
        let look = || {
            (
                found(world.path(), &[]),
                chunks(&world.path().join("region"))[&[1, 0]].block_entities().to_vec(),
            )
        };
        let first = look();
        for time in 1..=times {
            job(world.world(), &format!("copy WORLD --area 12,3,12:19,5,19 {turn}"));
            assert_eq!(look() == first, time == times, "{turn}, {time} times");
        }
    }
}

#[test]
fn a_copy_into_luanti_is_what_a_conversion_gives() {
    let source = house();
    let (converted, _) = source.to_luanti("converted", &[]);
    let expected = converted.cells();
    let file = save(&source, "a.schem", AREA, &[]);
    let from_world = format!("{} --area {AREA} --offset -20,60,20", source.path().display());
    for from in [from_world, format!("{} --offset -7,-1,2", file.path().display())] {
        let world = filled("default:clay");
        let report = job(&world, &format!("copy WORLD --from {from}"));
        assert_eq!(report["cells_changed"], 7 * 3 * 4);
        let cells = world.cells();
        for at in between([13, 3, 14], [19, 5, 17]).map(turned) {
            let [old, new] = [&expected[&at], &cells[&plus(at, [-20, 60, 20])]];
            assert_eq!(
                (&old.node, old.param2, &old.metadata),
                (&new.node, new.param2, &new.metadata),
                "{from}"
            );
        }
    }
    let notes = job(
        &filled("air"),
        &format!(
            "copy WORLD --from {} --area 0,6,0:2,6,0 --offset 0,60,0",
            source.path().display()
        ),
    );
    assert_eq!(notes["unmapped"], json!({ "minecraft:note_block": 3 }));
}

#[test]
fn an_edit_keeps_the_other_tags_and_drops_the_entity_of_a_block_that_goes() {
    let file = save(&house(), "a.schem", AREA, &[]);
    let before = nbt(&file);
    assert_eq!(command(&file, "show WORLD 4,1,1").json()["inventory"][0]["count"], 9);
    assert_eq!(
        job(&file, "replace WORLD minecraft:chest=minecraft:dirt *_log=air")["cells_changed"],
        2
    );
    let after = nbt(&file);
    assert!(after.list("Schematic/Blocks/BlockEntities").is_empty());
    assert_eq!(after.get("Schematic/DataVersion"), Some(&Nbt::Int(3955)));
    job(&file, "undo WORLD");
    assert_eq!(nbt(&file), before);
}

#[test]
fn a_part_of_a_minecraft_world_has_its_chunks_as_they_were() {
    let source = village(Era::Modern);
    source.add("DIM1/region", &played(&floor([1, 1]), Era::Modern));
    let part = source.beside("part");
    voxherd!("convert", source.path(), part.path(), "--to", "minecraft", "--area", "3,0,0:20,0,0")
        .json();
    let mut expected = all_stored(source.world());
    expected.iter_mut().for_each(|chunks| chunks.retain(|at, _| (0..2).contains(&at[0])));
    assert!(all_stored(&part) == expected);
    let files = Snapshot::of(part.path());
    assert_eq!(
        files.names(),
        [
            "entities",
            "entities/r.0.0.mca",
            "level.dat",
            "poi",
            "poi/r.0.0.mca",
            "region",
            "region/r.0.0.mca"
        ]
    );
}

/// What `schem.js` prints, for the blocks that `find` gives.
fn assert_other_reader_agrees(file: &World) {
    let theirs = npm_reader("schem.js", &[file.path().as_ref()]);
    let [width, _, length] = [0, 1, 2].map(|axis| theirs["size"][axis].as_i64().unwrap() as i32);
    let mut ours = BTreeMap::<String, [i32; 2]>::new();
    for ([x, y, z], block) in found(file.path(), &[]) {
        let [count, sum] =
            ours.entry(format!("minecraft:{}", block.split('[').next().unwrap())).or_default();
        *count += 1;
        *sum += (y * length + z) * width + x;
    }
    let mut blocks = theirs["blocks"].as_object().unwrap().clone();
    blocks.remove("minecraft:air");
    assert_eq!(json!(blocks), json!(ours));
}

#[test]
#[ignore = "needs the readers from npm"]
fn a_reader_that_we_did_not_write_opens_both_versions() {
    for version in ["2", "3"] {
        assert_other_reader_agrees(&save(
            &house(),
            "a.schem",
            "0,3,0:19,6,17",
            &["--schem-version", version],
        ));
    }
}

#[test]
#[ignore = "needs the samples"]
fn an_edited_sample_keeps_its_version_and_its_other_tags() {
    for name in ["v1", "v2_large_palette", "v3"] {
        let scratch = World::without_map();
        let [old, new] = ["old.schem", "new.schem"].map(|name| scratch.beside(name));
        fs::copy(sample(&format!("schematics/{name}.schem")), old.path()).unwrap();
        voxherd!("replace", old.path(), "minecraft:birch_planks=minecraft:tnt", "-o", new.path())
            .json();
        assert_other_reader_agrees(&new);
        assert_eq!(voxherd!("diff", old.path(), new.path()).json()["metadata_changed"], 0);
        let [old, new] = [old, new]
            .map(|file| nbt(&file))
            .map(|root| root.get("Schematic").unwrap_or(&root).clone());
        assert!(
            ["Metadata", "Offset", "DataVersion", "Entities"]
                .iter()
                .all(|key| old.get(key) == new.get(key))
        );
    }
}

#[test]
fn a_default_state_turns_too_and_find_points_to_its_states() {
    let world = Save::of(&played(floor([1, 1]).set([0, 4, 0], "oak_stairs"), Era::ShortPalette));
    job(world.world(), "copy WORLD --area 0,4,0:0,4,0 --rotate 90");
    assert_eq!(found(world.path(), &[])[&[0, 4, 0]], "oak_stairs[facing=east]");
    command(world.world(), "find WORLD minecraft:oak_stairs")
        .run()
        .exits(0)
        .complains(&["minecraft:oak_stairs*"]);
    let file = save(&world, "a.schem", "0,3,0:1,4,1", &[]);
    command(&file, "replace WORLD minecraft:stone=minecraft:nonsense --dry-run --strict")
        .run()
        .exits(1)
        .complains(&["into air"]);
}

#[test]
fn the_commands_that_only_read_take_a_schematic() {
    let source = house();
    let file = source.beside("house.schem");
    voxherd!("convert", source.path(), file.path(), "--to", "schem", "--area", AREA).json();
    let mut in_world = voxherd!("count", source.path(), "--area", AREA).json();
    // A Minecraft world's count leaves out its air.
    in_world["nodes"]["air"] = (7 * 3 * 4 - 35).into();
    assert_eq!(voxherd!("count", file.path()).json()["nodes"], in_world["nodes"]);
    assert_eq!(voxherd!("check", file.path()).json()["damaged_count"], 0);
    voxherd!("info", file.path()).run().exits(0).says(&["schem"]);
    let picture = source.beside("house.png");
    voxherd!("render", file.path(), "-o", picture.path()).run().exits(0).says(&["7 x 4 pixels"]);
}
