-- A mod that depends on voxherd must not fail because voxherd cannot work.

voxherd.add_rules("[params]\nseason = 'spring'\n" .. kit.replacer("t:stone", "t:moss"))
voxherd.set_param("season", "winter")
voxherd.unpin(voxherd.pin(kit.HOME, kit.HOME))
voxherd.unprotect(voxherd.protect(kit.HOME, kit.HOME))
local ms = mapchunk_shepherd
ms.worker.new({ name = "w", fun = ms.create_simple_replacer({ find_replace_pairs = { rock = "air" } }) }):register()
ms.labels_to_position(kit.HOME, { "worker_failed" })
kit.sleep(0.1)

local stats = voxherd.stats()
stats.status = kit.command("shepherd_status")
return stats
