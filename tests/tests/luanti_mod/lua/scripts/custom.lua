local ms = mapchunk_shepherd
local written, set_meanwhile, protected = vector.new(0, 0, 0), vector.new(1, 0, 0), vector.new(2, 0, 0)
local other = vector.new(80, 0, 0)
local result = { calls = 0 }

for _, tag in ipairs({ "first", "second", "other" }) do ms.tag.register(tag) end
ms.labels_to_position(written, { "first" })
ms.labels_to_position(other, { "other" })
voxherd.protect(protected, protected)

ms.worker.new({
	name = "custom",
	chance = 0.25,
	has_one_of = { "first" },
	fun = function(min, max, data, chance)
		result.calls = result.calls + 1
		result.arguments = table.concat({
			core.pos_to_string(min), core.pos_to_string(max), #data.nodes, #data.param2, #data.light, chance,
		}, " ")
		local area = VoxelArea:new({ MinEdge = min, MaxEdge = max })
		for _, pos in ipairs({ written, protected }) do
			data.nodes[area:indexp(pos)], data.param2[area:indexp(pos)] = core.get_content_id("t:lamp"), 7
		end
		core.set_node(set_meanwhile, { name = "t:chest" })
		return { "second" }, { "first" }, true, true
	end,
}):register()
ms.worker.new({ name = "broken", needed_labels = { "other" }, fun = function() error("on purpose") end }):register()

core.load_area(kit.MIN, kit.MAX)
voxherd.pin(written, other)
kit.wait_until(function() return result.calls > 0 and kit.labels(other):find("worker_failed") end)
ms.remove_worker("broken")
ms.labels_to_position(other, {}, { "other" })
kit.sleep(0.3)

result.written = core.get_node(written).name .. " " .. core.get_node(written).param2
result.set_meanwhile, result.protected = core.get_node(set_meanwhile).name, core.get_node(protected).name
result.labels, result.failed = kit.labels(written), kit.labels(other)
return result
