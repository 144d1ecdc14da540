//! The trackers' ranges, pace and events.

use std::time::Duration;

use voxherd::*;

use crate::engine::kit::*;

fn zones() -> Engine {
    options().tracker(Zones::new(0..=15)).start(empty_world(5)).unwrap()
}

fn tick(engine: &mut Engine, millis: u64) {
    engine.tick(GameTime::from_millis(millis)).unwrap();
}

fn zones_at(engine: &Engine, tier: Tier) -> usize {
    let all = (-20..=20).flat_map(|x| (-20..=20).map(move |z| ZoneId::new(x, z)));
    all.filter(|&zone| engine.zone_tier(zone) >= Some(tier)).count()
}

#[test]
fn the_zone_ranges_reach_96_160_and_288_cells() {
    let mut engine = zones();
    engine.move_player(ME, [640.0, 0.0, -128.0]).unwrap();
    tick(&mut engine, 0);
    tick(&mut engine, 2400);
    let ranges = [
        (Tier::Current, 32, 1),
        (Tier::Active, 96, 9),
        (Tier::Loaded, 160, 25),
        (Tier::Generated, 288, 81),
    ];
    for (tier, reach, zones) in ranges {
        let reaches = |dx: i32, dz: i32| {
            let zone = ZoneId::from_cell(CellPos::new(640 + dx, 0, -128 + dz)).unwrap();
            engine.zone_tier(zone) >= Some(tier)
        };
        for (step, inside) in
            [(-reach - 1, false), (-reach, true), (reach - 1, true), (reach, false)]
        {
            assert_eq!([reaches(step, 0), reaches(0, step)], [inside; 2], "{tier:?} at {step}");
        }
        assert_eq!(zones_at(&engine, tier), zones);
    }
}

#[test]
fn a_chunk_has_the_highest_tier_of_its_zones() {
    let mut engine = zones();
    engine.move_player(ME, [0.0; 3]).unwrap();
    tick(&mut engine, 0);
    tick(&mut engine, 2400);
    // These chunks start at -32, 48, 128, 208 and 288.
    let tiers = [Tier::Current, Tier::Active, Tier::Loaded, Tier::Generated].map(Some);
    assert_eq!([0, 1, 2, 3].map(|x| engine.chunk_tier(chunk(x))), tiers);
    assert_eq!([chunk(4), ChunkId::new(0, 1, 0)].map(|chunk| engine.chunk_tier(chunk)), [None; 2]);
}

#[test]
fn one_zone_loads_for_each_player_in_a_tenth_of_a_second_nearest_first() {
    let (mut engine, loads) = (zones(), Log::new());
    let log = loads.writer();
    engine.on_tier(move |event, _| match event.place {
        Place::Zone(zone)
            if event.to >= Some(Tier::Loaded) && event.from < Some(Tier::Loaded) && zone.x < 5 =>
        {
            log(zone)
        }
        _ => {}
    });
    engine.move_player(ME, [0.0; 3]).unwrap();
    engine.move_player(PlayerId(2), [640.0, 0.0, 0.0]).unwrap();
    for frame in 0..60 {
        tick(&mut engine, 7000 + frame * 50);
        assert_eq!(zones_at(&engine, Tier::Loaded), 2 * (frame as usize / 2 + 1).min(25));
    }
    let distances = Vec::from_iter(loads.take().iter().map(|zone| zone.x.pow(2) + zone.z.pow(2)));
    assert!(distances.len() == 25 && distances.is_sorted(), "{distances:?}");

    // Standing still saves nothing up.
    tick(&mut engine, 60_000);
    engine.move_player(ME, [64.0, 0.0, 0.0]).unwrap();
    tick(&mut engine, 90_000);
    assert_eq!(loads.take(), [ZoneId::new(3, 0)]);
}

