//! `copy`, held to a model that moves one cell at a time.

use std::collections::{BTreeMap, BTreeSet};

use voxherd_tests::block::{CELLS, DAY_NIGHT_DIFFERS, Metadata, NOT_GENERATED, index};
use voxherd_tests::cells::{self, Area, block_of};
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Cell, Pos, Table, World};

use crate::upkeep::kit::*;

fn plus(a: Pos, b: Pos) -> Pos {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}

/// Copies, and checks every cell, object and header of the result.
fn assert_copy(
    from: Option<&Blocks>,
    before: &Blocks,
    area: Area,
    offset: Pos,
    random: &mut Random,
) {
    let (source, with_objects) = (from.unwrap_or(before), random.one_in(2));
    let (world, backup) =
        (World::new(table(random), before.clone()), World::new(table(random), source.clone()));
    let [x, y, z] = offset;
    let mut line = format!("copy WORLD --offset {x},{y},{z} {}", area.arguments().join(" "));
    line += &from.map_or(String::new(), |_| format!(" --from {}", backup.path().display()));
    line += if with_objects { " --objects" } else { "" };
    let untouched = Snapshot::of(backup.scratch());
    let report = edit(&world, &line, 0);
    untouched.assert_unchanged();

    let (old, mut expected) = (cells::of_blocks(before), cells::of_blocks(before));
    let (mut written, mut generated) =
        (foldhash::HashSet::default(), BTreeMap::<Pos, usize>::new());
    let mut changed = 0;
    for (cell, new) in cells::of_blocks(source).into_iter().filter(|(cell, _)| area.contains(*cell))
    {
        let to = plus(cell, offset);
        *generated.entry(block_of(to)).or_default() +=
            usize::from(source[&block_of(cell)].flags & NOT_GENERATED == 0);
        if &*new.node != "ignore" {
            changed += usize::from(
                old.get(&to).is_none_or(|o| (&o.node, o.param2) != (&new.node, new.param2)),
            );
            expected.insert(to, new);
            written.insert(to);
        }
    }
    let objects = |blocks: &Blocks| Vec::from_iter(blocks.values().flat_map(|b| b.objects.clone()));
    let mut wanted = objects(before);
    if with_objects {
        wanted.retain(|object| !written.contains(&cell_of(object)));
        let moved =
            objects(source).into_iter().map(|o| (o.0, plus(o.1, offset.map(|v| v * 10_000)), o.2));
        wanted.extend(moved.filter(|object| written.contains(&cell_of(object))));
    }

    let (blobs, touched) =
        (world.blobs(), BTreeSet::from_iter(written.iter().map(|&cell| block_of(cell))));
    assert!(blobs.keys().eq(BTreeSet::from_iter(before.keys().chain(&touched))), "{line}");
    let (mut rewritten, ignore) = (0, Cell::new("ignore"));
    for (at, blob) in &blobs {
        let block = Block::decode(blob.as_ref().unwrap());
        for (cell, found) in cells::of_block(*at, &block) {
            assert_eq!(&found, expected.get(&cell).unwrap_or(&ignore), "{cell:?} after {line}");
        }
        assert!(block.objects.iter().all(|object| block_of(cell_of(object)) == *at));
        if before.get(at).is_some_and(|old| Some(old.encode()) == *blob) {
            continue;
        }
        rewritten += 1;
        let is_filled = generated[at] == CELLS;
        let flags = before.get(at).map_or(block.flags | NOT_GENERATED, |old| old.flags);
        assert_eq!(block.flags, flags & !(NOT_GENERATED * u8::from(is_filled)) | DAY_NIGHT_DIFFERS);
        assert!(touched.contains(at));
        let arrived = |object| written.contains(&cell_of(object));
        let got_objects = with_objects && block.objects.iter().any(arrived);
        if let Some(old) = before.get(at) {
            let stamp = if got_objects && old.timestamp == u32::MAX { 0 } else { old.timestamp };
            let header = (block.version, block.timestamp, block.lighting_complete);
            assert_eq!(header, (old.version, stamp, old.lighting_complete));
        }
    }
    let mut found = objects(&world.blocks());
    [&mut found, &mut wanted].into_iter().for_each(|objects| objects.sort());
    assert_eq!(found, wanted, "{line}");
    let counts = ["cells_copied", "cells_changed", "blocks_changed", "blocks_created"]
        .map(|key| &report[key]);
    assert_eq!(
        counts,
        [&written.len(), &changed, &rewritten, &(blobs.len() - before.len())],
        "{line}"
    );
    assert!(changed > 0, "{line} had nothing to do");
}

#[test]
fn a_copy_onto_an_overlapping_area_reads_the_world_as_it_was() {
    let random = &mut Random::new(1);
    let (min, max) = ([-1, -2, -3], [0, 1, 2]);
    let blocks = random_blocks(random, min, max);
    for offset in [[1, 17, -33], [-1, -17, 33], [0, 16, -32], [-3, 0, 0]] {
        let area = Area { invert: false, ..random_area(random, min, max) };
        assert_copy(None, &blocks, area, offset, random);
    }
}

