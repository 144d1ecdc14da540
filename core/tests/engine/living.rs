//! Light, moves, scaled chance and the game's groups, live.

use voxherd::*;

use crate::engine::kit::*;

fn defs() -> NodeDefs {
    let water = NodeDef::cube().passes_light(true, false).groups(["wet"]);
    NodeDefs::new().define("snow", water).define("bomb", NodeDef::cube().light_source(13))
}

/// Snow stands in for water.
fn flow() -> Worker {
    let to = Move::new().replace("air", "snow").to(At::Below).to(At::BelowSides).to(At::Sides);
    Worker::new("flow").replace("group:wet", "air").moves(to.passes(3)).relight(true)
}

/// Lit air with things in it, in 3 x 3 x 1 chunks of 16 cells whose lowest is `HOME`.
fn scattered() -> (World, CellBox) {
    let mut world = empty_world(1);
    world.set_node_defs(defs()).unwrap();
    let cells =
        world.chunk_grid().cells(HOME).hull(world.chunk_grid().cells(ChunkId::new(2, 2, 0)));
    let node = |at: CellPos| match (at.x * 31 + at.y * 17 + at.z * at.x * 7).rem_euclid(499) {
        0 => BOMB,
        1..30 => SNOW,
        30..60 => STONE,
        _ => AIR,
    };
    world.write(cells.iter().map(|at| (at, node(at)))).unwrap();
    assert_eq!(world.relight(cells).unwrap().undefined, [Name::from("stone")]);
    (world, cells)
}

#[test]
fn a_batch_does_what_apply_does_and_moves_and_light_leave_its_chunks() {
    let top = ChunkId::new(1, 2, 0);
    let roof = Worker::new("roof").replace("air", "stone").chance(0.2).relight(true);
    let rules =
        Rules::new().worker(flow()).worker(roof.scale_chance(Scale::by_day_light(At::Above)));
    let ((mut expected, cells), (world, _)) = (scattered(), scattered());
    let (chunk, before) = (world.chunk_grid().cells(top), world.snapshot());
    expected.apply(&rules, ApplyOptions::new().inside(chunk)).unwrap();

    let mut engine = options().start(world).unwrap();
    let replica = Replica::follow(engine.world_mut());
    engine.add_rules(&rules).unwrap();
    engine.pin(chunk, Tier::Loaded).unwrap();
    step(&mut engine, 0);
    assert!(engine.world().read(cells).unwrap() == expected.read(cells).unwrap());
    assert!(count(&expected, top, SNOW) < count(&before, top, SNOW));
    let floor = before.chunk_grid().cells(ChunkId::new(1, 0, 0));
    assert_ne!(expected.read(floor).unwrap().light(), before.read(floor).unwrap().light());
    check_masks(engine.world());
    replica.check(engine.world());
}

#[test]
fn over_many_batches_no_water_is_lost_and_light_is_as_from_scratch() {
    let (world, cells) = scattered();
    let water = total(&world, cells, SNOW);
    let mut engine = options().batch_chunks(2).start(world).unwrap();
    engine.register(flow()).unwrap();
    engine.pin(cells, Tier::Loaded).unwrap();
    (0..12).for_each(|round| step(&mut engine, 10 * round));
    assert_eq!(total(engine.world(), cells, SNOW), water);
    assert!((0..3).map(|x| count(engine.world(), chunk(x), SNOW)).sum::<usize>() > water / 2);
    let live = engine.world().read(cells).unwrap();
    engine.world_mut().relight(cells).unwrap();
    assert!(engine.world().read(cells).unwrap() == live);
}

#[test]
fn the_hosts_relight_does_not_undo_a_move_in_flight() {
    let (mut world, cells) = scattered();
    let mut dark = world.read(cells).unwrap();
    dark.planes_mut().1.fill(0);
    world.write_volume(&dark).unwrap();
    let (water, gate) = (total(&world, cells, SNOW), Gate::default());
    let mut engine = options().start(world).unwrap();
    engine.add_rules(&Rules::new().worker(gate.worker()).worker(flow().relight(false))).unwrap();
    engine.pin(cells, Tier::Loaded).unwrap();
    gate.hold(&mut engine, 1);
    engine.world_mut().relight(cells).unwrap();
    let lit = engine.world().read(cells).unwrap();
    gate.set_open(true);
    engine.drain().unwrap();
    let after = engine.world().read(cells).unwrap();
    assert!(after.light() == lit.light() && after.light() != dark.light());
    assert!(after.nodes() != dark.nodes());
    assert_eq!(total(engine.world(), cells, SNOW), water);
}

#[test]
fn a_move_finds_something_only_while_a_cell_can_move() {
    let mut engine = on_dirt(options(), empty_world(1), 1);
    let corner = engine.world().chunk_grid().cells(HOME).min();
    engine.world_mut().write([(corner.offset([0, 1, 0]), SNOW), (corner, AIR)]).unwrap();
    let falls = Move::new().replace("air", "snow").to(At::Below);
    let worker = Worker::new("fall").replace("snow", "air").moves(falls);
    engine.register(worker.add_labels(["a"]).not_found_remove(["a"])).unwrap();
    for (seconds, expected) in [(10, vec!["a"]), (20, vec![])] {
        step(&mut engine, seconds);
        assert_eq!(tags(engine.world(), HOME), expected);
    }
}

#[test]
fn parameters_scale_the_chance_before_it_catches_up() {
    let mut engine = on_dirt(options(), empty_world(5), 1);
    let worker =
        Worker::new("w").replace("dirt", "ice").chance(0.1).work_every(10.0).catch_up(true);
    let worker = worker
        .scale_chance(Scale::by(0.0).enabled_when("rain", ["none"]))
        .scale_chance(Scale::by(0.1).when(Test::itself().is(["dirt"])));
    engine.add_rules(&Rules::new().param("rain", "none").worker(worker)).unwrap();
    step(&mut engine, 0);
    assert_eq!(count(engine.world(), HOME, ICE), 0);
    engine.set_param("rain", "heavy").unwrap();
    step(&mut engine, 500);
    let share = count(engine.world(), HOME, ICE) as f64 / 80f64.powi(3);
    assert!((share - (1.0 - 0.99f64.powi(50))).abs() < 0.005, "{share}");
}

#[test]
fn groups_follow_the_definitions_and_are_stored_with_them() {
    let disk = new_disk(1, NodeId::IGNORE);
    let mut engine = on_dirt(options(), reopen(&disk), 1);
    let worker = Worker::new("w").replace("group:wet", "ice");
    let error = engine.register(worker.clone()).unwrap_err().to_string();
    assert!(error.contains("needs the game's node definitions"), "{error}");
    engine.world_mut().set_node_defs(defs()).unwrap();
    engine.register(worker).unwrap();
    step(&mut engine, 10);
    assert_eq!(count(engine.world(), HOME, ICE), 0);

    let aliased = defs().alias("dirt", "snow");
    engine.world_mut().set_node_defs(aliased.clone()).unwrap();
    step(&mut engine, 20);
    assert_eq!(count(engine.world(), HOME, ICE), 4096);
    engine.commit().unwrap();
    drop(engine);
    assert_eq!(*reopen(&disk).node_defs(), aliased);
}
