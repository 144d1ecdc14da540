-- The version and the purges of the stored labels, under the keys that Mapchunk Shepherd uses.

local ms, own = ...
local storage, host = own.storage, own.voxherd

local VERSION = 1
local KEYS = {
	version = "shepherd_db_version",
	chunk_size = "chunksize",
	seq = "shepherd_purge_seq",
	reason = "shepherd_last_purge_reason",
	event = "shepherd_last_purge_event",
}
local REASONS = { initialize = true, manual = true, migration = true }
-- A database with no version gave its chunk size in cells.
local LEGACY_CHUNK_SIZE = 80

local database = {}
ms.database = database

local listeners, last_id = {}, 0

function ms.mod_version() return "0.0.1" end
function database.version() return VERSION end
function database.stored_version() return storage:get_int(KEYS.version) end
function database.chunksize() return storage:get_int(KEYS.chunk_size) end
function database.update_version() storage:set_int(KEYS.version, VERSION) end
function database.update_chunksize() storage:set_int(KEYS.chunk_size, host.land.chunk_size) end
function database.valid() return database.stored_version() ~= 0 end
function database.outdated() return database.stored_version() ~= VERSION end
function database.too_new() return database.stored_version() > VERSION end

function ms.chunksize_changed()
	return database.chunksize() ~= 0 and database.chunksize() ~= host.land.chunk_size
end

function database.bootstrap_state()
	if database.valid() then return "initialized" end
	return next(storage:to_table().fields) and "legacy_or_corrupt" or "new_world"
end

function database.last_purge_event()
	local event = core.deserialize(storage:get_string(KEYS.event), true)
	return type(event) == "table" and event or nil
end

function database.get_purge_state()
	local event = database.last_purge_event()
	return {
		seq = math.max(storage:get_int(KEYS.seq), 0),
		reason = storage:get(KEYS.reason) or event and event.reason,
		event = event,
	}
end

function database.register_on_purged(listener)
	assert(type(listener) == "function", "mapchunk_shepherd: register_on_purged needs a function")
	last_id = last_id + 1
	listeners[last_id] = listener
	return last_id
end

function database.unregister_on_purged(id)
	local was_registered = listeners[id] ~= nil
	if was_registered then listeners[id] = nil end
	return was_registered
end

local function purge(reason)
	local event = {
		event = "database_purged",
		purge_seq = database.get_purge_state().seq + 1,
		reason = REASONS[reason] and reason or "unknown",
		removed_key_count = 0,
		old_db_version = database.stored_version(),
		old_chunksize = database.chunksize(),
		new_db_version = 0,
		new_chunksize = 0,
		gametime = core.get_gametime(),
	}
	for key in pairs(storage:to_table().fields) do
		storage:set_string(key, "")
		event.removed_key_count = event.removed_key_count + 1
	end
	storage:set_int(KEYS.seq, event.purge_seq)
	storage:set_string(KEYS.reason, event.reason)
	storage:set_string(KEYS.event, core.serialize(event))
	for _, listener in pairs(table.copy(listeners)) do
		local is_done, problem = pcall(listener, table.copy(event))
		if not is_done then host.report.problem("a purge callback failed: " .. tostring(problem)) end
	end
	return event
end

function database.purge(reason)
	host.labels.purge()
	return purge(reason)
end

function database.purge_manual() return database.purge("manual") end
function database.purge_for_migration() return database.purge("migration") end

-- Labels that mods have set since the server started are not stored yet, and outlast these purges.
function database.initialize()
	if database.valid() then return end
	if database.get_purge_state().seq == 0 or database.chunksize() == LEGACY_CHUNK_SIZE then
		purge(database.bootstrap_state() == "new_world" and "initialize" or "migration")
	end
	database.update_version()
	database.update_chunksize()
end

local function why_unusable()
	if database.too_new() then
		return ("the labels are from a newer Mapchunk Shepherd, with database version %d. Use that mod.")
			:format(database.stored_version())
	elseif ms.chunksize_changed() and (database.valid() or database.chunksize() ~= LEGACY_CHUNK_SIZE) then
		return ("the labels were stored with a chunksize of %d, and it is %s now. Set it back in map_meta.txt, " ..
			"or delete the mod storage of mapchunk_shepherd.")
			:format(database.chunksize(), tostring(host.land.chunk_size))
	end
end

function ms.ensure_compatibility()
	if why_unusable() then return false end
	database.initialize()
	return true
end

local problem = why_unusable()
if problem then
	host.labels.freeze()
	host.step.stop(problem)
end

-- Also if voxherd cannot run: labels are still stored then, and with no version they would be purged.
core.after(0, ms.ensure_compatibility)

table.insert(host.step.on_start, function()
	if ms.ensure_compatibility() then host.labels.move_own_labels() end
end)
