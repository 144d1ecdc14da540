-- The same finders in each of the ways to give them, and what the generator really did.

local ms = mapchunk_shepherd
local TREE = "default:apple_tree"

finding = { biomes = {}, trees = {} }

voxherd.add_rules([=[
tags = ["forest", "trees"]
[[finder]]
biomes = ["deciduous_forest"]
add_labels = ["forest"]
[[finder]]
decorations = ["default:apple_tree"]
add_labels = ["trees"]
]=])

for _, tag in ipairs({ "ms_forest", "ms_trees", "mapgen_forest" }) do ms.tag.register(tag) end
ms.create_biome_finder({ biome_list = { "deciduous_forest" }, add_labels = { "ms_forest" } })
ms.create_deco_finder({ deco_list = { core.registered_decorations[TREE] }, add_labels = { "ms_trees" } })
if core.register_mapgen_script then
	core.register_mapgen_script(core.get_modpath("finding") .. "/mapgen.lua")
end

core.register_on_generated(function(min)
	local found = table.indexof(core.get_mapgen_object("biomemap"), core.get_biome_id("deciduous_forest"))
	finding.biomes[ms.mapchunk_hash(min)] = found > 0
	for _, pos in ipairs(core.get_mapgen_object("gennotify")["decoration#" .. core.get_decoration_id(TREE)] or {}) do
		-- A tree's crown is in the chunks around its trunk.
		for _, step in ipairs({ vector.new(-2, 5, -2), vector.new(2, 5, 2), vector.zero() }) do
			finding.trees[ms.mapchunk_hash(vector.add(pos, step))] = true
		end
	end
end)
