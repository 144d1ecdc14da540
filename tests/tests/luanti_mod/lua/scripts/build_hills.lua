-- Hills around the height at which two chunks meet, with lakes, ore, caves and a ruin.

kit.generate(kit.MIN, kit.MAX)
local manip = VoxelManip(kit.MIN, kit.MAX)
local area = VoxelArea:new({ MinEdge = kit.MIN, MaxEdge = kit.MAX })
local nodes, param2 = manip:get_data(), manip:get_param2_data()
local id = setmetatable({}, { __index = function(ids, name)
	ids[name] = core.get_content_id(name)
	return ids[name]
end })

for z = kit.MIN.z, kit.MAX.z do
	for x = kit.MIN.x, kit.MAX.x do
		local top = math.floor(48 + 7 * math.sin(x / 14 + 1.3) + 4 * math.cos(z / 9))
		for y = kit.MIN.y, math.max(top, 47) do
			local index, name = area:index(x, y, z), "t:stone"
			if y > top then
				name = "t:water"
			elseif y == top and top >= 47 then
				name = x % 16 < 12 and "t:turf" or "t:dirt"
			elseif y == 30 or y == 31 then
				name = x % 20 < 10 and "air" or "gone:brick"
			elseif y == 29 and (x * 7 + z * 3) % 23 == 0 then
				name, param2[index] = "t:ore", x % 4
			end
			nodes[index] = id[name]
		end
		-- Low roofs, under which light comes from the side.
		if top > 47 and x % 24 < 5 and z % 24 < 5 then nodes[area:index(x, top + 2, z)] = id["t:stone"] end
	end
end
manip:set_data(nodes)
manip:set_param2_data(param2)
manip:write_to_map(true)

local chest = vector.new(3, 20, 3)
core.set_node(chest, { name = "t:chest" })
core.get_meta(chest):set_string("owner", "someone")
core.get_node_timer(chest):start(1000)
core.fix_light(kit.MIN, kit.MAX)
return true
