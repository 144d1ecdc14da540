//! `simulate`.

use std::time::Duration;

use serde_json::{Value, json};
use voxherd::{Name, Rules, WorkerStats};
use voxherd_bench::{Simulation, SimulationReport};
use voxherd_worlds::Job;

use crate::args::{Shared, SimulateArgs};
use crate::console::{Console, counted, grouped, tallied};
use crate::error::{CliError, Status};
use crate::json::{game_time, set_some};

pub(super) fn simulate(
    args: SimulateArgs,
    shared: &Shared,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let defaults = Simulation::new(args.players, args.seconds);
    let options = Simulation {
        seed: args.seed,
        rules: args.rules.map(Rules::load).transpose()?,
        store: args.store,
        area: shared.area.unwrap_or(defaults.area),
        threads: shared.threads().map(usize::from),
        lockstep: args.lockstep,
        realtime: args.realtime,
        pregenerate: args.pregenerate,
        ..defaults
    };
    let report = voxherd_bench::simulate(&options, job)?;
    for line in lines(&report) {
        console.result(line)?;
    }
    console.summary(format_args!(
        "Simulated {} for {} in {:.2} s, and drained in {:.2} s ({}).",
        counted(options.players.into(), "player"),
        counted(options.seconds.into(), "game second"),
        report.loop_time.as_secs_f64(),
        report.drain_time.as_secs_f64(),
        job.simd,
    ));
    Ok(console.answer(fields(&options, &report, job), &report.notes, 0)?)
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn lines(report: &SimulationReport) -> Vec<String> {
    let (stats, tick) = (&report.stats, report.tick_time);
    let [median, p99, max] = [tick.median, tick.p99, tick.max].map(millis);
    let [resident, heap] = [report.peak_memory, report.peak_heap]
        .map(|bytes| bytes.map_or("unknown".into(), |bytes| grouped(bytes >> 20) + " MiB"));
    let worker = |worker: &WorkerStats| tallied(worker.cells_changed, Name::from(&worker.name));
    let totals = [
        format!(
            "Chunks visited  {} ({} generated, {} tracked, {} of those never visited)",
            grouped(stats.chunks_visited),
            grouped(stats.chunks_generated),
            grouped(stats.tracked_chunks as u64),
            grouped(report.never_visited as u64),
        ),
        format!(
            "Cells changed   {} by workers, {} by players",
            grouped(stats.cells_changed),
            grouped(report.cells_written),
        ),
        format!(
            "Tick time       median {median:.3} ms, 99th percentile {p99:.3} ms, max {max:.3} ms"
        ),
        format!(
            "Queue depth     mean {:.1}, max {}",
            report.mean_queue_depth,
            grouped(report.max_queue_depth as u64),
        ),
        format!("Peak memory     {resident} resident, {heap} heap"),
        format!("Digest          {:016x}", report.digest),
    ];
    stats.workers.iter().map(worker).chain(totals).collect()
}

fn fields(options: &Simulation, report: &SimulationReport, job: &Job) -> Value {
    let (stats, tick) = (&report.stats, report.tick_time);
    let worker = |worker: &WorkerStats| {
        let WorkerStats { name, visits, cells_changed, .. } = worker;
        json!({ "name": name, "visits": visits, "cells_changed": cells_changed })
    };
    let mut fields = json!({
        "players": options.players,
        "ticks": report.ticks,
        "game_time": game_time(report.game_time.as_millis()),
        "chunks_visited": stats.chunks_visited,
        "chunks_generated": stats.chunks_generated,
        "chunks_tracked": stats.tracked_chunks,
        "chunks_never_visited": report.never_visited,
        "cells_changed": stats.cells_changed,
        "cells_written": report.cells_written,
        "failures": stats.failures,
        "workers": Vec::from_iter(stats.workers.iter().map(worker)),
        "tick_ms": { "median": millis(tick.median), "p99": millis(tick.p99), "max": millis(tick.max) },
        "total_ms": {
            "tick": millis(report.tick_total),
            "move_player": millis(report.move_total),
            "write": millis(report.write_total),
        },
        "queue_depth": { "mean": report.mean_queue_depth, "max": report.max_queue_depth },
        "max_uncommitted_bytes": report.max_uncommitted_bytes,
        "digest": format!("{:016x}", report.digest),
        "simd": job.simd.name(),
        "seconds": (report.loop_time + report.drain_time).as_secs_f64(),
    });
    set_some(&mut fields, "peak_memory_bytes", report.peak_memory);
    set_some(&mut fields, "peak_heap_bytes", report.peak_heap);
    fields
}
