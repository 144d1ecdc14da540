//! The commands and their flags.

use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use voxherd::{CellBox, ChunkId, Name, TileId};

use crate::values;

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

WORLD is a Luanti world folder or its map.sqlite, a voxherd store, or a Subspace .lvl map.

Exit status: 0 done; 1 failed, nothing changed; 2 wrong usage; 3 done, but damaged or unsupported blocks were passed over."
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
    pub(crate) invert: bool,
    /// Threads that compute [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Print no progress, summary or warning; errors, damage and what was asked for still show
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
    /// The side of a window in leaves, for tests and benchmarks
    #[arg(long, global = true, hide = true, value_parser = value_parser!(u32).range(1..=8))]
    pub(crate) window: Option<u32>,
}

impl Shared {
    pub(crate) fn threads(&self) -> Option<NonZero<usize>> {
        self.threads.and_then(|threads| NonZero::new(threads.into()))
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Make a small world, bring winter to it, and draw it before and after
    Demo {
        /// Where to put the world, the rules and the pictures
        #[arg(default_value = "voxherd-demo")]
        dir: PathBuf,
    },
    /// Run the workers of a rule file
    #[command(after_help = "\
Examples:
  voxherd apply my_world winter.toml --in-place
  voxherd apply my_world seasons.toml --set season=spring --area -500,-30,-500:500,120,500 -o spring")]
    Apply {
        /// The world to change
        world: PathBuf,
        /// The rule file
        #[arg(value_name = "RULES.toml")]
        rules: PathBuf,
        #[command(flatten)]
        options: RuleOptions,
        #[command(flatten)]
        output: Output,
    },
    /// Turn some nodes into others
    #[command(after_help = "\
Examples:
  voxherd replace my_world default:stone=default:desert_stone --in-place
  voxherd replace my_world 'oldmod:*=newmod:*' oldmod:ore=default:stone -o new_world
  voxherd replace my_world 'removed_mod:*=air' --clear-metadata --dry-run")]
    Replace {
        /// The world to change
        world: PathBuf,
        /// A * stands for any text, and in NEW for what it matched in OLD
        #[arg(required = true, value_name = "OLD=NEW", value_parser = OsStringValueParser::new().try_map(values::pair))]
        pairs: Vec<(Name, Name)>,
        /// Drop the metadata and timers of the cells that change
        #[arg(long)]
        clear_metadata: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Count nodes by name
    #[command(after_help = "Example:\n  voxherd count my_world --area -100,-50,-100:100,50,100")]
    Count {
        /// The world to read
        world: PathBuf,
    },
    /// List the positions of some nodes
    #[command(after_help = "Example:\n  voxherd find my_world 'default:chest*' --limit 20")]
    Find {
        /// The world to read
        world: PathBuf,
        /// Node names; a * stands for any text
        #[arg(required = true, value_name = "NAME", value_parser = OsStringValueParser::new().try_map(values::name))]
        names: Vec<Name>,
        /// Stop after this many
        #[arg(long, value_name = "N")]
        limit: Option<u64>,
    },
    /// Read everything and list what is damaged
    #[command(after_help = "Example:\n  voxherd check my_world --json")]
    Check {
        /// The world to read
        world: PathBuf,
    },
    /// Draw a shaded map from above
    #[command(
        after_help = "Example:\n  voxherd render my_world -o map.png --area -500,-30,-500:500,120,500"
    )]
    Render {
        /// The world to read
        world: PathBuf,
        /// The picture to write
        #[arg(short, long, value_name = "MAP.png")]
        output: PathBuf,
        /// The longest side in pixels; a larger world gets several cells to a pixel
        #[arg(long, value_name = "PIXELS", default_value_t = 4096, value_parser = value_parser!(u32).range(1..=16384))]
        max_size: u32,
    },
    /// Change a world's format
    #[command(after_help = "\
Examples:
  voxherd convert my_world my_store --to store --nodes nodes.toml
  voxherd convert my_store winter_world --to luanti --rules winter.toml
  voxherd convert arena.lvl maps --to store --tile 1,0,0")]
    Convert(ConvertArgs),
    /// Run the live engine in a 20 Hz server loop, with moving players on generated terrain
    #[command(after_help = "\
Examples:
  voxherd simulate --players 20 --seconds 30 --realtime
  voxherd simulate --players 4 --seconds 120 --lockstep --seed 7 --json
  voxherd simulate --players 100 --seconds 60 --rules my_rules.toml --store my_store

Players stay in --area, which by default is -1024,-112,-1024:1023,47,1023.
By default --threads leaves one core to the loop.")]
    Simulate(SimulateArgs),
    /// List and edit the labels of a store
    #[command(after_help = "\
Examples:
  voxherd labels my_store list --tag snowed
  voxherd labels my_store add grassy --chunk 0_0_0 --chunk -1_1_1 --in-place
  voxherd labels my_store remove snowed --area -500,-30,-500:500,120,500 --in-place
  voxherd labels my_store purge --dry-run")]
    Labels {
        /// The store
        store: PathBuf,
        #[command(subcommand)]
        action: LabelAction,
    },
    /// Measure throughput, each row beside a baseline in the same run
    #[command(
        after_help = "Examples:\n  voxherd bench --quick\n  voxherd bench --world my_world --only neighbour --json"
    )]
    Bench(BenchArgs),
    /// Print the completions for a shell
    #[command(after_help = "Example:\n  source <(voxherd completions bash)")]
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct ConvertArgs {
    /// The world to read
    #[arg(value_name = "SRC")]
    pub(crate) source: PathBuf,
    /// The world to write; it must not exist, unless --tile adds a .lvl to a store
    #[arg(value_name = "DST")]
    pub(crate) output: PathBuf,
    /// The kind of world to write
    #[arg(long, value_name = "KIND")]
    pub(crate) to: To,
    /// Run the workers of this rule file on the way
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) options: RuleOptions,
    /// Node definitions for the new store's side masks
    #[arg(long, value_name = "FILE")]
    pub(crate) nodes: Option<PathBuf>,
    /// The tile of 1024 x 1024 x 1024 cells that a .lvl goes to or comes from
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::tile)]
    pub(crate) tile: Option<TileId>,
}

