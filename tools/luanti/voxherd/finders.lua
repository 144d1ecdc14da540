-- Labels new chunks by their biomes and decorations.
--
-- A finder has the lists `biomes`, `decorations`, `add` and `remove`. Its `shapes` may give a decoration's
-- schematic and flags by name; otherwise those of the game count.

local mod = ...
local land = mod.land
local finders = {}

local active, is_known = {}, {}
local announced, are_mods_loaded = {}, false

local function is_centred(flags, axis)
	local flag = "place_center_" .. axis
	if type(flags) == "table" then return flags[flag] end
	return type(flags) == "string" and flags:find("%f[%a]" .. flag) ~= nil
end

-- The lowest and highest cell that a decoration can take, from the position that Luanti reports.
local function reach_of(def)
	local schematic = def and def.schematic and core.read_schematic(def.schematic, { write_yslice_prob = "none" })
	if not schematic then return { min = vector.zero(), max = vector.zero() } end
	local size = vector.new(schematic.size)
	if def.rotation and def.rotation ~= "0" then
		size.x = math.max(size.x, size.z)
		size.z = size.x
	end
	local min = vector.new(0, def.place_offset_y or 0, 0)
	for _, axis in ipairs({ "x", "y", "z" }) do
		if is_centred(def.flags, axis) then min[axis] = -math.floor((size[axis] - 1) / 2) end
	end
	return { min = min, max = vector.subtract(vector.add(min, size), 1) }
end

local function ask_for_decorations(finder)
	for _, name in ipairs(finder.decorations) do
		local id = core.get_decoration_id(name)
		if id then
			core.set_gen_notify({ decoration = true }, { id })
		else
			mod.report.warning(("a finder names the decoration %q, which is not in the game"):format(name))
		end
	end
	for _, name in ipairs(finder.biomes) do
		if not core.registered_biomes[name] then
			mod.report.warning(("a finder names the biome %q, which is not in the game"):format(name))
		end
	end
end

-- Has Luanti report a finder's decorations. That is best done before it generates anything.
function finders.announce(finder)
	if are_mods_loaded then return ask_for_decorations(finder) end
	announced[#announced + 1] = finder
end

function finders.add(finder)
	local identity = core.serialize({ finder.biomes, finder.decorations, finder.add, finder.remove })
	if is_known[identity] then return end
	is_known[identity] = true
	finder.reaches = {}
	active[#active + 1] = finder
end

local function add_chunks(keys, min, max)
	local x1, y1, z1 = land.chunk_at(min)
	local x2, y2, z2 = land.chunk_at(max)
	for z = z1, z2 do
		for y = y1, y2 do
			for x = x1, x2 do keys[land.key(x, y, z)] = true end
		end
	end
end

local function find_decorations(finder, keys, placed)
	for _, name in ipairs(finder.decorations) do
		local id = core.get_decoration_id(name)
		for _, pos in ipairs(id and placed["decoration#" .. id] or {}) do
			local def = finder.shapes and finder.shapes[name] or core.registered_decorations[name]
			local reach = finder.reaches[name] or reach_of(def)
			finder.reaches[name] = reach
			add_chunks(keys, vector.add(pos, reach.min), vector.add(pos, reach.max))
		end
	end
end

local function present_biomes()
	local present = {}
	for _, id in ipairs(core.get_mapgen_object("biomemap") or {}) do present[id] = true end
	return present
end

core.register_on_generated(function(min)
	if #active == 0 then return end
	local placed, biomes = core.get_mapgen_object("gennotify") or {}, nil
	for _, finder in ipairs(active) do
		local keys = {}
		find_decorations(finder, keys, placed)
		for _, name in ipairs(finder.biomes) do
			biomes = biomes or present_biomes()
			if biomes[core.get_biome_id(name) or false] then add_chunks(keys, min, min) end
		end
		for key in pairs(keys) do mod.labels.edit_new_land(key, finder.remove, finder.add) end
	end
end)

-- The generator reads this flag only once, before its first chunk.
core.set_gen_notify({ decoration = true }, {})

core.register_on_mods_loaded(function()
	are_mods_loaded = true
	for _, finder in ipairs(announced) do ask_for_decorations(finder) end
end)

return finders
