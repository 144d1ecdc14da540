//! The row `replace_stream`: more leaves than any cache holds.

use std::hint::black_box;
use std::rc::Rc;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use voxherd::tools::{Batch, Nothing, Scope, SnapshotTools};
use voxherd::{LeafId, Worker};
use voxherd_kernels::CELLS;
use voxherd_storage::points;

use crate::leaf_rows::{compiled, rewriting};
use crate::leaves::ids_of;
use crate::measure::timed;
use crate::{BenchError, Case, Scene, Side, check};

/// As flat ids, 1 GiB.
const LEAVES: usize = (1 << 30) / (2 * CELLS);

pub(crate) fn replace_stream(scene: &Scene) -> Result<Case, BenchError> {
    let ((id, source), world) = (scene.third, scene.world.clone());
    let pool = Rc::new(ThreadPoolBuilder::new().num_threads(scene.threads).build()?);
    let per_leaf: usize =
        scene.counts(id)?.iter().filter(|count| count.0 == source).map(|count| count.1).sum();
    let mut batch = Batch::default();
    for place in
        points([0; 3], [31, 31, 31]).filter_map(|grid| LeafId::from_grid(grid).ok()).take(LEAVES)
    {
        batch.push(place, scene.leaf(id)?);
    }
    // There and back in turn, so that every pass has the same cells to change.
    let mut workers =
        [(scene.name(source), "bench:other".into()), ("bench:other".into(), scene.name(source))]
            .map(|(from, to): (voxherd::Name, voxherd::Name)| {
                compiled(&rewriting(Worker::new("w").replace(from, to)))
            });
    let (scopes, our_pool) = (vec![Scope::new(0xff, &workers[0]); LEAVES], Rc::clone(&pool));
    let ours = Side::new("voxherd", LEAVES * CELLS, move || {
        let (outcomes, time) = timed(|| {
            our_pool.install(|| world.executor().run(&workers[0], &mut batch, &scopes, &Nothing))
        });
        workers.swap(0, 1);
        check(
            outcomes?.iter().all(|leaf| leaf.cells_changed as usize == per_leaf),
            "a leaf was missed",
        )
        .map(|()| time)
    });

    let mut flat = ids_of(&scene.leaf(id)?)?.repeat(LEAVES);
    let baseline = Side::new(
        "a bare vector pass over the same cells as flat ids",
        LEAVES * CELLS,
        move || {
            let flip = black_box(1);
            let pass = |ids: &mut [u16]| ids.iter_mut().for_each(|id| *id ^= flip);
            Ok(timed(|| pool.install(|| black_box(&mut flat).par_chunks_mut(CELLS).for_each(pass)))
                .1)
        },
    );
    Ok(Case::new("cells", vec![ours, baseline]))
}
