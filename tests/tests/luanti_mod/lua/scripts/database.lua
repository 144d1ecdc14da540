local ms = mapchunk_shepherd
local database = ms.database
ms.tag.register("kept")
ms.labels_to_position(kit.HOME, { "kept" })
coroutine.yield()

local state, hash = database.get_purge_state(), ms.mapchunk_hash(vector.new(-33, 47, 48))
local min, max = ms.mapchunk_min_max(hash)
local result = {
	first = state.seq .. " " .. state.reason,
	version = database.stored_version(),
	chunksize = database.chunksize(),
	before = kit.labels(kit.HOME),
	hashes = table.concat({
		ms.mapchunk_hash(kit.HOME), hash, core.pos_to_string(min), core.pos_to_string(max),
		ms.mapblock_hash(vector.new(-1, 15, 0)),
	}, " "),
}
database.register_on_purged(function(event)
	result.heard = table.concat({ event.purge_seq, event.reason, event.event }, " ")
end)
database.purge_manual()
result.after = kit.labels(kit.HOME)
return result
