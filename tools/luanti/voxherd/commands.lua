-- The chat commands, which have the names and privileges of Mapchunk Shepherd's.

local mod = ...
local labels, land, plain = mod.labels, mod.land, mod.report.plain

local DAMAGED = "The stored labels of that chunk are damaged."

local function sorted_keys(map)
	local keys = {}
	for key in pairs(map) do keys[#keys + 1] = key end
	table.sort(keys)
	return keys
end

local function key_of(player_name)
	local player = core.get_player_by_name(player_name)
	return player and land.key(land.chunk_at(player:get_pos()))
end

core.register_chatcommand("shepherd_status", {
	description = "Shows the tracked chunks, the queue and each worker's times",
	func = function()
		local status = mod.engine.status()
		if not status then return false, plain("voxherd is not running: " .. mod.why_stopped) end
		local longest = math.max(0, unpack(mod.step.times))
		return true, plain(("%s\nLongest of the last %d steps with work: %.1f ms")
			:format(status, #mod.step.times, longest))
	end,
})

core.register_chatcommand("registered_labels", {
	description = "Lists the tags",
	func = function()
		return true, plain("Registered labels: " .. table.concat(sorted_keys(labels.tags), ", "))
	end,
})

core.register_chatcommand("chunk_labels", {
	description = "Shows the key and the labels of your chunk",
	func = function(name)
		local key = key_of(name)
		if not key then return false, "You must be in the game for that." end
		local times = labels.get(key)
		if not times then return false, DAMAGED end
		local lines = sorted_keys(times)
		for i, tag in ipairs(lines) do
			lines[i] = ("%s (%d s old)"):format(tag, core.get_gametime() - times[tag])
		end
		return true, plain(("Chunk %s: %s"):format(key, #lines == 0 and "no labels" or table.concat(lines, ", ")))
	end,
})

-- `edit` gets a chunk's key and a tag, and returns the answer; or nil if it could not store that.
local function register_edit(command, description, edit)
	core.register_chatcommand(command, {
		description = description,
		params = "<label> [<key>]",
		privs = { server = true },
		func = function(name, line)
			local tag, key = line:match("^%s*(%S+)%s*(%S*)%s*$")
			if not tag then return false, ("Usage: /%s LABEL [KEY]"):format(command) end
			if not labels.tags[tag] then
				return false, plain(("The tag %s is not registered; see /registered_labels."):format(tag))
			end
			key = key == "" and key_of(name) or key
			if not land.is_key(key) then
				return false, "That is not a chunk key. /chunk_labels shows the key of your chunk."
			end
			local answer = edit(key, tag)
			return answer ~= nil, plain(answer or DAMAGED)
		end,
	})
end

register_edit("chunk_label_add", "Adds a label to your chunk, or to the one with that key", function(key, tag)
	if labels.edit(key, {}, { tag }) then return ("Added %s to chunk %s"):format(tag, key) end
end)

register_edit("chunk_label_remove", "Removes a label from your chunk, or from the one with that key", function(key, tag)
	local times = labels.get(key)
	if times and not times[tag] then return ("Chunk %s has no label %s"):format(key, tag) end
	if labels.edit(key, { tag }, {}) then return ("Removed %s from chunk %s"):format(tag, key) end
end)
