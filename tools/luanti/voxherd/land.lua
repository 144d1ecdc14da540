-- Chunks and mapblocks: where they are, and whether Luanti has them.

local land = {}

local BLOCK = 16
local MAX_SHADOW_BLOCKS = 16
local MAX_COORDINATE = 10000000

-- In mapblocks; nil if Luanti's chunks are not cubes.
land.chunk_size = tonumber(core.get_mapgen_setting("chunksize"))

local size = land.chunk_size or 5
local side = size * BLOCK
local origin = -BLOCK * math.floor(size / 2)

-- The key under which Mapchunk Shepherd stores a chunk's labels.
function land.key(x, y, z)
	return core.encode_base64(("%d_%d_%d"):format(x, y, z))
end

function land.is_key(text)
	local x, y, z = (core.decode_base64(text) or ""):match("^(-?%d+)_(-?%d+)_(-?%d+)$")
	return x ~= nil and land.key(x, y, z) == text
end

local function chunk_part(part)
	return math.floor((math.floor(part + 0.5) - origin) / side)
end

function land.chunk_at(pos)
	return chunk_part(pos.x), chunk_part(pos.y), chunk_part(pos.z)
end

function land.cells_of(chunk)
	local min = vector.new(origin + chunk.x * side, origin + chunk.y * side, origin + chunk.z * side)
	return min, vector.add(min, side - 1)
end

-- The lowest and the highest cell of the box between two positions that a mod has given.
function land.box(pos1, pos2)
	local min, max = {}, {}
	for _, axis in ipairs({ "x", "y", "z" }) do
		local a = type(pos1) == "table" and tonumber(pos1[axis])
		local b = type(pos2) == "table" and tonumber(pos2[axis])
		if not (a and b and math.abs(a) <= MAX_COORDINATE and math.abs(b) <= MAX_COORDINATE) then
			error("voxherd: a box is two positions, each with the numbers x, y and z within the world", 3)
		end
		min[axis] = math.floor(math.min(a, b) + 0.5)
		max[axis] = math.floor(math.max(a, b) + 0.5)
	end
	return min, max
end

-- Whether the mapblock at a position is loaded, or could be loaded from the disk. A VoxelManip or
-- `load_area` would make a blank one where there is none.
function land.fetch(pos)
	if core.get_node_or_nil(pos) then return true end
	core.find_nodes_with_meta(pos, pos)
	return core.get_node_or_nil(pos) ~= nil
end

-- Loads what sunlight passes on its way through the mapblock at `corner`. Luanti takes the light no
-- further than is loaded, and never fixes that.
function land.fetch_column(corner)
	land.fetch(corner:offset(0, BLOCK, 0))
	for depth = 1, MAX_SHADOW_BLOCKS do
		local below = corner:offset(0, -depth * BLOCK, 0)
		if not core.get_node_or_nil(below) then
			local floor = below:offset(0, BLOCK, 0)
			local is_open = core.find_nodes_in_area(floor, floor:offset(BLOCK - 1, 0, BLOCK - 1), "air")[1]
			if not (is_open and land.fetch(below)) then return end
		end
	end
end

local function every_place(first, last, stride)
	local places = {}
	for z = first, last, stride do
		for y = first, last, stride do
			for x = first, last, stride do
				places[#places + 1] = vector.new(x * BLOCK, y * BLOCK, z * BLOCK)
			end
		end
	end
	return places
end

-- Where each mapblock of a chunk is, from the chunk's lowest cell.
land.blocks = every_place(0, size - 1, 1)

-- Generating a chunk loads the outer mapblocks of its neighbours, so those say little.
local inner_blocks = land.blocks
if size > 3 then
	inner_blocks = every_place(1, size - 2, size - 3)
	inner_blocks[#inner_blocks + 1] = vector.new(-origin, -origin, -origin)
end

local probe = { x = 0, y = 0, z = 0 }

-- The lowest cell of a loaded mapblock of a chunk, or nil. Unless `tries_all`, only a few are tried.
function land.find_loaded(chunk, tries_all)
	local x, y, z = origin + chunk.x * side, origin + chunk.y * side, origin + chunk.z * side
	for _, place in ipairs(tries_all and land.blocks or inner_blocks) do
		probe.x, probe.y, probe.z = x + place.x, y + place.y, z + place.z
		if core.get_node_or_nil(probe) then return probe.x, probe.y, probe.z end
	end
end

return land
