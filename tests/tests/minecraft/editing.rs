//! Workers on a Minecraft world, held to the naive interpreter.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;
use voxherd_tests::cells::between;
use voxherd_tests::naive::Rules;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged, levels};
use voxherd_tests::{Cells, Pos, World, sample, voxherd};

use crate::minecraft::kit::{
    Build, Chunks, EDITABLE, Save, chest, floor, found, played, points, set_tag,
};
use crate::minecraft::parser::{self, chunks, stored};
use crate::minecraft::writer::{Era, Nbt, text};
use crate::undo::kit::{copy_tree, job};
use crate::upkeep::kit::{command, edit, refuse};

const OUTDATED: [&str; 7] = [
    "isLightOn",
    "Heightmaps",
    "starlight.light_version",
    "SkyLight",
    "BlockLight",
    "starlight.skylight_state",
    "starlight.blocklight_state",
];

/// The folders of the samples from 1.14 on, with the version of each.
pub fn samples(scratch: &Path) -> Vec<(std::path::PathBuf, &'static str)> {
    let mut unzip = std::process::Command::new("python3");
    unzip
        .args(["-m", "zipfile", "-e"])
        .arg(sample("anvil/world_1.20.5.zip"))
        .arg(scratch.join("zip"))
        .run()
        .exits(0);
    let inner = scratch.join("zip").read_dir().unwrap().map(|it| it.unwrap().path());
    let world = inner.chain([scratch.join("zip")]).find(|it| it.join("region").exists()).unwrap();
    let plain =
        ["1.15.2", "1.16", "1.18.2", "1.21.1"].map(|name| (sample(&format!("anvil/{name}")), name));
    plain.into_iter().chain([(world.join("region"), "1.20.5")]).collect()
}

/// Workers with tests, chances and moves, on the blocks that `cells` has.
pub fn random_rules(random: &mut Random, cells: &Cells) -> String {
    let mut names =
        Vec::from_iter(BTreeSet::from_iter(cells.values().map(|cell| cell.node.to_string())));
    names.extend(
        ["air", "minecraft:stone"].map(String::from).iter().cycle().take(names.len()).cloned(),
    );
    let mut rules = String::new();
    for worker in 0..3 {
        let [source, target, tested] = [0; 3].map(|_| random.pick(&names));
        let target =
            random.pick(&[&target[..], "minecraft:oak_log[axis=x]", "minecraft:gold_block"]);
        let at = random.pick(&["above", "below", "sides", "around"]);
        let test = random.pick(&["is", "is_not"]);
        let chance = random.pick(&[0.3, 1.0]);
        rules += &format!(
            "[[worker]]\nname = 'w{worker}'\nchance = {chance:?}\nreplace = {{ '{source}' = '{target}' }}\n\
             where = [{{ at = '{at}', {test} = '{tested}' }}]\n"
        );
    }
    rules
        + "[[worker]]\nname = 'top'\nchance = 0.5\nreplace = { air = 'minecraft:snow[layers=1]' }\n\
             where = [{ at = 'below', is_not = 'air' }]"
}

fn without(tag: &Nbt, keys: &[&str]) -> Nbt {
    let Nbt::Compound(entries) = tag else { panic!("{tag:?} is no compound") };
    Nbt::Compound(entries.iter().filter(|entry| !keys.contains(&&*entry.0)).cloned().collect())
}

fn block_of(cells: &Cells, at: Pos) -> Option<&str> {
    cells.get(&at)?.node.split('[').next()
}

