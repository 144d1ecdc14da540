//! `worker_failed`, and the host's own code going wrong.

use std::sync::Arc;

use voxherd::*;

use crate::engine::kit::*;
use crate::support::at;

fn panicking() -> Worker {
    Worker::custom("shaky", |_| explode())
}

#[test]
fn a_chunk_with_ignore_is_tried_again_only_when_it_changes_or_is_loaded_again() {
    let mut engine = on_dirt(options(), empty_world(1), 2);
    engine.register(freeze()).unwrap();
    engine.world_mut().set(at(3, 3, 3), NodeId::IGNORE).unwrap();
    (0..5).for_each(|scan| step(&mut engine, scan * 10));
    assert_eq!((tags(engine.world(), HOME), engine.stats().failures), (vec![FAILED.into()], 1));
    assert_eq!([0, 1].map(|x| count(engine.world(), chunk(x), ICE)), [0, 4096]);
    assert_eq!(visit(engine.world(), HOME, "freeze"), None);

    // The other chunk is in the same leaf.
    for (cell, second, failures) in [(at(16, 0, 0), 41, 1), (at(15, 0, 0), 42, 2)] {
        engine.world_mut().set(cell, STONE).unwrap();
        step(&mut engine, second);
        assert_eq!(engine.stats().failures, failures);
    }
    assert!(engine.unpin(PinId(1)));
    step(&mut engine, 43);
    engine.move_player(ME, [0.0; 3]).unwrap();
    step(&mut engine, 44);
    assert_eq!(engine.stats().failures, 3);

    engine.world_mut().set(at(3, 3, 3), DIRT).unwrap();
    step(&mut engine, 45);
    assert_eq!(
        (tags(engine.world(), HOME), count(engine.world(), HOME, ICE)),
        (vec!["a".into()], 4095)
    );
}

#[test]
fn ignore_outside_the_bounds_fails_nothing_and_stays() {
    for (top, ice) in [(9, 2560), (10, 0)] {
        let mut world = empty_world(1);
        fill(&mut world, CellBox::new([0; 3], [15, 9, 15]), DIRT);
        let mut engine =
            options().bounds(CellBox::new([0; 3], [99, top, 99])).start(world).unwrap();
        engine.register(Worker::new("all").replace("*", "ice")).unwrap();
        engine.move_player(ME, [0.0; 3]).unwrap();
        step(&mut engine, 0);
        assert_eq!(
            [ICE, NodeId::IGNORE].map(|node| count(engine.world(), HOME, node)),
            [ice, 1536]
        );
        assert_eq!(failed(&engine, 1).is_empty(), ice > 0);
    }
}

#[test]
fn a_chunk_that_is_mended_while_it_fails_is_tried_again() {
    let (mut engine, gate) = (on_dirt(options(), empty_world(1), 2), Gate::default());
    engine.add_rules(&Rules::new().worker(freeze()).worker(gate.worker())).unwrap();
    engine.world_mut().set(at(3, 3, 3), NodeId::IGNORE).unwrap();
    gate.hold(&mut engine, 0);
    engine.world_mut().set(at(3, 3, 3), DIRT).unwrap();
    engine.tick(GameTime::from_secs(1)).unwrap();
    drop(gate);
    engine.drain().unwrap();
    step(&mut engine, 2);
    assert_eq!((failed(&engine, 2), count(engine.world(), HOME, ICE)), (vec![], 4096));
}

