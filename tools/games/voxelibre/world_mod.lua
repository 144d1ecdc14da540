-- luacheck: read globals spawn mcl_spawn mcl_signs
-- Follows a line that sets `spawn`.

-- The game keeps the spawn point from then on, and puts beds and `static_spawnpoint` first.
local storage = minetest.get_mod_storage()
minetest.register_on_mods_loaded(function()
	if spawn and not storage:contains("spawn_is_set") then
		mcl_spawn.set_world_spawn_pos(spawn, false)
		storage:set_int("spawn_is_set", 1)
	end
end)

minetest.register_on_newplayer(function(player) mcl_spawn.spawn(player) end)

local function take(meta, key)
	local value = meta:get(key)
	if value then meta:set_string(key, "") end
	return value
end

-- The game may have drawn the node already, with an object.
local function remove_objects(pos, prefix)
	for _, object in ipairs(minetest.get_objects_inside_radius(pos, 0.7)) do
		local entity = object:get_luaentity()
		if entity and entity.name:sub(1, #prefix) == prefix then object:remove() end
	end
end

-- In sixteenths of a circle, by the side that the wall is on.
local WALL_BANNER_TURNS = {[2] = 12, [3] = 4, [4] = 0, [5] = 8}

local function finish(pos, node)
	local meta, def = minetest.get_meta(pos), minetest.registered_nodes[node.name]
	if take(meta, "voxherd_new") then
		remove_objects(pos, "mcl_chests:")
		-- Dispensers and droppers have only the second.
		local set_up = def.on_construct or def.after_place_node
		if set_up then set_up(pos) end
	end
	local text = take(meta, "voxherd_text")
	if text then
		meta:set_string("utext", minetest.serialize(mcl_signs.string_to_ustring(text)))
		mcl_signs.update_sign(pos)
	end
	local colour = take(meta, "voxherd_banner")
	if colour then
		local hangs = node.name == "mcl_banners:hanging_banner"
		meta:set_int("rotation_level", hangs and WALL_BANNER_TURNS[node.param2] or node.param2 / 15)
		meta:get_inventory():set_list("banner", {"mcl_banners:banner_item_" .. colour})
		remove_objects(vector.offset(pos, 0, hangs and -1.7 or -0.5, 0), "mcl_banners:")
		-- A punch makes the game draw it again.
		def.on_punch(pos, node)
	end
end

-- Gives converted nodes what only the game can make: forms, the text of signs, and the cloth of banners.
minetest.register_lbm({
	name = minetest.get_current_modname() .. ":finish",
	nodenames = {
		"group:container", "group:sign", "group:anvil", "mcl_banners:standing_banner", "mcl_banners:hanging_banner",
		"mcl_beacons:beacon", "mcl_brewing:stand_000", "mcl_grindstone:grindstone", "mcl_smithing_table:table",
	},
	run_at_every_load = true,
	action = finish,
})
