-- From Luanti 5.7 on, the mod does not read a mapblock again that had no source.

local function visits(count)
	local goal = voxherd.stats().chunks_visited + count
	kit.wait_until(function() return voxherd.stats().chunks_visited >= goal end)
end

voxherd.add_rules('tags = ["none_found"]\n' .. kit.replacer("t:snow", "t:ice", 'not_found_labels = ["none_found"]'))
kit.work(kit.MIN, kit.HOME_MAX)
visits(2)

local first, second = vector.new(1, 2, 3), vector.new(-20, -20, 40)
core.set_node(first, { name = "t:snow" })
local manip = VoxelManip(second, second)
manip:set_node_at(second, { name = "t:snow" })
manip:write_to_map(false)
visits(3)
return { by_set_node = core.get_node(first).name, by_manip = core.get_node(second).name, labels = kit.labels(first) }
