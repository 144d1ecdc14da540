-- A game that has nothing of Minetest Game's.

local function liquid(kind)
	return {
		paramtype = "light", liquidtype = kind, paramtype2 = kind == "flowing" and "flowingliquid" or nil,
		liquid_alternative_source = "t:spring", liquid_alternative_flowing = "t:stream", liquid_range = 3,
	}
end

for name, def in pairs({
	stone = {}, moss = {}, ore = {}, brick = {}, chest = {}, stone_chest = {},
	dirt = { groups = { soil = 1 } },
	turf = { groups = { soil = 1 } },
	-- Luanti does not move these.
	water = { paramtype = "light" },
	drop = { paramtype = "light" },
	ice = {},
	snow = { paramtype = "light" },
	lamp = { paramtype = "light", light_source = 13 },
	spring = liquid("source"),
	stream = liquid("flowing"),
}) do
	core.register_node("t:" .. name, def)
end

core.register_alias("rock", "t:stone")
core.register_alias("green_rock", "t:moss")