#[test]
fn a_copy_of_blocks_too_large_to_hold_together_is_the_same() {
    let (random, [min, max]) = (&mut Random::new(9), [[0, 0, 0], [2, 2, 2]]);
    let mut blocks = random_blocks(random, min, max);
    for block in blocks.values_mut().step_by(2) {
        let mut book = Metadata::chest(&[]);
        book.fields.push((b"text".into(), vec![random.below(256) as u8; 3 << 20], false));
        block.metadata = vec![(random.below(CELLS) as u16, book)];
    }
    let area = Area { corners: [[1, 2, 3], [46, 45, 44]], invert: false };
    assert_copy(None, &blocks, area, [5, 17, -3], random);
}

/// Far more tiles than are in flight, so that the writer is at work while the reader still is.
#[test]
fn a_long_overlapping_copy_never_reads_what_it_wrote() {
    for (axis, step) in [0, 1, 2].into_iter().flat_map(|axis| [(axis, 65), (axis, -1)]) {
        let along = |distance| std::array::from_fn(|i| if i == axis { distance } else { 0 });
        let block = |i: i32| Block { param2: vec![i as u8; CELLS], ..Block::filled(29, "a:stone") };
        let world = World::new(Table::Pos, (0..200).map(|i| (along(i - 100), block(i))));
        let [x, y, z] = along(step);
        edit(
            &world,
            &format!(
                "copy WORLD --area -9999,-9999,-9999:9999,9999,9999 --offset {x},{y},{z} --threads 1"
            ),
            0,
        );
        let blocks = world.blocks();
        for distance in -1600..1600 {
            let to = along(distance + step);
            assert_eq!(i32::from(blocks[&block_of(to)].param2[index(to)]), (distance + 1600) / 16);
        }
    }
}

#[test]
fn a_copy_from_a_backup_goes_between_any_tables_and_versions() {
    for (seed, offset) in
        (2..).zip([[0; 3], [0; 3], [0; 3], [16, 0, -16], [1, 17, -33], [-70, 5, 8]])
    {
        let (random, [min, max]) = (&mut Random::new(seed), [[-1, -1, -2], [1, 1, 0]]);
        let (mut blocks, backup) =
            (random_blocks(random, min, max), random_blocks(random, min, max));
        blocks.extend(backup.clone().into_iter().step_by(4));
        let area = Area { invert: seed % 3 == 0, ..random_area(random, min, max) };
        assert_copy(Some(&backup), &blocks, area, offset, random);
    }
}

#[test]
fn restoring_twice_changes_nothing_and_a_new_block_suits_an_old_world() {
    let random = &mut Random::new(9);
    let backup = random_blocks(random, [0; 3], [1; 3]);
    let backup =
        World::new(Table::Xyz, backup.into_iter().map(|(at, b)| (at, Block { version: 29, ..b })));
    let world = World::new(Table::Pos, [([0; 3], Block::filled(27, "a:stone"))]);
    let line =
        format!("copy WORLD --from {} --area 3,0,0:40,40,40 --objects", backup.map().display());
    assert!(edit(&world, &line, 0)["blocks_created"].as_u64() > Some(3));
    assert!(world.blocks().values().all(|block| block.version == 27));
    let restored = world.blobs();
    assert_eq!(edit(&world, &line, 0)["blocks_changed"], 0);
    assert!(world.blobs() == restored);
}

#[test]
fn damaged_blocks_on_either_side_are_passed_over_and_reported_once() {
    let (stone, broken) = (Some(Block::filled(29, "a:stone").encode()), Some(vec![29, 0]));
    let world = World::of_blobs(Table::Pos, [([2, 0, 0], stone), ([3, 0, 0], broken.clone())]);
    let report = edit(&world, "copy WORLD --area 0,0,0:99,15,15 --offset 8,0,0", 3);
    assert_eq!(
        (Vec::from_iter(damaged(&report).into_keys()), &report["damaged_count"]),
        (vec![[3, 0, 0]], &1.into())
    );
    assert_eq!(Vec::from_iter(world.blobs().into_values().skip(1)), [broken]);

    let other = World::new(Table::Xyz, []);
    let report = edit(
        &other,
        &format!("copy WORLD --from {} --area 0,0,0:99,15,15", world.path().display()),
        3,
    );
    assert!(report["damaged"][0]["error"].as_str().unwrap().starts_with("in the source"));
    assert_eq!(Vec::from_iter(other.blobs().into_keys()), [[2, 0, 0]]);
}

