//! The shipped mapping, and the files with which users extend or replace it.

use std::fs;

use serde_json::{Value, json};
use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::minecraft::kit::{Build, Save, turned};
use crate::minecraft::writer::Era;

fn row(blocks: &[&str], era: Era) -> Save {
    Save::of(
        &Build((0..).zip(blocks).map(|(x, block)| ([x, 0, 0], block.to_string())).collect())
            .chunks(era),
    )
}

/// Asserts the node and param2 that each block becomes, and gives the report.
#[track_caller]
fn assert_mapped(era: Era, mapping: Option<&[u8]>, cases: &[(&str, &str, u8)]) -> Value {
    let save = row(&Vec::from_iter(cases.iter().map(|case| case.0)), era);
    let file = mapping.map(|mapping| save.file("mapping.toml", mapping));
    let more = Vec::from_iter(file.iter().flat_map(|file| ["--mapping", file.to_str().unwrap()]));
    let (world, report) = save.to_luanti("out", &more);
    let blocks = world.blocks();
    for (x, &(block, node, param2)) in (0..).zip(cases) {
        let cell = turned([x, 0, 0]);
        let (found, index) =
            (&blocks[&cell.map(|p| p >> 4)], voxherd_tests::block::index(cell.map(|p| p & 15)));
        assert_eq!((found.node(index), found.param2[index]), (node, param2), "{block}");
    }
    report
}

#[test]
fn the_shipped_mapping_keeps_materials_and_levels() {
    let report = assert_mapped(
        Era::Modern,
        None,
        &[
            ("grass_block[snowy=true]", "default:dirt_with_snow", 0),
            ("deepslate_iron_ore", "default:stone_with_iron", 0),
            ("stripped_birch_log[axis=z]", "default:aspen_tree", 4),
            ("spruce_leaves[persistent=true]", "default:pine_needles", 1),
            ("light_gray_wool", "wool:grey", 0),
            ("oak_slab[type=double]", "default:wood", 0),
            ("waxed_exposed_cut_copper_slab[type=top]", "stairs:slab_copperblock", 20),
            ("water[level=0]", "default:water_source", 0),
            ("water[level=1]", "default:water_flowing", 7),
            ("water[level=7]", "default:water_flowing", 1),
            ("water[level=8]", "default:water_flowing", 15),
            ("lava[level=4]", "default:lava_flowing", 4),
            (
                "red_stained_glass_pane[east=false,north=true,south=true,west=false]",
                "xpanes:pane_flat",
                1,
            ),
            ("glass_pane[east=true,north=true,south=false,west=false]", "xpanes:pane", 0),
            ("sunflower[half=upper]", "air", 0),
            ("campfire[lit=true]", "default:torch", 1),
            ("soul_campfire[lit=false]", "stairs:slab_wood", 0),
            // From 26.3 a block in its default state has no properties.
            ("wall_torch", "default:torch_wall", 5),
            ("oak_door", "doors:door_wood_a", 0),
        ],
    );
    assert_eq!(report["unmapped"], json!({}));
    assert_mapped(
        Era::Numeric,
        None,
        &[
            ("5:1", "default:pine_wood", 0),
            ("17:4", "default:tree", 12),
            ("67:0", "stairs:stair_cobble", 1),
            ("67:7", "stairs:stair_cobble", 20),
            ("126:10", "stairs:slab_aspen_wood", 20),
            ("65:4", "default:ladder_wood", 2),
            ("50:5", "default:torch", 1),
            ("9:0", "default:water_source", 0),
            ("8:2", "default:water_flowing", 6),
            ("900:0", "default:stone", 0),
        ],
    );
}

#[test]
fn coral_is_under_water_unless_it_says_otherwise() {
    let cases = [
        ("brain_coral", "default:water_source", 0),
        ("sea_pickle[pickles=2,waterlogged=true]", "default:water_source", 0),
        ("dead_horn_coral_fan[waterlogged=false]", "air", 0),
        ("conduit[waterlogged=false]", "air", 0),
    ];
    assert_mapped(Era::ShortPalette, None, &cases);
}

#[test]
fn a_users_file_wins_over_the_shipped_one_in_any_encoding() {
    let mapping = r#"
        fallback = "default:clay"
        [param2.own]
        "age=1|2" = 7
        "age=2, lit=true" = 9
        [blocks]
        "*_stairs" = { node = "stairs:stair_ice", param2 = "stairs" }
        "minecraft:{colour}_carpet" = "wool:{colour}"
        "lamp  stone[ mossy = true ]" = { node = "my_mod:lamp", param2 = "own" }
        drit = "default:sand"
    "#;
    let cases = [
        ("oak_stairs[facing=east]", "stairs:stair_ice", 1),
        ("lime_carpet", "wool:green", 0),
        ("lamp[age=1,lit=true]", "my_mod:lamp", 7),
        ("lamp[age=2,lit=true]", "my_mod:lamp", 9),
        ("stone[mossy=true]", "my_mod:lamp", 0),
        ("stone", "default:stone", 0),
        ("dirt", "default:dirt", 0),
        ("other", "default:clay", 0),
    ];
    let windows = format!("\u{feff}{}", mapping.replace('\n', "\r\n"));
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [mapping.as_bytes(), windows.as_bytes(), &utf16] {
        let report = assert_mapped(Era::Modern, Some(bytes), &cases);
        assert_eq!(report["unmapped"], json!({ "minecraft:other": 1 }));
        let warnings = report["warnings"].as_array().unwrap();
        assert!(
            warnings[0]["message"].as_str().unwrap().contains("the nearest is \"minecraft:dirt\""),
            "{report}"
        );
        assert!(
            warnings.len() == 2 && warnings[1]["message"].as_str().unwrap().contains("my_mod:lamp"),
            "{report}"
        );
    }
    assert_mapped(
        Era::Numeric,
        Some(b"blocks.'numeric:900[data=2]' = 'wool:red'"),
        &[("900:2", "wool:red", 0), ("900:3", "default:stone", 0)],
    );
}

