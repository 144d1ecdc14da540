//! Periods, catch-up, and the order of the queue.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use voxherd::*;

use crate::engine::kit::*;

const CELLS: f64 = 32.0 * 32.0 * 32.0;

fn snow() -> Worker {
    Worker::new("snow").replace("dirt", "snow").chance(0.02).work_every(80.0).catch_up(true)
}

/// Within five standard deviations of what so many visits at a chance of 0.02 do.
#[track_caller]
fn assert_snow_of(engine: &Engine, visits: i32) {
    let (share, snow) = (1.0 - 0.98f64.powi(visits), count(engine.world(), HOME, SNOW) as f64);
    let deviation = (CELLS * share * (1.0 - share)).sqrt();
    assert!((snow - CELLS * share).abs() < 5.0 * deviation, "{snow} cells after {visits} periods");
}

#[test]
fn land_left_for_fifty_periods_changes_as_much_as_land_visited_fifty_times() {
    for (stride, visits) in [(1, 51), (50, 2)] {
        let options = options().interval(Duration::from_secs(1));
        let mut engine = on_dirt(options, empty_world(2), 1);
        engine.register(snow()).unwrap();
        for period in (0..=50).step_by(stride) {
            engine.tick(GameTime::from_millis(period * 80_001)).unwrap();
            engine.drain().unwrap();
        }
        assert_eq!(engine.stats().workers[0].visits, visits);
        assert_snow_of(&engine, 51);
    }
}

#[test]
fn without_catch_up_a_late_visit_is_one_visit() {
    let mut engine = on_dirt(options(), empty_world(2), 1);
    engine.register(snow().catch_up(false)).unwrap();
    [0, 4000].into_iter().for_each(|second| step(&mut engine, second));
    assert_snow_of(&engine, 2);
}

#[test]
fn summer_is_not_missed_snow_and_a_restart_is_not_summer() {
    let disk = new_disk(2, NodeId::IGNORE);
    let rules =
        Rules::new().param("season", "summer").worker(snow().enabled_when("season", ["winter"]));
    let mut engine = on_dirt(options(), reopen(&disk), 1);
    let run = |mut engine: Engine, season, second, is_near| {
        engine.add_rules(&rules).unwrap();
        engine.set_param("season", season).unwrap();
        if is_near {
            engine.move_player(ME, [0.0; 3]).unwrap();
        }
        step(&mut engine, second);
        engine.commit().unwrap();
        drop(engine);
        options().start(reopen(&disk)).unwrap()
    };
    engine = run(engine, "winter", 0, true);
    engine = run(engine, "summer", 100, true);
    assert_snow_of(&engine, 1);
    engine = run(engine, "winter", 100_000, false);
    engine = run(engine, "winter", 100_400, false);
    engine = run(engine, "winter", 100_800, true);
    assert_snow_of(&engine, 11);
}

#[test]
fn a_custom_catch_up_is_told_the_chance_and_the_cycles() {
    let (mut engine, calls) = (on_dirt(options(), empty_world(1), 1), Log::new());
    let log = calls.writer();
    let all_from_three = move |chance, cycles| {
        log((chance, cycles));
        if cycles < 3.0 { f64::NAN } else { 7.0 }
    };
    engine.register(snow().catch_up_with(all_from_three)).unwrap();
    [0, 80, 200].into_iter().for_each(|second| step(&mut engine, second));
    assert_eq!(count(engine.world(), HOME, SNOW), 0);
    step(&mut engine, 600);
    assert_eq!(calls.take(), [(0.02, 1.0), (0.02, 2.5), (0.02, 5.0)]);
    assert_eq!(count(engine.world(), HOME, SNOW), 4096);
}

#[test]
fn a_worker_with_no_period_visits_once_an_interval_even_at_the_end_of_time() {
    let mut engine = on_dirt(options(), empty_world(1), 1);
    engine.register(freeze()).unwrap();
    for second in 0..35 {
        // Each has the chunk scanned anew.
        engine.register(freeze()).unwrap();
        step(&mut engine, second);
        assert_eq!(visit(engine.world(), HOME, "freeze"), Some(second / 10 * 10));
    }
    (0..3).for_each(|_| step(&mut engine, u64::MAX));
    assert_eq!(engine.stats().chunks_visited, 5);
}

#[test]
fn nearer_chunks_go_first() {
    let (mut engine, order) = (on_dirt(options().batch_chunks(2), empty_world(1), 13), Log::new());
    let log = order.writer();
    engine.register(freeze().after(move |visit, _| log(visit.chunk.x))).unwrap();
    engine.move_player(ME, [16.0 * 3.0, 0.0, 0.0]).unwrap();
    engine.move_player(PlayerId(2), [16.0 * 12.0, 16.0, 0.0]).unwrap();
    step(&mut engine, 0);
    assert_eq!(order.take(), [3, 2, 4, 11, 12, 1, 5, 10, 0, 6, 9, 7, 8]);
}

#[test]
fn a_far_chunk_is_reached_though_nearer_ones_are_always_due() {
    let mut world = empty_world(1);
    fill(&mut world, CellBox::new([-48; 3], [63; 3]), DIRT);
    let far = world.chunk_grid().cells(chunk(50));
    fill(&mut world, far, DIRT);
    let mut engine = options().batch_chunks(1).start(world).unwrap();
    engine.register(freeze()).unwrap();
    engine.pin(far, Tier::Loaded).unwrap();
    engine.move_player(ME, [0.0; 3]).unwrap();
    // All 343 near chunks are due again in each tick, and a tick hands over far fewer.
    let mut second = 0;
    until(|| {
        engine.tick(GameTime::from_secs(second)).unwrap();
        second += 10;
        assert!((200..=344).contains(&engine.queue_length()));
        visit(engine.world(), chunk(50), "freeze").is_some()
    });
}

#[test]
fn a_drain_reaches_more_chunks_than_one_tick_scans() {
    let mut engine = on_dirt(options(), empty_world(1), 3000);
    engine.register(Worker::new("look").find(["dirt"]).add_labels(["a"])).unwrap();
    for (second, visits) in [(0, 3000), (9, 3000), (10, 6000)] {
        step(&mut engine, second);
        assert_eq!(engine.stats().chunks_visited, visits);
    }
    assert_eq!(engine.world().labelled_chunks().len(), 3000);
}

#[test]
fn rounds_grow_while_the_threads_would_wait_for_a_tick() {
    const CHUNKS: i32 = 2000;
    let options = options().batch_chunks(1).tick_budget(Duration::from_secs(60));
    let mut engine = on_dirt(options, empty_world(1), CHUNKS);
    let visits = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&visits);
    let count = move |_: &mut Visit<'_>| {
        counter.fetch_add(1, Ordering::SeqCst);
        LabelChanges::new()
    };
    engine.register(Worker::custom("count", count)).unwrap();
    let mut rounds = Vec::new();
    while visits.load(Ordering::SeqCst) < CHUNKS as usize {
        let before = visits.load(Ordering::SeqCst);
        engine.tick(GameTime::ZERO).unwrap();
        // A frame that is longer than any round.
        loop {
            let seen = visits.load(Ordering::SeqCst);
            std::thread::sleep(Duration::from_millis(100));
            if visits.load(Ordering::SeqCst) == seen {
                break rounds.push(seen - before);
            }
        }
    }
    assert!(rounds.iter().any(|&chunks| chunks >= 160), "{rounds:?}");
}
