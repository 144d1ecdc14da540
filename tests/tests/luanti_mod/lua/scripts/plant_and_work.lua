local stone, ore = vector.new(1, 1, 1), vector.new(2, 1, 1)
core.load_area(kit.MIN, kit.HOME_MAX)
core.set_node(stone, { name = "t:stone" })
core.set_node(ore, { name = "t:ore" })
coroutine.yield()
local before = kit.labels(kit.HOME)
kit.work(kit.MIN, kit.HOME_MAX)
return {
	before = before,
	after = kit.labels(kit.HOME),
	planted = { core.get_node(stone).name, core.get_node(ore).name },
}