#[test]
fn a_file_may_replace_the_mapping_for_another_game_with_its_own_light() {
    let save = row(&["stone", "dirt"], Era::Modern);
    let mapping = save.file(
        "m.toml",
        "replace = true\ngame = 'other'\nfallback = 'o:rock'\nblocks.dirt = 'o:lamp'",
    );
    let defs = save.file("n.toml", "[nodes]\n'o:rock' = {}\n'o:lamp' = { light_source = 10 }");
    let more = ["--mapping", mapping.to_str().unwrap(), "--nodes", defs.to_str().unwrap()];
    let (world, report) = save.to_luanti("out", &more);
    assert_eq!(
        (&report["unmapped"], &report["warnings"]),
        (&json!({ "minecraft:stone": 1 }), &json!([]))
    );
    assert!(
        fs::read_to_string(world.path().join("world.mt")).unwrap().contains("gameid = other\n")
    );
    let cells = world.cells();
    assert_eq!(
        (&*cells[&turned([0, 0, 0])].node, cells[&turned([2, 0, 0])].light),
        ("o:rock", 0x9f)
    );
}

#[test]
fn a_mistake_gets_its_file_line_cause_and_nearest_spelling() {
    let save = row(&["stone"], Era::Modern);
    let out = save.beside("out");
    for (line, words) in [
        ("stone = 'default:stoen'", "did you mean \"default:stone\""),
        ("stone = 'cobbel'", "unknown node"),
        ("stone = 'ignore'", "unknown node"),
        ("stone = 'my mod:thing'", "not a name"),
        ("stone = 5", "text in quotes"),
        ("stone = { nod = 'air' }", "did you mean \"node\""),
        ("stone = { node = 'air', param2 = 'stair' }", "did you mean \"stairs\""),
        ("stone = { node = 'air', param2 = 256 }", "0 to 255"),
        ("stone = { node = 'air', inventory = { main = 0 } }", "1 to 1024"),
        ("stone = { node = 'air', timer = -1 }", "seconds"),
        ("'{color}_wool' = 'air'", "did you mean \"colour\""),
        ("stone = 'wool:{colour}'", "in the key too"),
        ("'stone[facing=nroth]' = 'air'", "did you mean \"north\""),
        ("'stone[facng=north]' = 'air'", "did you mean \"facing\""),
        ("'stone[facing]' = 'air'", "PROPERTY=VALUE"),
        ("'stone[a=b' = 'air'", "the ]"),
        ("Stone = 'air'", "did you mean \"stone\""),
        ("'35:14' = 'air'", "numeric"),
        ("minecraft:stone = 'air'", "needs quotes"),
        ("[block]", "did you mean \"blocks\""),
    ] {
        let file = save.file("my.toml", format!("# mine\n[blocks]\n{line}\n"));
        let run =
            voxherd!("convert", save.path(), out.path(), "--to", "luanti", "--mapping", file).run();
        run.exits(1).complains(&["my.toml:3:", words]);
        assert!(!out.path().exists());
    }
    let file = save.file("my.toml", "replace = true");
    let convert =
        |to| voxherd!("convert", save.path(), out.path(), "--to", to, "--mapping", file).run();
    convert("luanti").exits(1).complains(&["no `fallback`"]);
    save.file("my.toml", "\n");
    convert("luanti").exits(1).complains(&["my.toml", "empty"]);
    convert("store").exits(2).complains(&["--mapping"]);
}

#[test]
fn plants_of_the_latest_versions_and_of_mods_do_not_become_stone() {
    assert_mapped(
        Era::ShortPalette,
        None,
        &[
            ("red_shrub", "default:dry_shrub", 0),
            ("golden_dandelion", "flowers:dandelion_yellow", 0),
            ("potted_golden_dandelion", "air", 0),
            ("poplar_sapling", "default:aspen_sapling", 0),
            ("red_poplar_leaves[persistent=true]", "default:aspen_leaves", 1),
            ("poplar_fence", "default:fence_aspen_wood", 0),
            ("mangrove_propagule", "default:junglegrass", 0),
            ("mangrove_propagule[hanging=true]", "air", 0),
            ("shelf_mushroom", "air", 0),
            ("sulfur_spike", "air", 0),
            ("mod:maple_sapling", "default:grass_2", 0),
        ],
    );
}
