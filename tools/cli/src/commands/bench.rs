//! `bench`.

use std::time::Duration;

use serde_json::{Value, json};
use voxherd_bench::{Measured, ROWS, Scene, measure};
use voxherd_worlds::{Job, Notes};

use crate::args::BenchArgs;
use crate::console::{Console, counted};
use crate::error::{CliError, Status};
use crate::formats::recognise;

pub(super) fn bench(
    args: &BenchArgs,
    job: &mut Job,
    console: &Console,
) -> Result<Status, CliError> {
    let scene = match &args.world {
        Some(world) => Scene::from_world(&*recognise(world)?, job)?,
        None => Scene::generated(job)?,
    };
    let budget = Duration::from_millis(if args.quick { 500 } else { 4000 });
    console.summary(format_args!("{}, {}", job.simd, counted(job.threads() as u64, "thread")));
    console.summary("");
    console.summary(format_args!("{:18} {:>18} {:>8}  baseline", "row", "rate", "ratio"));
    let mut results = Vec::new();
    for (name, build) in
        ROWS.iter().filter(|row| args.only.is_empty() || args.only.iter().any(|only| only == row.0))
    {
        job.check_cancel()?;
        let row = measure(build(&scene)?, budget)?;
        let rate = |side: usize| rate(row.rates[side].1, row.unit);
        console.result(format_args!(
            "{name:18} {:>18} {:>8.2}  {}: {}",
            rate(0),
            row.ratio(),
            row.rates[1].0,
            rate(1)
        ))?;
        for side in 2..row.rates.len() {
            console.result(format_args!("{:48}also {}: {}", "", row.rates[side].0, rate(side)))?;
        }
        results.push(fields(name, &row));
    }
    let fields = json!({ "simd": job.simd.name(), "threads": job.threads(), "results": results });
    Ok(console.answer(fields, &Notes::default(), 0)?)
}

fn rate(per_second: f64, unit: &str) -> String {
    let (scale, prefix) = [(1e9, "G "), (1e6, "M "), (1e3, "k ")]
        .into_iter()
        .find(|s| per_second >= s.0)
        .unwrap_or((1.0, ""));
    format!("{:.2} {prefix}{unit}/s", per_second / scale)
}

fn fields(name: &str, row: &Measured) -> Value {
    let other =
        |(name, per_second): &(&str, f64)| json!({ "name": name, "per_second": per_second });
    json!({
        "name": name,
        "per_second": row.rates[0].1,
        "unit": row.unit,
        "baseline": row.rates[1].0,
        "baseline_per_second": row.rates[1].1,
        "ratio": row.ratio(),
        "also": Vec::from_iter(row.rates[2..].iter().map(other)),
    })
}
