-- Boxes that workers keep out of: those that mods ask for, and those of the mod `areas`.

local mod = ...
local claims = {}

local boxes = {}

function claims.protect(pos1, pos2)
	local min, max = mod.land.box(pos1, pos2)
	local id = mod.engine.protect(min, max)
	if id then boxes[id] = { min = min, max = max } end
	return id
end

function claims.unprotect(id)
	if id == nil or not boxes[id] then return false end
	boxes[id] = nil
	mod.engine.unprotect(id)
	return true
end

-- A function that says whether a cell between `min` and `max` is protected, for work done in Lua.
function claims.guard(min, max)
	local near = {}
	for _, box in pairs(boxes) do
		if box.min.x <= max.x and box.min.y <= max.y and box.min.z <= max.z
			and box.max.x >= min.x and box.max.y >= min.y and box.max.z >= min.z then
			near[#near + 1] = box
		end
	end
	local asks = mod.settings.ask_is_protected
	return function(x, y, z)
		for _, box in ipairs(near) do
			if x >= box.min.x and y >= box.min.y and z >= box.min.z
				and x <= box.max.x and y <= box.max.y and z <= box.max.z then
				return true
			end
		end
		return asks and core.is_protected(vector.new(x, y, z), "")
	end
end

local function follow_areas()
	local ids = {}
	local function remove(area_id)
		claims.unprotect(ids[area_id])
		ids[area_id] = nil
	end
	local function put(area_id, pos1, pos2)
		remove(area_id)
		ids[area_id] = claims.protect(pos1, pos2)
	end
	for area_id, area in pairs(areas.areas) do
		if area then put(area_id, area.pos1, area.pos2) end
	end
	areas:registerOnAdd(function(area_id, area) put(area_id, area.pos1, area.pos2) end)
	areas:registerOnMove(function(area_id, _, pos1, pos2) put(area_id, pos1, pos2) end)
	areas:registerOnRemove(remove)
end

-- Claims that cannot be followed are asked for cell by cell, so that none goes unprotected.
if core.get_modpath("areas") then
	local is_followed, problem = pcall(follow_areas)
	if not is_followed then
		mod.settings.ask_is_protected = true
		mod.report.warning("cannot read the mod areas, so is_protected is called instead: " .. tostring(problem))
	end
end

return claims
