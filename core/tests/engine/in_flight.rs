//! The host and its readers, beside workers that are changing the same leaves.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use voxherd::tools::{SnapshotTools, WorldOptionsTools};
use voxherd::*;

use crate::engine::kit::*;
use crate::support::{Contents, Rng, at};

/// Some of everything that a host can do to a world.
fn meddle(world: &mut World, rng: &mut Rng, area: CellBox, old: &Snapshot) {
    let near_a_border = |rng: &mut Rng| {
        let cell = rng.cell_in(area).to_array();
        CellPos::from(cell.map(|part| rng.pick(&[part, part & !15, part | 15, part & !31])))
    };
    let (cell, node) = (near_a_border(rng), rng.pick(&[AIR, AIR, STONE, DIRT, GLASS]));
    let (chunk, tag) = (world.chunk_grid().chunk_of(cell).unwrap(), rng.pick(&["a", "b"]));
    match rng.below(14) {
        0..3 => world.set(cell, Cell { node, light: 3, param2: rng.bits() as u8 }),
        3 => world.set(cell, old.get(cell).unwrap()),
        4 => world.write_volume(&old.read(CellBox::cube(cell, 9)).unwrap()),
        5 => world.write_volume(&Volume::new(CellBox::cube(cell, 20), node).unwrap()),
        6 => world.attach(chest(cell), 200, Some(&rng.bytes(9))),
        7 => world.attach(chest(cell), 200, None),
        8 => world
            .evict(rng.pick(&[CellBox::cube(cell, 33), LeafId::from_cell(cell).unwrap().cells()])),
        9 => world.add_label(chunk, tag),
        10 => world.remove_label(chunk, tag).map(drop),
        11 => world.import_labels(chunk, &old.export_labels(chunk)),
        12 if rng.one_in(4) => world.purge(PurgeReason::Manual).map(drop),
        12 => world.commit(),
        _ => world.set_node_defs(rng.pick(&[NodeDefs::new(), clear_glass()])),
    }
    .unwrap();
}

/// The cell in which a mapblock may have an attachment.
fn chest(cell: CellPos) -> CellPos {
    cell.to_array().map(|part| part & !15).into()
}

/// All of a world but the leaves' versions, which count batches.
fn essence(world: &Snapshot, area: CellBox) -> impl PartialEq + std::fmt::Debug + use<> {
    let leaf = |id| {
        let (hashes, leaf) =
            (Contents::of_leaf(world, id).unwrap(), world.stored_leaf(id).unwrap());
        (id, hashes[..5].to_vec(), leaf.present, leaf.unfinished)
    };
    let labels = world.chunk_grid().chunks_in(area).map(|chunk| world.export_labels(chunk));
    (Vec::from_iter(world.leaf_ids().into_iter().map(leaf)), Vec::from_iter(labels))
}

#[test]
fn whatever_the_host_does_during_a_visit_counts_as_done_after_it() {
    for seed in 0..24 {
        let [during, after] = [true, false].map(|during| {
            let chunk_size = 2 + seed as u32 % 2;
            let options = options().seed(seed).batch_chunks(1 + seed as usize % 3);
            let mut engine = on_dirt(options, reopen(&new_disk(chunk_size, NodeId::IGNORE)), 4);
            let (gate, area, mut rng) = (Gate::default(), row(engine.world(), 4), Rng(seed));
            for _ in 0..6 {
                engine.world_mut().attach(chest(rng.cell_in(area)), 200, Some(b"gold")).unwrap();
            }
            let dig = Worker::new("dig").replace("dirt", "air").chance(0.3).clear_metadata(true);
            let glaze = Worker::neighbour_aware_replacer("glaze", [("dirt", "glass")], ["air"]);
            let rules = Rules::new()
                .worker(dig.add_labels(["a"]))
                .worker(gate.worker())
                .worker(glaze.chance(0.5).set_param2(9).remove_labels(["b"]));
            engine.add_rules(&rules).unwrap();
            let (old, replica) = (engine.world().snapshot(), Replica::follow(engine.world_mut()));
            gate.hold(&mut engine, 1);
            if !during {
                gate.set_open(true);
                engine.drain().unwrap();
            }
            (0..8).for_each(|_| meddle(engine.world_mut(), &mut rng, area, &old));
            gate.set_open(true);
            engine.drain().unwrap();
            if during {
                check_masks(engine.world());
                replica.check(engine.world());
            }
            assert!(engine.stats().cells_changed > 0);
            essence(engine.world(), area)
        });
        assert_eq!(during, after, "seed {seed}");
    }
}

