-- Trusted. The engine's calls, with Lua's own values in and out. Once the engine has stopped, or if it
-- never started, each does nothing and returns nil.

local mod, library = ...

if not library then
	return setmetatable({}, { __index = function() return function() end end })
end

local ffi, C, check, tonumber = library.ffi, library.C, library.check, library.tonumber
local calls = {}

local bytes = ffi.new("VoxherdBytes")
local id = ffi.new("uint64_t[1]")

local function lent_text()
	return ffi.string(bytes.data, bytes.length)
end

-- C would read a text only up to its first zero byte.
local function text(value, what)
	if type(value) ~= "string" then error(what .. " must be a string", 0) end
	if library.find(value, "\0", 1, true) then error(what .. " must not have a zero byte", 0) end
	return value
end

local function box(min, max)
	return ffi.new("VoxherdBox", { { min.x, min.y, min.z }, { max.x, max.y, max.z } })
end

local function chunk_id(chunk)
	return ffi.new("VoxherdChunk", chunk.x, chunk.y, chunk.z)
end

function calls.is_running()
	return true
end

function calls.stop(why)
	library.stop(why)
end

function calls.tick(milliseconds)
	check(C.voxherd_tick(library.engine, milliseconds))
end

local FLOWS = { source = 2, flowing = 3 }

function calls.add_node(content)
	local name = text(core.get_name_from_content_id(content), "a node's name")
	local def = rawget(core.registered_nodes, name) or {}
	local optics = math.min(math.floor(tonumber(def.light_source) or 0), 14)
		+ (def.paramtype == "light" and 16 or 0)
		+ (def.sunlight_propagates and 32 or 0)
	local flow = FLOWS[def.liquidtype] or (def.floodable and 1 or 0)
	check(C.voxherd_luanti_add_node(library.engine, library.state, content, name, #name, optics, flow))
end

-- From now on, a target that the game lacks is a mistake.
function calls.take_game_nodes()
	for name in pairs(core.registered_nodes) do
		calls.add_node(core.get_content_id(name))
	end
	check(C.voxherd_set_node_defs(library.engine, text(mod.describe_nodes(), "the game's nodes")))
	check(C.voxherd_close_names(library.engine))
end

-- Returns the tags and the finders of a rule file.
function calls.check_rules(source, is_path)
	check(C.voxherd_luanti_check_rules(library.engine, text(source, "the rules"), is_path, bytes))
	return core.parse_json(lent_text())
end

function calls.add_rules(source, is_path)
	return check(C.voxherd_luanti_add_rules(library.engine, library.state, text(source, "the rules"), is_path))
end

function calls.unregister(worker)
	check(C.voxherd_unregister_worker(library.engine, text(worker, "a worker's name")))
end

function calls.set_param(name, value)
	check(C.voxherd_set_param(library.engine, text(name, "a parameter's name"), text(value, "its value")))
end

-- What is allowed in the rules, but probably not meant.
function calls.doubts()
	check(C.voxherd_warnings(library.engine, bytes))
	local warnings = lent_text()
	check(C.voxherd_unmatched(library.engine, bytes))
	return (warnings .. "\n" .. lent_text()):split("\n")
end

function calls.export_state()
	check(C.voxherd_export_state(library.engine, bytes))
	return lent_text()
end

function calls.import_state(state)
	state = tostring(state)
	check(C.voxherd_import_state(library.engine, state, #state))
end

function calls.move_player(player, pos)
	check(C.voxherd_move_player(library.engine, player, pos.x, pos.y, pos.z))
end

function calls.remove_player(player)
	check(C.voxherd_remove_player(library.engine, player))
end

function calls.pin(min, max)
	check(C.voxherd_pin(library.engine, box(min, max), C.VOXHERD_TIER_LOADED, id))
	return tonumber(id[0])
end

function calls.unpin(pin)
	return check(C.voxherd_unpin(library.engine, pin))
end

function calls.protect(min, max)
	check(C.voxherd_protect(library.engine, box(min, max), id))
	return tonumber(id[0])
end

function calls.unprotect(claim)
	return check(C.voxherd_unprotect(library.engine, claim))
end

local event = ffi.new("VoxherdTierEvent")
local TIERS = {
	[C.VOXHERD_TIER_LOADED] = "pinned",
	[C.VOXHERD_TIER_ACTIVE] = "near",
	[C.VOXHERD_TIER_CURRENT] = "entered",
}

-- The next chunk whose tier has changed. It has no `tier` if it is no longer tracked.
function calls.poll_tier()
	event.size = ffi.sizeof(event)
	if check(C.voxherd_poll_tier(library.engine, event)) then
		return { x = event.x, y = event.y, z = event.z, tier = TIERS[event.new_tier] }
	end
end

-- Each of `labels` and `visits` has game times by name.
function calls.set_labels(chunk, labels, visits)
	local list = {}
	for kind, times in pairs({ Label = labels, Visit = visits }) do
		for name, seconds in pairs(times) do
			list[#list + 1] = { C["VoxherdLuantiEntryKind_" .. kind], name, #name, seconds }
		end
	end
	local entries = ffi.new("VoxherdLuantiEntry[?]", #list + 1, list)
	check(C.voxherd_luanti_set_labels(library.engine, library.state, chunk_id(chunk), entries, #list))
end

function calls.forget(chunk)
	check(C.voxherd_luanti_forget(library.engine, library.state, chunk_id(chunk)))
end

function calls.purge_labels()
	check(C.voxherd_purge_labels(library.engine))
end

-- Takes the mapblocks that have changed, by the hashes of their positions.
function calls.changed(hashes)
	for hash in pairs(hashes) do
		local x, y, z = hash % 65536, math.floor(hash / 65536) % 65536, math.floor(hash / 65536 ^ 2)
		check(C.voxherd_luanti_changed(library.engine, library.state,
			(x - 32768) * 16, (y - 32768) * 16, (z - 32768) * 16))
	end
end

function calls.is_busy()
	return check(C.voxherd_luanti_is_busy(library.engine, library.state))
end

function calls.stats()
	local stats = ffi.new("VoxherdStats")
	stats.size = ffi.sizeof(stats)
	check(C.voxherd_stats(library.engine, stats))
	return { queue_length = tonumber(stats.queue_length), chunks_visited = tonumber(stats.chunks_visited) }
end

function calls.status()
	check(C.voxherd_command(library.engine, "shepherd_status", 0, 0, 0, bytes))
	return lent_text()
end

-- A fault must not reach the mod that happened to call.
local engine = {}
for name, call in pairs(calls) do
	engine[name] = function(...)
		if not library.is_running then return nil end
		local is_done, result = pcall(call, ...)
		if is_done then return result end
		if library.is_running then error(result, 0) end
	end
end
return engine
