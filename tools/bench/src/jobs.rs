//! The rows that run whole jobs on a store, from opening it to the durable commit. The baseline is
//! the same job on a Luanti map of the same land.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use tempfile::TempDir;
use voxherd::{At, CellBox, NodeId, Rules, Test, Volume, Worker, World, WorldOptions};
use voxherd_jobs::{Conversion, apply, convert, count};
use voxherd_kernels::mix;
use voxherd_worlds::luanti::Luanti;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::store::Store;
use voxherd_worlds::{Edit, Job, recognise};

use crate::measure::timed;
use crate::pipeline::snow_and_ice;
use crate::{BenchError, Case, Scene, Side, check};

/// The names in each mapblock of the dense builds, and in all of them.
const DENSE_NAMES: [u64; 2] = [300, 1000];

/// The same land as a store and as a Luanti map.
struct Twins {
    folder: Rc<TempDir>,
    job: Job,
}

impl Twins {
    fn new(
        scene: &Scene,
        fill: impl FnOnce(World) -> Result<World, BenchError>,
    ) -> Result<Twins, BenchError> {
        let mut job = Job::new(std::num::NonZero::new(scene.threads))?;
        job.simd = scene.simd();
        let twins = Twins { folder: Rc::new(tempfile::tempdir()?), job };
        let first = twins.path("first");
        fill(WorldOptions::new().simd(scene.simd()).open(&first)?)?.commit()?;
        // By way of the map, so that the store holds all that a converted world does.
        let copy = |from: &Path, to: &str, kind| {
            convert(&*recognise(from)?, &twins.path(to), &twins.job, Conversion::to(kind))
        };
        copy(&first, "map", &Luanti)?;
        copy(&twins.path("map"), "store", &Store)?;
        Ok(twins)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs `work` on each. It gives a figure that must be the same for both, each time.
    fn case(
        &self,
        work: impl Fn(&dyn SavedWorld, &Job) -> Result<u64, BenchError> + Clone + 'static,
    ) -> Result<Case, BenchError> {
        let mut sides = Vec::new();
        let mut expected = None;
        for (name, path) in [("voxherd", "store"), ("the same job on a Luanti map", "map")] {
            let world = recognise(&self.path(path))?;
            let (job, work, folder) = (self.job.clone(), work.clone(), Rc::clone(&self.folder));
            // The first run may find land that no later one does.
            work(&*world, &job)?;
            let figure = work(&*world, &job)?;
            let expected = *expected.get_or_insert(figure);
            sides.push(Side::new(name, count(&*world, &job)?.blocks as usize, move || {
                let _keep = &folder;
                let (figure, time) = timed(|| work(&*world, &job));
                check(
                    figure? == expected && expected > 0,
                    "a store and a map give different results",
                )?;
                Ok(time)
            }));
        }
        Ok(Case::new("blocks", sides))
    }

    /// One run is two jobs in place, the second of which takes the first back.
    fn there_and_back(&self, jobs: [Vec<Worker>; 2]) -> Result<Case, BenchError> {
        let jobs = jobs.map(|workers| workers.into_iter().fold(Rules::new(), Rules::worker));
        let mut case = self.case(move |world, job| {
            let run = |rules| {
                let edit = Edit { rules, seed: 0, ignore_labels: false };
                Ok(apply(world, job, edit, &Destination::unrecorded(false))?.cells_changed())
            };
            jobs.iter().map(run).sum()
        })?;
        case.sides.iter_mut().for_each(|side| side.units *= 2);
        Ok(case)
    }

    fn count(&self) -> Result<Case, BenchError> {
        self.case(|world, job| {
            Ok(count(world, job)?.nodes.values().fold(0, |sum, &cells| mix(sum, cells)))
        })
    }
}

fn of_land(scene: &Scene) -> Result<Twins, BenchError> {
    Twins::new(scene, |world| scene.copy_into(world))
}

/// 3 x 1 x 3 chunks in which every cell is any of its mapblock's 300 nodes.
fn of_dense_builds(scene: &Scene) -> Result<Twins, BenchError> {
    Twins::new(scene, |mut world| {
        let [in_block, in_all] = DENSE_NAMES;
        let register = |number| world.names().register(format!("bench:built_{number}"));
        let nodes = (0..in_all).map(register).collect::<Result<Vec<_>, _>>()?;
        let cells = CellBox::new([-32, -32, -32], [207, 47, 207]);
        let mut volume = Volume::new(cells, NodeId::AIR).map_err(voxherd::Error::from)?;
        for (cell, index) in cells.iter().zip(0..) {
            let block = cell.to_array().iter().fold(0, |key, &part| mix(key, (part >> 4) as u64));
            let number = block.wrapping_add(mix(1, index) % in_block) % in_all;
            volume.set(cell, nodes[number as usize]);
        }
        world.write_volume(&volume)?;
        Ok(world)
    })
}

pub(crate) fn store_rename(scene: &Scene) -> Result<Case, BenchError> {
    let rename = |from, to| vec![Worker::new("w").replace(from, to)];
    let node = scene.name(scene.world.names().id("default:stone").unwrap_or(scene.third.1));
    let other = "bench:other".into();
    of_land(scene)?.there_and_back([rename(&node, &other), rename(&other, &node)])
}

pub(crate) fn store_seasons(scene: &Scene) -> Result<Case, BenchError> {
    of_land(scene)?.there_and_back(snow_and_ice())
}

pub(crate) fn store_count(scene: &Scene) -> Result<Case, BenchError> {
    of_land(scene)?.count()
}

/// A tenth of the nodes change where they lie on one of another tenth.
pub(crate) fn dense_edit(scene: &Scene) -> Result<Case, BenchError> {
    let on_some = Test::at(At::Below).is(["bench:built_2*"]);
    let there = Worker::new("w").replace("bench:built_1*", "bench:other_*").when(on_some);
    let back = Worker::new("w").replace("bench:other_*", "bench:built_1*");
    of_dense_builds(scene)?.there_and_back([vec![there], vec![back]])
}

pub(crate) fn dense_count(scene: &Scene) -> Result<Case, BenchError> {
    of_dense_builds(scene)?.count()
}
