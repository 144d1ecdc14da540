//! `replace`, `check` and the other commands of upkeep.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use voxherd::{CellBox, Name};

use super::{Light, Nodes, Output};
use crate::values;

/// Replace some nodes with others, and with --items the items too
#[derive(Args)]
#[command(
    group = ArgGroup::new("stacks").args(["items", "items_only"]).multiple(true),
    after_help = "\
Examples:
  voxherd replace my_world default:stone=default:desert_stone --in-place
  voxherd replace my_world 'oldmod:*=newmod:*' oldmod:ore=default:stone --items -o new_world
  voxherd replace my_world 'removed_mod:*=air' --clear-metadata --items --dry-run
  voxherd replace my_world bucket:bucket_lava= --items --in-place
  voxherd replace my_world '*=air' --area 0,1,0:99,40,99 --in-place
  voxherd replace my_world --unknown --clear-metadata --items --players --dry-run

Players' own inventories are not in the map, and change only with --players."
)]
pub(crate) struct ReplaceArgs {
    /// The world to change
    pub(crate) world: PathBuf,
    /// A * stands for any text, and in NEW for what it matched in OLD
    #[arg(required_unless_present = "unknown", value_name = "OLD=NEW", value_parser = values::bytes(values::pair))]
    pub(crate) pairs: Vec<(Name, Name)>,
    /// Only the names that the game does not define, which are listed first. With no pair: '*=air'
    #[arg(long, conflicts_with = "param2")]
    pub(crate) unknown: bool,
    /// Drop the metadata and timers of the cells that change
    #[arg(long, conflicts_with = "items_only")]
    pub(crate) clear_metadata: bool,
    /// Give the matching cells this param2, 0 to 255; OLD=OLD changes nothing else
    #[arg(long, value_name = "N", conflicts_with = "items_only")]
    pub(crate) param2: Option<u8>,
    /// Also rename stacks in node inventories and dropped items; OLD= and OLD=air delete them
    #[arg(long)]
    pub(crate) items: bool,
    /// As --items, but leave placed nodes as they are
    #[arg(long)]
    pub(crate) items_only: bool,
    /// With --items or --items-only: the stacks of players too
    #[arg(long, requires = "stacks", conflicts_with = "containers")]
    pub(crate) players: bool,
    /// Only the stacks in these nodes, and no dropped item; may be given several times
    #[arg(long = "in", value_name = "NODE", requires = "stacks", value_parser = values::bytes(values::name))]
    pub(crate) containers: Vec<Name>,
    /// Drop the metadata of the matching stacks, such as the text of a book
    #[arg(long, requires = "stacks")]
    pub(crate) clear_item_metadata: bool,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) light: Light,
}

/// Read everything and list what is damaged
#[derive(Args)]
#[command(
    mut_group("OutputChoice", |group| group.required(false).requires("delete_damaged")),
    after_help = "\
Examples:
  voxherd check my_world --json
  voxherd check my_world --delete-damaged --in-place"
)]
pub(crate) struct CheckArgs {
    /// The world to read
    pub(crate) world: PathBuf,
    /// Delete the damaged mapblocks of a Luanti world, or chunks of a Minecraft world; unsupported ones stay
    #[arg(long, requires = "OutputChoice")]
    pub(crate) delete_damaged: bool,
    #[command(flatten)]
    pub(crate) output: Output,
}

/// Delete the mapchunks in which nobody has built
#[derive(Args)]
#[command(group = ArgGroup::new("kept").args(["keep", "keep_file", "keep_area", "min_inhabited"]).required(true).multiple(true), after_help = "\
Examples:
  voxherd prune my_world --keep 'default:torch*' 'doors:*' 'default:furnace*' --dry-run --picture plan.png
  voxherd prune my_world --keep-file built.txt --margin 2 -o pruned
  voxherd prune my_world --keep-area -500,-100,-500:500,100,500 --in-place
  voxherd prune saves/home --min-inhabited 120 --keep minecraft:furnace --margin 4 --dry-run

Keep nodes that only players place: the generator puts chests and cobble in its dungeons.
A mapchunk with a damaged block or a land claim of the areas mod is kept too. With --area, only
mapchunks that lie wholly in it are deleted, and --margin also counts from what is kept outside.")]
pub(crate) struct PruneArgs {
    /// The Luanti or Minecraft world to change
    pub(crate) world: PathBuf,
    /// Keep mapchunks with one of these nodes. A * stands for any text. Each must match some node
    #[arg(long, num_args = 1.., value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) keep: Vec<Name>,
    /// Also keep those with a node that this file lists. A name in it may match nothing
    #[arg(long, value_name = "FILE")]
    pub(crate) keep_file: Option<PathBuf>,
    /// Keep the mapchunks that this box touches; may be given several times
    #[arg(long, value_name = "X1,Y1,Z1:X2,Y2,Z2", allow_hyphen_values = true, value_parser = values::area)]
    pub(crate) keep_area: Vec<CellBox>,
    /// Of a Minecraft world: keep the chunks near which players spent at least this long
    #[arg(long, value_name = "SECONDS")]
    pub(crate) min_inhabited: Option<u64>,
    /// Also keep this many mapchunks on every side of those
    #[arg(long, value_name = "CHUNKS", default_value_t = 1)]
    pub(crate) margin: u16,
    /// The file of the areas mod [default: the world's areas.dat, if it has one]
    #[arg(long, value_name = "FILE")]
    pub(crate) claims: Option<PathBuf>,
    /// Draw what is deleted (red; amber if only at some heights) and what is kept (blue; grey for the margin)
    #[arg(long, value_name = "MAP.png")]
    pub(crate) picture: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) nodes: Nodes,
}

