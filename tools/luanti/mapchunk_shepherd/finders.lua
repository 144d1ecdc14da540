-- Biome and decoration finders, as voxherd's.

local ms, own = ...
local finders = own.voxherd.finders

local function add(args, finder)
	finder.add = table.copy(args.add_labels or {})
	finder.remove = table.copy(args.remove_labels or {})
	finders.announce(finder)
	finders.add(finder)
end

function ms.create_biome_finder(args)
	local biomes = {}
	for _, name in pairs(args.biome_list) do biomes[#biomes + 1] = name end
	add(args, { biomes = biomes, decorations = {} })
end

function ms.create_deco_finder(args)
	local names, shapes = {}, {}
	for _, decoration in pairs(args.deco_list) do
		names[#names + 1] = decoration.name
		shapes[decoration.name] = table.copy(decoration)
	end
	add(args, { biomes = {}, decorations = names, shapes = shapes })
end
