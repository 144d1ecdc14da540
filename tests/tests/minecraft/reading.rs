//! Every layout, compression and kind of folder is read cell for cell.

use std::fs;

use serde_json::json;
use voxherd_tests::cells::between;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Pos, World, voxherd};

use crate::minecraft::kit::{Build, Chunks, Save, found, picture, stone_chunk};
use crate::minecraft::writer::{Era, Nbt, compound, compress, text};

fn one_block(block: &str) -> Chunks {
    Build::default().set([0, 0, 0], block).chunks(Era::Modern)
}

#[test]
fn one_region_may_mix_every_layout_width_of_index_and_compression() {
    let (mut random, mut all, mut stored) = (Random::new(7), Build::default(), Vec::new());
    let save = Save::empty();
    for (era, x) in
        [Era::Spanning, Era::Padded, Era::Modern, Era::ShortPalette].into_iter().zip(-2..)
    {
        let mut build = Build::default();
        for (kinds, y) in [1, 2, 16, 17, 33, 65, 200, 300, 600, 1100, 4096].into_iter().zip(-4..) {
            let corner = [x * 16, y * 16, -16];
            for (index, cell) in between(corner, corner.map(|part| part + 15)).enumerate() {
                let block = match if index < kinds { index } else { random.below(kinds) } {
                    1 => "air".to_owned(),
                    kind if kind % 3 == 2 => format!("b{kind}[axis=x,half=top,lit=true]"),
                    kind => format!("b{kind}"),
                };
                build.set(cell, &block);
            }
        }
        let (at, chunk) = build.chunks(era).pop_first().unwrap();
        stored.push((at, compress((x + 3) as u8, &chunk.encode())));
        all.0.extend(build.0);
    }
    save.add_stored("region", stored.clone());
    assert!(found(save.path(), &[]) == all.0);
    assert_eq!(nodes(&voxherd!("count", save.path()).json()), all.census());

    // The same, with each chunk in a file of its own.
    for ([x, z], data) in &stored {
        save.file(&format!("region/c.{x}.{z}.mcc"), &data[1..]);
    }
    save.add_stored("region", stored.iter().map(|(at, data)| (*at, vec![data[0] + 128])));
    assert_eq!(nodes(&voxherd!("check", save.path()).json()), all.census());

    let store = save.beside("store");
    voxherd!("convert", save.path(), store.path(), "--to", "store").json();
    assert!(found(store.path(), &[]) == all.0);
}

#[test]
fn numeric_ids_get_the_names_of_later_versions() {
    let cases = [
        ([0, 0, 0], "1:3", "diorite"),
        ([1, 0, 0], "17:5", "spruce_log[axis=x]"),
        ([2, 0, 0], "35:14", "red_wool"),
        ([3, 0, 0], "53:6", "oak_stairs[facing=south,half=top]"),
        ([4, 0, 0], "44:13", "stone_brick_slab[type=top]"),
        ([5, 0, 0], "50:2", "wall_torch[facing=west]"),
        ([6, 0, 0], "8:3", "water[level=3]"),
        ([7, 0, 0], "3000:9", "numeric:3000[data=9]"),
        // Each half stores part of the state, and these lie in two sections.
        ([0, 15, 3], "64:6", "oak_door[facing=west,half=lower,hinge=right,open=true]"),
        ([0, 16, 3], "64:9", "oak_door[facing=west,half=upper,hinge=right,open=true]"),
        ([1, 3, 3], "175:4", "rose_bush[half=lower]"),
        ([1, 4, 3], "175:10", "rose_bush[half=upper]"),
        ([2, 0, 3], "71:8", "iron_door[facing=east,half=upper,hinge=left,open=false]"),
    ];
    let build = Build(cases.iter().map(|case| (case.0, case.1.to_owned())).collect());
    let expected = cases.iter().map(|case| (case.0, case.2.to_owned())).collect();
    assert_eq!(found(Save::of(&build.chunks(Era::Numeric)).path(), &[]), expected);
}

#[test]
fn unfinished_chunks_are_left_out_and_counted_but_upgraded_ones_are_read() {
    let status = |x, status| ([x, 0], stone_chunk([x, 0]).with("Status", text(status)));
    let mut chunks =
        Chunks::from([status(0, "full"), status(1, "minecraft:features"), status(2, "empty")]);
    let (at, upgraded) = status(3, "empty");
    chunks.insert(at, upgraded.with("below_zero_retrogen/target_status", text("heightmaps")));
    // Sections that hold only light.
    let light = compound([("Y", Nbt::Byte(-1)), ("SkyLight", Nbt::Bytes(vec![0; 2048]))]);
    chunks.insert([4, 0], stone_chunk([4, 0]).with("sections/0", light));
    let save = Save::of(&chunks);
    save.file("region/r.5.5.mca", "");
    assert_eq!(Vec::from_iter(found(save.path(), &[]).into_keys()), [[0, 0, 0], [48, 0, 0]]);
    voxherd!("count", save.path()).run().exits(0).complains(&["not finished them: 2"]);
}

