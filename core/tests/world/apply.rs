//! `World::apply`: label conditions, and which labels a visit leaves behind.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;

use voxherd::{
    Applied, ApplyOptions, Cause, CellBox, ChunkId, Error, Faces, GameTime, NodeId, Rules,
    Unwritten, Volume, World, WorldOptions,
};

use crate::support::{Contents, Rng, at, leaf};

const TAGS: [&str; 4] = ["p", "q", "r", "s"];
const NODES: [&str; 3] = ["a", "b", "c"];

fn rules(workers: &str) -> Rules {
    Rules::parse(&format!("tags = {TAGS:?}\n{workers}")).unwrap()
}

/// Air in the chunks from (0, 0, 0) to (2, 0, 1), and `ignore` round them.
fn world(chunk_size: u32) -> (World, Vec<ChunkId>) {
    let mut world = WorldOptions::new().chunk_size(chunk_size).in_memory().unwrap();
    let [low, high] = [[0; 3], [2, 0, 1]].map(|chunk| world.chunk_grid().cells(chunk.into()));
    world.write_volume(&Volume::new(low.hull(high), NodeId::AIR).unwrap()).unwrap();
    TAGS.iter().for_each(|tag| world.register_tag(tag).unwrap());
    let chunks = world.chunk_grid().chunks_in(low.hull(high)).collect();
    (world, chunks)
}

fn tags(world: &World, chunk: ChunkId) -> String {
    world.labels(chunk).into_iter().map(|label| label.name).collect()
}

#[test]
fn random_workers_obey_and_write_labels_as_a_plain_model_does() {
    let mut visits = [0; 2];
    for seed in 0..60 {
        let rng = &mut Rng(seed);
        let (mut world, chunks) = world(rng.pick(&[1, 2, 3, 5]));
        let (grid, now) = (world.chunk_grid(), GameTime::from_secs(9));
        let mut cells = BTreeMap::new();
        let mut labels = BTreeMap::<ChunkId, BTreeMap<&str, GameTime>>::new();
        for &chunk in &chunks {
            // The corners of a chunk share their leaves with other chunks.
            let inside = grid.cells(chunk);
            for cell in [inside.min(), inside.max(), rng.cell_in(inside)] {
                cells.extend(rng.one_in(2).then(|| (cell, rng.pick(&NODES))));
            }
            let old = labels.entry(chunk).or_default();
            for tag in TAGS.into_iter().filter(|_| rng.one_in(2)) {
                world.add_label(chunk, tag).unwrap();
                old.insert(tag, GameTime::ZERO);
            }
        }
        let ids = cells.iter().map(|(&cell, name)| (cell, world.names().register(name).unwrap()));
        world.write(Vec::from_iter(ids)).unwrap();
        world.set_time(now).unwrap();

        let mut file = String::new();
        for number in 0..3 {
            // No tag is in two conditions.
            let places = TAGS.map(|_| rng.below(7));
            let [needed, one_of, none_of] = [0..1, 1..3, 3..4].map(|place| {
                Vec::from_iter((0..4).filter(|&i| place.contains(&places[i])).map(|i| TAGS[i]))
            });
            let [add, remove, add_else, remove_else] =
                [(); 4].map(|()| Vec::from_iter(TAGS.into_iter().filter(|_| rng.one_in(3))));
            let (source, kind) = (rng.below(3), rng.below(3));
            let (source, target) = (NODES[source], NODES[(source + 1) % 3]);
            let action = match kind {
                0 => format!("find = '{source}'"),
                _ => format!("replace = {{ {source} = '{target}' }}\nchance = {}", kind - 1),
            };
            let add = if kind == 0 && add.is_empty() { vec!["p"] } else { add };
            file += &format!(
                "[[worker]]\nname = 'w{number}'\n{action}\nneeded_labels = {needed:?}\n\
                 has_one_of = {one_of:?}\nnone_of = {none_of:?}\nadd_labels = {add:?}\n\
                 remove_labels = {remove:?}\nnot_found_labels = {add_else:?}\n\
                 not_found_remove = {remove_else:?}\n"
            );
            for (&chunk, labels) in &mut labels {
                let has = |tag: &&str| labels.contains_key(tag);
                let one = one_of.is_empty() || one_of.iter().any(has);
                if !(needed.iter().all(has) && one && !none_of.iter().any(has)) {
                    continue;
                }
                let mut found = false;
                for (_, node) in cells.iter_mut().filter(|(at, _)| grid.cells(chunk).contains(**at))
                {
                    found |= *node == source;
                    if *node == source && kind == 2 {
                        *node = target;
                    }
                }
                visits[usize::from(found)] += 1;
                let (add, remove) = if found { (&add, &remove) } else { (&add_else, &remove_else) };
                labels.retain(|tag, _| !remove.contains(tag));
                labels.extend(add.iter().map(|&tag| (tag, now)));
            }
        }

        world.apply(&rules(&file), ApplyOptions::new().seed(seed)).unwrap();
        for (&cell, name) in &cells {
            assert_eq!(Some(world.get(cell).unwrap().node), world.names().id(name), "{file}");
        }
        for (&chunk, expected) in &labels {
            let found = world.labels(chunk);
            let found = BTreeMap::from_iter(found.iter().map(|label| (&*label.name, label.time)));
            assert_eq!(&found, expected, "seed {seed}, chunk {chunk}\n{file}");
        }
        assert!(
            BTreeSet::from_iter(world.labelled_chunks()).is_subset(&BTreeSet::from_iter(chunks))
        );
    }
    assert!(visits.iter().all(|&count| count > 100), "{visits:?}");
}

