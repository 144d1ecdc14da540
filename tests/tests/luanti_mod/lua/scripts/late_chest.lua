-- One mapblock is written in a step, so most edits of the visit still wait when the first is done.

core.load_area(kit.MIN, kit.MAX)
voxherd.add_rules(kit.replacer("rock", "green_rock", "work_every = 1000"))
voxherd.pin(kit.HOME, kit.HOME)
kit.wait_until(function() return voxherd.stats().cells_changed > 0 end)

local chest, claim = vector.new(40, 20, 40), vector.new(33, 17, 33)
assert(core.get_node(chest).name == "t:stone")
core.set_node(chest, { name = "t:chest" })
local inventory = core.get_meta(chest):get_inventory()
inventory:set_size("main", 1)
inventory:set_stack("main", 1, "t:lamp 42")
voxherd.protect(claim, claim:add(2))

kit.wait_for_work()
return {
	chest = core.get_node(chest).name,
	stack = core.get_meta(chest):get_inventory():get_stack("main", 1):to_string(),
	stone_left = kit.count(kit.MIN, kit.HOME_MAX, "t:stone"),
	visits = voxherd.stats().chunks_visited,
}
