//! An undo after the world has been played on.

use serde_json::json;
use voxherd_tests::block::{Metadata, NOT_GENERATED, index};
use voxherd_tests::cells::between;
use voxherd_tests::random::{NODES, Random};
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Cells, Table, World, voxherd};

use crate::undo::kit::{job, play, save, with_chest, yard};
use crate::upkeep::kit::{command, dropped, edit, entity, random_blocks};

/// The node and param2 of each cell after an undo, and how many cells stay.
fn model([old, new, now]: [&Cells; 3]) -> (Cells, usize) {
    let mut expected = now.clone();
    let mut kept = 0;
    for (at, cell) in &mut expected {
        let [before, after, current] =
            [old, new, now].map(|cells| (&cells[at].node, cells[at].param2));
        if before != after && current == after {
            (cell.node, cell.param2) = (before.0.clone(), before.1);
        }
        kept += usize::from(before != after && current != after && current != before);
    }
    (expected, kept)
}

#[test]
fn a_cell_goes_back_only_if_it_holds_what_the_job_wrote() {
    for seed in 0..6 {
        let random = &mut Random::new(seed);
        let mut blocks = random_blocks(random, [-1, 0, 0], [1, 0, 1]);
        blocks.values_mut().for_each(|block| block.metadata.clear());
        let source = World::new(Table::Pos, blocks);
        let is_store = seed % 2 == 1;
        let world = if is_store { source.beside("store") } else { source.clone() };
        if is_store {
            voxherd!("convert", source.path(), world.path(), "--to", "store").json();
        }
        let cells = |name: &str| {
            if !is_store {
                return world.cells();
            }
            let out = source.beside(name);
            voxherd!("convert", world.path(), out.path(), "--to", "luanti").json();
            out.cells()
        };
        let old = cells("old");
        job(&world, "replace WORLD a:*=b:snow air=a:sand --param2 2 --area -9,1,0:30,12,30");
        let new = cells("new");
        for _ in 0..6 {
            let [x, z] = [random.below(40) as i32 - 16, random.below(24) as i32];
            let node = random.pick(&NODES);
            job(
                &world,
                &format!("replace WORLD *={node} --area {x},0,{z}:{},9,{} --no-undo", x + 6, z + 6),
            );
        }
        let (expected, kept) = model([&old, &new, &cells("now")]);
        let report = edit(&world, "undo WORLD", 0);
        assert!(cells("undone") == expected, "seed {seed}");
        assert!(kept > 0);
        assert_eq!(report["cells_kept"], kept);
        let listed =
            report["places"].as_array().unwrap().iter().map(|it| it["cells"].as_u64().unwrap());
        assert_eq!(listed.sum::<u64>(), kept as u64);
    }
}

#[test]
fn a_chest_that_was_used_since_keeps_what_is_in_it() {
    let chest = |world: &World, x| world.cells().remove(&[x * 16 + 1, 8, 1]).unwrap();
    let used = Some(Box::new(Metadata::chest(&["a:gem"])));
    for (line, node_of_used, kept) in [
        ("replace WORLD a:chest=a:box", "a:chest", 0),
        ("replace WORLD a:gold= --items", "a:chest", 1),
        ("replace WORLD a:chest=a:box --clear-metadata", "a:box", 1),
    ] {
        let world = World::new(Table::Pos, (0..2).map(|x| ([x, 0, 0], yard())));
        let first = chest(&world, 0);
        job(&world, line);
        play(&world, [0; 3], |block| block);
        play(&world, [1, 0, 0], |block| Block {
            metadata: with_chest(yard(), [1, 8, 1], &["a:gem"]).metadata,
            ..block
        });
        assert_eq!(edit(&world, "undo WORLD", 0)["cells_kept"], kept, "{line}");
        assert_eq!(chest(&world, 0), first, "{line}");
        assert_eq!(
            (&*chest(&world, 1).node, &chest(&world, 1).metadata),
            (node_of_used, &used),
            "{line}"
        );
    }
}