#[derive(Args)]
pub(crate) struct SimulateArgs {
    /// How many players walk, gather, dig and teleport
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1_000_000))]
    pub(crate) players: u32,
    /// How long to run for, at 20 ticks a game second
    #[arg(long, value_name = "GAME_SECONDS", value_parser = value_parser!(u32).range(..=1_000_000))]
    pub(crate) seconds: u32,
    /// Seeds the terrain, the players and the chance rolls
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// The rule file [default: 14 workers of seasons, grass, fruit and moss]
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<PathBuf>,
    /// Keep the world in this store, and continue it if it exists [default: in memory]
    #[arg(long, value_name = "DIR")]
    pub(crate) store: Option<PathBuf>,
    /// Drain after every tick, so that the digest depends only on the inputs
    #[arg(long)]
    pub(crate) lockstep: bool,
    /// Sleep to a real 20 Hz, as a server does [default: flat out]
    #[arg(long)]
    pub(crate) realtime: bool,
    /// Generate the whole area before the clock starts
    #[arg(long)]
    pub(crate) pregenerate: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum To {
    /// A voxherd store
    Store,
    /// A Luanti world folder, or only its map if DST ends in .sqlite
    Luanti,
    /// A Subspace map
    Lvl,
}

#[derive(Subcommand)]
pub(crate) enum LabelAction {
    /// List each chunk's labels, with the game second at which each was added
    List {
        /// Only labels with this tag
        #[arg(long)]
        tag: Option<String>,
    },
    /// Add a label to some chunks, at the store's game time
    Add(LabelEdit),
    /// Remove a label from some chunks
    Remove(LabelEdit),
    /// Delete all labels and visit times, and no cell
    Purge {
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub(crate) struct LabelEdit {
    /// The label's tag
    pub(crate) tag: String,
    /// A chunk, as X_Y_Z or as its key; may be given several times
    #[arg(long = "chunk", value_name = "CHUNK", allow_hyphen_values = true, value_parser = values::chunk)]
    pub(crate) chunks: Vec<ChunkId>,
    /// Every chunk of the store
    #[arg(long)]
    pub(crate) all: bool,
    #[command(flatten)]
    pub(crate) output: Output,
}

#[derive(Args)]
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

/// How a rule file is run.
#[derive(Args)]
pub(crate) struct RuleOptions {
    /// Give a parameter of the rule file another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::setting)]
    pub(crate) set: Vec<(String, String)>,
    /// Seeds the chance rolls
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// Run workers whatever their label conditions, and write no label
    #[arg(long)]
    pub(crate) ignore_labels: bool,
}

/// Where the changes go.
#[derive(Args)]
pub(crate) struct Output {
    #[command(flatten)]
    pub(crate) choice: OutputChoice,
    /// With --in-place: go ahead even if another process has the world open
    #[arg(long)]
    pub(crate) force: bool,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(crate) struct OutputChoice {
    /// Write a new world of the same kind; OUT must not exist
    #[arg(short, long, value_name = "OUT")]
    pub(crate) output: Option<PathBuf>,
    /// Change the world itself
    #[arg(long)]
    pub(crate) in_place: bool,
    /// Only say what would change
    #[arg(long)]
    pub(crate) dry_run: bool,
}
