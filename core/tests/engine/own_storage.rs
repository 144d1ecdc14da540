//! The engine with no files, in a host that saves its own chunks.

use std::collections::BTreeMap;

use voxherd::*;

use crate::engine::kit::*;
use crate::support::at;

fn snow() -> Worker {
    Worker::new("snow")
        .replace("dirt", "snow")
        .chance(0.02)
        .work_every(30.0)
        .catch_up(true)
        .add_labels(["a"])
}

#[test]
fn a_host_that_evicts_and_restarts_gets_the_world_of_one_that_keeps_all() {
    let start = |world| {
        let options = options().tracker(Tracker::neighbourhood(8));
        let (mut engine, events) = (options.start(world).unwrap(), Log::new());
        engine.register(snow()).unwrap();
        let log = events.writer();
        engine.on_tier(move |event, _| log(*event));
        (engine, events)
    };
    let mut world = empty_world(1);
    let (grid, area) = (world.chunk_grid(), row(&world, 8));
    fill(&mut world, area, DIRT);
    let save = |world: &Snapshot, chunk| {
        (world.read(grid.cells(chunk)).unwrap(), world.export_labels(chunk).to_bytes())
    };
    let mut saved = BTreeMap::from_iter((0..8).map(|x| (chunk(x), save(&world, chunk(x)))));
    let ((mut keeper, _), (mut host, mut events)) = (start(world), start(empty_world(1)));

    for (turn, x) in (0..).zip([0, 1, 2, 5, 7, 7, 3, 0, 0, 6, 1]) {
        for engine in [&mut keeper, &mut host] {
            engine.move_player(ME, [f64::from(x * 16), 0.0, 0.0]).unwrap();
            step(engine, turn * 100);
        }
        for event in events.take() {
            let Place::Chunk(chunk) = event.place else { continue };
            let (Some(record), world) = (saved.get_mut(&chunk), host.world_mut()) else { continue };
            if event.from.is_none() {
                world.write_volume(&record.0).unwrap();
                world.import_labels(chunk, &ChunkLabels::from_bytes(&record.1).unwrap()).unwrap();
            } else if event.to.is_none() {
                *record = save(world, chunk);
                world.evict(grid.cells(chunk)).unwrap();
                world.import_labels(chunk, &ChunkLabels::default()).unwrap();
            }
        }
        step(&mut host, turn * 100);
        assert!(host.world().leaf_count() <= 2 && host.world().labelled_chunks().len() <= 3);
        if turn % 5 == 0 {
            for (&chunk, record) in saved.iter_mut().filter(|c| host.chunk_tier(*c.0).is_some()) {
                *record = save(host.world(), chunk);
            }
            let state = host.export_state();
            (host, events) = start(empty_world(1));
            assert!(matches!(host.import_state(&state[1..]), Err(Error::BadState)));
            host.import_state(&state).unwrap();
        }
    }
    assert!(count(keeper.world(), HOME, SNOW) > 1000);
    saved
        .into_iter()
        .for_each(|(chunk, record)| assert!(record == save(keeper.world(), chunk), "{chunk}"));
}

#[test]
fn a_chunk_that_is_evicted_while_it_waits_for_its_turn_has_not_failed() {
    let mut engine = on_dirt(options().batch_chunks(1).memory(0), empty_world(1), 3);
    let gate = Gate::default();
    engine.add_rules(&Rules::new().worker(freeze()).worker(gate.worker())).unwrap();
    gate.hold(&mut engine, 0);
    engine.world_mut().evict(CellBox::cube(at(32, 0, 0), 16)).unwrap();
    engine.tick(GameTime::from_secs(1)).unwrap();
    drop(gate);
    engine.drain().unwrap();
    assert_eq!(engine.world().export_labels(chunk(2)), ChunkLabels::default());
    assert_eq!((engine.stats().failures, engine.stats().chunks_visited), (0, 2));
}

#[test]
fn in_a_world_of_air_every_chunk_of_a_new_leaf_exists_and_workers_make_no_leaf() {
    let world = WorldOptions::new().chunk_size(1).unwritten(Unwritten::Air).in_memory().unwrap();
    let mut engine = options().start(named(world)).unwrap();
    engine
        .register(Worker::neighbour_aware_replacer("coat", [("air", "snow")], ["stone"]))
        .unwrap();
    engine.move_player(ME, [0.0; 3]).unwrap();
    step(&mut engine, 0);
    engine.world_mut().set(at(15, 15, 0), STONE).unwrap();
    step(&mut engine, 1);
    let snow =
        [HOME, chunk(1), ChunkId::new(0, 1, 0)].map(|chunk| count(engine.world(), chunk, SNOW));
    assert_eq!((snow, engine.world().leaf_count()), ([3, 1, 1], 1));
}

#[test]
fn a_move_is_not_halved_by_an_eviction_of_either_of_its_cells() {
    for evicted in [chunk(0), chunk(1)] {
        let (mut engine, gate) = (on_dirt(options(), empty_world(1), 3), Gate::default());
        let across = [(at(15, 0, 0), SNOW), (at(16, 0, 0), AIR)];
        let elsewhere = [(at(40, 0, 0), SNOW), (at(41, 0, 0), AIR)];
        engine.world_mut().write(across.into_iter().chain(elsewhere)).unwrap();
        let east = Move::new().replace("air", "snow").to(At::Offsets(vec![[1, 0, 0]]));
        let flow = Worker::new("flow").replace("snow", "air").moves(east);
        engine.add_rules(&Rules::new().worker(flow).worker(gate.worker())).unwrap();
        gate.hold(&mut engine, 0);
        let saved = engine.world().read(engine.world().chunk_grid().cells(evicted)).unwrap();
        engine.world_mut().evict(saved.cells()).unwrap();
        drop(gate);
        engine.drain().unwrap();
        engine.world_mut().write_volume(&saved).unwrap();
        let nodes = [15, 16, 40, 41].map(|x| engine.world().get(at(x, 0, 0)).unwrap().node);
        assert_eq!(nodes, [SNOW, AIR, AIR, SNOW], "{evicted}");
    }
}

#[test]
fn a_hooks_writes_can_be_told_from_the_hosts_own() {
    let (mut engine, causes) = (on_dirt(options(), empty_world(1), 1), Log::new());
    let log = causes.writer();
    engine.world_mut().on_change(move |change, _| log(change.cause()));
    let hook = |_: &Visited, world: &mut World| {
        world.set(at(5, 5, 5), STONE).unwrap();
        explode()
    };
    engine.register(freeze().after(hook)).unwrap();
    step(&mut engine, 0);
    engine.world_mut().set(at(6, 6, 6), STONE).unwrap();
    assert_eq!(causes.take(), [Cause::Worker, Cause::Hook, Cause::Host]);
}
