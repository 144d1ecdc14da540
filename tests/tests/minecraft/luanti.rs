//! A conversion to Luanti: its cells, light, mapchunks and report.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;

use serde_json::json;
use voxherd_tests::block::NOT_GENERATED;
use voxherd_tests::cells::between;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, levels, nodes};
use voxherd_tests::{Cell, Pos, World, voxherd};

use crate::minecraft::kit::{Build, Chunks, Save, entity, set_tag, stack, stone_chunk, turned};
use crate::minecraft::writer::{Era, Nbt, compound, text};

/// Each block, its node, whether light and sunlight pass through that, and the light that it gives.
const BLOCKS: [(&str, &str, bool, bool, u8); 6] = [
    ("air", "air", true, true, 0),
    ("stone", "default:stone", false, false, 0),
    ("water[level=0]", "default:water_source", true, false, 0),
    ("glass", "default:glass", true, true, 0),
    ("torch", "default:torch", true, true, 12),
    ("lava[level=0]", "default:lava_source", true, false, 13),
];

/// Roofs, pools and lamps over the corner where four mapchunks, units and regions meet.
fn caves() -> Build {
    let (mut random, mut build) = (Random::new(3), Build::default());
    build.fill([-60, 28, -10], [-5, 28, 60], "stone").fill([-56, 40, -4], [-8, 40, 50], "stone");
    for _ in 0..200 {
        let at = [
            -60 + random.below(55) as i32,
            29 + random.below(14) as i32,
            -10 + random.below(70) as i32,
        ];
        let (block, .., light) = random.pick(&BLOCKS);
        if light == 0 || random.one_in(6) {
            build.fill(
                at,
                at.map(|part| part + if light > 0 { 0 } else { random.below(5) as i32 }),
                block,
            );
        }
    }
    build
}

fn field(cell: &Cell, key: &str) -> Option<String> {
    let mut fields = cell.metadata.iter().flat_map(|metadata| &metadata.fields);
    fields
        .find(|field| field.0 == key.as_bytes())
        .map(|field| String::from_utf8(field.1.clone()).unwrap())
}

fn slots(cell: &Cell) -> Vec<String> {
    let inventory = String::from_utf8(cell.metadata.clone().unwrap().inventory).unwrap();
    let slots = inventory.lines().filter(|line| line.starts_with("Item") || *line == "Empty");
    slots.map(|line| line.strip_prefix("Item ").unwrap_or("").to_owned()).collect()
}

fn spawn(world: &World) -> String {
    let script = fs::read_to_string(world.path().join("worldmods/voxherd_spawn/init.lua")).unwrap();
    script.lines().next().unwrap().replace("local spawn = ", "")
}

#[test]
fn every_cell_has_its_node_and_the_light_of_a_plain_flood_fill() {
    let build = caves();
    let (world, report) = Save::of(&build.chunks(Era::Modern)).to_luanti("out", &[]);
    let turned_build =
        BTreeMap::from_iter(build.0.iter().map(|(&cell, block)| (turned(cell), block)));
    let ([min, max], mut kinds) = ([[-64, -44, -70], [4, -12, 14]], BTreeMap::new());
    for cell in between(min, max) {
        let block = turned_build.get(&cell).map_or("air", |block| block);
        kinds.insert(cell, BLOCKS.into_iter().find(|kind| kind.0 == block).unwrap());
    }
    let flood = |is_day: bool| {
        let mut light = BTreeMap::from_iter(kinds.iter().map(|(&cell, kind)| (cell, kind.4)));
        for [x, _, z] in between(min, [max[0], min[1], max[2]]).filter(|_| is_day) {
            let shaft = (min[1]..=max[1]).rev().map(|y| [x, y, z]).take_while(|cell| kinds[cell].3);
            light.extend(shaft.map(|cell| (cell, 15)));
        }
        let mut open = VecDeque::from_iter(light.iter().filter(|lit| *lit.1 > 1).map(|lit| *lit.0));
        while let Some(cell) = open.pop_front() {
            let level = light[&cell].saturating_sub(1);
            for side in 0..6 {
                let mut next = cell;
                next[side / 2] += [-1, 1][side % 2];
                if kinds.get(&next).is_some_and(|kind| kind.2) && light[&next] < level {
                    light.insert(next, level);
                    open.push_back(next);
                }
            }
        }
        light
    };
    let (day, night, blocks) = (flood(true), flood(false), world.blocks());
    let mut seen = BTreeSet::new();
    for (cell, kind) in &kinds {
        let Some(block) = blocks.get(&cell.map(|part| part >> 4)) else {
            assert_eq!(kind.0, "air");
            continue;
        };
        let index = voxherd_tests::block::index(cell.map(|part| part & 15));
        assert_eq!(
            (block.node(index), block.light[index]),
            (kind.1, day[cell] | night[cell] << 4),
            "{cell:?}"
        );
        seen.insert(block.light[index]);
    }
    assert!(seen.len() > 100, "only {} kinds of light", seen.len());

    let mut mapchunks = BTreeMap::<Pos, u32>::new();
    for (pos, block) in &blocks {
        *mapchunks.entry(pos.map(|part| (part + 2).div_euclid(5))).or_default() += 1;
        assert_eq!((block.version, block.flags & NOT_GENERATED), (29, 0));
    }
    assert_eq!(Vec::from_iter(mapchunks.into_values()), [125; 8]);
    assert_eq!(voxherd!("relight", world.path(), "--dry-run").json()["cells_relit"], 0);
    assert_eq!((&report["blocks"], &report["unmapped"]), (&json!(1000), &json!({})));
}

