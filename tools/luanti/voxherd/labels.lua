-- Labels and visit times in mod storage. What is stored here is the truth, and the engine gets copies.
--
-- A chunk's value is in Mapchunk Shepherd's format: a serialized list of {name, game time}. Labels
-- stand under the chunk's key, in that mod's storage if ours of that name is installed.

local mod = ...
local saves = mod.saves

-- `tags` are the registered ones. Each of `on_visit` is called with a chunk's key and a worker's name.
local labels = { tags = { worker_failed = true }, on_visit = {} }

local VISITS = "visits:"
local own_storage = mod.storage
local storage = own_storage
local is_frozen = false

local function decode(text)
	if text == "" then return {} end
	local list = core.deserialize(text, true)
	if type(list) ~= "table" then return nil end
	local times = {}
	for _, entry in pairs(list) do
		-- Mapchunk Shepherd stores no time for a label that was set while the mods loaded.
		if type(entry) ~= "table" or type(entry[1]) ~= "string" or type(entry[2] or 0) ~= "number" then
			return nil
		end
		times[entry[1]] = entry[2] or 0
	end
	return times
end

-- Several times as quick as core.serialize, which looks for shared tables.
local function encode(times)
	local entries = {}
	for name, time in pairs(times) do
		entries[#entries + 1] = ("{%q,%.14g}"):format(name, time)
	end
	table.sort(entries)
	return #entries == 0 and "" or "return {" .. table.concat(entries, ",") .. "}"
end

-- A chunk's labels, as game times by tag; nil if what is stored cannot be read.
function labels.get(key)
	local times = decode(saves.get(storage, key))
	if not times then
		mod.report.problem(("the stored labels of chunk %s are damaged, so the chunk is skipped"):format(key))
	end
	return times
end

function labels.get_visits(key)
	return decode(saves.get(own_storage, VISITS .. key)) or {}
end

-- Replaces a chunk's labels, unless the old ones cannot be read. Returns whether it did.
function labels.set(key, times)
	if is_frozen or not labels.get(key) then return false end
	saves.set(storage, key, encode(times))
	mod.tracking.refresh(key)
	return true
end

local function edited(times, removed, added)
	for _, tag in ipairs(removed) do times[tag] = nil end
	for _, tag in ipairs(added) do times[tag] = core.get_gametime() or 0 end
	return times
end

-- Removes the tags of one list, and then adds those of another at the present time.
function labels.edit(key, removed, added)
	return labels.set(key, edited(labels.get(key) or {}, removed, added))
end

-- Passes a chunk's labels through `change`, and stores them without waiting for the map.
local function change_now(key, change)
	if is_frozen or not labels.get(key) then return false end
	saves.change_now(storage, key, function(text) return encode(change(decode(text) or {})) end)
	mod.tracking.refresh(key)
	return true
end

-- As `edit`, for what the generator has made. That land is never generated again once it is saved, so
-- its labels must not come later.
function labels.edit_new_land(key, removed, added)
	change_now(key, function(times) return edited(times, removed, added) end)
end

local NONE = {}

-- Stores what a visit has changed in the engine's copy.
function labels.take_visit(key, result)
	local times = (result.labels or result.lost_labels) and labels.get(key)
	if times then
		for tag in pairs(result.lost_labels or NONE) do times[tag] = nil end
		for tag, seconds in pairs(result.labels or NONE) do times[tag] = math.floor(seconds) end
		saves.set(storage, key, encode(times))
	end
	if result.visits then
		local chunk = mod.tracking.chunks[key]
		local visits = chunk and chunk.visits or labels.get_visits(key)
		for worker, seconds in pairs(result.visits) do visits[worker] = seconds end
		saves.set(own_storage, VISITS .. key, encode(visits))
	end
	for _, listener in ipairs(labels.on_visit) do
		for worker in pairs(result.visits or NONE) do listener(key, worker) end
		for worker in pairs(result.plain_visits or NONE) do listener(key, worker) end
	end
end

-- Keeps labels in another mod's storage. Call it while the mods load.
function labels.use_storage(other)
	storage = other
end

-- What is stored means something else than it would to us, so nothing may be added to it.
function labels.freeze()
	is_frozen = true
end

-- Moves the labels there that were stored before that mod was installed.
function labels.move_own_labels()
	for key, text in pairs(own_storage:to_table().fields) do
		local own = mod.land.is_key(key) and decode(text)
		local function merge(times)
			for tag, time in pairs(own) do times[tag] = math.max(time, times[tag] or 0) end
			return times
		end
		if own and change_now(key, merge) then own_storage:set_string(key, "") end
	end
end

-- Forgets all visit times, and the engine's labels. The other mod empties its storage afterwards.
function labels.purge()
	saves.flush()
	for key in pairs(own_storage:to_table().fields) do
		if key:sub(1, #VISITS) == VISITS then own_storage:set_string(key, "") end
	end
	for _, chunk in pairs(mod.tracking.chunks) do chunk.visits = nil end
	mod.engine.purge_labels()
end

-- A key means other land under another chunk size.
local stored_size = own_storage:get_int("chunksize")
if stored_size == 0 then
	own_storage:set_int("chunksize", mod.land.chunk_size or 0)
elseif stored_size ~= mod.land.chunk_size then
	labels.freeze()
	mod.engine.stop(("the labels were stored with a chunksize of %d, and it is %s now. Set it back in map_meta.txt, " ..
		"or delete the mod storage of voxherd."):format(stored_size, tostring(mod.land.chunk_size)))
end

return labels