/// Asserts that `new` has these cells, no light, and all else that `old` had.
fn assert_patched(at: [i32; 2], [old, new]: [&Nbt; 2], expected: &Cells) {
    let [before, after] = [old, new].map(|chunk| parser::cells(at, chunk));
    assert!(after.iter().all(|(cell, it)| *it == expected[cell]), "the cells of {at:?}");
    let rewritten = ["Level", "sections", "Sections", "block_entities", "TileEntities"];
    for [old, new] in [[old, new], [old.land(), new.land()]] {
        assert_eq!(
            without(&without(old, &OUTDATED), &rewritten),
            without(new, &rewritten),
            "{at:?}"
        );
    }
    let stays = |entity: &&Nbt| block_of(&before, entity.cell()) == block_of(&after, entity.cell());
    assert!(old.block_entities().iter().filter(stays).eq(new.block_entities()), "{at:?}");
    let changed = BTreeSet::from_iter(
        after.iter().filter(|(cell, it)| before[*cell] != **it).map(|it| it.0[1] >> 4),
    );
    for section in old.sections() {
        let y = section.int("Y").unwrap();
        let keys: &[&str] =
            if changed.contains(&y) { &["block_states", "Palette", "BlockStates"] } else { &[] };
        let now = new.sections().iter().find(|it| it.int("Y") == Some(y)).unwrap();
        assert_eq!(
            without(&without(section, &OUTDATED), keys),
            without(now, keys),
            "{at:?} at {y}"
        );
    }
}

/// Runs rules on the chunks around `middle`, and compares every chunk of the folder.
fn assert_equal_to_naive(source: &Path, middle: [i32; 2], seed: u64, flags: &[&str], level: &str) {
    let scratch = World::without_map();
    let old = stored(source);
    let distance = |at: &[i32; 2]| (at[0] - middle[0]).abs().max((at[1] - middle[1]).abs());
    let near = old
        .iter()
        .filter(|(at, _)| distance(at) <= 2)
        .map(|(&at, data)| (at, parser::inflate(data)));
    let near = Chunks::from_iter(near);
    let mut cells = Cells::from_iter(near.iter().flat_map(|(&at, chunk)| parser::cells(at, chunk)));
    let before = cells.clone();
    let rules = random_rules(&mut Random::new(seed), &cells);
    let [x, z] = middle.map(|part| part * 16);
    let selected =
        |[cx, _, cz]: Pos| (x - 9..=x + 20).contains(&cx) && (z - 3..=z + 15).contains(&cz);
    let effects = Rules::parse(&rules).apply(&mut cells, seed, selected);

    let out = scratch.scratch().join("out");
    let mut apply = voxherd!("apply", source, scratch.file("rules.toml", &rules), "-o", out);
    apply.args([
        "--seed",
        &seed.to_string(),
        "--area",
        &format!("{},-99,{}:{},999,{}", x - 9, z - 3, x + 20, z + 15),
    ]);
    let report = apply.args(flags).env("VOXHERD_SIMD", level).json();
    let counts = effects
        .iter()
        .map(|(name, effect)| json!({ "name": name, "cells_changed": effect.changed.len() }));
    assert_eq!(report["workers"], json!(Vec::from_iter(counts)), "{rules}");
    let changed = cells.iter().filter(|(at, cell)| before[*at] != **cell);
    let changed = BTreeSet::from_iter(changed.map(|(at, _)| [at[0] >> 4, at[2] >> 4]));
    assert!(!changed.is_empty());
    let new = stored(&out);
    assert!(new.keys().eq(old.keys()));
    for (at, data) in &new {
        let is_beside =
            changed.iter().any(|it| (it[0] - at[0]).abs() <= 1 && (it[1] - at[1]).abs() <= 1);
        if is_beside && near[at].is_full() {
            assert_patched(*at, [&near[at], &parser::inflate(data)], &cells);
        } else {
            assert!(*data == old[at], "{at:?} has changed");
        }
    }
}

