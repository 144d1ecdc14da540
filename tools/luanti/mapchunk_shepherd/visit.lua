-- Runs workers that are Lua functions on one chunk, on the server's thread.
--
-- They get the whole chunk as tables. Only the cells that they change are written back, so what they
-- do to the map by other means stays, and Luanti saves and sends no mapblock that is as it was.

local ms, own = ...
local host = own.voxherd

local BLOCK = 16
local FAILED = "worker_failed"
local IGNORE = core.get_content_id("ignore")

local side = ms.chunk_side()
local data = { nodes = {}, param2 = {}, light = {} }
local old_nodes, old_param2 = {}, {}
local block_nodes, block_param2 = {}, {}

local function copy(from, to)
	for index = 1, #from do to[index] = from[index] end
end

-- Writes what has changed in the mapblock at `place`, and returns how many cells that is.
local function write_block(min, place, changes, is_protected)
	local manip, count = nil, 0
	local nodes, param2 = data.nodes, changes.param2 and data.param2 or old_param2
	for row = 0, BLOCK * BLOCK - 1 do
		local y, z = place.y + row % BLOCK, place.z + math.floor(row / BLOCK)
		local before_row = (z * side + y) * side + place.x
		for x = 1, BLOCK do
			local index = before_row + x
			if (nodes[index] ~= old_nodes[index] or param2[index] ~= old_param2[index])
				and not is_protected(min.x + place.x + x - 1, min.y + y, min.z + z) then
				if not manip then
					manip = VoxelManip(min + place, min + place)
					manip:get_data(block_nodes)
					manip:get_param2_data(block_param2)
				end
				block_nodes[row * BLOCK + x], block_param2[row * BLOCK + x] = nodes[index], param2[index]
				count = count + 1
			end
		end
	end
	if manip then
		manip:set_data(block_nodes)
		manip:set_param2_data(block_param2)
		manip:write_to_map(changes.light)
		host.step.free(manip)
		host.saves.count_blocks(1)
	end
	return count
end

local function write(manip, min, max, changes)
	local is_protected, count = host.claims.guard(min, max), 0
	for _, place in ipairs(host.land.blocks) do
		count = count + write_block(min, place, changes, is_protected)
	end
	if count > 0 then
		manip:set_data(data.nodes)
		manip:update_liquids()
		host.step.count_cells(count)
	end
end

-- Returns false if the chunk is not wholly generated.
local function run(hash, workers, manip, min, max)
	manip:get_data(data.nodes)
	if table.indexof(data.nodes, IGNORE) > 0 then return false end
	manip:get_param2_data(data.param2)
	-- Luanti 5.6 makes a new table for this one.
	data.light = manip:get_light_data(data.light)
	copy(data.nodes, old_nodes)
	copy(data.param2, old_param2)
	local changes, marks = { light = false }, ms.label_store.new()
	for _, worker in ipairs(workers) do
		local added, removed, changes_light, changes_param2 = worker:run(min, max, data)
		marks:mark_for_addition(added)
		marks:mark_for_removal(removed)
		changes.light = changes.light or not not changes_light
		changes.param2 = changes.param2 or changes_param2
	end
	-- A tag that is not registered fails here, before any cell is written.
	local store = ms.label_store.new(hash)
	local has_marks = next(marks.staged_labels) ~= nil
	store.staged_labels = marks.staged_labels
	store:set_labels()
	write(manip, min, max, changes)
	if has_marks then store:save_to_disk() end
	return true
end

local function is_all_there(min)
	for _, place in ipairs(host.land.blocks) do
		if not host.land.fetch(min + place) then return false end
	end
	return true
end

-- `loaded` is a cell of the chunk that is loaded. Returns whether the workers ran.
return function(hash, workers, loaded)
	if core.get_node(loaded).name == "ignore" then return false end
	local min, max = ms.mapchunk_min_max(hash)
	local have_run = false
	if is_all_there(min) then
		local manip = VoxelManip(min, max)
		local is_done, result = pcall(run, hash, workers, manip, min, max)
		host.step.free(manip)
		if not is_done then host.report.problem("a worker in Lua failed: " .. tostring(result)) end
		have_run = is_done and result
	end
	if not have_run then host.labels.edit(hash, {}, { FAILED }) end
	return have_run
end
