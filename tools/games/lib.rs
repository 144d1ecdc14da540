//! The data that voxherd ships, a folder for each game.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.

/// Minetest Game.
pub mod minetest_game {
    /// The definitions of all its nodes.
    pub const NODES: &str = include_str!("minetest_game/nodes.toml");
    /// Its items and objects.
    pub const ITEMS: &str = include_str!("minetest_game/items.json");
    /// What Minecraft's blocks and items become in it.
    pub const MAPPING: &str = include_str!("minetest_game/mapping.toml");
    /// The rules for a whole year.
    pub const SEASONS: &str = include_str!("minetest_game/seasons.toml");
    /// The rules for one winter.
    pub const WINTER: &str = include_str!("minetest_game/winter.toml");
}

/// A game that Minecraft worlds can be converted for, besides Minetest Game.
#[derive(Debug)]
pub struct Shipped {
    /// What `--game` calls it.
    pub name: &'static str,
    /// The names that its folder may have.
    pub ids: &'static [&'static str],
    /// The definitions of all its nodes.
    pub nodes: &'static str,
    /// What Minecraft's blocks and items become in it. It uses the tables of Minetest Game's.
    pub mapping: &'static str,
    /// The Lua that a converted world needs, after a line that sets `spawn`.
    pub world_mod: &'static str,
    /// For each dimension that the game has, how many mapblocks it goes up.
    pub dimensions: &'static [(&'static str, i32)],
}

/// All of those.
pub const SHIPPED: &[Shipped] = &[Shipped {
    name: "voxelibre",
    ids: &["mineclone2", "voxelibre", "VoxeLibre"],
    nodes: include_str!("voxelibre/nodes.toml"),
    mapping: include_str!("voxelibre/mapping.toml"),
    world_mod: include_str!("voxelibre/world_mod.lua"),
    // Its void is below -66, -29,067 and -27,073.
    dimensions: &[("overworld", 0), ("nether", -1816), ("end", -1692)],
}];

impl Shipped {
    /// The game of a world with this `gameid`.
    pub fn with_id(id: &str) -> Option<&'static Shipped> {
        SHIPPED.iter().find(|game| game.ids.contains(&id))
    }
}

/// Minecraft.
pub mod minecraft {
    /// The names of its blocks, by the data version that brought them.
    pub const BLOCKS: &str = include_str!("minecraft/blocks.txt");
}

/// What [`NODES_MOD`] writes in a world folder.
pub const NODES_FILE: &str = "voxherd-nodes.toml";

/// What it writes beside that: the game's items and objects.
pub const ITEMS_FILE: &str = "voxherd-items.json";

/// The name and the text of each file of the mod that writes any Luanti game's definitions.
pub const NODES_MOD: [(&str, &str); 4] = [
    ("mod.conf", include_str!("voxherd_nodes/mod.conf")),
    ("init.lua", include_str!("voxherd_nodes/init.lua")),
    ("describe.lua", include_str!("voxherd_nodes/describe.lua")),
    ("items.lua", include_str!("voxherd_nodes/items.lua")),
];