#[test]
fn random_rules_equal_the_naive_interpreter_in_every_layout_and_at_every_level() {
    let blocks = [
        "stone",
        "stone",
        "dirt",
        "oak_log[axis=y]",
        "oak_log[axis=z]",
        "chest[facing=east]",
        "air",
    ];
    for (seed, level) in (0..4).zip(levels().into_iter().cycle()) {
        let random = &mut Random::new(seed);
        let mut build = Build::default();
        for cell in between([-24, 12, -8], [31, 15, 20]) {
            build.set(cell, random.pick(&blocks));
        }
        let era = EDITABLE[seed as usize];
        let mut chunks = played(&build, era);
        let chests = build
            .0
            .iter()
            .filter(|(at, block)| block.starts_with("chest") && [at[0] >> 4, at[2] >> 4] == [0, 0]);
        let key = if chunks[&[0, 0]].get("Level").is_some() {
            "Level/TileEntities"
        } else {
            "block_entities"
        };
        set_tag(
            &mut chunks,
            [0, 0],
            key,
            Nbt::List(chests.map(|(&at, _)| chest(at, "coal", 1)).collect()),
        );
        let window = ["--window", ["1", "2", "3", "4"][seed as usize]];
        assert_equal_to_naive(
            &Save::of(&chunks).path().join("region"),
            [0, 0],
            seed,
            &window,
            level,
        );
    }
}

#[test]
#[ignore = "needs the samples"]
fn random_rules_equal_the_naive_interpreter_on_every_sample() {
    let scratch = World::without_map();
    for (seed, (folder, _)) in (0..).zip(samples(scratch.scratch())) {
        let full =
            Vec::from_iter(chunks(&folder).into_iter().filter(|it| it.1.is_full()).map(|it| it.0));
        for (turn, level) in (0..2).zip(levels().into_iter().rev().cycle()) {
            assert_equal_to_naive(
                &folder,
                full[full.len() * (turn + 1) / 3],
                seed * 2 + turn as u64,
                &[],
                level,
            );
        }
    }
}

#[test]
fn palettes_grow_and_shrink_across_each_width_in_both_packings() {
    for (era, limit) in
        EDITABLE.into_iter().flat_map(|era| [1, 16, 32, 256].map(|limit| (era, limit)))
    {
        let mut build = Build::default();
        for (cell, index) in between([0; 3], [15; 3]).zip(0..) {
            build.set(cell, &format!("note_block[note={}]", index % limit));
        }
        let save = Save::of(&played(&build, era));
        let look = || {
            let chunk = chunks(&save.path().join("region")).remove(&[0, 0]).unwrap();
            let section = &chunk.sections()[0];
            (
                section.list("Palette").len() + section.list("block_states/palette").len(),
                parser::cells([0, 0], &chunk),
            )
        };
        let (_, mut expected) = look();
        for (target, entries) in
            [("minecraft:tnt", limit + 1), ("minecraft:note_block[note=0]", limit)]
        {
            job(save.world(), &format!("replace WORLD *={target} --area 9,9,9:9,9,9"));
            expected.get_mut(&[9, 9, 9]).unwrap().node = target.into();
            assert!(look() == (entries, expected.clone()), "{era:?} {entries}");
        }
    }
}

#[test]
fn a_name_matches_every_state_and_a_star_keeps_the_properties() {
    let mut build = Build::default();
    build
        .set([0; 3], "oak_stairs[facing=north,half=top]")
        .set([1, 0, 0], "oak_log[axis=x]")
        .set([2, 0, 0], "oak_log[axis=y]");
    let save = Save::of(&played(&build, Era::Modern));
    let pairs =
        "minecraft:oak_stairs[*]=minecraft:spruce_stairs[*] minecraft:oak_log=minecraft:birch_log";
    let report = edit(
        save.world(),
        &format!("replace WORLD {pairs} minecraft:oak_log[axis=y]=minecraft:air"),
        0,
    );
    assert_eq!([&report["cells_changed"], &report["warnings"]], [&json!(3), &json!([])]);
    let names = Vec::from_iter(found(save.path(), &[]).into_values());
    assert_eq!(names, ["spruce_stairs[facing=north,half=top]", "birch_log"]);
}