#[test]
fn the_cost_follows_the_stored_blocks_and_the_map_has_an_edge() {
    let corners = [[-2048; 3], [2047; 3]];
    let world = World::new(Table::Pos, corners.map(|at| (at, Block::filled(29, "a:stone"))));
    let (empty, all) =
        (World::new(Table::Xyz, []), "--area -99999,-99999,-99999:99999,99999,99999");
    edit(&empty, &format!("copy WORLD --from {} {all}", world.path().display()), 0);
    assert_eq!(Vec::from_iter(empty.blobs().into_keys()), corners);

    refuse(&world, &format!("copy WORLD {all} --offset 0,1,0"), 1, &["32767", "outside"]);
    refuse(&world, &format!("copy WORLD {all} --offset 0,-2147483648,0"), 2, &["65,536"]);
    refuse(&world, &format!("copy WORLD {all}"), 2, &["--offset"]);
    refuse(&world, &format!("copy WORLD --from {} {all}", world.map().display()), 2, &["--offset"]);
    refuse(&world, "copy WORLD --offset 1,1,1", 2, &["--area"]);
    refuse(&world, &format!("copy WORLD --from nowhere {all}"), 1, &["nowhere does not exist"]);
    let report = edit(&world, "copy WORLD --from WORLD --area 0,0,0:5,5,5 --offset 9,9,9", 0);
    assert!(report["warnings"].to_string().contains("no stored mapblock"));
}

#[test]
fn relight_gives_a_copied_roof_its_shadow() {
    let sky = Block { light: vec![15; CELLS], ..Block::filled(29, "air") };
    let mut blocks =
        Blocks::from_iter(cells::between([0; 3], [0, 3, 0]).map(|at| (at, sky.clone())));
    blocks.insert([9; 3], Block::filled(29, "default:stone"));
    for (flag, light) in [("", 15), ("--relight", 0)] {
        let world = World::new(Table::Pos, blocks.clone());
        let line =
            format!("copy WORLD --area 144,144,144:159,144,159 --offset -144,-100,-144 {flag}");
        let report = command(&world, &line).arg("--in-place").json();
        assert_eq!(report["old_light"], flag.is_empty());
        let cells = world.cells();
        assert_eq!([0, 43, 45].map(|y| cells[&[8, y, 8]].light), [light, light, 15]);
    }
}

#[test]
fn new_blocks_in_part_of_a_mapchunk_are_warned_of() {
    let land = voxherd_tests::cells::between([-2; 3], [2; 3]);
    let world = World::new(Table::Pos, land.map(|at| (at, Block::filled(29, "a:stone"))));
    let warnings = |line| edit(&world, line, 0)["warnings"].to_string();
    assert_eq!(warnings("copy WORLD --area -32,-32,-32:47,47,47 --offset 160,0,0"), "[]");
    let part = warnings("copy WORLD --area 0,0,0:31,31,31 --offset 0,-160,0");
    assert!(part.contains("(-32, -192, -32) to (47, -113, 47)"), "{part}");
}

#[test]
fn only_and_only_over_choose_the_cells_that_are_copied() {
    for seed in 0..8 {
        let random = &mut Random::new(seed);
        let (min, max) = ([-1, 0, 0], [1, 0, 1]);
        let [source, before] = [(); 2].map(|()| random_blocks(random, min, max));
        let [backup, world] =
            [&source, &before].map(|blocks| World::new(Table::Pos, blocks.clone()));
        let area = random_area(random, min, max);
        let offset = random.pick(&[[0; 3], [3, -1, 16]]);
        let (only, only_over) = [("a:", ""), ("", "b:"), ("b:", "a:")][seed as usize % 3];
        let [x, y, z] = offset;
        let mut line =
            format!("copy WORLD --from {} --offset {x},{y},{z} ", backup.path().display());
        for (flag, start) in [("--only", only), ("--only-over", only_over)] {
            line += &if start.is_empty() { String::new() } else { format!("{flag} {start}* ") };
        }
        let report = edit(&world, &(line + &area.arguments().join(" ")), 0);

        let ignore = Cell::new("ignore");
        let mut expected = cells::of_blocks(&before);
        let mut copied = 0;
        for (from, cell) in cells::of_blocks(&source) {
            let to = plus(from, offset);
            let is_wanted =
                &*cell.node != "ignore" && cell.node.starts_with(only) && area.contains(from);
            if is_wanted && expected.get(&to).unwrap_or(&ignore).node.starts_with(only_over) {
                expected.insert(to, cell);
                copied += 1;
            }
        }
        for (at, cell) in world.cells() {
            assert_eq!(&cell, expected.get(&at).unwrap_or(&ignore), "{at:?}, seed {seed}");
        }
        assert_eq!(report["cells_copied"], copied);
    }
}

#[test]
fn a_dry_run_counts_a_chest_that_would_get_its_stacks_back() {
    use crate::undo::kit::{with_chest, yard};

    let backup = World::new(Table::Pos, [([0; 3], yard())]);
    let world = World::new(Table::Pos, [([0; 3], with_chest(yard(), [1, 8, 1], &[]))]);
    let line =
        format!("copy WORLD --from {} --area 0,0,0:15,15,15 --dry-run", backup.path().display());
    command(&world, &line).run().exits(0).says(&["0 cells and the metadata of 1 cell"]);
    assert_eq!(command(&world, &line).json()["metadata_changed"], 1);
}
