//! `info`, `show`, `count`, `find` and `render`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use voxherd::{CellPos, Name};
use voxherd_jobs::{Kind, Selection, Things};

use super::Nodes;
use crate::values;

/// Say what kind of world it is, and how large
#[derive(Args)]
#[command(after_help = "Example:\n  voxherd info my_world")]
pub(crate) struct InfoArgs {
    /// The world to read
    pub(crate) world: PathBuf,
}

/// Show one cell, with its metadata, inventory and timer
#[derive(Args)]
#[command(
    after_help = "Examples:\n  voxherd show my_world -12,8,40\n  voxherd show my_world '(-11.7, 8.2, 40.0)'"
)]
pub(crate) struct ShowArgs {
    /// The world to read
    pub(crate) world: PathBuf,
    /// The cell
    #[arg(value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::cell)]
    pub(crate) cell: CellPos,
}

/// Count nodes, items or objects by name
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd count my_world --area -100,-50,-100:100,50,100
  voxherd count my_world --unknown
  voxherd count my_world 'default:diamond*' --items --players")]
pub(crate) struct CountArgs {
    /// The world to read
    pub(crate) world: PathBuf,
    /// Only these; a * stands for any text, and group:NAME for a group of the game
    #[arg(value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) names: Vec<Name>,
    #[command(flatten)]
    pub(crate) sought: Sought,
}

/// List the positions of some nodes, items or objects
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd find my_world 'default:chest*' --limit 20
  voxherd find my_world tnt:tnt --items --players
  voxherd find my_world --objects --unknown")]
pub(crate) struct FindArgs {
    /// The world to read
    pub(crate) world: PathBuf,
    /// What to find; a * stands for any text, and group:NAME for a group of the game
    #[arg(required_unless_present_any = ["unknown", "items", "objects"], value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) names: Vec<Name>,
    /// Stop after this many
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<u64>,
    #[command(flatten)]
    pub(crate) sought: Sought,
}

/// What `count` and `find` look for.
#[derive(Args)]
pub(crate) struct Sought {
    /// Items in the inventories of nodes, and dropped items, instead of nodes
    #[arg(long)]
    items: bool,
    /// With --items: players' inventories too
    #[arg(long, requires = "items")]
    players: bool,
    /// Objects, such as mobs and carts, instead of nodes
    #[arg(long, conflicts_with_all = ["items", "players"])]
    objects: bool,
    /// Only what the game does not define, such as the things of removed mods
    #[arg(long)]
    unknown: bool,
    #[command(flatten)]
    pub(crate) nodes: Nodes,
}

impl Sought {
    pub(crate) fn things<'a>(&self, names: &'a [Name]) -> Things<'a> {
        let kind = match (self.items, self.objects) {
            (true, _) => Kind::Item,
            (_, true) => Kind::Object,
            _ => Kind::Node,
        };
        Things {
            kind,
            selection: Selection { names, unknown: self.unknown },
            players: self.players,
        }
    }
}

/// Draw a shaded map from above
#[derive(Args)]
#[command(
    after_help = "Example:\n  voxherd render my_world -o map.png --area -500,-30,-500:500,120,500"
)]
pub(crate) struct RenderArgs {
    /// The world to read
    pub(crate) world: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "MAP.png")]
    pub(crate) output: PathBuf,
    /// The longest side in pixels; a larger world gets several cells to a pixel
    #[arg(long, value_name = "PIXELS", default_value_t = 4096, value_parser = value_parser!(u32).range(1..=16384))]
    pub(crate) max_size: u32,
    /// The game's colors.txt, as minetestmapper reads it; other nodes get a guess
    #[arg(long, value_name = "FILE")]
    pub(crate) colors: Option<PathBuf>,
}