#[test]
fn a_node_of_the_job_that_has_been_given_an_inventory_stays() {
    let world = World::new(Table::Pos, [([0; 3], yard())]);
    job(&world, "replace WORLD air=a:chest --area 5,9,5:6,9,5");
    play(&world, [0; 3], |block| with_chest(block, [5, 9, 5], &["a:gem"]));
    command(&world, "undo WORLD --in-place").run().exits(0).says(&["stay", "5,9,5:5,9,5"]);
    let cells = world.cells();
    assert_eq!([&*cells[&[5, 9, 5]].node, &*cells[&[6, 9, 5]].node], ["a:chest", "air"]);
}

#[test]
fn deleted_blocks_return_where_none_was_generated_since() {
    let world = World::new(Table::Pos, (0..4).map(|x| ([x, 0, 0], yard())));
    let before = world.blobs();
    job(&world, "clear blocks WORLD --area 16,0,0:63,15,15");
    save(&world, [1, 0, 0], Block::filled(29, "a:stone"));
    save(&world, [2, 0, 0], Block { flags: NOT_GENERATED, ..Block::filled(29, "ignore") });
    let generated = world.blobs().remove(&[1, 0, 0]).unwrap();
    let report = edit(&world, "undo WORLD", 0);
    assert_eq!((&report["blocks_changed"], &report["cells_kept"]), (&json!(2), &json!(2048)));
    let mut expected = before;
    expected.insert([1, 0, 0], generated);
    assert!(world.blobs() == expected);
}

#[test]
fn a_block_that_the_job_made_goes_unless_somebody_has_built_in_it() {
    let world = World::new(Table::Pos, (0..2).map(|x| ([x, 0, 0], yard())));
    job(&world, "copy WORLD --area 0,0,0:31,15,15 --offset 0,32,0");
    play(&world, [0, 2, 0], |block| block);
    play(&world, [1, 2, 0], |block| block.with([9, 9, 9], "a:torch"));
    assert_eq!(edit(&world, "undo WORLD", 0)["cells_kept"], 4096);
    assert!(world.blobs().into_keys().eq([[0, 0, 0], [1, 0, 0], [1, 2, 0]]));
}

#[test]
fn objects_come_back_beside_new_ones_and_no_item_is_doubled() {
    let cow = entity([3, 9, 3], "b:cow", "");
    let block = Block { objects: vec![cow.clone(), dropped([4, 9, 4], "a:gold 3")], ..yard() };
    let world = World::new(Table::Pos, (0..2).map(|x| ([x, 0, 0], block.clone())));
    job(&world, "replace WORLD a:gold=a:coin --items");
    job(&world, "clear objects WORLD b:cow");
    let cart = entity([5, 9, 5], "a:cart", "");
    play(&world, [0; 3], |mut block| {
        block.objects.push(cart.clone());
        block
    });
    // Somebody picks the coins up.
    play(&world, [1, 0, 0], |block| Block { objects: Vec::new(), ..block });
    assert_eq!(edit(&world, "undo WORLD", 0)["cells_kept"], 0);
    assert_eq!(edit(&world, "undo WORLD", 0)["cells_kept"], 1);
    let objects = Vec::from_iter(world.blocks().into_values().map(|block| block.objects));
    assert_eq!(objects, [vec![cart, cow.clone(), block.objects[1].clone()], vec![cow]]);
}

#[test]
fn timers_and_light_go_back_in_a_block_that_was_saved_since() {
    let mut block = yard();
    block.timers.push((index([1, 8, 1]) as u16, [5000, 20]));
    between([0, 8, 0], [15, 15, 15]).for_each(|cell| block.light[index(cell)] = 0x0f);
    block.light[index([1, 8, 1])] = 0;
    let world = World::new(Table::Pos, [([0; 3], block)]);
    let before = world.cells();
    job(&world, "replace WORLD air=a:dirt --area 0,15,0:15,15,15 --relight");
    job(&world, "clear timers WORLD");
    assert!(world.cells()[&[9, 9, 9]].light != 0x0f);
    play(&world, [0; 3], |block| block);
    for _ in 0..2 {
        assert_eq!(edit(&world, "undo WORLD", 0)["old_light"], false);
    }
    assert!(world.cells() == before);
}

