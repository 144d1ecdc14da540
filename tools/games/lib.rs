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