#[test]
fn an_old_world_is_still_whole_after_the_game_has_optimised_it() {
    let mut build = Build::default();
    for (era, level) in [(Era::Spanning, "Level/"), (Era::Padded, "Level/"), (Era::Modern, "")] {
        let chunks = build.fill([0, 0, 0], [79, 0, 0], "stone").chunks(era).into_iter();
        let statuses = ["mobs_spawned", "minecraft:spawn", "heightmaps", "decorated", "features"];
        let upgraded = chunks.zip(statuses).map(|((at, chunk), status)| {
            let chunk = chunk.with(&format!("{level}Status"), text(status));
            let was_unlit = Nbt::Byte((at[0] >= 3).into());
            (at, chunk.with(&format!("{level}hasLegacyStructureData"), was_unlit))
        });
        assert!(found(Save::of(&upgraded.collect()).path(), &[]) == build.0);
    }
}

#[test]
fn each_dimension_is_found_in_either_layout() {
    let (old, new) = (Save::empty(), Save::empty());
    for (name, before, after) in [
        ("overworld", "region", "minecraft/overworld"),
        ("nether", "DIM-1/region", "minecraft/the_nether"),
        ("end", "DIM1/region", "minecraft/the_end"),
        ("mod:sky/high", "dimensions/mod/sky/high/region", "mod/sky/high"),
    ] {
        let block = format!("in_{}", name.len());
        old.add(before, &one_block(&block));
        new.add(&format!("dimensions/{after}/region"), &one_block(&block));
        for save in [&old, &new] {
            assert_eq!(found(save.path(), &["--dimension", name])[&[0; 3]], block);
        }
    }
    for save in [&old, &new] {
        assert_eq!(found(save.path(), &[])[&[0; 3]], "in_9");
        assert_eq!(found(save.path(), &["--dimension", "minecraft:the_nether"])[&[0; 3]], "in_6");
        let wrong = voxherd!("count", save.path(), "--dimension", "neter").run();
        wrong.exits(1).complains(&["\"neter\"", "nether", "mod:sky/high"]);
    }
    for more in [&[][..], &["--dimension", "end"]] {
        assert_eq!(found(&old.path().join("DIM1"), more)[&[0; 3]], "in_3");
    }
    let regions = old.path().join("region");
    voxherd!("count", regions, "--dimension", "end").run().exits(2).complains(&["whole world"]);
    let luanti = World::new(voxherd_tests::Table::Pos, []);
    voxherd!("count", luanti.path(), "--dimension", "end").run().exits(2).complains(&["Minecraft"]);
}

#[test]
fn a_region_is_known_by_its_content_and_a_world_needs_one() {
    let save = Save::of(&Chunks::from([([-40, 70], stone_chunk([-40, 70]))]));
    let region = save.path().join("region/r.-2.2.mca");
    let renamed = save.file("backup", fs::read(&region).unwrap());
    for path in [&save.path().join("region"), &region, &renamed] {
        assert_eq!(found(path, &[]), [([-640, 0, 1120], "stone".to_owned())].into());
    }
    save.file("region/r.-2.2 (copy).mca", fs::read(&region).unwrap());
    voxherd!("count", save.path()).run().exits(0).complains(&["(copy)", "not read"]);

    let bare = Save::empty();
    bare.file("level.dat", "");
    voxherd!("count", bare.path()).run().exits(1).complains(&["no region files"]);
    bare.file("db/CURRENT", "");
    voxherd!("count", bare.path()).run().exits(1).complains(&["Bedrock"]);
}

#[test]
fn an_area_selects_cells_by_minecrafts_coordinates() {
    let mut build = Build::default();
    build.fill([-20, -3, -20], [20, 2, 20], "stone").set([-7, -1, 5], "dirt");
    let save = Save::of(&build.chunks(Era::Modern));
    for (name, invert) in [("in", None), ("out", Some("--invert"))] {
        let area = Vec::from_iter(["--area", "3,-1,17:-18,9,2"].into_iter().chain(invert));
        let mut expected = build.clone();
        let is_inside = |[x, y, z]: Pos| (-18..=3).contains(&x) && y >= -1 && (2..=17).contains(&z);
        expected.0.retain(|&cell, _| is_inside(cell) == invert.is_none());
        assert!(found(save.path(), &area) == expected.0);
        assert_eq!(nodes(&voxherd!("count", save.path()).args(&area).json()), expected.census());
        let store = save.beside(name);
        voxherd!("convert", save.path(), store.path(), "--to", "store").args(&area).json();
        assert!(found(store.path(), &[]) == expected.0);
    }
}

#[test]
fn a_name_that_is_not_utf8_is_kept_and_escaped() {
    let name = "sections/0/block_states/palette/0/Name";
    let chunk = stone_chunk([0, 0]).with(name, text(b"mod:\xff\x1b")).with("\u{e9}", text(b"\xc0"));
    let save = Save::of(&Chunks::from([([0, 0], chunk)]));
    assert!(voxherd!("count", save.path()).run().exits(0).stdout.contains("mod:\\xff\\u{1b}"));
}

