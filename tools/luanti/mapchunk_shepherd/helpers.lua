-- The `create_` helpers. Each returns a real worker function, since a mod may wrap it or call it. One
-- that is registered as it is never runs: its recipe is compiled instead.

local ms = ...

local recipes = setmetatable({}, { __mode = "k" })

local IDS = 32768
local FAILED = "worker_failed"
local IGNORE = core.get_content_id("ignore")
local side = ms.chunk_side()

function ms.placeholder_id_pairs()
	local ids = {}
	for id = 1, IDS do ids[id] = false end
	return ids
end

ms.placeholder_id_finder_pairs = ms.placeholder_id_pairs

local function id_set(names)
	local set = {}
	for _, name in pairs(names) do set[core.get_content_id(name)] = true end
	return set
end

-- `passes(data, index)` says whether a cell that holds a source is to change.
local function helper(recipe, passes)
	local targets = {}
	for source, target in pairs(recipe.find_replace_pairs) do
		targets[core.get_content_id(source)] = core.get_content_id(target)
	end
	local removed = table.copy(recipe.remove_labels or {})
	removed[#removed + 1] = FAILED
	local function fun(_, _, data, chance)
		local nodes, chosen, found = data.nodes, {}, false
		for index = 1, #nodes do
			if nodes[index] == IGNORE then return { FAILED } end
			if targets[nodes[index]] and passes(data, index) then
				found = true
				if math.random() < (chance or 1) then chosen[#chosen + 1] = index end
			end
		end
		for _, index in ipairs(chosen) do nodes[index] = targets[nodes[index]] end
		if not found then return recipe.not_found_labels, recipe.not_found_remove end
		return recipe.add_labels or {}, removed, true
	end
	recipes[fun] = recipe
	return fun
end

-- A copy of the arguments, with the bytes that pass as `min` and `max`.
local function recipe_of(kind, args, default_limit)
	local recipe = table.copy(args)
	recipe.kind = kind
	recipe.min = math.max(math.floor(args.higher_than or -1) + 1, 0)
	recipe.max = math.min(math.ceil(args.lower_than or default_limit or 0) - 1, 255)
	return recipe
end

local function is_within(recipe, byte)
	return byte >= recipe.min and byte <= recipe.max
end

-- The index of the cell `by` steps along the axis of this stride; nil beyond the chunk.
local function beside(index, stride, by)
	local place = math.floor((index - 1) / stride) % side + by
	return place >= 0 and place < side and index + stride * by or nil
end

function ms.create_simple_replacer(args)
	return helper(recipe_of("simple", args), function() return true end)
end

function ms.create_param2_aware_replacer(args)
	local recipe = recipe_of("param2", args, 257)
	return helper(recipe, function(data, index) return is_within(recipe, data.param2[index]) end)
end

function ms.create_light_aware_replacer(args)
	local recipe = recipe_of("light", args, 16)
	return helper(recipe, function(data, index)
		local above = beside(index, side, 1)
		return not above or is_within(recipe, data.light[above])
	end)
end

function ms.create_light_aware_top_placer(args)
	local recipe, ground = recipe_of("top", args, 16), id_set(args.to_find)
	return helper(recipe, function(data, index)
		local below = beside(index, side, -1)
		return below and ground[data.nodes[below]] and is_within(recipe, data.light[index])
	end)
end

function ms.create_neighbor_aware_replacer(args)
	local wanted, strides = id_set(args.neighbors), { 1, side, side * side }
	return helper(recipe_of("neighbour", args), function(data, index)
		for _, stride in ipairs(strides) do
			for by = -1, 1, 2 do
				local near = beside(index, stride, by)
				if near and wanted[data.nodes[near]] then return true end
			end
		end
		return false
	end)
end

return recipes
