kit.work(kit.MIN, kit.MAX)
local stats = voxherd.stats()
stats.cells_with_wrong_light = kit.wrong_light()
return stats
