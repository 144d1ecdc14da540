-- A shaft from the sky to the bottom of the lower chunk, with a lid in the upper one.

core.load_area(kit.MIN, kit.MAX)
kit.fill(vector.new(0, -20, 0), vector.new(3, 70, 3), "air")
kit.fill(vector.new(0, 70, 0), vector.new(3, 70, 3), "t:snow")
return core.get_node_light(vector.new(1, -20, 1), 0.5)
