-- Small questions about a chunk.

local ms, own = ...
local storage, host = own.storage, own.voxherd

function ms.loaded_or_active(min)
	return host.land.find_loaded(ms.units.mapchunk_coords(min), false) ~= nil
end

function ms.neighboring_mapchunks(hash)
	local centre = ms.unhash(hash)
	local range = tonumber(core.settings:get("viewing_range")) or 190
	local radius = math.ceil(2 * range / ms.chunk_side())
	local hashes = {}
	for z = centre.z - radius, centre.z + radius do
		for y = centre.y - radius, centre.y + radius do
			for x = centre.x - radius, centre.x + radius do hashes[#hashes + 1] = host.land.key(x, y, z) end
		end
	end
	return hashes
end

function ms.save_time(hash)
	storage:set_int(hash .. "_time", core.get_gametime())
end

function ms.reset_time(hash)
	storage:set_int(hash .. "_time", 0)
end

function ms.time_since_last_change(hash)
	return core.get_gametime() - storage:get_int(hash .. "_time")
end

function ms.tracked_chunk_counter()
	return host.tracking.count
end

function ms.labels_to_position(pos, added, removed)
	local store = ms.label_store.new(ms.mapchunk_hash(pos))
	store:add_labels(added)
	store:remove_labels(removed)
	store:save_to_disk()
end
