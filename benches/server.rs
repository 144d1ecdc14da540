//! What the live engine costs a server's frame, and how it behaves under overload.
//!
//! Each run is `voxherd simulate` on a store, with the 14 workers of `labelled.toml`, paced at a real 20 Hz.

use std::time::Duration;

use voxherd::Rules;
use voxherd_convert::{Job, Simulation, SimulationReport, simulate};

type Failure = Box<dyn std::error::Error>;

const FRAME: Duration = Duration::from_millis(50);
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
    overload()?;
    if std::env::args().any(|argument| argument == "overload") {
        return Ok(());
    }
    let mut costs = Vec::new();
    for players in [100, 1000] {
        let rules = Some(Rules::parse(include_str!("labelled.toml"))?);
        let report =
            run(Simulation { rules, realtime: true, ..Simulation::new(players, SECONDS) })?;
        let (time, cost) = (report.tick_time, report.tick_total + report.move_total);
        println!(
            "{players} players: tick median {:.2?}, 99th percentile {:.2?} ({:.1}% of the frame), max {:.2?}; \
             tick and moves {:.2?} a frame; {} visits, {} cells changed",
            time.median,
            time.p99,
            100.0 * time.p99.div_duration_f64(FRAME),
            time.max,
            cost / report.ticks as u32,
            report.stats.chunks_visited,
            report.stats.cells_changed,
        );
        costs.push(cost);
    }
    println!("10 times the players cost {:.1} times as much", costs[1].div_duration_f64(costs[0]));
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