#[test]
fn a_store_gets_the_light_and_rules_see_minecrafts_names() {
    let light = |level: u8| Nbt::Bytes(vec![level * 17; 2048]);
    let chunk = stone_chunk([0, 0])
        .with("sections/0/SkyLight", light(9))
        .with("sections/0/BlockLight", light(4));
    let save = Save::of(&Chunks::from([([0, 0], chunk)]));
    let rules = save.file(
        "rules.toml",
        "[[worker]]\nname = 'w'\nreplace = { 'minecraft:stone' = 'minecraft:sand' }\n\
         where = [{ at = 'above', day_light = { min = 9, max = 9 }, night_light = { min = 4, max = 4 } }]",
    );
    let store = save.beside("store");
    let report =
        voxherd!("convert", save.path(), store.path(), "--to", "store", "--rules", rules).json();
    assert_eq!(report["cells_changed"], 1);
    assert_eq!(voxherd!("count", store.path()).json()["nodes"], json!({ "minecraft:sand": 1 }));
}

#[test]
fn a_store_gets_the_light_of_sections_that_are_all_air() {
    let mut build = Build::default();
    let chunk = build.set([0, 15, 0], "stone").set([0, 200, 0], "dirt").chunks(Era::Modern);
    let (at, chunk) = chunk.into_iter().next().unwrap();
    let [sky, lamps] = [12, 3].map(|level| Nbt::Bytes(vec![level * 17; 2048]));
    let Nbt::Compound(tags) = &chunk else { unreachable!() };
    let Some((_, Nbt::List(sections))) = tags.iter().find(|tag| tag.0 == "sections") else {
        unreachable!()
    };
    let air = compound([("Y", Nbt::Byte(1)), ("SkyLight", sky), ("BlockLight", lamps)]);
    let sections = Nbt::List([&sections[..], &[air]].concat());
    let save = Save::of(&Chunks::from([(at, chunk.with("sections", sections))]));
    let store = save.beside("store");
    voxherd!("convert", save.path(), store.path(), "--to", "store").json();
    let world = voxherd::WorldOptions::new().open(store.path()).unwrap();
    let light = |y| world.get(voxherd::CellPos::new(5, y, 5)).unwrap().light;
    assert_eq!([3, 20, 210].map(light), [12, 12 + 16 * 3, 15]);
}

#[test]
fn a_picture_has_north_at_the_top_and_the_colours_of_the_blocks() {
    let mut build = Build::default();
    build.fill([0, 0, -16], [15, 0, -1], "water[level=0]");
    build.fill([0, 0, 0], [15, 0, 15], "oak_leaves[waterlogged=false]");
    build.fill([0, 0, 16], [15, 0, 31], "red_wool").set([8, 9, 24], "cave_air");
    let save = Save::of(&build.chunks(Era::Modern));
    let (width, height, pixels) = picture(save.path(), &[]);
    let strongest = |row: usize| (0..3).max_by_key(|&channel| pixels[row * 16 + 8][channel]);
    assert_eq!((width, height, [8, 24, 40].map(strongest)), (16, 48, [2, 1, 0].map(Some)));
}

#[test]
fn a_picture_that_one_far_chunk_shrinks_comes_with_an_area_that_shows_the_land() {
    let near = between([0; 3], [7, 0, 7]).map(|[x, _, z]| [x, z]);
    let save = Save::of(&near.map(|at| (at, stone_chunk(at))).collect());
    let picture = save.beside("map.png");
    let render = || voxherd!("render", save.path(), "-o", picture.path());
    assert_eq!(render().json()["warnings"], json!([]));

    let far = [-600_000, 9000];
    save.add("region", &Chunks::from([(far, stone_chunk(far))]));
    let report = render().json();
    let warning = report["warnings"][0]["message"].as_str().unwrap();
    let area = warning.split_once("--area ").unwrap().1.split(' ').next().unwrap();
    let report = render().args(["--area", area]).json();
    assert_eq!([&report["scale"], &report["blocks"]], [1, 64]);
    assert_eq!(report["warnings"], json!([]));
}

#[test]
fn a_converted_world_has_a_seed() {
    let (world, _) = Save::of(&one_block("stone")).to_luanti("out", &[]);
    let settings = fs::read_to_string(world.path().join("map_meta.txt")).unwrap();
    assert!(settings.lines().any(|line| line.starts_with("seed = ")), "{settings}");
}

#[test]
fn it_is_no_subspace_map() {
    let save = Save::of(&one_block("stone"));
    let (before, out) = (Snapshot::of(save.path()), save.beside("out"));
    voxherd!("convert", save.path(), out.path(), "--to", "lvl").run().exits(2);
    before.assert_unchanged();
    assert!(!out.path().exists());
}
