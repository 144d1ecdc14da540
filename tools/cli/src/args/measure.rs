//! `simulate` and `bench`.

use std::path::PathBuf;

use clap::{Args, value_parser};

/// Run the live engine in a 20 Hz server loop, with moving players on generated terrain
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd simulate --players 20 --seconds 30 --realtime
  voxherd simulate --players 4 --seconds 120 --lockstep --seed 7 --json
  voxherd simulate --players 100 --seconds 60 --rules my_rules.toml --store simulated

Players stay in --area, which by default is -1024,-112,-1024:1023,47,1023.
By default --threads leaves one core to the loop.")]
pub(crate) struct SimulateArgs {
    /// How many players walk, gather, dig and teleport
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(..=1_000_000))]
    pub(crate) players: u32,
    /// How many game seconds to run for, at 20 ticks each
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(..=1_000_000))]
    pub(crate) seconds: u32,
    /// The seed for the terrain, the players and chance
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// The rule file [default: the seasons pack, with a new season every minute]
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<PathBuf>,
    /// Keep the world in this store; one that exists is continued, and so changed in place [default: in memory]
    #[arg(long, value_name = "DIR")]
    pub(crate) store: Option<PathBuf>,
    /// Drain after every tick, so that the digest depends only on the inputs
    #[arg(long)]
    pub(crate) lockstep: bool,
    /// Sleep to a real 20 Hz, as a server does [default: as fast as possible]
    #[arg(long)]
    pub(crate) realtime: bool,
    /// Generate the whole area before the clock starts
    #[arg(long)]
    pub(crate) pregenerate: bool,
}

/// Measure throughput, each row beside a baseline in the same run
#[derive(Args)]
#[command(
    after_help = "Examples:\n  voxherd bench --quick\n  voxherd bench --world my_world --only neighbour --json"
)]
pub(crate) struct BenchArgs {
    /// Measure each row for half a second instead of four
    #[arg(long)]
    pub(crate) quick: bool,
    /// Work on a copy of a real world's --area, or of the land around its origin
    #[arg(long, value_name = "WORLD")]
    pub(crate) world: Option<PathBuf>,
    /// Measure only this row; may be given several times
    #[arg(long, value_name = "ROW", value_parser = Vec::from_iter(voxherd_bench::ROWS.iter().map(|row| row.0)))]
    pub(crate) only: Vec<String>,
}
