-- Only the upper chunk is loaded when the lid goes.

local lid = vector.new(1, 70, 1)
core.load_area(lid)
voxherd.add_rules(kit.replacer("t:snow", "air"))
voxherd.pin(lid, lid)
kit.wait_for_work()
core.load_area(kit.MIN, kit.MAX)
return core.get_node_light(vector.new(1, -20, 1), 0.5)