#[test]
fn a_custom_worker_that_goes_wrong_changes_nothing_there_and_stops_nothing_else() {
    let custom = Worker::custom("shaky", |visit| {
        visit.cells.planes_mut().0.fill(SNOW);
        match visit.chunk.x {
            0 => explode(),
            1 => std::panic::resume_unwind(Box::new(7)),
            2 => visit.cells.planes_mut().0[9] = NodeId::IGNORE,
            3 => visit.cells.planes_mut().0[9] = NodeId(999),
            4 => *visit.cells = Volume::new(CellBox::cube(at(0, 0, 0), 16), SNOW).unwrap(),
            5 => return LabelChanges::new().add_label("b").add_label("unregistered"),
            _ => {}
        }
        LabelChanges::new().add_label("b")
    });
    let mut engine = on_dirt(options(), empty_world(1), 7);
    engine.add_rules(&Rules::new().worker(custom).worker(freeze())).unwrap();
    (0..3).for_each(|scan| step(&mut engine, scan * 10));
    let world = engine.world();
    for chunk in (0..6).map(chunk) {
        assert_eq!(
            (count(world, chunk, ICE), tags(world, chunk)),
            (4096, vec!["a".into(), FAILED.into()])
        );
        assert_eq!(["shaky", "freeze"].map(|worker| visit(world, chunk, worker)), [None, Some(20)]);
    }
    assert_eq!((count(world, chunk(6), SNOW), tags(world, chunk(6))), (4096, vec!["b".into()]));
    assert_eq!(engine.stats().failures, 6);
}

#[test]
fn the_label_goes_when_the_worker_that_failed_is_replaced_or_unregistered() {
    for replace in [true, false] {
        let mut engine = on_dirt(options(), empty_world(1), 1);
        engine.add_rules(&Rules::new().worker(panicking()).worker(freeze())).unwrap();
        step(&mut engine, 0);
        assert_eq!(failed(&engine, 1), [0]);
        match replace {
            true => engine.register(Worker::new("shaky").find(["ice"])).unwrap(),
            false => assert!(engine.unregister("shaky")),
        }
        step(&mut engine, 10);
        assert_eq!(failed(&engine, 1), [0; 0], "replaced: {replace}");
    }
}

#[test]
fn a_worker_that_is_replaced_while_it_fails_gets_its_turn() {
    let (mut engine, gate) = (on_dirt(options(), empty_world(1), 1), Gate::default());
    engine.add_rules(&Rules::new().worker(panicking()).worker(gate.worker())).unwrap();
    gate.hold(&mut engine, 0);
    engine.register(Worker::new("shaky").replace("dirt", "ice")).unwrap();
    drop(gate);
    engine.drain().unwrap();
    step(&mut engine, 10);
    assert_eq!((failed(&engine, 1), count(engine.world(), HOME, ICE)), (vec![], 4096));
}

fn tied() -> Worker {
    Worker::new("tied").replace("b*", "stone").replace("*b", "snow")
}

#[test]
fn a_tie_is_an_error_once_and_fails_only_its_worker() {
    let mut engine = on_dirt(options().batch_chunks(1), empty_world(1), 5);
    engine.add_rules(&Rules::new().worker(tied()).worker(freeze())).unwrap();
    engine.world_mut().set(at(32, 0, 0), BOMB).unwrap();
    let errors = errors_of_step(&mut engine, 0);
    assert!(
        matches!(&errors[..], [Error::Tie { worker, .. }, ..] if worker == "tied"),
        "{errors:?}"
    );
    assert!(failed(&engine, 5).contains(&2));
    assert_eq!(
        [0, 1, 2, 3, 4].map(|x| count(engine.world(), chunk(x), ICE)),
        [4096, 4096, 4095, 4096, 4096]
    );
    step(&mut engine, 10);
    assert_eq!(
        [0, 2, 4].map(|x| visit(engine.world(), chunk(x), "tied")),
        [Some(10), None, Some(10)]
    );

    engine.register(tied().replace("bomb", "glass")).unwrap();
    step(&mut engine, 20);
    assert_eq!((failed(&engine, 5), count(engine.world(), chunk(2), GLASS)), (vec![], 1));
}

