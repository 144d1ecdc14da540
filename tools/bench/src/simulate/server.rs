//! The loop itself: move the players, write what they dug, tick.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;
use parking_lot::Mutex;
use voxherd::{
    Cell, ChunkId, Engine, EngineOptions, NodeDefs, NodeId, Place, PlayerId, Rules, Terrain, Tier,
    World, WorldOptions, Zones,
};
use voxherd_games::minetest_game::SEASONS;
use voxherd_kernels::mix;
use voxherd_worlds::game::minetest_game;
use voxherd_worlds::platform::thread_time;
use voxherd_worlds::{Job, JobError, Warning};

use super::players::{Moves, Players};
use super::{Simulation, SimulationReport};

const SEASON_MILLIS: u64 = 60_000;
/// Each season has all of these in turn.
const WEATHERS: [&str; 3] = ["storm", "clear", "drizzle"];
const TICKS_PER_SECOND: u32 = 20;
const FRAME: Duration = Duration::from_millis(50);

pub(super) struct Server<'a> {
    options: &'a Simulation,
    job: &'a Job,
    engine: Engine,
    players: Players,
    cobble: NodeId,
    /// Kept from tier events, as a server does to know what to send.
    loaded: Arc<Mutex<HashSet<ChunkId>>>,
    report: SimulationReport,
}

impl<'a> Server<'a> {
    pub(super) fn start(options: &'a Simulation, job: &'a Job) -> Result<Server<'a>, JobError> {
        let rules = options.rules.clone().map_or_else(|| Rules::parse(SEASONS), Ok)?;
        let area = options.area.checked()?;
        // The least that the engine takes at any chunk size, so that it is refused before a store is made.
        if area.size()[1] > 4096 {
            return Err(JobError::Usage(
                "the area of a simulation must be at most 4,096 cells high",
            ));
        }
        let world = open(options, job)?;
        let mut report = SimulationReport::default();

        let terrain = Terrain::new(options.seed, world.names())?;
        let cobble = world.names().register("default:cobble")?;
        // With the time, so that players do not dig the same holes again in a continued store.
        let seed = mix(options.seed, world.time().as_millis());
        let players = Players::new(options.players, area, terrain.clone(), seed);

        let mut setup = EngineOptions::new()
            .tracker(Zones::new(area.min().y..=area.max().y))
            .generator(terrain)
            .bounds(area)
            .seed(options.seed);
        setup = options.threads.into_iter().fold(setup, EngineOptions::threads);
        setup = options.engine_memory.into_iter().fold(setup, EngineOptions::memory);
        let mut engine = setup.start(world)?;
        engine.add_rules(&rules)?;
        let warnings = [&engine.warnings(), engine.world().warnings()].concat();
        report.notes.warnings = Warning::sentences(&warnings).collect();

