-- Each chunk is due as soon as it is there, while Luanti generates the next one beside it.

local min, max = vector.new(-32, -112, -32), vector.new(287, -33, 207)
voxherd.add_rules('tags = ["done"]\n' .. kit.replacer("default:stone_with_coal", "default:brick", [[
none_of = ["done"]
add_labels = ["done"]
]]))
voxherd.pin(min, max)
kit.generate(min, max)
kit.wait_for_work()

local left = { coal = 0, brick = 0 }
for x = min.x, max.x, 80 do
	local from, to = vector.new(x, min.y, min.z), vector.new(x + 79, max.y, max.z)
	left.coal = left.coal + kit.count(from, to, "default:stone_with_coal")
	left.brick = left.brick + kit.count(from, to, "default:brick")
end
return left
