//! A 20 Hz server loop on generated terrain, with the live engine in it.

mod digest;
mod memory;
mod players;
mod report;
mod server;

use std::path::PathBuf;

use voxherd::{CellBox, Rules, Terrain};
use voxherd_worlds::{Job, JobError};

use memory::HeapWatch;
use server::Server;

pub use report::SimulationReport;

/// What to simulate.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// The players, who all join in the first tick.
    pub players: u32,
    /// The game seconds to run for, of 20 ticks each.
    pub seconds: u32,
    /// Seeds the terrain, the players and the chance rolls.
    pub seed: u64,
    /// The rules. `None` is the seasons pack, with a new season every minute.
    pub rules: Option<Rules>,
    /// The store to make or continue. With `None` the whole world is in memory.
    pub store: Option<PathBuf>,
    /// The world's bounds, which no player leaves.
    pub area: CellBox,
    /// The engine's threads. `None` leaves one core to the server loop.
    pub threads: Option<usize>,
    /// Drains after every tick, so that the digest depends only on the inputs.
    pub lockstep: bool,
    /// Sleeps to a real 20 Hz, where otherwise each tick follows the last at once.
    pub realtime: bool,
    /// Generates the whole area before the clock starts.
    pub pregenerate: bool,
    /// [`voxherd::WorldOptions::memory`], if not its default.
    pub world_memory: Option<usize>,
    /// [`voxherd::EngineOptions::memory`], if not its default.
    pub engine_memory: Option<usize>,
}

impl Simulation {
    /// Flat out and in memory, with the shipped rules, in an area 2,048 cells square.
    pub fn new(players: u32, seconds: u32) -> Simulation {
        Simulation {
            players,
            seconds,
            seed: 0,
            rules: None,
            store: None,
            area: Simulation::square(2048),
            threads: None,
            lockstep: false,
            realtime: false,
            pregenerate: false,
            world_memory: None,
            engine_memory: None,
        }
    }

    /// An area of `side` cells square around the origin, and 160 high.
    pub fn square(side: u16) -> CellBox {
        let side = i32::from(side.max(1));
        let (low, high) = (-(side / 2), side - side / 2 - 1);
        CellBox::new([low, Terrain::TOP - 159, low], [high, Terrain::TOP, high])
    }
}

/// Runs a simulation. `job` gives the instruction set, the progress and the way to stop it.
///
/// A store is committed as a server's is, so after an error it holds the last commit.
pub fn simulate(options: &Simulation, job: &Job) -> Result<SimulationReport, JobError> {
    let heap = HeapWatch::start();
    let mut server = Server::start(options, job)?;
    let mut report = server.run().map_err(|error| match (error, &options.store) {
        (JobError::Cancelled, Some(store)) => JobError::SimulationStopped(store.clone()),
        (error, _) => error,
    })?;
    // Before the digest, which pages the whole of a store in.
    (report.peak_heap, report.peak_memory) = (heap.stop(), voxherd_worlds::platform::peak_memory());
    let world = server.into_world().snapshot();
    report.digest = job.pool.install(|| digest::digest(&world))?;
    Ok(report)
}
