-- The interface in Luanti's mapgen environment, whose label changes reach the server as notifications.

mapchunk_shepherd = {}

local ms = mapchunk_shepherd
local folder = core.get_modpath("mapchunk_shepherd") .. "/"

for _, name in ipairs({ "places", "tags", "labels" }) do
	assert(loadfile(folder .. name .. ".lua"))(ms, {})
end

-- A label store that runs scanners: functions of a chunk's hash and {vm, min, max, seed}, which return
-- the tags to add and those to remove.
local Watchdog = setmetatable({}, { __index = ms.label_store })
Watchdog.__index = Watchdog
ms.mapgen_watchdog = Watchdog

function Watchdog.new(hash)
	local watchdog = ms.label_store.new(hash)
	watchdog.scanners = {}
	return setmetatable(watchdog, Watchdog)
end

function Watchdog:add_scanners(...)
	for _, scanner in ipairs(ms.unpack_args(...)) do
		if table.indexof(self.scanners, scanner) < 1 then table.insert(self.scanners, scanner) end
	end
end

function Watchdog:run_scanners(arguments)
	for _, scanner in ipairs(self.scanners) do
		local added, removed = scanner(self.hash, arguments)
		self:mark_for_addition(added)
		self:mark_for_removal(removed)
	end
end

local biome_watchdog = Watchdog.new()

function ms.create_biome_finder(args)
	args = table.copy(args)
	biome_watchdog:add_scanners(function()
		local wanted = {}
		for _, name in pairs(args.biome_list) do wanted[core.get_biome_id(name) or name] = true end
		for _, id in ipairs(core.get_mapgen_object("biomemap") or {}) do
			if wanted[id] then return args.add_labels, args.remove_labels end
		end
	end)
end

core.register_on_generated(function(manip, min, max, seed)
	biome_watchdog:set_hash(ms.mapchunk_hash(min))
	biome_watchdog:run_scanners({ manip, min, max, seed })
	biome_watchdog:save_gen_notify()
end)
