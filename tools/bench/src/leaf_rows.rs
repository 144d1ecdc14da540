//! The rows that run one worker over one leaf that is in the cache, on one thread.

use std::hint::black_box;

use voxherd::exec::{Batch, CompiledWorker, Scope};
use voxherd::{LeafId, Name, NodeId, Rules, Worker};
use voxherd_kernels::CELLS;
use voxherd_storage::Leaf;

use crate::measure::timed;
use crate::scalar::{self, Ids, Neighbourhood, boxed, ids_of};
use crate::scene::{counts, unshared};
use crate::{BenchError, Case, Scene, Side, check};

const OTHER: &str = "bench:other";

pub(crate) fn compiled(worker: &Worker) -> CompiledWorker {
    CompiledWorker::new(worker, &Rules::new())
}

/// Our side: each run starts from `leaf` again, untimed. `is_right` judges the ids after the first,
/// and every later run must change as many cells.
fn ours(
    name: &'static str,
    scene: &Scene,
    (id, leaf): (LeafId, Leaf),
    worker: &Worker,
    is_right: impl FnOnce(&Ids) -> bool,
) -> Result<Side, BenchError> {
    let (world, worker, mut batch) = (scene.world.clone(), compiled(worker), Batch::default());
    let scopes = [Scope::new(0xff, &worker)];
    batch.push(id, leaf.clone());
    let run = move |batch: &mut Batch| {
        batch.leaves_mut()[0].leaf = unshared(&leaf)?;
        let (outcomes, time) = timed(|| world.executor().run(&worker, batch, &scopes, &world));
        Ok::<_, BenchError>((outcomes?[0].cells_changed, time))
    };
    let (changed, _) = run(&mut batch)?;
    check(
        changed > 0 && is_right(&*ids_of(&batch.leaves()[0].leaf)?),
        "a kernel differs from its baseline",
    )?;
    Ok(Side::new(name, CELLS, move || {
        run(&mut batch).and_then(|(again, time)| {
            check(again == changed, "a kernel's count varies").map(|()| time)
        })
    }))
}

/// A baseline that works in place; each run starts from `start` again, untimed. Also gives its answer.
fn in_place(
    name: &'static str,
    start: &Ids,
    work: impl Fn(&mut Ids) + 'static,
) -> (Side, Box<Ids>) {
    let (start, mut ids) = (Box::new(*start), Box::new(*start));
    work(&mut ids);
    let answer = ids.clone();
    let run = move || {
        *ids = *start;
        Ok(timed(|| work(black_box(&mut ids))).1)
    };
    (Side::new(name, CELLS, run), answer)
}

pub(crate) fn replace_hot(scene: &Scene) -> Result<Case, BenchError> {
    let ((id, source), target) = (scene.third, scene.world.names().register(OTHER)?);
    let (leaf, targets) = (scene.leaf(id)?, scalar::targets(&[(source.0, target.0)]));
    let start = ids_of(&leaf)?;
    let (table, answer) =
        in_place("scalar lookup table", &start, move |ids| scalar::replace_by_table(ids, &targets));
    let one_pair = move |ids: &mut Ids| {
        scalar::replace_one_pair(ids, black_box(source.0), black_box(target.0))
    };
    let (plain, _) = in_place("a plain loop for one pair, auto-vectorised", &start, one_pair);
    let worker = Worker::new("w").replace(scene.name(source), OTHER);
    Ok(Case::new(
        "cells",
        vec![ours("voxherd", scene, (id, leaf), &worker, |ids| *ids == *answer)?, table, plain],
    ))
}

