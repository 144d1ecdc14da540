-- Which chunks are near a player or pinned, and the engine's copy of their labels.

local mod = ...
local engine, land = mod.engine, mod.land

-- `chunks` are by key. Each of `on_arrival` is called with the key of a chunk that has come into range.
local tracking = { chunks = {}, count = 0, on_arrival = {} }

-- A player needs longer than this to cross a mapblock.
local SECONDS_BETWEEN_LOOKS = 0.5

local chunks = tracking.chunks
local player_ids, last_id = {}, 0
local until_look = 0

function tracking.pin(pos1, pos2)
	local id = engine.pin(land.box(pos1, pos2))
	mod.step.note_call()
	return id
end

function tracking.unpin(id)
	return type(id) == "number" and engine.unpin(id) or false
end

-- Gives the engine a chunk's labels again, if it is tracked, and has it look for work there.
function tracking.refresh(key)
	local chunk = chunks[key]
	if not chunk then return end
	local labels = mod.labels.get(key)
	chunk.is_unreadable = labels == nil
	chunk.visits = chunk.visits or mod.labels.get_visits(key)
	engine.set_labels(chunk, labels or {}, chunk.visits)
end

-- The lowest cell of a loaded mapblock of a chunk that can be worked on, or nil.
function tracking.find_loaded(key, tries_all)
	local chunk = chunks[key]
	if chunk and not chunk.is_unreadable then
		return land.find_loaded(chunk, tries_all or chunk.tier ~= "near")
	end
end

function tracking.follow_players(dtime)
	until_look = until_look - dtime
	if until_look > 0 then return end
	until_look = SECONDS_BETWEEN_LOOKS
	for _, player in ipairs(core.get_connected_players()) do
		local name, pos = player:get_player_name(), player:get_pos()
		if not player_ids[name] then
			last_id = last_id + 1
			player_ids[name] = last_id
		end
		-- A position that is no number is refused, and the player keeps the last one.
		if pos then pcall(engine.move_player, player_ids[name], pos) end
	end
end

-- Takes in one chunk that has come or gone, and returns whether there was any.
function tracking.take_change()
	local chunk = engine.poll_tier()
	if not chunk then return false end
	local key = land.key(chunk.x, chunk.y, chunk.z)
	local known = chunks[key]
	if known and chunk.tier then
		known.tier = chunk.tier
	elseif known then
		chunks[key] = nil
		tracking.count = tracking.count - 1
		engine.forget(chunk)
	elseif chunk.tier then
		chunks[key] = chunk
		tracking.count = tracking.count + 1
		tracking.refresh(key)
		for _, listener in ipairs(tracking.on_arrival) do listener(key) end
	end
	return true
end

core.register_on_leaveplayer(function(player)
	local name = player:get_player_name()
	if player_ids[name] then engine.remove_player(player_ids[name]) end
	player_ids[name] = nil
end)

-- It was not there when it was last looked at.
core.register_on_generated(function(min)
	tracking.refresh(land.key(land.chunk_at(min)))
end)

return tracking
