local whole, holed, beyond = vector.new(0, 0, 0), vector.new(96, 0, 16), vector.new(-40, 0, 0)
for _, pos in ipairs({ whole, holed, beyond }) do core.load_area(pos) end
voxherd.add_rules('tags = ["done"]\n' .. kit.replacer("t:stone", "t:moss", [[
where = [{ at = "around", is_not = "t:lamp" }]
add_labels = ["done"]
]]))
voxherd.pin(vector.new(-200, 0, -200), vector.new(200, 0, 200))
kit.wait_for_work()

-- What is stored is the four chunks, and one mapblock around them.
local blank_blocks = core.get_node_or_nil(vector.new(80, 0, 0)) and 1 or 0
for x = -256, 256, 16 do
	for y = -64, 64, 16 do
		for z = -256, 256, 16 do
			local is_stored = x >= -48 and x <= 128 and y >= -48 and z >= -48 and z <= 48
			if not is_stored and core.get_node_or_nil(vector.new(x, y, z)) then blank_blocks = blank_blocks + 1 end
		end
	end
end

local function describe(pos, min, max)
	return {
		labels = kit.labels(pos),
		stone = kit.count(min, max, "t:stone") > 0,
		moss = kit.count(min, max, "t:moss") > 0,
	}
end

core.load_area(kit.MIN, kit.HOME_MAX)
return {
	whole = describe(whole, kit.MIN, kit.HOME_MAX),
	holed = describe(holed, vector.new(48, -32, -32), vector.new(127, 47, 47)),
	beyond = kit.labels(beyond),
	blank_blocks = blank_blocks,
}
