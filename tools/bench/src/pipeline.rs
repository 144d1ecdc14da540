//! The rows that go through the live engine: from the queue to published changes.
//!
//! Winter and summer take turns over the whole scene. In winter, snow settles on all that is lit
//! and open water freezes; in summer both melt. So every run changes the same cells.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use voxherd::tools::{Batch, Nothing, Scope, SnapshotTools};
use voxherd::{
    At, CellBox, ChunkId, Engine, EngineOptions, GameTime, Name, NodeId, Rules, Test, Tier, Worker,
    World, WorldOptions,
};
use voxherd_storage::Leaf;

use crate::leaf_rows::{compiled, rewriting};
use crate::measure::timed;
use crate::{BenchError, Case, Scene, Side, check};

const SEASONS: [&str; 2] = ["winter", "summer"];

/// The workers of each season.
type Year = [Vec<Worker>; 2];

pub(crate) fn snow_and_ice() -> Year {
    let on_ground = Test::at(At::Below).is_not(["air", "bench:*", "*water*"]);
    let snow = Worker::new("snow")
        .replace("air", "bench:snow")
        .when(on_ground)
        .when(Test::itself().day_light(12..));
    let freeze = Worker::new("freeze")
        .replace("*:water_source", "bench:ice_*")
        .when(Test::at(At::Above).is(["air"]));
    let thaw =
        Worker::new("thaw").replace("bench:snow", "air").replace("bench:ice_*", "*:water_source");
    [vec![snow, freeze], vec![thaw]]
}

fn in_memory(scene: &Scene) -> Result<World, BenchError> {
    scene.copy_into(WorldOptions::new().simd(scene.simd()).in_memory()?)
}

fn cells_in(scene: &Scene, chunks: &[ChunkId]) -> usize {
    chunks.len() * (scene.world.chunk_grid().side() as usize).pow(3)
}

/// One run is a year. `keep` lives as long as the engine. Also gives the cells that a year changes.
fn live(
    name: &'static str,
    (world, keep): (World, Option<tempfile::TempDir>),
    threads: usize,
    year: Year,
    land: (&[ChunkId], usize),
) -> Result<(Side, u64), BenchError> {
    live_on(name, (start(world, threads)?, keep), year, land)
}

fn start(world: World, threads: usize) -> Result<Engine, BenchError> {
    Ok(EngineOptions::new().threads(threads).commit_interval(Duration::MAX).start(world)?)
}

fn live_on(
    name: &'static str,
    (mut engine, keep): (Engine, Option<tempfile::TempDir>),
    year: Year,
    (chunks, units): (&[ChunkId], usize),
) -> Result<(Side, u64), BenchError> {
    let (grid, durable) = (engine.world().chunk_grid(), keep.is_some());
    let workers = year.into_iter().zip(SEASONS).flat_map(|(workers, season)| {
        workers.into_iter().map(move |w| w.enabled_when("season", [season]))
    });
    engine.add_rules(&workers.fold(Rules::new().param("season", SEASONS[0]), Rules::worker))?;
    chunks.iter().try_for_each(|&chunk| engine.pin(grid.cells(chunk), Tier::Loaded).map(drop))?;
    engine.commit()?;
    let (mut now, visits) = (GameTime::ZERO, 2 * chunks.len() as u64);
    let mut year = move || {
        let (_keep, before) = (&keep, engine.stats());
        let mut season = |season| {
            now = now + Duration::from_secs(10);
            engine.set_param("season", season)?;
            engine.tick(now).and_then(|()| engine.drain())?;
            if durable { engine.commit() } else { Ok(()) }
        };
        let (result, time) = timed(|| SEASONS.into_iter().try_for_each(&mut season));
        let after = result.map(|()| engine.stats())?;
        check(after.chunks_visited - before.chunks_visited == visits, "the engine missed a chunk")?;
        Ok::<_, BenchError>((after.cells_changed - before.cells_changed, time))
    };
    let (changed, _) = year()?;
    let run = move || {
        year().and_then(|(again, time)| {
            check(again == changed && again > 0, "the engine's changes vary").map(|()| time)
        })
    };
    Ok((Side::new(name, 2 * units, run), changed))
}

/// The executor and the masks with nothing around them: one batch, written in place, with no
/// snapshot, no comparison, no event and no label. Masks are made for the changed leaves alone.
fn direct(scene: &Scene, expected: u64) -> Result<Side, BenchError> {
    let (world, pool) =
        (scene.world.clone(), ThreadPoolBuilder::new().num_threads(scene.threads).build()?);
    let mut eighths = BTreeMap::new();
    for (id, set) in scene.chunks.iter().flat_map(|&chunk| world.chunk_grid().leaves(chunk)) {
        *eighths.entry(id).or_insert(0) |= set;
    }
    let mut batch = Batch::default();
    for &id in eighths.keys() {
        batch.push(id, scene.leaf(id)?);
    }
    let with_scopes = |worker| {
        let worker = compiled(&worker);
        (Vec::from_iter(eighths.values().map(|&set| Scope::new(set, &worker))), worker)
    };
    let year = snow_and_ice().map(|workers| Vec::from_iter(workers.into_iter().map(with_scopes)));
    let run_year = move |batch: &mut Batch| {
        let mut cells = 0;
        for season in &year {
            let mut stale = vec![false; batch.leaves().len()];
            for (scopes, worker) in season {
                let outcomes = world.executor().run(worker, batch, scopes, &Nothing)?;
                for (index, outcome) in
                    outcomes.iter().enumerate().filter(|(_, leaf)| leaf.cells_changed > 0)
                {
                    cells += u64::from(outcome.cells_changed);
                    stale[index] = true;
                }
            }
            let around = batch.over(&world);
            let leaves = batch.leaves().par_iter().zip(stale).filter(|(_, stale)| *stale);
            leaves.try_for_each(|(work, _)| {
                world
                    .side_masks(work.id, &work.leaf, &around)
                    .map(|sides| drop(std::hint::black_box(sides)))
            })?;
        }
        Ok::<_, BenchError>(cells)
    };
    Ok(Side::new(
        "the same kernels and masks, called directly",
        2 * cells_in(scene, &scene.chunks),
        move || {
            let (cells, time) = timed(|| pool.install(|| run_year(&mut batch)));
            check(cells? == expected, "the engine and the direct calls change different cells")
                .map(|()| time)
        },
    ))
}

