//! The row `move_pass`: water falls, else slides, else spreads, on one thread.

use std::rc::Rc;

use rayon::{ThreadPool, ThreadPoolBuilder};
use voxherd::tools::{Batch, Nothing, Scope, SnapshotTools};
use voxherd::{At, CellBox, CellPos, LeafId, Move, Name, NodeId, Worker};
use voxherd_kernels::{CELLS, mix};
use voxherd_storage::Leaf;

use crate::leaf_rows::compiled;
use crate::leaves::{counts, leaf_of};
use crate::measure::timed;
use crate::scalar::boxed;
use crate::{BenchError, Case, Scene, Side, check};

/// 4 x 4 x 4 leaves.
const SIDE: i32 = 128;

pub(crate) fn move_pass(scene: &Scene) -> Result<Case, BenchError> {
    let pool = Rc::new(ThreadPoolBuilder::new().num_threads(1).build()?);
    // On land, turf stands in for water: it is what lies open to the air.
    let node = scene.world.names().id("default:dirt_with_grass").unwrap_or(scene.third.1);
    let cells = CellBox::cube(scene.third.0.corner().offset([-SIDE / 2; 3]), SIDE);
    let land = cells.leaves().filter_map(|id| Some((id, scene.world.stored_leaf(id)?.clone())));
    // The worst case: a third of all cells move, and most have a choice and a rival.
    let spray = |id: LeafId| {
        let is_drop = |cell: &usize| mix(id.to_bits(), *cell as u64).is_multiple_of(3);
        leaf_of(&boxed(|cell| if is_drop(&cell) { node.0 } else { NodeId::AIR.0 }))
            .map(|leaf| (id, leaf))
    };
    let spray = CellBox::cube(CellPos::default(), SIDE).leaves().map(spray);
    let (land, spray) = (Vec::from_iter(land), spray.collect::<Result<Vec<_>, _>>()?);

    let name: Name = scene.name(node);
    let to = Move::new().replace("air", &name).to(At::Below).to(At::BelowSides).to(At::Sides);
    let moves = Worker::new("w").replace(&name, "air").moves(to);
    let plain = Worker::neighbour_aware_replacer("w", [(&name, "air")], ["air"]);
    let sides = [
        ("voxherd, on land", &moves, &land),
        ("a plain six-face pass, on land", &plain, &land),
        ("voxherd, on spray", &moves, &spray),
        ("a plain six-face pass, on spray", &plain, &spray),
    ];
    let side = |(name, worker, leaves): (_, &Worker, &Vec<_>)| {
        side(name, scene, Rc::clone(&pool), worker, leaves.clone(), node)
    };
    Ok(Case { unit: "cells", sides: sides.map(side).into(), worst_of_pairs: true })
}

/// Each run starts from `leaves` again, untimed.
fn side(
    name: &'static str,
    scene: &Scene,
    pool: Rc<ThreadPool>,
    worker: &Worker,
    leaves: Vec<(LeafId, Leaf)>,
    node: NodeId,
) -> Side {
    let (world, worker) = (scene.world.clone(), compiled(worker));
    let scopes = vec![Scope::new(0xff, &worker); leaves.len()];
    Side::new(name, leaves.len() * CELLS, move || {
        let count = |batch: &Batch| {
            let counts = batch.leaves().iter().flat_map(|work| counts(&work.leaf)).flatten();
            counts.filter(|it| it.0 == node).map(|it| it.1).sum::<usize>()
        };
        let mut batch = Batch::default();
        for (id, leaf) in &leaves {
            batch.push(*id, leaf.clone());
        }
        let before = count(&batch);
        let (outcomes, time) =
            pool.install(|| timed(|| world.executor().run(&worker, &mut batch, &scopes, &Nothing)));
        let changed: usize = outcomes?.iter().map(|leaf| leaf.cells_changed as usize).sum();
        let lost = if worker.is_move() { 0 } else { changed };
        check(changed > 0 && count(&batch) + lost == before, "a pass made or lost a cell")?;
        Ok(time)
    })
}