pub(crate) fn replace_300_pairs(scene: &Scene) -> Result<Case, BenchError> {
    let (id, names) = (scene.surface, scene.world.names());
    let present = counts(&scene.world, id)?.into_iter().take(3).map(|(node, _)| scene.name(node));
    let sources = present.chain((3..300).map(|n| Name::from(format!("bench:absent_{n}"))));
    let pairs: Vec<(Name, Name)> =
        sources.zip(0..).map(|(source, n)| (source, format!("bench:target_{n}").into())).collect();
    let ids = pairs
        .iter()
        .map(|(source, target)| Ok((names.register(source)?.0, names.register(target)?.0)));
    let mut answer = ids_of(&scene.leaf(id)?)?;
    scalar::replace_by_table(
        &mut answer,
        &scalar::targets(&ids.collect::<Result<Vec<_>, BenchError>>()?),
    );
    let side = |name, count: usize| {
        let worker = Worker::simple_replacer("w", pairs[..count].to_vec());
        ours(name, scene, (id, scene.leaf(id)?), &worker, |ids| *ids == *answer)
    };
    Ok(Case::new("cells", vec![side("voxherd", 300)?, side("our own 3 pairs", 3)?]))
}

pub(crate) fn neighbour(scene: &Scene) -> Result<Case, BenchError> {
    let ((id, source), target) = (scene.third, scene.world.names().register(OTHER)?);
    // The candidates must touch the wanted nodes somewhere, so those are all but the candidate.
    let wanted: Vec<NodeId> = counts(&scene.world, id)?
        .into_iter()
        .map(|(node, _)| node)
        .filter(|&node| node != source)
        .collect();
    let around = Neighbourhood::of(&scene.world, id)?;
    let targets = scalar::targets(&[(source.0, target.0)]);
    let touches = |&node: &NodeId| {
        let mut out = around.ids.clone();
        around.replace_beside(&targets, &boxed(|id| id == usize::from(node.0)), &mut out);
        out.iter().filter(|&&id| id == target.0).count()
    };
    let wanted = wanted.into_iter().max_by_key(touches).unwrap_or(NodeId::AIR);
    let (start, is_wanted) = (around.ids.clone(), boxed(|id| id == usize::from(wanted.0)));
    let (baseline, answer) = in_place("scalar, per cell", &start, move |out| {
        around.replace_beside(&targets, &is_wanted, out)
    });
    let worker =
        Worker::neighbour_aware_replacer("w", [(scene.name(source), OTHER)], [scene.name(wanted)]);
    Ok(Case::new(
        "cells",
        vec![
            ours("voxherd", scene, (id, scene.leaf(id)?), &worker, |ids| *ids == *answer)?,
            baseline,
        ],
    ))
}

pub(crate) fn chance(scene: &Scene) -> Result<Case, BenchError> {
    let ((id, source), target) = (scene.third, scene.world.names().register(OTHER)?);
    let mut sides = Vec::new();
    for (chance, our_name, their_name) in [
        (0.5, "voxherd at 0.5", "branchless scalar, one hash per cell, at 0.5"),
        (0.02, "voxherd at 0.02", "branchless scalar, one hash per cell, at 0.02"),
    ] {
        // The two roll differently, so each is held to the rate: within five standard deviations.
        let is_right = move |ids: &Ids| {
            let hits = ids.iter().filter(|&&id| id == target.0).count() as f64;
            (hits - chance * CELLS as f64).abs()
                < 5.0 * (CELLS as f64 * chance * (1.0 - chance)).sqrt()
        };
        let worker = Worker::new("w").replace(scene.name(source), OTHER).chance(chance);
        sides.push(ours(our_name, scene, (id, Leaf::filled(source)), &worker, is_right)?);
        let (targets, threshold) =
            (scalar::targets(&[(source.0, target.0)]), (chance * 2f64.powi(32)) as u32);
        let work = move |ids: &mut Ids| {
            scalar::replace_by_chance(ids, &targets, black_box(7), black_box(threshold))
        };
        let (baseline, answer) = in_place(their_name, &[source.0; CELLS], work);
        check(is_right(&answer), "the baseline's rolls miss their rate")?;
        sides.push(baseline);
    }
    Ok(Case { unit: "cells", sides, worst_of_pairs: true })
}