#[test]
fn the_rows_are_the_same_however_the_work_is_cut() {
    let mut build = caves();
    // So tall that its unit has to be split.
    build
        .set([100, -2000, 100], "stone")
        .set([130, 2000, 100], "glass")
        .set([127, 0, 100], "torch");
    let mut chunks = build.chunks(Era::Modern);
    set_tag(&mut chunks, [-3, 1], "entities", Nbt::List(vec![compound([]); 3]));
    let save = Save::of(&chunks);
    let (world, report) = save.to_luanti("out", &[]);
    assert_eq!(report["left_out"], json!({ "entities": 3 }));
    for ((window, threads), level) in
        [("1", "1"), ("8", "17"), ("2", "2")].into_iter().zip(levels())
    {
        let other = save.beside(level);
        let mut command = voxherd!("convert", save.path(), other.path(), "--to", "luanti");
        let again = command
            .args(["--window", window, "--threads", threads])
            .env("VOXHERD_SIMD", level)
            .json();
        assert!(other.blobs() == world.blobs(), "window {window}");
        assert_eq!(
            (&again["left_out"], &again["sections"]),
            (&report["left_out"], &report["sections"])
        );
    }
}

#[test]
fn chests_keep_their_items_and_signs_their_text_in_every_era() {
    let mut build = Build::default();
    let blocks = [
        "chest[facing=east]",
        "oak_sign",
        "oak_wall_sign",
        "oak_sign",
        "furnace",
        "chest",
        "red_banner",
    ];
    build.0.extend((0..).zip(blocks).map(|(x, block)| ([x, 70, 2], block.to_owned())));
    let mut chunks = build.chunks(Era::Modern);
    let worn = stack(3, "iron_pickaxe", 1).with("components/minecraft:damage", Nbt::Int(9));
    let items = vec![
        stack(0, "diamond", 5),
        stack(26, "spruce_log", 64),
        worn,
        stack(4, "saddle", 2),
        stack(99, "dirt", 1),
    ];
    let lines = |lines: [&str; 4]| Nbt::List(lines.map(text).to_vec());
    let json_lines = lines([
        "\"\"",
        r#"{"text":"Caf","extra":[{"text":"é","bold":true}]}"#,
        "\"§cred\"",
        "\"\"",
    ]);
    let styled = compound([("text", text("b")), ("extra", Nbt::List(vec![text("c")]))]);
    // Java's spelling of U+1F600.
    let smile = compound([("", text(b"\xed\xa0\xbd\xed\xb8\x80 12"))]);
    let entities = vec![
        entity([0, 70, 2]).with("Items", Nbt::List(items)),
        entity([1, 70, 2])
            .with("front_text/messages", json_lines)
            .with("back_text/messages", lines(["12", "[x]", "", ""])),
        entity([2, 70, 2]).with("front_text/messages", Nbt::List(vec![smile, styled])),
        entity([4, 70, 2]).with("Items", Nbt::List(vec![stack(1, "coal", 7)])),
        entity([5, 70, 2]).with("LootTable", text("minecraft:chests/simple_dungeon")),
        entity([6, 70, 2]),
    ];
    set_tag(&mut chunks, [0, 0], "block_entities", Nbt::List(entities));

    chunks.extend(
        Build::default().set([16, 70, 2], "54:2").set([17, 70, 2], "68:3").chunks(Era::Numeric),
    );
    let wool =
        compound([("Slot", Nbt::Byte(1)), ("id", text("minecraft:wool")), ("Count", Nbt::Byte(9))]);
    let entities = vec![
        entity([16, 70, 2]).with("Items", Nbt::List(vec![wool.with("Damage", Nbt::Short(14))])),
        entity([17, 70, 2])
            .with("Text1", text("{\"text\":\"Old\"}"))
            .with("Text2", text("null"))
            .with("Text3", text("road")),
    ];
    set_tag(&mut chunks, [1, 0], "Level/TileEntities", Nbt::List(entities));

    let (world, report) = Save::of(&chunks).to_luanti("out", &[]);
    let cells = world.cells();
    let at = |x| &cells[&turned([x, 70, 2])];
    let mut expected = vec![""; 32];
    (expected[0], expected[3], expected[26]) =
        ("default:diamond 5", "default:pick_steel", "default:pine_tree 64");
    assert_eq!(slots(at(0)), expected);
    assert_eq!(slots(at(4)), ["", "default:coal_lump 7", "", "", "", ""]);
    assert_eq!((slots(at(5)), at(4).timer), (vec![String::new(); 32], Some([1000, 0])));
    assert_eq!(slots(at(16))[1], "wool:red 9");
    let texts = [1, 2, 3, 17].map(|x| field(at(x), "text"));
    let expected = [Some("Café\nred\n\n12\n[x]"), Some("😀 12\nbc"), None, Some("Old\n\nroad")];
    assert_eq!(texts.each_ref().map(Option::as_deref), expected);
    assert_eq!(field(at(17), "formspec").unwrap(), "field[text;;${text}]");
    assert_eq!(report["unmapped"], json!({ "minecraft:red_banner": 1 }));
    assert_eq!(report["unmapped_items"], json!({ "minecraft:saddle": 2 }));
    assert_eq!(
        report["left_out"],
        json!({ "block_entities": 1, "loot_tables": 1, "stacks": 1, "item_data": 1 })
    );
}

