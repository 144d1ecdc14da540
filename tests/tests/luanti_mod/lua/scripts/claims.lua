local corners = { stored = 0, added = 4, moved_from = 8, moved_to = 15, removed = 20, by_other_mod = 24 }
local function area(name)
	local min = vector.new(corners[name], 0, 0)
	return { pos1 = min, pos2 = min:add(1) }
end

areas.on_add(2, area("added"))
areas.on_add(3, area("moved_from"))
areas.on_move(3, area("moved_to"), area("moved_to").pos1, area("moved_to").pos2)
areas.on_add(4, area("removed"))
areas.on_remove(4)
rawset(core, "is_protected", function(pos, name)
	return name == "" and (pos.x == 24 or pos.x == 25) and (pos.y == 0 or pos.y == 1) and (pos.z == 0 or pos.z == 1)
end)

voxherd.add_rules(kit.replacer("t:stone", "t:moss", "where = [{ y = { min = -2, max = 3 } }]"))
kit.work(kit.MIN, kit.HOME_MAX)
local left = {}
for name in pairs(corners) do left[name] = kit.count(area(name).pos1, area(name).pos2, "t:stone") end

voxherd.add_rules("[[worker]]\nname = 'exempt'\nreplace = { 't:stone' = 't:brick' }\nignore_protection = true")
kit.wait_for_work()
left.for_exempt_worker = kit.count(kit.MIN, kit.HOME_MAX, "t:stone")
return left
