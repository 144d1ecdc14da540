//! `prune`, `clear blocks`, `compact`, `copy`, `diff` and `undo` on a Minecraft world.

use std::collections::BTreeMap;
use std::fs;

use serde_json::json;
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{World, voxherd};

use crate::minecraft::kit::{Build, EDITABLE, Save, chest, floor, found, played, points, set_tag};
use crate::minecraft::parser::{chunks, stored};
use crate::minecraft::writer::{Era, Nbt, compound, text};
use crate::undo::kit::{copy_tree, job};
use crate::upkeep::kit::{command, edit, refuse};

pub type Stored = [BTreeMap<[i32; 2], Vec<u8>>; 3];

pub fn all_stored(world: &World) -> Stored {
    ["region", "poi", "entities"].map(|folder| stored(&world.path().join(folder)))
}

/// A row of chunks in two regions, each with points of interest and mobs. The first has a chest.
pub fn village(era: Era) -> Save {
    let mut build = Build::default();
    build
        .fill([-48, 3, 0], [79, 3, 15], "stone")
        .set([1, 4, 1], "chest[facing=north]")
        .set([70, 4, 1], "furnace[lit=false]");
    let mut land = played(&build, era);
    let is_old = land[&[0, 0]].get("Level").is_some();
    let key = if is_old { "Level/TileEntities" } else { "block_entities" };
    set_tag(&mut land, [0, 0], key, Nbt::List(vec![chest([1, 4, 1], "diamond", 9)]));
    let key = if is_old { "Level/InhabitedTime" } else { "InhabitedTime" };
    set_tag(&mut land, [0, 0], key, Nbt::Raw(4, 1200u64.to_be_bytes().into()));
    set_tag(&mut land, [-3, 0], key, Nbt::Raw(4, 1199u64.to_be_bytes().into()));
    let save = Save::of(&land);
    save.add("poi", &land.keys().map(|&at| (at, points(&[[at[0] * 16, 3, 0]]))).collect());
    let mobs = |at: [i32; 2]| {
        compound([("Position", Nbt::Ints(at.into())), ("Entities", Nbt::List(vec![compound([])]))])
    };
    save.add("entities", &land.keys().map(|&at| (at, mobs(at))).collect());
    save.level(compound([("DataVersion", land[&[0, 0]].get("DataVersion").unwrap().clone())]));
    save
}

fn kept(world: &World) -> Vec<i32> {
    let [land, points, mobs] =
        all_stored(world).map(|it| Vec::from_iter(it.keys().map(|at| at[0])));
    assert!(land == points && land == mobs);
    land
}

