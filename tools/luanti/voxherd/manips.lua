-- Trusted. Reads and writes one mapblock at a time, as 4,096 cells that the library can work on.
--
-- Copying cells through Lua's tables is most of what a visit can cost. So where the library has found
-- a VoxelManip's own array, and a test has shown that to be right, it is used in place.

local mod, library, insecure = ...
local ffi, C, check = library.ffi, library.C, library.check
local manips = {}

local CELLS = 4096

local VoxelManip = VoxelManip
local type_of, metatable_of = insecure.type, insecure.debug.getmetatable
local set_metatable = insecure.debug.setmetatable
local genuine = insecure.debug.getregistry().VoxelManip

-- nil until the first mapblock has been tried.
local is_direct = nil
if not mod.settings.direct_access or insecure.debug.getinfo(VoxelManip, "S").what ~= "C" then
	is_direct = false
end

local function is_genuine(manip)
	return type_of(manip) == "userdata" and metatable_of(manip) == genuine
end

-- Lua's collector does not see the memory behind a VoxelManip, and would leave gigabytes of it.
function manips.free(manip)
	if not is_genuine(manip) then return end
	if manip.close then return manip:close() end
	genuine.__gc(manip)
	set_metatable(manip, nil)
end

local nodes, lights, param2s = {}, {}, {}
local buffers = {}

local function copy_nodes(manip, slot)
	buffers[slot] = buffers[slot] or ffi.new("VoxherdCell[?]", CELLS)
	local cells = buffers[slot]
	manip:get_data(nodes)
	for i = 1, CELLS do cells[i - 1].node = nodes[i] end
	return cells
end

function manips.add_param2(manip, cells)
	manip:get_param2_data(param2s)
	for i = 1, CELLS do cells[i - 1].param2 = param2s[i] end
end

function manips.add_light(manip, cells)
	-- Luanti 5.6 makes a new table for this one.
	lights = manip:get_light_data(lights)
	for i = 1, CELLS do cells[i - 1].light = lights[i] end
end

local function copy_out(manip)
	local cells = copy_nodes(manip, 0)
	manips.add_param2(manip, cells)
	manips.add_light(manip, cells)
	return cells
end

local function copy_in(manip, cells)
	local has_new_param2 = false
	manip:get_param2_data(param2s)
	for i = 1, CELLS do
		local cell = cells[i - 1]
		nodes[i] = cell.node
		if param2s[i] ~= cell.param2 then
			param2s[i], has_new_param2 = cell.param2, true
		end
	end
	manip:set_data(nodes)
	if has_new_param2 then manip:set_param2_data(param2s) end
end

-- The mapblock gets a pattern in a VoxelManip that is never written back.
local function try_direct_access(corner)
	local manip = VoxelManip(corner, corner)
	if not is_genuine(manip) then return false end
	for i = 1, CELLS do
		nodes[i], lights[i], param2s[i] = i * 7 % 101, i * 11 % 251, i * 13 % 241
	end
	manip:set_data(nodes)
	manip:set_light_data(lights)
	manip:set_param2_data(param2s)
	local expected = copy_out(manip)
	local place = ffi.new("VoxherdPos", corner.x, corner.y, corner.z)
	local works = check(C.voxherd_luanti_find_layout(library.engine, library.state, manip, place, expected))
	if works then
		local last = C.voxherd_luanti_cells_of(library.state, manip) + (CELLS - 1)
		last.node, last.light, last.param2 = 102, 252, 242
		local seen = copy_out(manip)[CELLS - 1]
		works = seen.node == 102 and seen.light == 252 and seen.param2 == 242
	end
	manips.free(manip)
	return works
end

-- A VoxelManip of the loaded mapblock at `corner`, its cells, and whether those have their light and
-- param2 yet. The cells of one `slot` last until the next read with it, or until the VoxelManip is freed.
function manips.read(corner, slot)
	if is_direct == nil then
		is_direct = try_direct_access(corner)
		if not is_direct then
			mod.report.warning("direct access does not work on this server; using the slower, supported interface")
		end
	end
	local manip = VoxelManip(corner, corner)
	if not is_direct then return manip, copy_nodes(manip, slot), false end
	local cells = is_genuine(manip) and C.voxherd_luanti_cells_of(library.state, manip)
	if not cells or cells == nil then error("Luanti gave a VoxelManip with no cells", 0) end
	return manip, cells, true
end

function manips.write(manip, cells, recomputes_light)
	if not is_direct then copy_in(manip, cells) end
	manip:write_to_map(recomputes_light)
end

function manips.is_direct()
	return is_direct
end

return manips
