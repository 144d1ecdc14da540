-- The changes are too many to swap, and leave light as it is, so they are written in bulk.

local min, max = vector.new(0, 5, 0), vector.new(15, 5, 15)
core.load_area(kit.MIN, kit.MAX)
kit.fill(min, max, "air")
kit.fill(min, vector.new(15, 5, 0), "t:snow")
kit.sleep(0.2)

voxherd.add_rules(kit.replacer("t:snow", "t:spring"))
voxherd.pin(min, max)
kit.wait_until(function() return kit.count(min, max, "t:stream") == 3 * 16 end)
voxherd.add_rules(kit.replacer("t:spring", "t:drop"))
kit.wait_until(function() return kit.count(min, max, "t:stream") == 0 end)
return { flowed = true, dried = true }
