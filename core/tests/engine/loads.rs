//! A lean host: prepared loads, no side masks, and a label table that does not only grow.

use voxherd::*;
use voxherd_storage::store::Part;

use crate::engine::kit::*;
use crate::support::{Rng, at};

fn load_of(section: Section<'_>) -> Result<Load, Error> {
    let mut builder = LoadBuilder::new();
    builder.add(section).map(|()| builder.finish())
}

#[test]
fn a_load_in_any_form_is_the_write_of_the_same_cells() {
    for (simd, seed) in Simd::available().into_iter().zip(0..) {
        let new = || WorldOptions::new().simd(simd).in_memory().unwrap();
        let (mut loaded, mut written, mut rng) = (new(), new(), Rng(seed));
        let names = (0..400).map(|n| {
            [&loaded, &written].map(|it| it.names().register(format!("n{n}")).unwrap())[0]
        });
        let nodes = Vec::from_iter([AIR].into_iter().chain(names));
        let replica = Replica::follow(&mut loaded);
        for _ in 0..60 {
            let corner = CellPos::from([0; 3].map(|_| 16 * rng.between(-1, 1)));
            // An entry may be there twice, or be used by no cell.
            let table =
                Vec::from_iter((0..rng.pick(&[1, 2, 5, 17, 300])).map(|_| rng.pick(&nodes)));
            let ids = Vec::from_iter((0..4096).map(|_| rng.below(table.len()) as u16));
            let [light, param2] =
                [16, 3].map(|end| Vec::from_iter((0..4096).map(|_| rng.below(end) as u8)));
            let bits = (table.len().ilog2() + 1).max(rng.pick(&[1, 4, 15, 16]));
            let pack =
                |ids: &[u16]| ids.iter().rev().fold(0, |word, &id| word << bits | u64::from(id));
            let words = Vec::from_iter(ids.chunks(64 / bits as usize).map(pack));
            let forms =
                [Section::new(corner, &table, &ids), Section::packed(corner, &table, bits, &words)];
            let order = rng.pick(&[Order::Xyz, Order::Xzy]);
            let section = rng.pick(&forms).light(&light).param2(&param2).order(order);
            loaded.load(&load_of(section).unwrap()).unwrap();

            let mut volume = Volume::new(CellBox::cube(corner, 16), AIR).unwrap();
            for index in 0..4096 {
                let [x, second, third] =
                    [index % 16, index / 16 % 16, index / 256].map(|part| part as i32);
                let step =
                    if order == Order::Xyz { [x, second, third] } else { [x, third, second] };
                let node = table[usize::from(ids[index])];
                volume.set(
                    corner.offset(step),
                    Cell { node, light: light[index], param2: param2[index] },
                );
            }
            written.write_volume(&volume).unwrap();
        }
        let all = CellBox::cube(at(-32, -32, -32), 64);
        assert!(loaded.read(all).unwrap() == written.read(all).unwrap());
        for id in written.leaf_ids() {
            assert_eq!(loaded.leaf(id).unwrap().summary(), written.leaf(id).unwrap().summary());
        }
        check_masks(&loaded);
        replica.check(&loaded);
    }
}

