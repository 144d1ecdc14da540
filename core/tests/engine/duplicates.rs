//! A move and a host's write to one of its cells: nothing is doubled, and nothing is lost.

use std::time::Duration;

use voxherd::*;

use crate::engine::kit::*;
use crate::support::{Rng, at};

/// Snow stands in for water.
fn flow(passes: u32) -> Worker {
    let to = Move::new().replace("air", "snow").to(At::Below).to(At::BelowSides).to(At::Sides);
    Worker::new("flow").replace("snow", "air").moves(to.passes(passes))
}

#[test]
fn a_move_does_not_happen_if_the_host_wrote_a_cell_of_its_chain() {
    // The grain would go from 9 to 6. The host digs it, builds in its way, or rewrites it as it is.
    for (y, node, expected) in
        [(9, AIR, None), (7, STONE, Some(8)), (6, STONE, Some(7)), (9, SNOW, Some(9))]
    {
        let (mut engine, gate) =
            (in_air(options(), CellBox::cube(at(0, 0, 0), 16)), Gate::default());
        engine.world_mut().write([(at(1, 9, 1), SNOW), (at(5, 9, 5), SNOW)]).unwrap();
        let down = Move::new().replace("air", "snow").to(At::Below).passes(3);
        let worker = Worker::new("fall").replace("snow", "air").moves(down);
        engine.add_rules(&Rules::new().worker(worker).worker(gate.worker())).unwrap();
        gate.hold(&mut engine, 0);
        engine.world_mut().set(at(1, y, 1), node).unwrap();
        drop(gate);
        engine.drain().unwrap();
        let grains = |x| {
            Vec::from_iter(
                (0..16).filter(|&y| crate::engine::kit::node(&engine, [x, y, x]) == SNOW),
            )
        };
        assert_eq!((grains(1), grains(5)), (Vec::from_iter(expected), vec![6]), "{y}");
        assert_eq!(engine.stats().conflicts, 1);
    }
}

#[test]
fn a_player_who_digs_moving_water_in_every_round_stops_only_that_water() {
    let cells = CellBox::cube(at(0, 0, 0), 16);
    let (mut engine, gate) = (in_air(options(), cells), Gate::default());
    let top = CellBox::new([0, 15, 0], [15, 15, 15]);
    fill(engine.world_mut(), top, SNOW);
    engine.world_mut().attach(at(2, 14, 0), 200, Some(b"sign")).unwrap();
    let rules = Rules::new().worker(flow(4).clear_metadata(true)).worker(gate.worker());
    engine.add_rules(&rules).unwrap();
    let replica = Replica::follow(engine.world_mut());
    let mut dug = 0;
    meddle_in_every_round(
        &mut engine,
        &gate,
        |engine| engine.stats().chunks_visited > 0,
        |engine| {
            engine.world_mut().set(at(dug, 15, 0), AIR).unwrap();
            dug += 1;
        },
    );
    assert_eq!((dug, engine.stats().conflicts), (3, 2));
    assert_eq!([cells, top].map(|cells| total(engine.world(), cells, SNOW)), [253, 0]);
    assert_eq!(node(&engine, [2, 14, 0]), AIR);
    assert!(engine.world().attachment(at(2, 14, 0), 200).unwrap().is_some());
    check_masks(engine.world());
    replica.check(engine.world());
}

#[test]
fn under_random_digging_and_building_what_moves_conserve_stays_conserved() {
    let cells = CellBox::new([0, 0, 0], [47, 15, 31]);
    for seed in 0..4 {
        let options = options()
            .seed(seed)
            .batch_chunks(1 + seed as usize)
            .interval(Duration::from_millis(50));
        let (mut engine, mut rng) = (in_air(options, cells), Rng(seed));
        engine.world_mut().write((0..6000).map(|_| (rng.cell_in(cells), SNOW))).unwrap();
        // Ice is water too, and moves on what the first has moved.
        let swap = Move::new().replace("air", "ice").to(At::Around);
        let rules = Rules::new()
            .worker(flow(4).wake_on_change(seed % 2 == 0))
            .worker(Worker::simple_replacer("turn", [("snow", "ice"), ("ice", "snow")]).chance(0.2))
            .worker(Worker::new("drift").replace("ice", "air").moves(swap.passes(2)));
        engine.add_rules(&rules).unwrap();
        let replica = Replica::follow(engine.world_mut());
        let is_water = |node| usize::from(node == SNOW || node == ICE);
        let mut water = total(engine.world(), cells, SNOW);
        let mut claim = None;
        until(|| {
            engine.tick(engine.world().time() + Duration::from_millis(50)).unwrap();
            for _ in 0..rng.below(12) {
                let (cell, new) = (rng.cell_in(cells), rng.pick(&[AIR, AIR, STONE, SNOW]));
                water = water + is_water(new) - is_water(node(&engine, cell.to_array()));
                engine.world_mut().set(cell, new).unwrap();
            }
            if rng.one_in(5) {
                let new = engine.protect(CellBox::cube(rng.cell_in(cells), 6)).unwrap();
                claim.replace(new).into_iter().for_each(|old| assert!(engine.unprotect(old)));
            }
            let world = engine.world();
            assert_eq!(total(world, cells, SNOW) + total(world, cells, ICE), water, "seed {seed}");
            let stats = engine.stats();
            stats.chunks_visited > 200 && stats.conflicts > 20
        });
        check_masks(engine.world());
        replica.check(engine.world());
    }
}
