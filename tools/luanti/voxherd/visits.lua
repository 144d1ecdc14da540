-- Trusted. Carries mapblocks to the workers and their edits back, in short steps.
--
-- The library says what to do next. Each function here does one such step, and returns whether there
-- was any.

local mod, library, manips = ...
local ffi, C, check, tonumber = library.ffi, library.C, library.check, library.tonumber
local land, saves, tracking = mod.land, mod.saves, mod.tracking

local visits = { cells_changed = 0, is_direct = manips.is_direct, free = manips.free }

local chunk = ffi.new("VoxherdChunk")
local count = ffi.new("size_t[1]")
local pos = { x = 0, y = 0, z = 0 }

local function at(position)
	pos.x, pos.y, pos.z = position.x, position.y, position.z
	return pos
end

local corner = ffi.new("VoxherdPos")
local lacking = ffi.new("int32_t[1]")
local is_woken = ffi.new("bool[1]")
local is_reading = false

local function begin_reading()
	if not check(C.voxherd_luanti_next_due(library.engine, library.state, chunk, is_woken)) then return false end
	local x, y, z = tracking.find_loaded(land.key(chunk.x, chunk.y, chunk.z), is_woken[0])
	if x then
		is_reading = check(C.voxherd_luanti_begin(library.engine, library.state, x, y, z))
	end
	return true
end

function visits.is_reading()
	return is_reading
end

function visits.read_some()
	if not is_reading then return begin_reading() end
	is_reading = check(C.voxherd_luanti_next_block(library.engine, library.state, corner))
	if not is_reading then
		visits.has_handed_over = true
		return true
	end
	local manip, cells, has_bytes = nil, nil, true
	if land.fetch(at(corner)) then manip, cells, has_bytes = manips.read(pos, 0) end
	while not check(C.voxherd_luanti_give_block(library.engine, library.state, cells, has_bytes, lacking)) do
		if lacking[0] >= 0 then
			-- Luanti gives the node of a removed mod an id when it first loads one. Naming it runs
			-- code that other mods can replace, so the mapblock is read again afterwards.
			mod.engine.add_node(lacking[0])
			break
		end
		manips.add_param2(manip, cells)
		manips.add_light(manip, cells)
		has_bytes = true
	end
	manips.free(manip)
	return true
end

local entries = ffi.new("const VoxherdLuantiEntry *[1]")
local LISTS = {
	[tonumber(C.VoxherdLuantiEntryKind_Label)] = "labels",
	[tonumber(C.VoxherdLuantiEntryKind_LostLabel)] = "lost_labels",
	[tonumber(C.VoxherdLuantiEntryKind_Visit)] = "visits",
	[tonumber(C.VoxherdLuantiEntryKind_PlainVisit)] = "plain_visits",
}

local function finish(were_written)
	check(C.voxherd_luanti_finish_edits(library.engine, library.state, were_written, chunk, entries, count))
	local result = {}
	for i = 0, tonumber(count[0]) - 1 do
		local entry = entries[0][i]
		local list = LISTS[tonumber(entry.kind)]
		result[list] = result[list] or {}
		result[list][ffi.string(entry.name, entry.length)] = entry.seconds
	end
	mod.labels.take_visit(land.key(chunk.x, chunk.y, chunk.z), result)
end

local READ = C.VoxherdLuantiAction_Read
local PEEK = C.VoxherdLuantiAction_Peek
local SWAP = C.VoxherdLuantiAction_Swap
local FLOW = C.VoxherdLuantiAction_Flow
local LOAD_COLUMN = C.VoxherdLuantiAction_LoadColumn
local CLEAR_METADATA = C.VoxherdLuantiAction_ClearMetadata
local WRITE_AND_LIGHT = C.VoxherdLuantiAction_WriteAndLight

local steps = ffi.new("const VoxherdLuantiStep *[1]")
local changed = ffi.new("VoxherdLuantiChanged")
local node = { name = "", param1 = 0, param2 = 0 }

-- Asks for protection, and loads. Returns the mapblocks to read and those to look at, or nil if one is gone.
local function prepare_piece()
	local corners, peeked = {}, {}
	for i = 0, tonumber(count[0]) - 1 do
		local step = steps[0][i]
		local position = vector.new(step.position.x, step.position.y, step.position.z)
		if tonumber(step.action) == READ then
			if not land.fetch(position) then return nil end
			corners[#corners + 1] = position
		elseif tonumber(step.action) == PEEK then
			peeked[#peeked + 1] = position
		elseif core.is_protected(position, "") then
			check(C.voxherd_luanti_bar(library.engine, library.state, step.number))
		end
	end
	return corners, peeked
end

local function do_step(step, blocks, cells)
	local action = tonumber(step.action)
	if action == SWAP then
		node.name, node.param2 = core.get_name_from_content_id(step.number), step.param2
		core.swap_node(at(step.position), node)
	elseif action == FLOW then
		core.transforming_liquid_add(at(step.position))
	elseif action == LOAD_COLUMN then
		land.fetch_column(vector.copy(at(step.position)))
	elseif action == CLEAR_METADATA then
		core.get_meta(at(step.position)):from_table(nil)
		core.get_node_timer(at(step.position)):stop()
	else
		manips.write(blocks[step.number + 1], cells[step.number], action == WRITE_AND_LIGHT)
	end
end

-- No other mod runs between the reading and the last write.
local function write_piece(corners, peeked)
	for i, min in ipairs(peeked) do
		peeked[i] = manips.is_direct() and core.get_node_or_nil(min) and min or false
	end
	local blocks, cells = {}, ffi.new("VoxherdCell *[?]", #corners + #peeked)
	local has_bytes
	for i = 1, #corners do
		blocks[i], cells[i - 1], has_bytes = manips.read(corners[i], i)
		if not has_bytes then manips.add_param2(blocks[i], cells[i - 1]) end
	end
	for i = 1, #peeked do
		if peeked[i] then blocks[#blocks + 1], cells[#corners + i - 1] = manips.read(peeked[i]) end
	end
	check(C.voxherd_luanti_patch(library.engine, library.state, cells, has_bytes, changed, steps, count))
	for i = 0, tonumber(count[0]) - 1 do
		do_step(steps[0][i], blocks, cells)
	end
	for i = 1, #blocks do
		manips.free(blocks[i])
	end
	visits.cells_changed = visits.cells_changed + changed.cells
	saves.count_blocks(changed.blocks)
end

-- The second result says that edits wait, and cannot be written yet.
function visits.write_some()
	local asks = mod.settings.ask_is_protected
	if not check(C.voxherd_luanti_next_piece(library.engine, library.state, asks, steps, count)) then
		return false
	end
	local corners, peeked = prepare_piece()
	if not corners or #corners == 0 then
		finish(corners ~= nil)
		return true
	end
	for _, min in ipairs(corners) do
		if mod.generating.is_near(min, min) then return false, true end
	end
	write_piece(corners, peeked)
	return true
end

return visits
