//! Protected boxes, above all those that come while work is in flight.

use voxherd::*;

use crate::engine::kit::*;
use crate::support::at;

fn claim() -> CellBox {
    CellBox::new([3, 2, 1], [20, 9, 12])
}

#[test]
fn a_box_is_protected_from_work_that_is_in_flight() {
    let custom = Worker::custom("custom", |visit| {
        visit.cells.planes_mut().2.fill(7);
        LabelChanges::new()
    });
    let exempt = Worker::new("exempt").replace("glass", "stone").ignore_protection(true);
    let (mut engine, gate) = (on_dirt(options(), empty_world(1), 2), Gate::default());
    engine.world_mut().set(at(5, 5, 5), GLASS).unwrap();
    let workers = [freeze(), custom, exempt, gate.worker()];
    engine.add_rules(&workers.into_iter().fold(Rules::new(), Rules::worker)).unwrap();
    let replica = Replica::follow(engine.world_mut());
    gate.hold(&mut engine, 0);
    engine.protect(claim()).unwrap();
    drop(gate);
    engine.drain().unwrap();
    for cell in row(engine.world(), 2).iter() {
        let expected = match claim().contains(cell) {
            true if cell == at(5, 5, 5) => STONE.into(),
            true => DIRT.into(),
            false => Cell { param2: 7, ..ICE.into() },
        };
        assert_eq!(engine.world().get(cell).unwrap(), expected, "{cell}");
    }
    assert_eq!(engine.stats().conflicts, 1);
    replica.check(engine.world());
}

#[test]
fn a_host_that_claims_more_in_every_frame_cannot_starve_the_rest() {
    let (mut engine, gate) = (on_dirt(options(), empty_world(1), 1), Gate::default());
    engine.add_rules(&Rules::new().worker(freeze()).worker(gate.worker())).unwrap();
    let replica = Replica::follow(engine.world_mut());
    let mut claims = 0;
    meddle_in_every_round(
        &mut engine,
        &gate,
        |engine| engine.stats().chunks_visited > 0,
        |engine| {
            engine.protect(CellBox::cube(at(claims, 0, 0), 1)).unwrap();
            claims += 1;
        },
    );
    assert_eq!((claims, count(engine.world(), HOME, DIRT)), (3, 3));
    assert_eq!([0, 1, 2, 3].map(|x| node(&engine, [x, 0, 0])), [DIRT, DIRT, DIRT, ICE]);
    check_masks(engine.world());
    replica.check(engine.world());
}

#[test]
fn nothing_moves_into_or_out_of_a_box_but_light_does() {
    let cells = CellBox::cube(at(0, 0, 0), 16);
    let mut engine = in_air(options(), cells);
    let lamp = NodeDefs::new().define("snow", NodeDef::cube().light_source(9));
    engine.world_mut().set_node_defs(lamp).unwrap();
    engine.world_mut().write([(at(5, 14, 5), SNOW), (at(9, 2, 9), SNOW)]).unwrap();
    let id = engine.protect(claim()).unwrap();
    engine.register(fall().relight(true)).unwrap();
    (0..20).for_each(|_| frame(&mut engine));
    assert_eq!([[5, 10, 5], [9, 2, 9]].map(|cell| node(&engine, cell)), [SNOW; 2]);
    assert_eq!(engine.world().get(at(5, 9, 5)).unwrap().light >> 4, 8);

    assert!(engine.unprotect(id) && !engine.unprotect(id));
    engine.wake(claim()).unwrap();
    (0..20).for_each(|_| frame(&mut engine));
    assert_eq!([[5, 0, 5], [9, 0, 9]].map(|cell| node(&engine, cell)), [SNOW; 2]);
}

#[test]
fn apply_spares_a_box_until_the_engine_ends_and_a_scanner_looks_into_it() {
    let mut engine = on_dirt(options(), empty_world(1), 1);
    engine.protect(CellBox::WORLD).unwrap();
    let rules = Rules::new().tags(["a", "b"]).worker(freeze());
    let rules = rules.worker(Worker::new("scan").find(["dirt"]).add_labels(["b"]));
    engine.world_mut().apply(&rules, ApplyOptions::new()).unwrap();
    assert_eq!(
        (count(engine.world(), HOME, DIRT), tags(engine.world(), HOME)),
        (4096, vec!["b".into()])
    );
    let outside = CellBox::new([0, 0, 0], [i32::MAX, 0, 0]);
    assert!(matches!(engine.protect(outside), Err(Error::OutOfRange(_))));
    let mut world = engine.into_world();
    world.apply(&rules, ApplyOptions::new()).unwrap();
    assert_eq!(count(&world, HOME, ICE), 4096);
}
