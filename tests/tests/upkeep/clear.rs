//! `clear` and `set-metadata`.

use voxherd_tests::block::{CELLS, Metadata};
use voxherd_tests::cells::{self, Area};
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::{Block, Pos, Table, World};

use crate::upkeep::kit::*;

const CORNERS: [Pos; 2] = [[-2, -1, -1], [0, 0, 1]];

/// Runs `line` on random worlds and areas, and holds it to what `model` does to each block.
fn holds(line: &str, model: impl Fn(Pos, &mut Block, &Area) -> usize) {
    let mut total = 0;
    for seed in 0..5 {
        let random = &mut Random::new(seed);
        let before = random_blocks(random, CORNERS[0], CORNERS[1]);
        let area = random_area(random, CORNERS[0], CORNERS[1]);
        let (world, mut expected) = (World::new(table(random), before.clone()), before.clone());
        let changed: usize = expected.iter_mut().map(|(at, block)| model(*at, block, &area)).sum();
        let report = edit(&world, &format!("{line} {}", area.arguments().join(" ")), 0);
        assert_eq!(report["blocks_changed"], assert_blocks(&world, &before, &expected), "{line}");
        assert_eq!(report["entries_changed"], changed, "{line}");
        total += changed;
    }
    assert!(total > 0, "{line} never had anything to do");
}

fn remove<T>(list: &mut Vec<T>, goes: impl Fn(&T) -> bool) -> usize {
    list.extract_if(.., |entry| goes(entry)).count()
}

/// Whether each cell is in the area and holds a node that starts with `prefix`.
fn chosen(at: Pos, block: &Block, area: &Area, prefix: &str) -> impl Fn(u16) -> bool + use<> {
    let is = |i| block.node(i).starts_with(prefix) && area.contains(position(at, i as u16));
    let cells = Vec::from_iter((0..CELLS).map(is));
    move |cell| cells[usize::from(cell)]
}

#[test]
fn objects_go_by_name_item_and_area() {
    let has = |object: &Object, text: &str| String::from_utf8_lossy(&object.2).contains(text);
    for (names, texts) in [
        ("", &[][..]),
        ("b:*", &["b:cow"]),
        ("--items", &[DROPPED]),
        ("--items a:stone", &[DROPPED, "a:stone"]),
    ] {
        holds(&format!("clear objects WORLD {names}"), |_, block, area| {
            let goes = |o: &Object| area.contains(cell_of(o)) && texts.iter().all(|t| has(o, t));
            remove(&mut block.objects, goes)
        });
    }
}

#[test]
fn metadata_and_timers_go_by_node_and_area_and_spare_each_other() {
    for (names, prefix) in [("", ""), ("a:*", "a:")] {
        holds(&format!("clear metadata WORLD {names}"), |at, block, area| {
            let chosen = chosen(at, block, area, prefix);
            remove(&mut block.metadata, |entry| chosen(entry.0))
        });
        holds(&format!("clear WORLD timers {names}"), |at, block, area| {
            let chosen = chosen(at, block, area, prefix);
            remove(&mut block.timers, |timer| chosen(timer.0))
        });
    }
}

#[test]
fn one_key_is_deleted_and_an_entry_that_is_left_empty_goes() {
    holds("clear metadata WORLD --key infotext", |at, block, area| {
        let (chosen, mut count) = (chosen(at, block, area, ""), 0);
        block.metadata.retain_mut(|(cell, Metadata { fields, inventory })| {
            let removed = remove(fields, |field| chosen(*cell) && field.0 == b"infotext");
            count += removed;
            removed == 0 || !fields.is_empty() || inventory != b"EndInventory\n"
        });
        count
    });
}

