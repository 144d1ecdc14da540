-- Tells where Luanti is generating land.
--
-- The generator copies the mapblocks around a new chunk when it begins, and writes them back when it
-- ends. What was changed there in between is lost. Meanwhile the new chunk is loaded, and blank.

local mod = ...
local land = mod.land
local generating = {}

-- A chunk that stays blank for longer was loaded by some mod.
local MAX_MICROSECONDS = 5e6
local MAX_REMEMBERED = 10000

local side = (land.chunk_size or 0) * 16
local centre = { x = 0, y = 0, z = 0 }
local blank_since, count = {}, 0

local function is_being_generated(x, y, z)
	centre.x, centre.y, centre.z = x * side, y * side, z * side
	local node = core.get_node_or_nil(centre)
	if not node or node.name ~= "ignore" then return false end
	local key = land.key(x, y, z)
	if not blank_since[key] then
		if count == MAX_REMEMBERED then blank_since, count = {}, 0 end
		blank_since[key], count = core.get_us_time(), count + 1
	end
	return core.get_us_time() - blank_since[key] < MAX_MICROSECONDS
end

-- Asks about each, so that their times all begin now.
local function is_any_within(min, max, margin)
	local x1, y1, z1 = land.chunk_at(min:subtract(margin))
	local x2, y2, z2 = land.chunk_at(max:add(margin))
	local is_any = false
	for z = z1, z2 do
		for y = y1, y2 do
			for x = x1, x2 do is_any = is_being_generated(x, y, z) or is_any end
		end
	end
	return is_any
end

-- Whether a change between `min` and `max` could be overwritten.
function generating.is_near(min, max)
	-- A smaller chunk has no mapblock that the generating of its neighbours leaves alone.
	if side < 48 or not is_any_within(min, max, 16) then return false end
	is_any_within(min, max, side)
	return true
end

return generating