fn everywhere(scene: &Scene) -> (&[ChunkId], usize) {
    (&scene.chunks, cells_in(scene, &scene.chunks))
}

pub(crate) fn against_direct(scene: &Scene) -> Result<Case, BenchError> {
    let (ours, changed) = live(
        "voxherd",
        (in_memory(scene)?, None),
        scene.threads,
        snow_and_ice(),
        everywhere(scene),
    )?;
    Ok(Case::new("cells", vec![ours, direct(scene, changed)?]))
}

pub(crate) fn durable(scene: &Scene) -> Result<Case, BenchError> {
    let folder = tempfile::tempdir()?;
    let stored =
        (scene.copy_into(WorldOptions::new().simd(scene.simd()).open(&folder)?)?, Some(folder));
    let side = |name, world| live(name, world, scene.threads, snow_and_ice(), everywhere(scene));
    let (ours, baseline) =
        (side("voxherd", stored)?, side("the pipeline with no files", (in_memory(scene)?, None))?);
    check(ours.1 == baseline.1, "a store and a world with no files change different cells")?;
    Ok(Case::new("cells", vec![ours.0, baseline.0]))
}

pub(crate) fn threads(scene: &Scene) -> Result<Case, BenchError> {
    let side = |name, threads| {
        live(name, (in_memory(scene)?, None), threads, snow_and_ice(), everywhere(scene))
    };
    let (ours, baseline) =
        (side("voxherd", scene.threads)?, side("the pipeline on one thread", 1)?);
    check(ours.1 == baseline.1, "the number of threads changes the result")?;
    Ok(Case::new("cells", vec![ours.0, baseline.0]))
}

/// With 100,000 claims of 16 x 16 cells at every height: one in each 64 x 64, all over the scene and
/// far beyond. The workers visit as many cells, and change fewer.
pub(crate) fn claims(scene: &Scene) -> Result<Case, BenchError> {
    const ROW: i32 = 317;
    let mut engine = start(in_memory(scene)?, scene.threads)?;
    let centre = scene.surface.corner();
    for number in 0..100_000 {
        // Not in step with the leaves, so that many lie across a border.
        let [x, z] = [number % ROW, number / ROW].map(|place| (place - ROW / 2) * 64 + number % 23);
        let corner = centre.offset([x, -2048, z]);
        engine.protect(CellBox::new(corner, corner.offset([15, 4095, 15])))?;
    }
    let ours = live_on("voxherd", (engine, None), snow_and_ice(), everywhere(scene))?;
    let unclaimed = (in_memory(scene)?, None);
    let baseline = live(
        "the pipeline with no claim",
        unclaimed,
        scene.threads,
        snow_and_ice(),
        everywhere(scene),
    )?;
    check(ours.1 < baseline.1, "the claims protect nothing")?;
    Ok(Case::new("cells", vec![ours.0, baseline.0]))
}

/// One node into another and back, on surface chunks only: what a game's own worker does. Both sides
/// compute on one thread.
pub(crate) fn replace(scene: &Scene) -> Result<Case, BenchError> {
    let (world, grid) = (&scene.world, scene.world.chunk_grid());
    let commonest =
        scene.counts(scene.surface)?.into_iter().filter(|c| c.0 != NodeId::AIR).max_by_key(|c| c.1);
    let node = world
        .names()
        .id("default:dirt_with_grass")
        .or(commonest.map(|c| c.0))
        .unwrap_or(NodeId::AIR);
    let holds =
        |id| world.stored_leaf(id).is_some_and(|leaf: &Leaf| leaf.summary().contains(&node.0));
    let has_node = |chunk: &ChunkId| {
        grid.leaves(*chunk).any(|(id, _)| holds(id))
            && world.read(grid.cells(*chunk)).is_ok_and(|v| v.nodes().contains(&node))
    };
    let chunks: Vec<ChunkId> = scene.chunks.iter().copied().filter(has_node).collect();
    let first = *chunks.first().ok_or(BenchError::Unsuitable("whole surface chunk"))?;
    let (name, other) = (scene.name(node), Name::from("bench:other"));
    let year = [("there", &name, &other), ("back", &other, &name)]
        .map(|(w, from, to)| vec![rewriting(Worker::new(w).replace(from, to))]);
    let (ours, _) = live("voxherd", (in_memory(scene)?, None), 1, year, (&chunks, chunks.len()))?;

    let (mut own, mut pair) = (in_memory(scene)?, [node, world.names().register(other)?]);
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    let baseline = Side::new(
        "reading a chunk, looping over it and writing it, through our API",
        1,
        move || {
            let visit = || {
                let mut volume = own.read(grid.cells(first))?;
                volume
                    .planes_mut()
                    .0
                    .iter_mut()
                    .for_each(|id| *id = if *id == pair[0] { pair[1] } else { *id });
                own.write_volume(&volume)
            };
            let (result, time) = pool.install(|| timed(visit));
            pair.swap(0, 1);
            Ok(result.map(|()| time)?)
        },
    );
    Ok(Case::new("chunks", vec![ours, baseline]))
}
