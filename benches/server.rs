//! What the live engine costs a server's frame, and how it behaves under overload.
//!
//! Each run is `voxherd simulate` on a store, with the 14 workers of `labelled.toml`, paced at a real 20 Hz.
//! An argument chooses one part: `overload`, `frames` or `scale`.

use voxherd::Rules;
use voxherd_bench::{Simulation, SimulationReport, simulate};
use voxherd_worlds::Job;

type Failure = Box<dyn std::error::Error>;

const SIDE: u16 = 2048;
const TEN_TIMES_THE_LAND: u16 = 6476;
const SECONDS: u32 = 30;

fn run(simulation: Simulation) -> Result<SimulationReport, Failure> {
    let folder = tempfile::tempdir()?;
    let store = Some(folder.path().join("store"));
    Ok(simulate(&Simulation { store, pregenerate: true, ..simulation }, &Job::new(None)?)?)
}

fn mib(bytes: u64) -> u64 {
    bytes >> 20
}

fn main() -> Result<(), Failure> {
    // Under `cargo test --all-targets` there is no such argument, and nothing to measure.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    let is_chosen = |part: &str| chosen.is_empty() || chosen.iter().any(|it| it == part);
    if is_chosen("overload") {
        overload()?;
    }
    if is_chosen("frames") {
        (0..5).try_for_each(|_| frames(1000, SIDE))?;
    }
    if is_chosen("scale") {
        frames(100, SIDE)?;
        frames(10_000, SIDE)?;
        frames(1000, TEN_TIMES_THE_LAND)?;
    }
    Ok(())
}

fn frames(players: u32, side: u16) -> Result<(), Failure> {
    let report = run(Simulation {
        rules: Some(Rules::parse(include_str!("labelled.toml"))?),
        realtime: true,
        area: Simulation::square(side),
        ..Simulation::new(players, SECONDS)
    })?;
    let time = report.tick_time;
    println!(
        "{players} players on {side} x {side}: tick median {:.2?}, 99th percentile {:.2?}, max {:.2?}, \
         of CPU {:.2?}; tick and moves {:.2?} a frame; {} visits, {} cells changed",
        time.median,
        time.p99,
        time.max,
        report.tick_cpu_time.max,
        (report.tick_total + report.move_total) / report.ticks as u32,
        report.stats.chunks_visited,
        report.stats.cells_changed,
    );
    Ok(())
}

/// The clock runs flat out, so work falls due far faster than it can be done. Every visit changes
/// every leaf that has stone.
fn overload() -> Result<(), Failure> {
    const BUDGET: usize = 64 << 20;
    const GAME_SECONDS: u32 = 3000;
    let churn = "[[worker]]\nname = 'churn'\nchance = 0.5\n\
                 replace = { 'default:stone' = 'default:cobble', 'default:cobble' = 'default:stone' }";
    let with = |rules, seconds| {
        run(Simulation {
            rules: Some(rules),
            world_memory: Some(BUDGET),
            engine_memory: Some(BUDGET / 2),
            ..Simulation::new(100, seconds)
        })
    };
    let idle = with(Rules::new(), 10)?;
    let report = with(Rules::parse(churn)?, GAME_SECONDS)?;
    let asked = report.stats.tracked_chunks as f64 * f64::from(GAME_SECONDS) / 10.0;
    println!(
        "overload: about {:.0} times the work that was done fell due; at most {} MiB uncommitted of {} MiB, \
         {} MiB of heap, and {} with no worker; {} of {} tracked chunks never visited",
        asked / report.stats.chunks_visited as f64,
        mib(report.max_uncommitted_bytes as u64),
        mib(BUDGET as u64),
        mib(report.peak_heap.unwrap_or(0)),
        mib(idle.peak_heap.unwrap_or(0)),
        report.never_visited,
        report.stats.tracked_chunks,
    );
    Ok(())
}