#[test]
fn a_zone_unloads_ten_seconds_after_it_last_left_every_range() {
    let (mut engine, events) = (zones(), Log::new());
    let log = events.writer();
    engine.on_tier(move |event, world| {
        if event.place == Place::Zone(ZoneId::new(0, 0)) {
            log((world.time().as_millis(), event.from, event.to));
        }
    });
    for (millis, is_here) in [
        (0, true),
        (1000, false),
        (9000, true),
        (10_000, false),
        (11_000, false),
        (19_999, false),
        (20_000, false),
    ] {
        match is_here {
            true => engine.move_player(ME, [0.0; 3]).unwrap(),
            false => drop(engine.remove_player(ME)),
        }
        tick(&mut engine, millis);
    }
    let (current, loaded) = (Some(Tier::Current), Some(Tier::Loaded));
    let wanted = [
        (0, None, current),
        (1000, current, loaded),
        (9000, loaded, current),
        (10_000, current, loaded),
        (20_000, loaded, None),
    ];
    assert_eq!(events.take(), wanted);
    assert_eq!((zones_at(&engine, Tier::Generated), engine.chunk_tier(HOME)), (0, None));
}

#[test]
fn a_neighbourhood_has_a_radius_of_twice_the_viewing_range() {
    let range = |viewing_range| Tracker::neighbourhood(viewing_range);
    for (tracker, radius) in
        [(Tracker::default(), 5), (range(200), 5), (range(201), 6), (range(0), 0)]
    {
        let mut world = empty_world(5);
        world.set(CellPos::new(0, 0, 0), STONE).unwrap();
        let mut engine = options().tracker(tracker).start(world).unwrap();
        engine.move_player(ME, [47.9, -32.0, 0.0]).unwrap();
        tick(&mut engine, 0);
        for near in HOME.neighbours(7, 7) {
            let inside = near.grid().iter().all(|part| part.abs() <= radius);
            assert_eq!(engine.chunk_tier(near), inside.then_some(Tier::Active));
        }
        assert_eq!(engine.chunk_tier(HOME), Some(Tier::Current));
        assert_eq!(engine.stats().tracked_chunks, 1, "only chunks that exist count");
    }
}

#[test]
fn players_at_the_corners_of_the_world_are_served() {
    for corner in [CellBox::WORLD.min(), CellBox::WORLD.max()] {
        let tracker = Zones::new(corner.y - 1..=corner.y + 1).radii(0, 0, 1, 1);
        let dirt = |new: &mut NewChunk| {
            new.volume_mut().planes_mut().0.fill(DIRT);
            Ok(())
        };
        let mut engine = options().tracker(tracker).generator(dirt).start(empty_world(3)).unwrap();
        engine.register(freeze().when(Test::at(At::Around).is(["dirt"]))).unwrap();
        engine.register(Worker::custom("look", |_| LabelChanges::new().add_label("b"))).unwrap();
        engine.move_player(ME, corner.to_world()).unwrap();
        (0..3).for_each(|second| step(&mut engine, second));
        let world = engine.world();
        assert_eq!(world.get(corner).unwrap().node, ICE);
        assert_eq!(tags(world, world.chunk_grid().chunk_of(corner).unwrap()), ["a", "b"]);
    }
}

#[test]
fn bad_positions_times_and_options_are_refused() {
    let mut engine = zones();
    for x in [f64::NAN, f64::INFINITY, 33_554_432.0] {
        assert!(matches!(engine.move_player(ME, [x, 0.0, 0.0]), Err(Error::OutOfRange(_))));
    }
    assert_eq!((engine.stats().players, engine.remove_player(ME)), (0, false));
    assert!(engine.pin(CellBox::WORLD, Tier::Loaded).is_err() && !engine.unpin(PinId(1)));
    assert!(engine.set_param("unknown", "value").is_err());
    tick(&mut engine, 5);
    assert!(matches!(engine.tick(GameTime::from_millis(4)), Err(Error::TimeWentBack { .. })));
    for bad in [
        options().threads(0),
        options().batch_chunks(0),
        options().interval(Duration::ZERO),
        options().tracker(Zones::new(0..=1).radii(2, 1, 3, 4)),
        options().tracker(Zones::new(i32::MIN..=i32::MAX)),
        options().tracker(Tracker::neighbourhood(u32::MAX)),
    ] {
        assert!(matches!(bad.start(empty_world(5)), Err(Error::BadOption(_))));
    }
}