#[test]
fn a_block_that_becomes_another_loses_its_entity_and_its_point_of_interest() {
    let cells = [[1, 4, 1], [2, 4, 1], [3, 4, 1]];
    let mut build = floor([1, 1]);
    for (&at, side) in cells.iter().zip(["up", "down", "east"]) {
        build.set(at, &format!("barrel[facing={side}]"));
    }
    let mut land = played(&build, Era::Modern);
    set_tag(
        &mut land,
        [0, 0],
        "block_entities",
        Nbt::List(cells.map(|at| chest(at, "coal", 3)).into()),
    );
    let save = Save::of(&land);
    save.add("poi", &[([0, 0], points(&cells))].into());
    let line =
        "replace WORLD minecraft:barrel[facing=up]=minecraft:stone *[facing=down]=*[facing=west]";
    refuse(save.world(), &format!("{line} --strict"), 1, &["what some blocks hold"]);
    job(save.world(), line);
    let chunk = chunks(&save.path().join("region")).remove(&[0, 0]).unwrap();
    assert_eq!(chunk.block_entities(), &land[&[0, 0]].block_entities()[1..]);
    let expected = points(&cells[1..]).with("Sections/0/Valid", Nbt::Byte(0));
    assert_eq!(chunks(&save.path().join("poi"))[&[0, 0]], expected);
    job(save.world(), "replace WORLD minecraft:barrel[facing=east]=minecraft:barrel[facing=up]");
    job(
        save.world(),
        "replace WORLD minecraft:barrel[facing=up]=minecraft:barrel[facing=east] --clear-metadata",
    );
    assert_eq!(chunks(&save.path().join("region"))[&[0, 0]].block_entities().len(), 1);
}

#[test]
fn light_goes_around_the_changes_or_with_relight_everywhere() {
    for (line, lit) in [("", 16), (" --relight", 0)] {
        let save = Save::of(&played(&floor([5, 5]), Era::Padded));
        job(
            save.world(),
            &format!("replace WORLD *=minecraft:glowstone --area 40,3,40:40,3,40{line}"),
        );
        let count_lit = || {
            chunks(&save.path().join("region"))
                .values()
                .filter(|it| it.get("Level/isLightOn").is_some())
                .count()
        };
        assert_eq!(count_lit(), lit);
        job(save.world(), "relight WORLD");
        assert_eq!(count_lit(), 0);
    }
}

#[test]
fn a_test_sees_the_stored_light_or_else_the_sun() {
    let mut land = played(floor([3, 1]).fill([0, 9, 0], [47, 9, 7], "stone"), Era::Modern);
    set_tag(&mut land, [0, 0], "sections/0/SkyLight", Nbt::Bytes(vec![0; 2048]));
    land.insert([2, 0], without(&land[&[2, 0]], &OUTDATED));
    let save = Save::of(&land);
    let rules = "[[worker]]\nname = 'snow'\nreplace = { air = 'minecraft:snow' }\nrelight = true\n\
                 where = [{ at = 'below', is = 'minecraft:stone' }, { day_light = 15 }]";
    voxherd!("apply", save.path(), save.world().file("rules.toml", rules), "--in-place").json();
    let snow = found(save.path(), &[]).into_iter().filter(|it| it.1 == "snow");
    let counts = snow.fold([0; 3], |mut counts, (at, _)| {
        counts[at[0] as usize / 16] += 1;
        counts
    });
    assert_eq!(counts, [0, 384, 256]);
}

#[test]
fn old_chunks_are_reported_and_unfinished_ones_are_left_alone() {
    let build = floor([4, 1]);
    let mut land = played(&build, Era::Modern);
    land.insert([1, 0], build.chunks(Era::Spanning).remove(&[1, 0]).unwrap());
    set_tag(&mut land, [3, 0], "Status", text("minecraft:features"));
    let save = Save::of(&land);
    let before = stored(&save.path().join("region"));
    for (line, cells) in [
        ("minecraft:stone=minecraft:dirt", 512),
        ("minecraft:dirt=minecraft:sand --area 0,0,0:99,9,0", 32),
    ] {
        let report = edit(save.world(), &format!("replace WORLD {line}"), 3);
        assert_eq!(report["cells_changed"], cells);
        assert_eq!(damaged(&report), [([1, 0, 0], "unsupported".to_owned())].into());
        let after = stored(&save.path().join("region"));
        assert!([[1, 0], [3, 0]].iter().all(|at| before[at] == after[at]));
    }
}