#[test]
fn a_tie_does_not_fail_the_other_chunks_of_its_batch() {
    let mut engine = on_dirt(options(), empty_world(1), 6);
    engine.register(tied().replace("dirt", "ice")).unwrap();
    engine.world_mut().set(at(32, 0, 0), BOMB).unwrap();
    assert_eq!(errors_of_step(&mut engine, 0).len(), 1);
    assert_eq!(
        [0, 1, 2, 4, 5].map(|x| count(engine.world(), chunk(x), ICE)),
        [4096, 4096, 0, 4096, 4096]
    );
    assert!(
        failed(&engine, 6).iter().all(|x| (2..=3).contains(x)),
        "only those of the bomb's leaf"
    );
}

#[test]
fn a_chunk_that_is_unloaded_while_it_fails_is_tried_when_it_is_back() {
    let (mut engine, gate) = (on_dirt(options(), empty_world(1), 1), Gate::default());
    engine.add_rules(&Rules::new().worker(gate.worker()).worker(tied())).unwrap();
    engine.world_mut().set(at(0, 0, 0), BOMB).unwrap();
    gate.hold(&mut engine, 0);
    engine.unpin(PinId(1));
    engine.tick(GameTime::from_secs(1)).unwrap();
    drop(gate);
    assert_eq!(errors_of_step(&mut engine, 2).len(), 1);
    engine.move_player(ME, [0.0; 3]).unwrap();
    assert_eq!(errors_of_step(&mut engine, 3).len(), 1);
}

#[test]
fn a_panicking_listener_hook_or_catch_up_stops_nothing_else() {
    let (mut engine, calls) = (on_dirt(options(), empty_world(1), 2), Log::new());
    let (on_change, on_tier, after) = (calls.writer(), calls.writer(), calls.writer());
    engine.world_mut().on_change(|_, _| explode());
    engine.world_mut().on_change(move |_, _| on_change("change"));
    engine.on_tier(|_, _| explode());
    engine.on_tier(move |_, _| on_tier("tier"));
    let hooked = freeze().after(move |_, _| {
        after("hook");
        explode();
    });
    let late = Worker::new("late").replace("dirt", "snow").work_every(1.0);
    let rules = Rules::new().worker(late.catch_up_with(|_, _| explode())).worker(hooked);
    engine.add_rules(&rules).unwrap();
    step(&mut engine, 0);
    step(&mut engine, 10);
    assert_eq!(calls.take(), ["tier", "tier", "change", "hook", "hook", "hook", "hook"]);
    assert_eq!((failed(&engine, 2), count(engine.world(), HOME, ICE)), (vec![0, 1], 4096));
}

#[test]
fn rules_with_a_mistake_change_nothing() {
    let mut engine = on_dirt(options(), empty_world(1), 1);
    engine.register(freeze()).unwrap();
    let rules = Rules::new()
        .tags(["new"])
        .worker(Worker::new("freeze").replace("dirt", "snow"))
        .worker(Worker::new("other").find(["dirt"]).add_labels(["unregistered"]));
    assert!(matches!(engine.add_rules(&rules), Err(Error::Rules(_))));
    step(&mut engine, 0);
    assert_eq!((count(engine.world(), HOME, ICE), engine.stats().workers.len()), (4096, 1));
    assert!(engine.world().tags().all(|tag| tag != "new"));
}

#[test]
fn a_lent_pool_does_the_work_and_outlives_the_engine() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "lent".into());
    let (pool, threads) = (Arc::new(pool.build().unwrap()), Log::new());
    let (mut engine, log) =
        (on_dirt(options().pool(Arc::clone(&pool)), empty_world(1), 3), threads.writer());
    let custom = Worker::custom("where", move |_| {
        log(std::thread::current().name() == Some("lent"));
        LabelChanges::new()
    });
    engine.register(custom).unwrap();
    step(&mut engine, 0);
    drop(engine);
    assert_eq!((threads.take(), Arc::strong_count(&pool)), (vec![true; 3], 1));
    assert_eq!(pool.install(rayon::current_thread_index), Some(0));
}
