-- Runs each helper once on one chunk. A wrapped helper cannot be compiled.

local ms = mapchunk_shepherd
local wraps = core.settings:get_bool("test.wraps")
-- The cells whose neighbours are in the chunk, where the two ways agree.
local inside_min, inside_max = kit.MIN:add(1), kit.HOME_MAX:subtract(1)

local HELPERS = {
	{ "simple", "create_simple_replacer", "t:chest", "green_rock", {} },
	{ "param2", "create_param2_aware_replacer", "t:ore", "t:lamp", { higher_than = 0, lower_than = 3 } },
	{ "light", "create_light_aware_replacer", "t:stone", "t:dirt", { higher_than = 15, lower_than = 256 } },
	{ "top", "create_light_aware_top_placer", "air", "t:snow", { to_find = { "t:dirt", "t:stone" }, lower_than = 1 } },
	{ "neighbour", "create_neighbor_aware_replacer", "rock", "t:brick", { neighbors = { "t:water" } } },
	{ "nothing", "create_simple_replacer", "t:drop", "air", {} },
}

for _, tag in ipairs({ "todo", "found", "missed" }) do ms.tag.register(tag) end
core.load_area(kit.MIN, kit.MAX)
-- Dark cells, far from the lamps to come.
kit.fill(vector.new(0, -20, 0), vector.new(9, -19, 9), "air")
voxherd.pin(kit.HOME, kit.HOME)

local results = {}
for _, case in ipairs(HELPERS) do
	local name, create, source, target, args = unpack(case)
	args.find_replace_pairs = { [source] = target }
	args.add_labels, args.not_found_labels = { "found" }, { "missed" }
	args.remove_labels, args.not_found_remove = { "todo" }, { "todo" }
	local fun, is_done = ms[create](args), false
	local before = kit.count(inside_min, inside_max, target)
	ms.labels_to_position(kit.HOME, { "todo" }, { "found", "missed" })
	local worker = ms.worker.new({
		name = name,
		fun = wraps and function(...) return fun(...) end or fun,
		needed_labels = { "todo" },
		afterworker = function(hash) is_done = hash == "MF8wXzA" end,
	})
	worker:register()
	kit.wait_until(function() return is_done end)
	worker:unregister()

	local cells = {}
	for i, pos in ipairs(core.find_nodes_in_area(inside_min, inside_max, target)) do
		cells[i] = core.hash_node_position(pos) % 1000003
	end
	results[#results + 1] = {
		name = name,
		changed = #cells - before,
		digest = core.sha1(table.concat(cells, " ")),
		labels = kit.labels(kit.HOME),
	}
end
return { results = results, visits_by_the_library = voxherd.stats().chunks_visited }
