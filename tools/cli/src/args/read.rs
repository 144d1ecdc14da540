//! `count`, `find` and `render`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use voxherd::Name;

use super::Nodes;
use crate::values;

/// Count nodes by name
#[derive(Args)]
#[command(
    after_help = "Examples:\n  voxherd count my_world --area -100,-50,-100:100,50,100\n  voxherd count my_world --unknown"
)]
pub(crate) struct CountArgs {
    /// The world to read
    pub(crate) world: PathBuf,
    /// Only the nodes that the game does not define, such as those of removed mods
    #[arg(long)]
    pub(crate) unknown: bool,
    #[command(flatten)]
    pub(crate) nodes: Nodes,
}

/// List the positions of some nodes
#[derive(Args)]
#[command(after_help = "Example:\n  voxherd find my_world 'default:chest*' --limit 20")]
pub(crate) struct FindArgs {
    /// The world to read
    pub(crate) world: PathBuf,
    /// Node names; a * stands for any text
    #[arg(required = true, value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) names: Vec<Name>,
    /// Stop after this many
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<u64>,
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
}
