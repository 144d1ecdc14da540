-- Mapchunk Shepherd's interface, on voxherd. docs/shepherd.md in voxherd's source lists where it differs.

mapchunk_shepherd = { S = core.get_translator("mapchunk_shepherd") }

local folder = core.get_modpath("mapchunk_shepherd") .. "/"
local own = { storage = core.get_mod_storage(), voxherd = voxherd.internal }

local function part(name)
	return assert(loadfile(folder .. name .. ".lua"))(mapchunk_shepherd, own)
end

own.voxherd.labels.use_storage(own.storage)

part("places")
part("tags")
part("labels")
part("database")
part("chunks")
part("finders")
-- What each function from a `create_` helper was made of.
own.recipes = part("helpers")
own.compile = part("compile")
own.visit = part("visit")
part("workers")
part("schedule")

if core.register_mapgen_script then
	core.register_mapgen_script(folder .. "mapgen.lua")
end