#[test]
fn one_key_is_set_where_it_is_or_with_add_in_every_named_node() {
    for (options, prefix, add) in [("", "", false), ("b:snow --add", "b:snow", true)] {
        holds(&format!("set-metadata WORLD note=a=b {options}"), |at, block, area| {
            let (chosen, mut count) = (chosen(at, block, area, prefix), 0);
            for cell in (0..CELLS as u16).filter(|&cell| chosen(cell)) {
                if add && block.metadata.iter().all(|entry| entry.0 != cell) {
                    let empty =
                        Metadata { fields: Vec::new(), inventory: b"EndInventory\n".into() };
                    block.metadata.push((cell, empty));
                }
                let Some(entry) = block.metadata.iter_mut().find(|e| e.0 == cell) else { continue };
                match entry.1.fields.iter_mut().find(|field| field.0 == b"note") {
                    Some(field) => field.1 = b"a=b".into(),
                    None if add => entry.1.fields.push((b"note".into(), b"a=b".into(), false)),
                    None => continue,
                }
                count += 1;
            }
            count
        });
    }
}

#[test]
fn only_blocks_that_lie_wholly_in_the_area_go() {
    let mut total = 0;
    for seed in 0..12 {
        let (random, [min, max]) = (&mut Random::new(seed), [[-2, -2, -1], [1, 0, 1]]);
        let (before, area) = (random_blocks(random, min, max), random_area(random, min, max));
        let (world, name) =
            (World::new(table(random), before.clone()), random.pick(&["", "a:sand"]));
        let mut expected = before.clone();
        expected.retain(|at, block| {
            let holds = name.is_empty() || (0..CELLS).any(|cell| block.node(cell) == name);
            !holds || !cells::of_block(*at, block).all(|(cell, _)| area.contains(cell))
        });
        let report =
            edit(&world, &format!("clear blocks WORLD {name} {}", area.arguments().join(" ")), 0);
        assert_blocks(&world, &before, &expected);
        let gone = Vec::from_iter(before.iter().filter(|(at, _)| !expected.contains_key(*at)));
        assert_eq!(report["blocks_deleted"], gone.len());
        assert_eq!(
            report["bytes_deleted"],
            gone.iter().map(|(_, b)| b.encode().len()).sum::<usize>()
        );
        assert_eq!(report["warnings"].to_string().contains("parts of mapchunks"), !gone.is_empty());
        total += gone.len();
    }
    assert!(total > 20);
}

#[test]
fn a_damaged_block_goes_by_area_but_never_by_name() {
    let stone = Some(Block::filled(29, "a:stone").encode());
    let world = World::of_blobs(Table::Pos, [([0; 3], stone), ([1, 0, 0], Some(vec![29, 1]))]);
    assert_eq!(
        Vec::from_iter(damaged(&edit(&world, "clear blocks WORLD *", 3)).keys()),
        [&[1, 0, 0]]
    );
    assert_eq!(world.blobs().len(), 1);
    let report = edit(&world, "clear blocks WORLD --area -32,-32,-32:47,47,47", 0);
    assert_eq!((world.blobs().len(), report["warnings"].to_string()), (0, "[]".into()));
}

#[test]
fn a_slip_clears_nothing() {
    let mut block = Block::filled(29, "a:chest");
    block.metadata.push((0, Metadata::chest(&[])));
    let world = World::new(Table::Pos, [([0; 3], block)]);
    refuse(&world, "clear metadata WORLD", 2, &["every chest"]);
    refuse(&world, "clear blocks WORLD", 2, &["whole map"]);
    refuse(&world, "clear blocks WORLD --area 0,0,0:99,99,99 --key k", 2, &["--key"]);
    refuse(&world, "clear metadata WORLD a:chest --items", 2, &["--items"]);
    refuse(&world, "clear meta WORLD", 2, &["objects, metadata, timers or blocks"]);
    refuse(&world, "set-metadata WORLD infotext=", 2, &["--key"]);
    refuse(&world, "set-metadata WORLD k=v --add", 2, &["NAME"]);
    // Windows has no command line so long.
    if cfg!(unix) {
        let huge = format!("set-metadata WORLD k={} a:chest --add", "v".repeat(40_000));
        refuse(&world, &huge, 1, &["(0, 0, 0)", "more metadata than can be stored"]);
    }
    let typo = command(&world, "clear metadata WORLD a:chets --in-place").run().exits(0);
    typo.says(&["0 cells", "\"a:chets\" matched nothing", "\"a:chest\""]);
}