#[test]
fn a_tick_returns_while_a_worker_is_blocked_and_the_visit_appears_all_at_once() {
    let (mut engine, gate) = (on_dirt(options(), empty_world(2), 1), Gate::default());
    let events = Log::new();
    let (on_change, after, host) = (events.writer(), events.writer(), std::thread::current().id());
    let seen = move |world: &Snapshot| {
        let all_there = count(world, HOME, ICE) == 32767 && visit(world, HOME, "freeze") == Some(0);
        all_there && world.label(HOME, "a").is_some() && std::thread::current().id() == host
    };
    let worker = freeze().after(move |visit, world| after((None, visit.found && seen(world))));
    engine.add_rules(&Rules::new().worker(worker).worker(gate.worker())).unwrap();
    gate.hold(&mut engine, 0);
    engine.world_mut().set(at(0, 0, 0), DIRT).unwrap();
    engine
        .world_mut()
        .on_change(move |change, world| on_change((Some(change.cause()), seen(world))));
    (1..10).for_each(|second| engine.tick(GameTime::from_secs(second)).unwrap());
    engine.commit().unwrap();
    assert!(gate.is_holding());
    assert_eq!((count(engine.world(), HOME, ICE), engine.world().labelled_chunks()), (0, vec![]));
    drop(gate);
    engine.drain().unwrap();
    let mut wanted = vec![(Some(Cause::Worker), true); 8];
    wanted.push((None, true));
    assert_eq!(events.take(), wanted);
}

#[test]
fn an_after_hooks_write_outlasts_the_batches_behind_it() {
    let mut engine = on_dirt(options().batch_chunks(1), empty_world(1), 4);
    // In the same leaf as the next chunk, or beside it.
    let mark = |visit: &Visited, world: &mut World| {
        world.set(at(visit.chunk.x * 16 + 15, 0, 0), AIR).unwrap()
    };
    engine.register(freeze().after(mark)).unwrap();
    let replica = Replica::follow(engine.world_mut());
    step(&mut engine, 0);
    assert_eq!([0, 1, 2, 3].map(|x| count(engine.world(), chunk(x), ICE)), [4095; 4]);
    check_masks(engine.world());
    replica.check(engine.world());
}

#[test]
fn a_batch_that_is_formed_keeps_its_workers() {
    let (mut engine, gate) =
        (on_dirt(options().batch_chunks(1), empty_world(1), 3), Gate::default());
    engine.add_rules(&Rules::new().worker(gate.worker()).worker(freeze())).unwrap();
    gate.hold(&mut engine, 0);
    assert!(engine.unregister("freeze") && engine.unregister("gate"));
    engine.register(Worker::new("melt").replace("ice", "glass")).unwrap();
    engine.tick(GameTime::from_secs(1)).unwrap();
    drop(gate);
    engine.drain().unwrap();
    for chunk in (0..3).map(chunk) {
        assert_eq!(count(engine.world(), chunk, GLASS), 4096);
        assert_eq!(["freeze", "melt"].map(|w| visit(engine.world(), chunk, w)), [Some(0), Some(1)]);
    }
}