#[test]
fn a_line_that_looks_like_json_is_text_from_1_21_5_on() {
    for (version, expected) in [(4189, "Home"), (4325, "\"Home\"\nnull")] {
        let mut chunks = Build::default().set([0, 70, 0], "oak_sign").chunks(Era::Modern);
        let lines = Nbt::List(vec![text("\"Home\""), text("null")]);
        let sign = entity([0, 70, 0]).with("front_text/messages", lines);
        set_tag(&mut chunks, [0, 0], "block_entities", Nbt::List(vec![sign]));
        set_tag(&mut chunks, [0, 0], "DataVersion", Nbt::Int(version));
        let cells = Save::of(&chunks).to_luanti("out", &[]).0.cells();
        assert_eq!(field(&cells[&turned([0, 70, 0])], "text").unwrap(), expected);
    }
}

#[test]
fn a_section_full_of_chests_keeps_their_items_and_gets_its_light() {
    let mut chunks = Build::default().fill([0, 64, 0], [15, 71, 15], "chest").chunks(Era::Modern);
    let chest = entity([9, 70, 2]).with("Items", Nbt::List(vec![stack(0, "diamond", 5)]));
    set_tag(&mut chunks, [0, 0], "block_entities", Nbt::List(vec![chest]));
    let cells = Save::of(&chunks).to_luanti("out", &[]).0.cells();
    assert_eq!(slots(&cells[&turned([9, 70, 2])])[0], "default:diamond 5");
    assert_eq!([72, 71].map(|y| cells[&turned([8, y, 8])].light), [15, 14]);
}

#[test]
fn a_lit_section_may_have_more_states_than_a_byte_counts() {
    let block = |nth: usize| ["stone", "dirt", "glass"][nth % 3];
    // With air, the first has 256.
    for states in [255, 256, 400] {
        let places = || between([0, 64, 0], [15, 65, 15]).take(states).enumerate();
        let mut build = Build::default();
        for (nth, at) in places() {
            build.set(at, &format!("{}[nth={nth}]", block(nth)));
        }
        let cells = Save::of(&build.chunks(Era::Modern)).to_luanti("out", &[]).0.cells();
        for (nth, at) in places() {
            assert_eq!(*cells[&turned(at)].node, format!("default:{}", block(nth)));
        }
        assert_eq!(cells.values().filter(|cell| &*cell.node != "air").count(), states);
    }
}

