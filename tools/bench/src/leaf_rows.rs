//! The rows that run one worker over surface leaves, on one thread. Each is measured on one leaf
//! that is in the cache, and on all of them from memory.

use std::hint::black_box;

use voxherd::tools::{Batch, CompiledWorker, Scope, SnapshotTools};
use voxherd::{CellPos, LeafId, Name, NodeId, Rules, Test, Worker};
use voxherd_kernels::CELLS;

use crate::cold::Cold;
use crate::leaves::ids_of;
use crate::measure::timed;
use crate::scalar::{self, Ids, Neighbourhood, boxed};
use crate::{BenchError, Case, Scene, Side, check, plain};

const OTHER: &str = "bench:other";
pub(crate) const PLAIN: &str = "a plain loop, auto-vectorised for this CPU";

pub(crate) fn compiled(worker: &Worker) -> CompiledWorker {
    CompiledWorker::new(worker, &Rules::new())
}

/// With a test that every cell passes, so that the worker rewrites cells and not just a palette.
pub(crate) fn rewriting(worker: Worker) -> Worker {
    worker.when(Test::itself().y(CellPos::MIN..))
}

/// Our side: each run starts from the leaf again, untimed. `is_right` judges the ids after the first,
/// and every later run must change as many cells.
fn ours(
    name: &'static str,
    scene: &Scene,
    id: LeafId,
    worker: &Worker,
    is_right: impl FnOnce(&Ids) -> bool,
) -> Result<Side, BenchError> {
    let world = scene.world.clone();
    let leaf = scene.leaf(id)?;
    let worker = compiled(worker);
    let scopes = [Scope::new(0xff, &worker)];
    let run = move || {
        let mut batch = Batch::default();
        batch.push(id, leaf.clone());
        let (outcomes, time) = timed(|| world.executor().run(&worker, &mut batch, &scopes, &world));
        Ok::<_, BenchError>((batch, outcomes?[0].cells_changed, time))
    };
    let (batch, changed, _) = run()?;
    let ids = ids_of(&batch.leaves()[0].leaf)?;
    check(changed > 0 && is_right(&ids), "a kernel differs from its baseline")?;
    Ok(Side::new(name, CELLS, move || {
        let (_, again, time) = run()?;
        check(again == changed, "a kernel's count varies").map(|()| time)
    }))
}

/// A baseline that works in place; each run starts from `start` again, untimed. Also gives its answer.
fn in_place(
    name: &'static str,
    start: &Ids,
    work: impl Fn(&mut Ids) + 'static,
) -> (Side, Box<Ids>) {
    let start = Box::new(*start);
    let mut ids = start.clone();
    work(&mut ids);
    let answer = ids.clone();
    let run = move || {
        *ids = *start;
        Ok(timed(|| work(black_box(&mut ids))).1)
    };
    (Side::new(name, CELLS, run), answer)
}

/// The plain loop on a hot leaf, which must give `answer`.
fn plain_side(
    start: &Ids,
    answer: &Ids,
    work: impl Fn(&mut Ids) + 'static,
) -> Result<Side, BenchError> {
    let (side, own_answer) = in_place(PLAIN, start, work);
    check(*own_answer == *answer, "the plain loop differs from the baseline").map(|()| side)
}

/// One node into another, by the worker that `adapt` makes of that.
fn one_pair(scene: &Scene, adapt: fn(Worker) -> Worker) -> Result<Case, BenchError> {
    let (id, source) = scene.third;
    let pair = (source.0, scene.world.names().register(OTHER)?.0);
    let start = ids_of(&scene.leaf(id)?)?;
    let targets = scalar::targets(&[pair]);
    let by_table = move |ids: &mut Ids| scalar::replace_by_table(ids, &targets);
    let (table, answer) = in_place("scalar lookup table", &start, by_table);
    let simd = scene.simd();
    let plain = move |ids: &mut Ids| plain::replace(simd, ids, black_box([pair]));
    let worker = adapt(Worker::new("w").replace(scene.name(source), OTHER));
    let cold = Cold::with(scene, source);
    let sides = vec![
        ours("voxherd", scene, id, &worker, |ids| *ids == *answer)?,
        table,
        plain_side(&start, &answer, plain)?,
        cold.ours(compiled(&worker)),
        cold.plain_in_place(plain)?,
    ];
    Ok(Case::new("cells", sides))
}

pub(crate) fn replace_hot(scene: &Scene) -> Result<Case, BenchError> {
    one_pair(scene, rewriting)
}

/// With no test, a leaf's cells are counted and its palette is edited.
pub(crate) fn palette_rename(scene: &Scene) -> Result<Case, BenchError> {
    one_pair(scene, |worker| worker)
}

