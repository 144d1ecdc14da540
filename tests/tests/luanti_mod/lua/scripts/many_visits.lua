local min, max = vector.zero(), vector.new(127, 15, 127)
kit.generate(min, max)
for x = 0, 127, 16 do
	for z = 0, 127, 16 do kit.fill(vector.new(x, 0, z), vector.new(x + 15, 0, z), "t:stone") end
end
voxherd.add_rules([=[
tags = ["seen"]
[[worker]]
name = "swap"
work_every = 0.01
add_labels = ["seen"]
replace = { "t:stone" = "t:moss", "t:moss" = "t:stone" }
]=])
voxherd.pin(min, max)

local function visits(count)
	kit.wait_until(function() return voxherd.stats().chunks_visited >= count end)
	assert(voxherd.stats().cells_changed >= 16 * count)
	return count
end

kit.answer(visits(3000))
return visits(13000)