#[test]
fn prune_keeps_by_time_block_area_and_margin_in_all_three_folders() {
    for (flags, expected) in [
        ("--min-inhabited 60", &[-1, 0, 1][..]),
        ("--min-inhabited 59 --margin 0", &[-3, 0]),
        ("--min-inhabited 60 --margin 0 --keep minecraft:furnace", &[0, 4]),
        ("--keep-area -20,70,0:-20,70,0 --margin 2", &[-3, -2, -1, 0]),
        ("--min-inhabited 60 --area 0,-64,0:70,319,15", &[-3, -2, -1, 0, 1, 4]),
    ] {
        let save = village(Era::Modern);
        let report = edit(save.world(), &format!("prune WORLD {flags}"), 0);
        assert_eq!(kept(save.world()), expected, "{flags}");
        assert_eq!(report["chunks_deleted"], 8 - expected.len());
    }
    let save = village(Era::Padded);
    refuse(save.world(), "prune WORLD --min-inhabited 61", 1, &["whole map would go"]);
    refuse(save.world(), "prune WORLD --keep minecraft:furnance", 1, &["minecraft:furnace"]);
    refuse(
        save.world(),
        "prune WORLD --min-inhabited 1 --area 0,0,0:99,255,99",
        2,
        &["all heights"],
    );
    let picture = save.beside("plan.png");
    command(save.world(), "prune WORLD --min-inhabited 60 --dry-run --picture")
        .arg(picture.path())
        .json();
    assert!(fs::read(picture.path()).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn prune_takes_any_version_and_keeps_a_chunk_that_has_no_time() {
    let mut land = Build::default().fill([0; 3], [63, 0, 0], "1:0").chunks(Era::Numeric);
    set_tag(&mut land, [0, 0], "Level/InhabitedTime", Nbt::Raw(4, vec![0, 0, 0, 0, 0, 1, 0, 0]));
    set_tag(&mut land, [1, 0], "Level/InhabitedTime", Nbt::Raw(4, vec![0; 8]));
    land.insert([3, 0], compound([("Status", text("minecraft:noise"))]));
    let save = Save::of(&land);
    job(save.world(), "prune WORLD --min-inhabited 10 --margin 0");
    assert_eq!(Vec::from_iter(stored(&save.path().join("region")).into_keys()), [[0, 0], [2, 0]]);
}

#[test]
fn compact_gives_the_space_back_and_keeps_each_chunks_bytes() {
    let save = village(Era::Modern);
    assert_eq!(
        edit(save.world(), "clear blocks WORLD --area -99,-64,0:50,319,15", 0)["blocks_deleted"],
        6
    );
    assert_eq!(edit(save.world(), "clear blocks WORLD minecraft:furnace", 0)["blocks_deleted"], 1);
    assert_eq!(kept(save.world()), [3]);
    let before = all_stored(save.world());
    let copy = save.beside("copy");
    command(save.world(), "compact WORLD -o").arg(copy.path()).json();
    let report = edit(save.world(), "compact WORLD", 0);
    assert_eq!([&report["bytes_before"], &report["bytes_after"]], [3 * 12 * 4096, 3 * 5 * 4096]);
    for world in [save.world(), &copy] {
        assert!(all_stored(world) == before);
        assert_eq!(fs::metadata(world.path().join("poi/r.0.0.mca")).unwrap().len(), 3 * 4096);
    }
}

#[test]
fn any_run_of_jobs_and_as_many_undos_gives_every_chunk_its_bytes_back() {
    let lines = [
        "replace WORLD minecraft:stone=minecraft:dirt --area -5,0,0:9,9,9",
        "replace WORLD *=minecraft:glass --area 0,4,0:3,40,3 --relight",
        "copy WORLD --area 0,0,0:5,9,5 --offset 29,17,3",
        "clear blocks WORLD --area -32,-64,0:-17,319,15",
        "prune WORLD --keep-area 0,0,0:30,0,0",
    ];
    for (seed, era) in (0..).zip(EDITABLE) {
        let random = &mut Random::new(seed);
        let save = village(era);
        let mut states = Vec::new();
        for _ in 0..5 {
            let before = all_stored(save.world());
            job(save.world(), random.pick(&lines));
            states.extend((all_stored(save.world()) != before).then_some(before));
        }
        job(save.world(), "compact WORLD");
        for state in states.into_iter().rev() {
            assert_eq!(job(save.world(), "undo WORLD")["cells_kept"], 0);
            assert!(all_stored(save.world()) == state, "{era:?}");
        }
    }
}

#[test]
fn an_undo_after_play_keeps_the_newer_work_and_brings_a_chest_back() {
    let save = village(Era::Modern);
    job(
        save.world(),
        "replace WORLD minecraft:chest=air minecraft:stone=minecraft:sand --area 0,0,0:15,9,15",
    );
    let mut land = chunks(&save.path().join("region"));
    let built = played(
        floor([1, 1]).fill([0, 3, 0], [15, 3, 15], "sand").set([5, 3, 5], "bricks"),
        Era::Modern,
    );
    land.extend(built);
    save.add("region", &land);
    let report = edit(save.world(), "undo WORLD", 0);
    assert_eq!([&report["cells_changed"], &report["cells_kept"]], [256, 1]);
    let cells = found(save.path(), &[]);
    assert_eq!(
        [&cells[&[5, 3, 5]], &cells[&[6, 3, 5]], &cells[&[1, 4, 1]]],
        ["bricks", "stone", "chest[facing=north]"]
    );
    let chunk = chunks(&save.path().join("region")).remove(&[0, 0]).unwrap();
    assert_eq!(chunk.block_entities(), [chest([1, 4, 1], "diamond", 9)]);
    assert!(chunk.get("isLightOn").is_none());
}

#[test]
fn diff_finds_griefing_and_copy_restores_it() {
    let save = village(Era::Modern);
    let backup = save.beside("backup");
    copy_tree(save.path(), backup.path());
    let mut land = chunks(&save.path().join("region"));
    set_tag(&mut land, [0, 0], "block_entities/0/Items/0/count", Nbt::Int(2));
    save.add("region", &land);
    job(save.world(), "replace WORLD minecraft:stone=air --area 0,3,0:2,3,0");
    job(save.world(), "replace WORLD *=minecraft:bricks --area 3,3,0:3,3,0");
    job(save.world(), "clear blocks WORLD --area -48,-64,0:-33,319,15");
    let diff = || voxherd!("diff", backup.path(), save.path()).json();
    let report = diff();
    assert_eq!(
        report["places"][0],
        json!({ "min_cell": [0, 3, 0], "max_cell": [3, 4, 1], "cells": 5 })
    );
    assert_eq!(report["blocks_deleted"], 16);
    voxherd!("diff", backup.path(), save.path()).run().exits(0).says(&["lost 7 minecraft:diamond"]);

    let restore = |flags: &str| {
        edit(save.world(), &format!("copy WORLD --from {} {flags}", backup.path().display()), 0)
    };
    assert_eq!(restore("--area 0,3,0:3,4,1 --only-over air")["cells_changed"], 3);
    assert_eq!(restore("--area 0,3,0:3,4,1 --only minecraft:chest")["metadata_changed"], 1);
    assert!(restore("--area -48,0,0:-33,9,15")["warnings"].to_string().contains("lacks them"));
    assert_eq!(restore("--area -48,-64,0:-33,319,15")["blocks_created"], 16);
    assert_eq!(kept(save.world()).len(), 8);
    assert_eq!(
        diff()["changes"],
        json!([{ "old": "minecraft:stone", "new": "minecraft:bricks", "cells": 1 }])
    );
    assert_eq!(diff()["metadata_changed"], 0);
}

#[test]
fn an_overlapping_copy_reads_the_world_as_it_was_and_moves_block_entities() {
    for era in EDITABLE {
        let save = village(era);
        let before = found(save.path(), &[]);
        job(save.world(), "copy WORLD --area -20,3,0:40,4,9 --offset -19,13,2");
        job(save.world(), "copy WORLD --area -39,16,2:21,17,11 --offset 7,1,0");
        let mut expected = before.clone();
        for offset in [[-19, 13, 2], [-12, 14, 2]] {
            for [x, y, z] in voxherd_tests::cells::between([-20, 3, 0], [40, 4, 9]) {
                let to = [x + offset[0], y + offset[1], z + offset[2]];
                expected.remove(&to);
                expected.extend(before.get(&[x, y, z]).map(|block| (to, block.clone())));
            }
        }
        assert_eq!(found(save.path(), &[]), expected, "{era:?}");
        assert_eq!(
            chunks(&save.path().join("region"))[&[-1, 0]].block_entities(),
            [chest([-11, 18, 3], "diamond", 9)]
        );
    }
}

#[test]
fn a_copy_across_versions_is_a_doubt_and_one_from_luanti_is_refused() {
    let [old, new] = [Era::Padded, Era::Modern].map(village);
    let luanti = new.to_luanti("luanti", &[]).0;
    let line = |from: &World| {
        format!(
            "copy WORLD --from {} --area 0,0,0:9,9,9 --offset 0,9,0 --strict",
            from.path().display()
        )
    };
    refuse(new.world(), &line(old.world()), 1, &["another version"]);
    refuse(new.world(), &line(&luanti), 2, &["only from another one"]);
}

#[test]
fn an_output_has_the_whole_world_and_the_source_stays_as_it_was() {
    let save = village(Era::Modern);
    job(save.world(), "replace WORLD minecraft:furnace=air");
    let before = Snapshot::of(save.path());
    let [world, file] = ["out", "r.0.0.mca"].map(|name| save.beside(name));
    let to_dirt = "minecraft:stone=minecraft:dirt";
    voxherd!("replace", save.path(), to_dirt, "-o", world.path()).json();
    voxherd!("replace", save.path().join("region/r.0.0.mca"), to_dirt, "-o", file.path()).json();
    before.assert_unchanged();
    let names =
        Vec::from_iter(before.names().into_iter().filter(|name| !name.contains("voxherd-undo")));
    assert_eq!(Snapshot::of(world.path()).names(), names);
    assert!([world, file].iter().all(|out| found(out.path(), &[])[&[0, 3, 0]] == "dirt"));
}