#[test]
fn nobody_appears_on_the_roof_of_the_nether_however_it_is_named() {
    let mut build = Build::default();
    build.set([0, 70, 0], "netherrack").set([0, 127, 0], "bedrock");
    let save = Save::empty();
    save.add("DIM-1/region", &build.chunks(Era::Modern));
    assert_eq!(
        spawn(&save.to_luanti("out", &["--dimension", "nether"]).0),
        "{x = 0, y = 7, z = -1}"
    );
    for inside in ["DIM-1", "DIM-1/region", "DIM-1/region/r.0.0.mca"] {
        let out = save.beside(&inside.replace('/', "_"));
        voxherd!("convert", save.path().join(inside), out.path(), "--to", "luanti").json();
        assert_eq!(spawn(&out), "{x = 0, y = 7, z = -1}", "{inside}");
    }
}

#[test]
fn what_is_unmapped_or_left_out_is_listed() {
    let mut build = Build::default();
    build.fill([0, 0, 0], [4, 0, 0], "new_rock[age=1]").set([5, 0, 0], "new_rock[age=2]");
    build.set([0, 1, 0], "lever").set([1, 1, 0], "glow_lichen[waterlogged=true]");
    let mut chunks = build.chunks(Era::Modern);
    chunks.insert([1, 0], stone_chunk([1, 0]).with("Status", text("noise")));
    chunks.insert([2000, 0], stone_chunk([2000, 0]));
    let save = Save::of(&chunks);
    save.add(
        "entities",
        &Chunks::from([([0, 0], compound([("Entities", Nbt::List(vec![compound([]); 4]))]))]),
    );
    save.add("DIM1/region", &chunks);
    save.file("playerdata/a.dat", "");
    let (world, report) = save.to_luanti("out", &[]);
    assert_eq!(
        report["unmapped"],
        json!({ "minecraft:new_rock": 6, "minecraft:lever": 1, "minecraft:glow_lichen": 1 })
    );
    let left_out = json!({ "unfinished_chunks": 1, "far_chunks": 1, "dimensions": 1, "entities": 4, "players": 1 });
    assert_eq!(report["left_out"], left_out);
    let kept = json!({ "air": 125 * 4096 - 7, "default:stone": 6, "default:water_source": 1 });
    assert_eq!(voxherd!("count", world.path()).json()["nodes"], kept);
    let run = voxherd!("convert", save.path(), save.beside("again").path(), "--to", "luanti").run();
    run.exits(0).says(&["6  minecraft:new_rock", "4  entities", "beyond the edge"]);
}

#[test]
fn players_appear_on_the_ground_nearest_to_the_worlds_spawn_point() {
    let mut build = Build::default();
    build.fill([-32, 60, 0], [-1, 70, 15], "stone").fill([-20, 62, 5], [-20, 63, 5], "air");
    let save = Save::of(&build.chunks(Era::Modern));
    assert_eq!(spawn(&save.to_luanti("none", &[]).0), "{x = -1, y = 7, z = -1}");
    save.level(compound([
        ("SpawnX", Nbt::Int(-20)),
        ("SpawnY", Nbt::Int(62)),
        ("SpawnZ", Nbt::Int(5)),
    ]));
    assert_eq!(spawn(&save.to_luanti("indoors", &[]).0), "{x = -20, y = -2, z = -6}");
    assert_eq!(
        spawn(&save.to_luanti("cut", &["--area", "-9,0,0:0,65,99"]).0),
        "{x = -9, y = 2, z = -6}"
    );
    save.level(compound([]).with("spawn/pos", Nbt::Ints(vec![-25, 64, 9])));
    assert_eq!(spawn(&save.to_luanti("buried", &[]).0), "{x = -25, y = 7, z = -10}");
}

#[test]
fn an_area_cuts_by_minecrafts_coordinates_and_rules_see_luantis_nodes() {
    let save =
        Save::of(&Build::default().fill([0, 64, 0], [31, 64, 31], "glass").chunks(Era::Padded));
    let rules = save.file(
        "rules.toml",
        "[[worker]]\nname = 'w'\nreplace = { 'default:glass' = 'default:stone' }",
    );
    let (world, report) =
        save.to_luanti("out", &["--area", "3,0,4:22,99,23", "--rules", rules.to_str().unwrap()]);
    assert_eq!(
        (&report["cells_changed"], nodes(&voxherd!("count", world.path()).json())["default:stone"]),
        (&400.into(), 400)
    );
    let cells = world.cells();
    assert_eq!(
        [[3, 0, -5], [22, 0, -24], [3, 0, -4]].map(|cell| &*cells[&cell].node),
        ["default:stone", "default:stone", "air"]
    );
    assert_eq!(cells[&[8, -1, -14]].light, 9, "six steps from the sun");
}
