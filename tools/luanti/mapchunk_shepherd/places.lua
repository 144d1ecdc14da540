-- Cells, mapblocks and chunks, and the hashes that name them.

local ms = ...

local BLOCK = 16
local size = tonumber(core.get_mapgen_setting("chunksize")) or 5
local side = size * BLOCK
local origin = -BLOCK * math.floor(size / 2)

local units = {}
ms.units = units

function units.node_to_mapblock(pos)
	return vector.divide(vector.floor(pos), BLOCK)
end

function units.node_to_mapchunk(pos)
	return vector.divide(vector.subtract(vector.floor(pos), origin), side)
end

function units.mapblock_to_node(block)
	return vector.round(vector.multiply(block, BLOCK))
end

function units.mapchunk_to_node(chunk)
	return vector.round(vector.add(vector.multiply(chunk, side), origin))
end

function units.mapchunk_to_mapblock(chunk)
	return units.node_to_mapblock(units.mapchunk_to_node(chunk))
end

function ms.chunk_side()
	return side
end

function ms.hash(coords)
	return core.encode_base64(table.concat({ coords.x, coords.y, coords.z }, "_"))
end

function ms.unhash(hash)
	local x, y, z = core.decode_base64(hash):match("^(.-)_(.-)_(.*)$")
	return vector.new(tonumber(x), tonumber(y), tonumber(z))
end

-- Both units have the same five functions, such as `units.mapblock_coords` and `ms.mapchunk_min_max`.
for unit, cells in pairs({ mapblock = BLOCK, mapchunk = side }) do
	local from_node, to_node = units["node_to_" .. unit], units[unit .. "_to_node"]
	local function coords(pos)
		-- Adding 0 turns -0, which would be written with its sign, into 0.
		return vector.add(vector.floor(from_node(pos)), 0)
	end
	local function lowest_cell(hash)
		return to_node(ms.unhash(hash))
	end
	units[unit .. "_coords"] = coords
	units[unit .. "_origin"] = function(pos) return to_node(coords(pos)) end
	ms[unit .. "_hash"] = function(pos) return ms.hash(coords(pos)) end
	ms[unit .. "_hash_to_pos"] = lowest_cell
	ms[unit .. "_min_max"] = function(hash)
		local min = lowest_cell(hash)
		return min, vector.add(min, cells - 1)
	end
end