        let loaded = Arc::<Mutex<HashSet<ChunkId>>>::default();
        let chunks = Arc::clone(&loaded);
        engine.on_tier(move |event, _| {
            if let Place::Chunk(chunk) = event.place {
                if event.to >= Some(Tier::Loaded) {
                    chunks.lock().insert(chunk);
                } else {
                    chunks.lock().remove(&chunk);
                }
            }
        });
        Ok(Server { options, job, engine, players, cobble, loaded, report })
    }

    pub(super) fn run(&mut self) -> Result<SimulationReport, JobError> {
        self.set_season()?;
        if self.options.pregenerate {
            self.job.start("generating", None);
            self.pregenerate()?;
        }
        self.play()?;

        self.job.start("draining", None);
        let start = Instant::now();
        self.settle()?;
        self.engine.commit()?;
        let (world, mut report) = (self.engine.world(), std::mem::take(&mut self.report));
        (report.drain_time, report.game_time) = (start.elapsed(), world.time());
        let is_unvisited = |chunk: &&ChunkId| world.export_labels(**chunk).visits.is_empty();
        report.never_visited = self.loaded.lock().iter().filter(is_unvisited).count();
        report.stats = self.engine.stats();
        Ok(report)
    }

    pub(super) fn into_world(self) -> World {
        self.engine.into_world()
    }

    fn pregenerate(&mut self) -> Result<(), JobError> {
        let pin = self.engine.pin(self.options.area, Tier::Generated)?;
        self.settle()?;
        self.engine.unpin(pin);
        self.settle()?;
        Ok(self.engine.commit()?)
    }

    /// Finishes all work, with the clock stopped. Chunks that one drain generates are visited in the next.
    fn settle(&mut self) -> Result<(), JobError> {
        for _ in 0..3 {
            self.job.check_cancel()?;
            self.engine.tick(self.engine.world().time())?;
            self.engine.drain()?;
        }
        Ok(())
    }

    fn play(&mut self) -> Result<(), JobError> {
        let ticks = u64::from(self.options.seconds) * u64::from(TICKS_PER_SECOND);
        self.job.start_counting("simulating", Some(ticks), "ticks");
        let (mut moves, mut tick_times, mut queued) = (Moves::default(), Vec::new(), 0);
        let mut cpu_times = Vec::new();
        let start = Instant::now();
        let mut frame_end = start;
        for _ in 0..ticks {
            self.job.check_cancel()?;
            self.players.step(&mut moves);
            self.set_season()?;
            self.move_players(&moves)?;
            self.write(&moves)?;

            let cpu_before = thread_time();
            let (time, before) = (self.engine.world().time() + FRAME, Instant::now());
            self.engine.tick(time)?;
            tick_times.push(before.elapsed());
            cpu_times.extend(thread_time().zip(cpu_before).map(|(after, before)| after - before));

            let (report, depth) = (&mut self.report, self.engine.queue_length());
            queued += depth as u64;
            report.max_queue_depth = report.max_queue_depth.max(depth);
            report.max_uncommitted_bytes =
                report.max_uncommitted_bytes.max(self.engine.world().uncommitted_bytes());
            if self.options.lockstep {
                self.engine.drain()?;
            }
            if self.options.realtime {
                frame_end += FRAME;
                std::thread::sleep(frame_end.saturating_duration_since(Instant::now()));
            }
            self.job.advance(1);
        }
        let report = &mut self.report;
        (report.ticks, report.loop_time) = (ticks, start.elapsed());
        report.mean_queue_depth = queued as f64 / ticks.max(1) as f64;
        report.tick_total = tick_times.iter().sum();
        report.tick_cpu_time = cpu_times.into_iter().collect();
        report.tick_time = tick_times.into_iter().collect();
        Ok(())
    }

    /// A user's own rules keep the parameters that they declare.
    fn set_season(&mut self) -> Result<(), JobError> {
        if self.options.rules.is_none() {
            let spells = (self.engine.world().time().as_millis() * 3 / SEASON_MILLIS) as usize;
            self.engine
                .set_param("season", ["winter", "spring", "summer", "autumn"][spells / 3 % 4])?;
            self.engine.set_param("weather", WEATHERS[spells % 3])?;
        }
        Ok(())
    }

    fn move_players(&mut self, moves: &Moves) -> Result<(), JobError> {
        let start = Instant::now();
        for (id, &position) in (0..).zip(&moves.positions) {
            self.engine.move_player(PlayerId(id), position)?;
        }
        self.report.move_total += start.elapsed();
        Ok(())
    }

    fn write(&mut self, moves: &Moves) -> Result<(), JobError> {
        let (start, mut cells) = (Instant::now(), Vec::new());
        for (list, node) in [(&moves.dug, NodeId::AIR), (&moves.built, self.cobble)] {
            for &at in list {
                // Nobody digs in land that has not arrived.
                let old = self.engine.world().get(at)?;
                cells.extend((old.node != NodeId::IGNORE).then_some((at, Cell { node, ..old })));
            }
        }
        if !cells.is_empty() {
            self.report.cells_written += cells.len() as u64;
            self.engine.world_mut().write(cells)?;
        }
        self.report.write_total += start.elapsed();
        Ok(())
    }
}

fn open(options: &Simulation, job: &Job) -> Result<World, JobError> {
    let setup = WorldOptions::new().simd(job.simd);
    let setup = options.world_memory.into_iter().fold(setup, WorldOptions::memory);
    let mut world =
        options.store.as_ref().map_or_else(|| setup.in_memory(), |at| setup.open(at))?;
    if world.node_defs().is_empty() {
        world.set_node_defs(NodeDefs::clone(minetest_game()))?;
    }
    Ok(world)
}