pub(crate) fn replace_300_pairs(scene: &Scene) -> Result<Case, BenchError> {
    let (id, names) = (scene.surface, scene.world.names());
    let present = scene.counts(id)?.into_iter().take(3).map(|(node, _)| scene.name(node));
    let sources = present.chain((3..300).map(|n| Name::from(format!("bench:absent_{n}"))));
    let pairs: Vec<(Name, Name)> =
        sources.zip(0..).map(|(source, n)| (source, format!("bench:target_{n}").into())).collect();
    let id_pair = |(source, target): &(Name, Name)| {
        Ok((names.register(source)?.0, names.register(target)?.0))
    };
    let id_pairs = pairs.iter().map(id_pair).collect::<Result<Vec<_>, BenchError>>()?;
    let start = ids_of(&scene.leaf(id)?)?;
    let mut answer = start.clone();
    scalar::replace_by_table(&mut answer, &scalar::targets(&id_pairs));
    let worker = |count: usize| rewriting(Worker::simple_replacer("w", pairs[..count].to_vec()));
    let side = |name, count| ours(name, scene, id, &worker(count), |ids| *ids == *answer);
    // The plain loop is spared the pairs whose sources are absent.
    let (simd, three) = (scene.simd(), [id_pairs[0], id_pairs[1], id_pairs[2]]);
    let plain = move |ids: &mut Ids| plain::replace(simd, ids, black_box(three));
    let cold = Cold::with(scene, NodeId::AIR);
    let sides = vec![
        side("voxherd", 300)?,
        side("our own 3 pairs", 3)?,
        plain_side(&start, &answer, plain)?,
        cold.ours(compiled(&worker(300))),
        cold.plain_in_place(plain)?,
    ];
    Ok(Case::new("cells", sides))
}

pub(crate) fn neighbour(scene: &Scene) -> Result<Case, BenchError> {
    let (id, source) = scene.third;
    let pair = (source.0, scene.world.names().register(OTHER)?.0);
    let around = Neighbourhood::of(&scene.world, id)?;
    let targets = scalar::targets(&[pair]);
    let is = |node: NodeId| boxed(|id| id == usize::from(node.0));
    // The wanted node is the one that most candidates touch.
    let touches = |&node: &NodeId| {
        let mut out = Box::new(*around.ids);
        around.replace_beside(&targets, &is(node), &mut out);
        out.iter().filter(|&&id| id == pair.1).count()
    };
    let others = scene.counts(id)?.into_iter().map(|(node, _)| node).filter(|&node| node != source);
    let wanted = others.max_by_key(touches).unwrap_or(NodeId::AIR);
    let (leaf, is_wanted) = (around.clone(), is(wanted));
    let scalar = move |out: &mut Ids| leaf.replace_beside(&targets, &is_wanted, out);
    let (baseline, answer) = in_place("scalar, per cell", &around.ids, scalar);
    let simd = scene.simd();
    let plain = move |leaf: &Neighbourhood, out: &mut Ids| {
        plain::replace_beside(simd, leaf, black_box(pair), black_box(wanted.0), out);
    };
    let worker =
        Worker::neighbour_aware_replacer("w", [(scene.name(source), OTHER)], [scene.name(wanted)]);
    let cold = Cold::with(scene, source);
    let sides = vec![
        ours("voxherd", scene, id, &worker, |ids| *ids == *answer)?,
        baseline,
        plain_side(&around.ids.clone(), &answer, move |out| plain(&around, out))?,
        cold.ours(compiled(&worker)),
        cold.plain(plain)?,
    ];
    Ok(Case::new("cells", sides))
}

pub(crate) fn chance(scene: &Scene) -> Result<Case, BenchError> {
    const CHANCE: f64 = 0.02;
    let (id, source) = scene.third;
    let pair = (source.0, scene.world.names().register(OTHER)?.0);
    let start = ids_of(&scene.leaf(id)?)?;
    let count = |ids: &Ids, node: u16| ids.iter().filter(|&&id| id == node).count() as f64;
    let candidates = count(&start, pair.0);
    // The baseline rolls differently, so each is held to the rate: within five standard deviations.
    let is_right = move |ids: &Ids, chance: f64| {
        let spread = (candidates * chance * (1.0 - chance)).sqrt();
        (count(ids, pair.1) - chance * candidates).abs() < 5.0 * spread
    };
    let worker = |chance| Worker::new("w").replace(scene.name(source), OTHER).chance(chance);
    let side = |name, chance| ours(name, scene, id, &worker(chance), |ids| is_right(ids, chance));
    let threshold = (CHANCE * 2f64.powi(32)) as u32;
    let targets = scalar::targets(&[pair]);
    let scalar = move |ids: &mut Ids| {
        scalar::replace_by_chance(ids, &targets, black_box(7), black_box(threshold))
    };
    let (baseline, answer) = in_place("branchless scalar, one hash per cell", &start, scalar);
    check(is_right(&answer, CHANCE), "the baseline's rolls miss their rate")?;
    let simd = scene.simd();
    let plain = move |ids: &mut Ids| {
        plain::replace_by_chance(simd, ids, black_box(pair), black_box(7), black_box(threshold));
    };
    let cold = Cold::with(scene, source);
    let sides = vec![
        side("voxherd", CHANCE)?,
        baseline,
        plain_side(&start, &answer, plain)?,
        cold.ours(compiled(&worker(CHANCE))),
        cold.plain_in_place(plain)?,
        side("voxherd at 0.5", 0.5)?,
    ];
    Ok(Case::new("cells", sides))
}