#[test]
fn a_free_running_engine_loses_no_write_and_shows_readers_only_whole_visits() {
    let disk = new_disk(3, NodeId::IGNORE);
    let world = named(disk.open(&WorldOptions::new().memory(2 << 20)).unwrap());
    let options = options().threads(3).batch_chunks(1).interval(Duration::from_millis(50));
    let mut engine = on_dirt(options.commit_interval(Duration::from_millis(200)), world, 4);
    let area = row(engine.world(), 4);
    let stir = Worker::simple_replacer("stir", [("dirt", "air"), ("air", "dirt")]).chance(0.01);
    engine.add_rules(&Rules::new().worker(stir).worker(stamp())).unwrap();
    let replica = Replica::follow(engine.world_mut());
    let (latest, done) = (Mutex::new(engine.world().snapshot()), AtomicBool::new(false));
    let (mut rng, mut written, mut millis) = (Rng(1), BTreeMap::new(), 0);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                until(|| {
                    let world = latest.lock().clone();
                    check_masks(&world);
                    (0..4).for_each(|x| check_stamp(&world, chunk(x)));
                    done.load(Ordering::Relaxed)
                })
            });
        }
        until(|| {
            millis += 50;
            engine.tick(GameTime::from_millis(millis)).unwrap();
            for _ in 0..rng.below(3) {
                let mut cell = rng.cell_in(area);
                cell.x = rng.pick(&[cell.x, cell.x | 15, cell.x & !15]);
                cell.y = cell.y.max(area.min().y + 1);
                let value =
                    Cell { node: rng.pick(&[STONE, GLASS]), light: 1, param2: rng.bits() as u8 };
                engine.world_mut().set(cell, value).unwrap();
                written.insert(cell.to_array(), value);
            }
            *latest.lock() = engine.world().snapshot();
            engine.stats().chunks_visited >= 60
        });
        done.store(true, Ordering::Relaxed);
    });
    engine.drain().unwrap();
    replica.check(engine.world());
    engine.commit().unwrap();
    drop((engine, latest));
    let world = reopen(&disk);
    check_masks(&world);
    written
        .into_iter()
        .for_each(|(cell, value)| assert_eq!(world.get(cell.into()).unwrap(), value));
}

#[test]
fn labels_that_apply_sets_during_a_visit_count_as_set_after_it() {
    let (mut engine, gate) = (on_dirt(options(), empty_world(2), 1), Gate::default());
    let rules = |worker: Worker| Rules::new().tags(["a"]).worker(worker);
    engine
        .add_rules(&rules(gate.worker().not_found_remove(["a"]).not_found_labels(["a"])))
        .unwrap();
    gate.hold(&mut engine, 1);
    let remove = rules(Worker::new("remove").find(["*"]).remove_labels(["a"]));
    engine.world_mut().apply(&remove, ApplyOptions::new()).unwrap();
    gate.set_open(true);
    engine.drain().unwrap();
    assert_eq!(engine.stats().chunks_visited, 1);
    assert_eq!(tags(engine.world(), chunk(0)), [""; 0]);
}

#[test]
fn a_world_that_is_never_committed_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    drop(WorldOptions::new().open(&folder).unwrap());
    let scratch = WorldOptions::new().open_scratch(&folder).unwrap();
    assert!(matches!(options().start(scratch), Err(Error::BadOption(_))));
}

#[test]
fn a_round_ends_before_a_batch_that_would_pass_its_memory() {
    // A batch is eight leaves with their masks and events, about 192 KiB. Only a later round sees the hook's label.
    for (memory, expected) in [(280 << 10, 1), (8 << 20, 2)] {
        let mut engine = on_dirt(options().batch_chunks(1).memory(memory), empty_world(2), 2);
        let worker = freeze().chance(0.5).none_of(["a"]).after(|_, world| {
            (0..2).for_each(|x| world.add_label(chunk(x), "a").unwrap());
        });
        engine.register(worker).unwrap();
        step(&mut engine, 1);
        assert_eq!(engine.stats().chunks_visited, expected);
    }
}
