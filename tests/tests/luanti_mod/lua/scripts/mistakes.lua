local function problem(action)
	return select(2, pcall(action)) or "none"
end

local result = {
	key = problem(function() voxherd.add_rules("[[worker]]\nname = 'w'\nchnace = 1\nfind = 'air'") end),
	target = problem(function() voxherd.add_rules("\n" .. kit.replacer("t:water", "t:icy")) end),
	group = problem(function() voxherd.add_rules(kit.replacer("group:soill", "air")) end),
	zero = problem(function() voxherd.add_rules("\0 and what C would not see") end),
	param = problem(function() voxherd.set_param("season", "winter") end),
	box = problem(function() voxherd.pin(kit.HOME, { x = 0 / 0, y = 0, z = 0 }) end),
}
kit.sleep(0.1)
result.running = voxherd.stats().running
return result
