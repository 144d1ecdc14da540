//! Workers that wake near changes, and the warning about periods.

use std::time::Duration;

use voxherd::*;

use crate::engine::kit::*;
use crate::support::at;

fn tower() -> Engine {
    let mut engine = in_air(options(), CellBox::new([0, 0, 0], [63, 47, 15]));
    engine.register(fall()).unwrap();
    frame(&mut engine);
    engine
}

#[test]
fn a_grain_falls_a_cell_in_each_tick_and_then_nothing_is_visited() {
    let mut engine = tower();
    let arrivals = engine.stats().chunks_visited;
    (0..300).for_each(|_| frame(&mut engine));
    assert_eq!(engine.stats().chunks_visited, arrivals);

    engine.world_mut().set(at(8, 40, 8), SNOW).unwrap();
    for y in (0..40).rev() {
        frame(&mut engine);
        assert_eq!(node(&engine, [8, y, 8]), SNOW);
    }
    frame(&mut engine);
    let visits = engine.stats().chunks_visited;
    assert!(visits < arrivals + 60, "only the chunks near the grain are visited");
    (0..300).for_each(|_| frame(&mut engine));
    assert_eq!(engine.stats().chunks_visited, visits);
    assert_eq!(visit(engine.world(), HOME, "fall"), Some(0), "its period goes on");
}

#[test]
fn digging_wakes_the_chunk_above_and_a_lost_roll_does_not_put_it_to_sleep() {
    let mut engine = tower();
    engine.world_mut().write([(at(8, 16, 8), SNOW), (at(8, 15, 8), STONE)]).unwrap();
    engine.register(fall().chance(0.2)).unwrap();
    (0..3).for_each(|_| frame(&mut engine));
    engine.world_mut().set(at(8, 15, 8), AIR).unwrap();
    (0..400).for_each(|_| frame(&mut engine));
    assert_eq!(node(&engine, [8, 0, 8]), SNOW);
}

#[test]
fn loading_relighting_and_evicting_wake_nothing() {
    let mut engine = tower();
    let visits = engine.stats().chunks_visited;
    let mut builder = LoadBuilder::new();
    builder.add(Section::filled(at(16, 16, 0), SNOW)).unwrap();
    let world = engine.world_mut();
    world.load(&builder.finish()).unwrap();
    world.relight(CellBox::cube(at(0, 32, 0), 16)).unwrap();
    world.evict(CellBox::cube(at(48, 0, 0), 16)).unwrap();
    frame(&mut engine);
    assert_eq!(engine.stats().chunks_visited, visits);
    assert!(matches!(engine.wake(CellBox::WORLD), Err(Error::BadOption(_))));
}

#[test]
fn woken_work_goes_before_a_long_queue_which_still_ends() {
    let cells = CellBox::new([0, 0, 0], [16 * 30 - 1, 15, 15]);
    let (mut engine, gate) = (in_air(options().batch_chunks(1), cells), Gate::default());
    engine.add_rules(&Rules::new().worker(fall()).worker(gate.worker())).unwrap();
    gate.hold(&mut engine, 0);
    engine.world_mut().set(at(16 * 29, 15, 8), SNOW).unwrap();
    meddle_in_every_round(
        &mut engine,
        &gate,
        |engine| node(engine, [16 * 29, 10, 8]) == SNOW,
        |_| {},
    );
    assert!(engine.stats().workers[1].visits < 25, "{:?}", engine.stats());
    drop(gate);
    engine.drain().unwrap();
    assert_eq!(engine.stats().workers[1].visits, 30);
}

#[test]
fn a_period_under_the_interval_and_a_chunk_that_is_partly_there_are_warnings() {
    let mut engine = on_dirt(options().interval(Duration::from_secs(2)), empty_world(2), 2);
    engine.register(freeze().work_every(2.0)).unwrap();
    assert_eq!(engine.warnings(), [""; 0]);
    engine.register(freeze().work_every(0.5)).unwrap();
    engine.world_mut().evict(CellBox::cube(at(0, 0, 0), 16)).unwrap();
    step(&mut engine, 0);
    let [period, partial] = &engine.warnings()[..] else { panic!("{:?}", engine.warnings()) };
    assert!(
        period.contains("\"freeze\": work_every is 0.5 s") && period.contains("of 2 s"),
        "{period}"
    );
    assert!(partial.contains("skip 1 chunks") && partial.contains("chunk_size of 1"), "{partial}");
}