/// Delete objects, metadata, timers or mapblocks, by name and area
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd clear objects my_world 'mobs_monster:*' --in-place
  voxherd clear objects my_world --items default:cobble default:dirt --in-place
  voxherd clear objects my_world --unknown --dry-run
  voxherd clear metadata my_world 'default:sign*' --key infotext --in-place
  voxherd clear timers my_world --area -50,-20,-50:50,40,50 --dry-run
  voxherd clear blocks my_world --area -31000,-272,-31000:31000,287,31000 --invert -o smaller")]
pub(crate) struct ClearArgs {
    /// objects, metadata (with inventories), timers, or blocks (those that lie wholly in --area)
    #[arg(value_name = "objects|metadata|timers|blocks")]
    pub(crate) what: OsString,
    /// The Luanti world to change; for blocks, a Minecraft world too
    pub(crate) world: OsString,
    /// Only these objects, or what belongs to these nodes, or the blocks that hold one of them. A * stands for any text
    #[arg(value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) names: Vec<Name>,
    /// Of objects: only dropped items, and the names are those of items
    #[arg(long)]
    pub(crate) items: bool,
    /// Of metadata: only this key
    #[arg(long)]
    pub(crate) key: Option<OsString>,
    /// Only the names that the game does not define, which are listed first
    #[arg(long)]
    pub(crate) unknown: bool,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) nodes: Nodes,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Cleared {
    Objects,
    Metadata,
    Timers,
    Blocks,
}

/// Give one key in the metadata of nodes a value
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd set-metadata my_world owner=alice 'doors:*' --area 0,0,0:40,20,40 --in-place
  voxherd set-metadata my_world 'infotext=Help yourself' default:chest --add --dry-run

`voxherd clear metadata WORLD --key KEY` deletes a key.")]
pub(crate) struct SetMetadataArgs {
    /// The Luanti world to change
    pub(crate) world: PathBuf,
    /// The key and its new value
    #[arg(value_name = "KEY=VALUE", value_parser = values::bytes(values::field))]
    pub(crate) field: (Vec<u8>, Vec<u8>),
    /// Only in these nodes. A * stands for any text
    #[arg(value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) names: Vec<Name>,
    /// Also in nodes that do not have the key yet
    #[arg(long, requires = "names")]
    pub(crate) add: bool,
    #[command(flatten)]
    pub(crate) output: Output,
}

/// Copy an area within a world, or from a backup
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd copy my_world --from backup --area 100,-10,200:180,60,260 --in-place
  voxherd copy my_world --from backup --area 100,-10,200:180,60,260 --only-over air 'default:lava*' --dry-run
  voxherd copy my_world --area 0,0,0:20,15,20 --offset -500,0,360 --objects -o new_world
  voxherd copy my_world --from castle.schem --offset 100,5,-40 --rotate 90 --in-place

--area is a part of the source; a schematic needs none. Nodes, param2, light, metadata and timers are copied; where the
source has `ignore` or no mapblock, the world stays as it is.")]
pub(crate) struct CopyArgs {
    /// The Luanti or Minecraft world to change
    pub(crate) world: PathBuf,
    /// The world or schematic to read [default: WORLD itself]
    #[arg(long, value_name = "SRC")]
    pub(crate) from: Option<PathBuf>,
    /// How many cells to move the copy by
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", allow_hyphen_values = true, value_parser = values::offset)]
    pub(crate) offset: [i32; 3],
    /// Rotate the copy clockwise, as seen from above. Its lowest corner stays where it would have been
    #[arg(long, value_name = "DEGREES", value_parser = ["90", "180", "270"])]
    pub(crate) rotate: Option<String>,
    /// Mirror the copy along this axis, before any rotation
    #[arg(long, value_name = "AXIS", value_parser = ["x", "z"])]
    pub(crate) mirror: Option<String>,
    /// The seed for the cells of an .mts that are placed by chance
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) seed: u64,
    /// From Minecraft to Luanti: what blocks and items become, on top of the game's shipped mapping
    #[arg(long, value_name = "FILE")]
    pub(crate) mapping: Option<PathBuf>,
    /// Also copy objects, in place of those that are there
    #[arg(long)]
    pub(crate) objects: bool,
    /// Copy only these nodes of the source. A * stands for any text
    #[arg(long, num_args = 1.., value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) only: Vec<Name>,
    /// Copy only onto cells that hold one of these nodes
    #[arg(long, num_args = 1.., value_name = "NAME", value_parser = values::bytes(values::name))]
    pub(crate) only_over: Vec<Name>,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) light: Light,
}