#[test]
fn a_target_that_the_game_would_turn_into_air_is_a_doubt() {
    let save = Save::of(&played(floor([1, 1]).set([0, 9, 0], "mod:ore"), Era::Padded));
    let line = |target: &str| format!("replace WORLD minecraft:stone={target} --strict");
    for (target, words) in [
        ("minecraft:cobblestoen", &["into air", "minecraft:cobblestone"][..]),
        ("minecraft:cherry_log", &["its version"]),
        ("mod:gem", &["into air"]),
        ("minecraft:Dirt", &["lower case"]),
        ("minecraft:oak_log[axis]", &["cannot be a block"]),
    ] {
        refuse(save.world(), &line(target), 1, words);
    }
    refuse(
        save.world(),
        "replace WORLD minecraft:st*=minecraft:b* --strict",
        1,
        &["minecraft:bone", "into air"],
    );
    for target in ["mod:ore", "dirt", "minecraft:grass_path"] {
        command(save.world(), &line(target)).arg("--dry-run").run().exits(0);
    }
    command(save.world(), "replace WORLD minecraft:stone=mod:gem --in-place")
        .run()
        .exits(0)
        .complains(&["into air"]);
}

#[test]
fn each_dimension_is_edited_and_undone_by_itself() {
    let land = played(&floor([1, 1]), Era::Modern);
    let save = Save::of(&land);
    save.add("DIM-1/region", &land);
    let to_dirt = "replace WORLD minecraft:stone=minecraft:dirt --in-place --dimension nether";
    command(save.world(), to_dirt).run().exits(0).says(&["--dimension nether --in-place"]);
    assert_eq!(chunks(&save.path().join("region")), land);
    assert_eq!(found(save.path(), &["--dimension", "nether"])[&[0, 3, 0]], "dirt");
    refuse(save.world(), "undo WORLD", 1, &["nothing to undo"]);
    voxherd!("undo", save.path().join("DIM-1"), "--in-place").json();
    assert_eq!(chunks(&save.path().join("DIM-1/region")), land);
}

#[test]
fn shards_give_the_chunks_of_the_whole_job() {
    let save = Save::of(&played(&floor([7, 3]), Era::Modern));
    save.add("poi", &[([2, 1], points(&[[33, 3, 17]]))].into());
    let rules = "[[worker]]\nname = 'a'\nchance = 0.5\nreplace = { 'minecraft:stone' = 'minecraft:dirt' }\n\
                 [[worker]]\nname = 'b'\nreplace = { 'minecraft:stone' = 'minecraft:sand' }\n\
                 where = [{ at = 'sides', is = 'minecraft:dirt', at_least = 3 }]";
    let rules = save.world().file("rules.toml", rules);
    let apply = |out: &Path| {
        voxherd!("apply", save.path(), rules, "--window", "1", "--area", "0,0,0:70,9,20", "-o", out)
    };
    let [whole, shards, merged] = ["whole", "shards", "merged"].map(|name| save.beside(name));
    let report = apply(whole.path()).json();
    std::fs::create_dir(shards.path()).unwrap();
    for shard in 1..=3 {
        apply(&shards.path().join(shard.to_string()))
            .args(["--shard", &format!("{shard}/3")])
            .json();
    }
    copy_tree(save.path(), merged.path());
    assert_eq!(
        voxherd!("merge", merged.path(), shards.path(), "--in-place").json()["workers"],
        report["workers"]
    );
    for folder in ["region", "poi"] {
        assert!(stored(&merged.path().join(folder)) == stored(&whole.path().join(folder)));
    }
    voxherd!("merge", merged.path(), shards.path(), "--in-place").run().exits(1);
}
