//! `convert`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use voxherd::TileId;
use voxherd_worlds::game::Shipped;
use voxherd_worlds::seam::Format;
use voxherd_worlds::share::Shard;

use super::{Light, MapOptions, RuleOptions};
use crate::values;

/// Change a world's format
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd convert my_world my_store --to store --nodes nodes.toml
  voxherd convert my_store winter_world --to luanti --rules winter.toml
  voxherd convert .minecraft/saves/home my_world --to luanti --game voxelibre
  voxherd convert my_world house.mts --to mts --area 10,4,10:30,20,25
  voxherd convert arena.lvl maps --to store --tile 1,0,0")]
pub(crate) struct ConvertArgs {
    /// The world to read
    #[arg(value_name = "SRC")]
    pub(crate) source: PathBuf,
    /// The world to write; it must not exist, unless --tile adds a .lvl to a store
    #[arg(value_name = "DST")]
    pub(crate) output: PathBuf,
    /// The kind of world to write
    #[arg(long, value_name = "KIND", value_parser = crate::formats::written())]
    pub(crate) to: &'static dyn Format,
    /// Also run this rule file on what is written
    #[arg(long, value_name = "FILE")]
    pub(crate) rules: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) options: RuleOptions,
    #[command(flatten)]
    pub(crate) light: Light,
    /// From Minecraft to Luanti: what blocks and items become, on top of the game's shipped mapping
    #[arg(long, value_name = "FILE")]
    pub(crate) mapping: Option<PathBuf>,
    /// From Minecraft to Luanti: the game that the new world is for [default: Minetest Game]
    #[arg(long, value_name = "GAME", value_parser = crate::formats::games())]
    pub(crate) game: Option<&'static Shipped>,
    /// With --to schem: the version of the format, 2 for older programs [default: 3]
    #[arg(long, value_name = "2|3", value_parser = value_parser!(u8).range(2..=3))]
    pub(crate) schem_version: Option<u8>,
    /// The tile of 1024 x 1024 x 1024 cells that a .lvl goes to or comes from
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = values::tile)]
    pub(crate) tile: Option<TileId>,
    #[command(flatten)]
    pub(crate) map: MapOptions,
    /// With --to luanti: do only part I of N, from 1, and write it to the file DST; `merge` joins the parts
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
}
