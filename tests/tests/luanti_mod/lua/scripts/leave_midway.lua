-- Both chunks leave when the first of them is partly written.

core.load_area(kit.MIN, kit.MAX)
voxherd.add_rules('tags = ["done"]\n' .. kit.replacer("t:stone", "t:moss", 'add_labels = ["done"]'))
local other = vector.new(80, 0, 0)
local pin = voxherd.pin(kit.HOME, other)
kit.wait_until(function() return voxherd.stats().cells_changed > 0 end)
voxherd.unpin(pin)
kit.wait_for_work()

local function describe(pos)
	local min = pos:subtract(32)
	return {
		labels = kit.labels(pos),
		stone = kit.count(min, min:add(79), "t:stone") > 0,
		moss = kit.count(min, min:add(79), "t:moss") > 0,
	}
end
return { describe(kit.HOME), describe(other) }