const SCAN: &str = "[[worker]]\nname = 'w'\nadd_labels = 'p'\nnot_found_labels = 'q'\n";

fn changed(applied: &Applied) -> Vec<(&str, u64)> {
    applied.workers.iter().map(|worker| (&*worker.name, worker.cells_changed)).collect()
}

#[test]
fn a_cell_that_fails_a_test_is_not_found_and_tests_read_the_next_chunk() {
    let (mut world, chunks) = world(5);
    let [a, b] = ["a", "b"].map(|name| world.names().register(name).unwrap());
    world.write([(at(47, 0, 0), a), (at(48, 0, 0), b), (at(60, 0, 0), a)]).unwrap();
    let rules = rules(&format!("{SCAN}find = 'a'\nwhere = [{{ at = 'sides', is = 'b' }}]"));
    let applied = world.apply(&rules, ApplyOptions::new()).unwrap();
    assert_eq!([0, 1, 2].map(|i| tags(&world, chunks[i])), ["p", "q", "q"]);
    assert_eq!((changed(&applied), &applied.leaves), (vec![("w", 0)], &vec![]));
}

#[test]
fn a_chunk_that_an_area_cuts_is_labelled_only_if_something_was_found() {
    let (mut world, chunks) = world(5);
    let a = world.names().register("a").unwrap();
    world.write([(at(-1, 0, 0), a), (at(130, 0, 0), a)]).unwrap();
    let (scan, area) =
        (rules(&format!("{SCAN}find = 'a'")), CellBox::new([0, -32, -32], [130, 47, 47]));
    world.apply(&scan, ApplyOptions::new().inside(area)).unwrap();
    assert_eq!([0, 1, 2, 3].map(|i| tags(&world, chunks[i])), ["", "q", "p", ""]);
    world.apply(&scan, ApplyOptions::new().outside(area)).unwrap();
    assert_eq!([0, 1, 2].map(|i| tags(&world, chunks[i])), ["p", "q", "p"]);
}

#[test]
fn ignoring_labels_runs_everywhere_and_writes_none() {
    let (mut world, _) = world(2);
    let rules = rules(&format!("{SCAN}needed_labels = 'r'\nreplace = {{ air = 'a' }}"));
    for (ignore_labels, cells) in [(false, 0), (true, 6 * 32 * 32 * 32)] {
        let applied = world.apply(&rules, ApplyOptions::new().ignore_labels(ignore_labels));
        assert_eq!(
            (applied.unwrap().workers[0].cells_changed, world.labelled_chunks()),
            (cells, vec![])
        );
    }
}

#[test]
fn workers_are_one_batch_with_masks_and_events_or_nothing() {
    let mut world = WorldOptions::new().unwritten(Unwritten::Air).in_memory().unwrap();
    let a = world.names().register("a").unwrap();
    world.write([(at(-1, 0, 0), a), (at(0, 0, 0), a), (at(0, 31, 0), a)]).unwrap();
    world.attach(at(0, 0, 0), 200, Some(b"chest")).unwrap();
    let (sender, heard) = mpsc::channel();
    world.on_change(move |change, _| sender.send(change.clone()).unwrap());
    let rules = rules(&format!(
        "{SCAN}replace = {{ air = 'b' }}\nwhere = [{{ at = 'below', is = 'a' }}]\n\
         [[worker]]\nname = 'second'\nreplace = {{ a = 'c' }}\nclear_metadata = true"
    ));

    let before = Contents::of(&world).without_names();
    let stop_at_the_end = |done, total| done < total;
    let cancelled = world.apply(&rules, ApplyOptions::new().progress(&stop_at_the_end));
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    assert_eq!((Contents::of(&world).without_names(), heard.try_iter().count()), (before, 0));

    let applied = world.apply(&rules, ApplyOptions::new()).unwrap();
    assert_eq!(changed(&applied), [("w", 2), ("second", 3)]);
    let heard =
        heard.try_iter().map(|c| (c.leaf(), c.cause(), c.version(), c.cells().cells().count()));
    let expected = [(leaf(0, 0, 0), Cause::Worker, 2, 3), (leaf(-1, 0, 0), Cause::Worker, 2, 2)];
    assert_eq!(Vec::from_iter(heard), expected);
    assert_eq!(world.leaf_count(), 2, "workers create no leaves");
    assert_eq!(world.side_mask(at(0, 0, 0)).unwrap(), !(Faces::POS_Y | Faces::NEG_X));
    assert_eq!(world.attachment(at(0, 0, 0), 200).unwrap(), None);
}