#[test]
fn a_bad_section_or_an_unknown_node_is_an_error_and_loads_nothing() {
    let (corner, ids) = (at(16, 0, 0), [2; 4096]);
    for (section, words) in [
        (Section::filled(at(8, 0, 0), AIR), "(8, 0, 0) must begin at multiples of 16"),
        (Section::filled(at(1 << 25, 0, 0), AIR), "outside the world"),
        (Section::new(corner, &[AIR; 2], &ids), "has the id 2, and a table of only 2"),
        (Section::new(corner, &[AIR; 3], &ids[1..]), "has 4095 ids"),
        (Section::packed(corner, &[AIR], 0, &[]), "0 bits"),
        (Section::packed(corner, &[AIR], 5, &[0; 320]), "need 342"),
        (Section::filled(corner, AIR).light(&[0; 2048]), "2048 bytes of light"),
    ] {
        let error = load_of(section).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let mut builder = LoadBuilder::new();
    builder.add(Section::filled(corner, AIR)).unwrap();
    assert!(builder.add(Section::filled(corner, DIRT)).unwrap_err().to_string().contains("twice"));
    builder.add(Section::filled(at(64, 0, 0), NodeId(99))).unwrap();
    let mut world = empty_world(1);
    assert!(matches!(world.load(&builder.finish()), Err(Error::UnknownNode(NodeId(99)))));
    assert_eq!(world.leaf_count(), 0);
}

#[test]
fn side_masks_that_are_off_are_an_error_to_read_and_come_back_right() {
    let disk = new_disk(1, NodeId::IGNORE);
    let open = |options: WorldOptions| named(disk.open(&options).unwrap());
    let mut engine = on_dirt(options(), open(WorldOptions::new()), 4);
    engine.world_mut().write([(at(5, 5, 5), AIR), (at(40, 5, 5), AIR)]).unwrap();
    engine.commit().unwrap();
    drop(engine);

    let mut engine = options().start(open(WorldOptions::new().side_masks(false))).unwrap();
    engine.world_mut().on_change(|change, _| assert!(change.sides().is_empty()));
    engine.pin(CellBox::cube(at(0, 0, 0), 32), Tier::Loaded).unwrap();
    engine.register(Worker::new("dig").replace("dirt", "air").chance(0.5)).unwrap();
    step(&mut engine, 0);
    engine.commit().unwrap();
    drop(engine);

    let world = open(WorldOptions::new());
    assert!(
        !world.has_side_masks() && matches!(world.side_mask(at(39, 5, 5)), Err(Error::NoSideMasks))
    );
    assert!(world.leaf_ids().into_iter().all(|id| world.leaf(id).unwrap().sides() == Ok(None)));
    drop(world);
    open(WorldOptions::new().side_masks(true)).commit().unwrap();
    let world = open(WorldOptions::new());
    assert!(world.has_side_masks());
    check_masks(&world);
}

#[test]
fn chunks_that_are_gone_give_their_places_in_the_label_table_to_new_ones() {
    let disk = new_disk(1, NodeId::IGNORE);
    let mut engine = options().start(reopen(&disk)).unwrap();
    engine.register(freeze()).unwrap();
    let column = |x: i32| CellBox::new([16 * x, 0, 0], [16 * x + 15, 16 * 24 - 1, 15]);
    let mut sizes = Vec::new();
    for x in 0..300 {
        let mut builder = LoadBuilder::new();
        column(x)
            .mapblocks()
            .for_each(|it| builder.add(Section::filled(it.corner(), DIRT)).unwrap());
        engine.world_mut().load(&builder.finish()).unwrap();
        let pin = engine.pin(column(x), Tier::Loaded).unwrap();
        frame(&mut engine);
        engine.unpin(pin);
        // Every hundredth keeps its labels, which a new chunk must neither take nor inherit.
        if x % 100 == 50 {
            engine.world_mut().evict(column(x)).unwrap();
            engine.commit().unwrap();
            sizes.push(disk.lens()[Part::Index as usize]);
        } else {
            let labels = engine.world_mut().unload(column(x)).unwrap();
            assert_eq!((labels.len(), &labels[23].1.labels[0].name[..]), (24, "a"));
        }
    }
    assert_eq!(engine.stats().chunks_visited, 300 * 24);
    assert!(sizes[2] < sizes[0] + (100 << 10), "{sizes:?}");
    engine.commit().unwrap();
    drop(engine);
    let kept = [50, 150, 250].into_iter().flat_map(|x| (0..24).map(move |y| ChunkId::new(x, y, 0)));
    assert_eq!(reopen(&disk).labelled_chunks(), Vec::from_iter(kept));
}
