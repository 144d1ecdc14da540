//! The commands and their flags.

mod convert;
mod edit;
mod labels;
mod map;
mod measure;
mod output;
mod parse;
mod read;
mod shard;
mod undo;
mod upkeep;

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, value_parser};
use voxherd::CellBox;
use voxherd_storage::Area;

use crate::values;
pub(crate) use convert::*;
pub(crate) use edit::*;
pub(crate) use labels::*;
pub(crate) use map::*;
pub(crate) use measure::*;
pub(crate) use output::*;
pub use parse::command;
pub(crate) use parse::parse;
pub(crate) use read::*;
pub(crate) use shard::*;
pub(crate) use undo::*;
pub(crate) use upkeep::*;

/// Changes voxel worlds in bulk, all or nothing.
#[derive(Parser)]
#[command(
    name = "voxherd",
    version,
    after_help = "\
Examples:
  voxherd demo
  voxherd count my_world
  voxherd replace my_world 'oldmod:*=newmod:*' --dry-run
  voxherd apply my_world winter.toml -o winter_world

WORLD is a Luanti world folder or its map.sqlite, a Minecraft Java world, a schematic (.mts, .schem), a voxherd store, or a Subspace .lvl map.

Exit status: 0 done; 1 failed, nothing changed; 2 wrong usage; 3 done, but damaged or unsupported blocks were skipped."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) shared: Shared,
}

#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub(crate) struct Shared {
    /// Only the cells in this box: any two opposite corners, ends included
    #[arg(long, global = true, value_name = "X1,Y1,Z1:X2,Y2,Z2", allow_hyphen_values = true, value_parser = values::area)]
    pub(crate) area: Option<CellBox>,
    /// Only the cells outside --area
    #[arg(long, global = true)]
    invert: bool,
    /// Of a Minecraft world: overworld, nether, end, or NAMESPACE:NAME [default: overworld]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) dimension: Option<String>,
    /// How many threads do the work [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Print no progress, summary or warning; errors, damage and what was asked for still show
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
    /// Stop and change nothing, instead of warning, if a new name is unknown or a deletion looks wrong
    #[arg(long, global = true)]
    pub(crate) strict: bool,
    /// The side of a window in leaves, for tests and benchmarks
    #[arg(long, global = true, hide = true, value_parser = value_parser!(u32).range(1..=8))]
    pub(crate) window: Option<u32>,
}

impl Shared {
    pub(crate) fn selection(&self) -> Area {
        self.area.map_or(Area::Everywhere, if self.invert { Area::Outside } else { Area::Inside })
    }

    pub(crate) fn threads(&self) -> Option<NonZero<usize>> {
        self.threads.and_then(|threads| NonZero::new(threads.into()))
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Demo(DemoArgs),
    Apply(ApplyArgs),
    Replace(ReplaceArgs),
    Undo(UndoArgs),
    Diff(DiffArgs),
    Info(InfoArgs),
    Show(ShowArgs),
    Count(CountArgs),
    Find(FindArgs),
    Check(CheckArgs),
    Render(RenderArgs),
    Convert(ConvertArgs),
    Merge(MergeArgs),
    Relight(RelightArgs),
    NodesMod(NodesModArgs),
    Prune(PruneArgs),
    Clear(ClearArgs),
    SetMetadata(SetMetadataArgs),
    Copy(CopyArgs),
    Compact(CompactArgs),
    Simulate(SimulateArgs),
    Labels(LabelsArgs),
    Bench(BenchArgs),
    /// Print the completions for a shell
    #[command(after_help = "Example:\n  source <(voxherd completions bash)")]
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
    /// Write the manual pages, one for each command
    #[command(after_help = "Example:\n  voxherd man man1")]
    Man {
        /// Where to write them
        folder: PathBuf,
    },
}