#[test]
fn it_still_works_after_compact_has_compressed_the_blocks_again() {
    let mut blocks = random_blocks(&mut Random::new(3), [0; 3], [2, 1, 1]);
    // Luanti stores no entry that has neither a field nor a list.
    let is_stored =
        |entry: &Metadata| !entry.fields.is_empty() || entry.inventory.starts_with(b"List");
    blocks.values_mut().for_each(|block| block.metadata.retain(|entry| is_stored(&entry.1)));
    let world = World::new(Table::Pos, blocks);
    let before = world.cells();
    job(&world, "replace WORLD a:*=air --clear-metadata");
    let mut compact = command(&world, "compact WORLD --level 19 --upgrade --table xyz --in-place");
    compact.run().exits(0).says(&["1 undo record", "--forget"]);
    edit(&world, "undo WORLD", 0);
    assert!(world.cells() == before);
}

#[test]
fn a_block_that_is_damaged_now_is_reported_and_left() {
    let world = World::new(Table::Pos, (0..2).map(|x| ([x, 0, 0], yard())));
    job(&world, "replace WORLD a:stone=a:dirt");
    world.open().execute("UPDATE blocks SET data = x'1d00' WHERE pos = 1", []).unwrap();
    let report = edit(&world, "undo WORLD", 3);
    assert_eq!((&report["blocks_changed"], &report["damaged_count"]), (&json!(1), &json!(1)));
    assert_eq!(world.blobs()[&[1, 0, 0]], Some(vec![0x1d, 0]));
}

#[test]
fn what_newer_work_keeps_from_going_back_is_set_aside_and_can_be_tried_again() {
    let world = World::new(Table::Pos, (0..2).map(|x| ([x, 0, 0], yard())));
    let first = world.cells();
    job(&world, "replace WORLD a:stone=a:sand --area 16,0,0:31,15,15");
    job(&world, "clear blocks WORLD --area 0,0,0:15,15,15");
    // Generated again: the same nodes, and an empty chest.
    save(&world, [0; 3], with_chest(yard(), [1, 8, 1], &[]));
    assert_eq!(job(&world, "undo WORLD")["cells_kept"], 1);
    let list = voxherd!("undo", world.path(), "--list").json();
    assert_eq!([0, 1].map(|it| list["records"][it]["set_aside"].clone()), [true, false]);

    assert_eq!(job(&world, "undo WORLD")["cells_changed"], 2048);
    job(&world, "clear blocks WORLD --area 0,0,0:15,15,15 --no-undo");
    assert_eq!(job(&world, "undo WORLD --again")["cells_kept"], 0);
    assert_eq!(world.cells(), first);
    assert_eq!(world.blocks()[&[0; 3]].metadata, yard().metadata);
    command(&world, "undo WORLD --again --in-place")
        .run()
        .exits(1)
        .complains(&["nothing to undo again"]);
}

#[test]
fn a_chest_in_a_block_that_is_not_generated_is_newer_work() {
    let world = World::new(Table::Pos, [([0; 3], yard())]);
    job(&world, "clear blocks WORLD --area 0,0,0:15,15,15");
    let chest = with_chest(Block::filled(29, "ignore"), [5, 9, 5], &["a:sword"]);
    save(&world, [0; 3], Block { flags: NOT_GENERATED, ..chest });
    let before = world.cells();
    assert_eq!(job(&world, "undo WORLD")["cells_kept"], 4096);
    assert_eq!(world.cells(), before);
}
