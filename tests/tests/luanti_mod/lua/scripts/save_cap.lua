-- One cell in each of 50 mapblocks.

core.load_area(kit.MIN, kit.MAX)
for x = -32, 112, 16 do
	for z = -32, 32, 16 do core.set_node(vector.new(x, 0, z), { name = "t:snow" }) end
end
voxherd.add_rules(kit.replacer("t:snow", "t:drop"))
voxherd.pin(kit.MIN, kit.MAX)

local history, most = {}, 0
kit.wait_until(function()
	local stats = voxherd.stats()
	history[#history + 1] = { clock = kit.clock, changed = stats.cells_changed }
	for i = 2, #history do
		if kit.clock - history[i].clock < 0.2 then most = math.max(most, stats.cells_changed - history[i - 1].changed) end
	end
	return not stats.busy
end)
return { changed = voxherd.stats().cells_changed, most_in_an_interval = most }
