kit.work(kit.MIN, kit.MAX)
local stats = voxherd.stats()

local ours = VoxelManip(kit.MIN, kit.MAX):get_light_data()
core.fix_light(kit.MIN, kit.MAX)
local manip = VoxelManip(kit.MIN, kit.MAX)
local right, nodes = manip:get_light_data(), manip:get_data()
stats.cells_with_wrong_light = 0
for index = 1, #nodes do
	if ours[index] ~= right[index]
		and core.registered_nodes[core.get_name_from_content_id(nodes[index])].paramtype == "light" then
		stats.cells_with_wrong_light = stats.cells_with_wrong_light + 1
	end
end
return stats
