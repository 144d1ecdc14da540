//! Where players appear. No setting of a Luanti world holds that, so a small mod does.

use std::fs;
use std::path::Path;

use voxherd::CellPos;

use crate::JobError;
use crate::error::Context;
use crate::game::Shipped;
use crate::seam::NewLand;

const MOD_CONF: &str = "\
name = voxherd_spawn
description = Where players appear in a world that was converted from Minecraft
";

const INIT_LUA: &str = r#"
local function place(player)
	if minetest.setting_get_pos("static_spawnpoint") then
		return false
	end
	player:set_pos(spawn)
	return true
end

minetest.register_on_newplayer(place)

minetest.register_on_respawnplayer(function(player)
	local has_bed = minetest.global_exists("beds") and beds.spawn
		and beds.spawn[player:get_player_name()]
		and minetest.settings:get_bool("enable_bed_respawn", true)
	return not has_bed and place(player)
end)
"#;

/// A game that needs more of the mod gets it even with no spawn point.
pub(super) fn write_spawn_mod(world: &Path, land: &NewLand) -> Result<(), JobError> {
    let folder = world.join("worldmods/voxherd_spawn");
    let own = Shipped::with_id(&land.game).map(|game| game.world_mod);
    let Some(lua) = own.or(land.spawn.map(|_| INIT_LUA)) else { return Ok(()) };
    let spawn = land
        .spawn
        .map_or("nil".to_owned(), |CellPos { x, y, z }| format!("{{x = {x}, y = {y}, z = {z}}}"));
    let init = format!("local spawn = {spawn}\n{lua}");
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join("mod.conf"), MOD_CONF))
        .and_then(|()| fs::write(folder.join("init.lua"), init))
        .context("write in", &folder)
}
