-- Drops run down a shaft at the corner of four chunks, while cells there are dug and built on.

local min, max = vector.new(38, 34, 0), vector.new(57, 70, 19)
core.load_area(kit.MIN, kit.MAX)
kit.fill(min:subtract(1), max:add(1), "t:brick")
kit.fill(min, max, "air")
kit.fill(vector.new(42, 60, 4), vector.new(53, 70, 15), "t:drop")
local expected, dug = kit.count(min, max, "t:drop"), 0

voxherd.add_rules(kit.replacer("t:drop", "air", [[
wake_on_change = true
move = { replace = { air = "t:drop" }, to = ["below", "below_sides", "sides"], passes = 3 }
]]))
voxherd.pin(min, max)

local random = PcgRandom(1)
local function disturb()
	for _ = 1, 5 do
		local pos = vector.new(random:next(min.x, max.x), random:next(min.y, max.y), random:next(min.z, max.z))
		if core.get_node(pos).name == "t:drop" then dug = dug + 1 end
		core.set_node(pos, { name = random:next(1, 8) == 1 and "t:brick" or "air" })
	end
	assert(kit.count(min, max, "t:drop") == expected - dug, "a move was written in part")
	return voxherd.stats().chunks_visited > 80
end
kit.wait_until(disturb)

return {
	held = kit.count(kit.MIN, kit.MAX, "t:drop"),
	expected = expected - dug,
	dug = dug,
	in_lower_chunks = kit.count(min, vector.new(max.x, 47, max.z), "t:drop"),
}
