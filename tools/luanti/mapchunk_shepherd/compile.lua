-- Writes a worker as a rule file, if it was made with a helper and needs no Lua of its own.

local _, own = ...

local WORKER_LISTS = { "needed_labels", "has_one_of", "rework_labels" }
local RECIPE_LISTS = { "add_labels", "remove_labels", "not_found_labels", "not_found_remove" }

local function quoted(text)
	return '"' .. tostring(text):gsub('[%c"\\]', function(c) return ("\\u%04x"):format(c:byte()) end) .. '"'
end

local function list(items)
	local parts = {}
	for _, item in pairs(items) do parts[#parts + 1] = quoted(item) end
	return "[" .. table.concat(parts, ", ") .. "]"
end

local function range(min, max)
	return ("{ min = %d, max = %d }"):format(min, max)
end

-- Mapchunk Shepherd compares the whole byte, day + 16 * night. Not every range of that is a range of
-- each part.
local function light_test(recipe)
	local min_day, min_night = recipe.min % 16, math.floor(recipe.min / 16)
	local max_day, max_night = recipe.max % 16, math.floor(recipe.max / 16)
	if min_night ~= max_night and (min_day ~= 0 or max_day ~= 15) then return nil end
	return ("day_light = %s, night_light = %s"):format(range(min_day, max_day), range(min_night, max_night))
end

-- The items of `where`, or nil if a rule cannot say it.
local function tests(recipe)
	if recipe.kind == "simple" then
		return ""
	elseif recipe.kind == "neighbour" then
		return ('{ at = "faces", is = %s }'):format(list(recipe.neighbors))
	elseif recipe.min > recipe.max then
		return nil
	elseif recipe.kind == "param2" then
		return ("{ param2 = %s }"):format(range(recipe.min, recipe.max))
	end
	local light = light_test(recipe)
	if recipe.kind == "light" then
		return light and ('{ at = "above", %s }'):format(light)
	end
	return light and ('{ at = "below", is = %s }, { %s }'):format(list(recipe.to_find), light)
end

-- The text for a worker under this name, or nil.
return function(worker, name)
	local recipe = own.recipes[worker.fun]
	local has_own_lua = rawget(worker, "run") or worker.catch_up and worker.catch_up_function
	local where = recipe and not has_own_lua and tests(recipe)
	if not where then return nil end

	local lines = { "[[worker]]", "name = " .. quoted(name), "where = [" .. where .. "]" }
	lines[#lines + 1] = "chance = " .. math.max(0, math.min(worker.chance or 1, 1))
	if worker.work_every then
		lines[#lines + 1] = "work_every = " .. worker.work_every
		lines[#lines + 1] = "catch_up = " .. tostring(not not worker.catch_up)
	end
	local tags = {}
	local function add_lists(source, keys)
		for _, key in ipairs(keys) do
			if next(source[key] or {}) then
				lines[#lines + 1] = key .. " = " .. list(source[key])
				for _, tag in pairs(source[key]) do
					if table.indexof(tags, tag) < 1 then tags[#tags + 1] = tag end
				end
			end
		end
	end
	add_lists(worker, WORKER_LISTS)
	add_lists(recipe, RECIPE_LISTS)
	lines[#lines + 1] = "[worker.replace]"
	for source, target in pairs(recipe.find_replace_pairs) do
		lines[#lines + 1] = quoted(source) .. " = " .. quoted(target)
	end
	return "tags = " .. list(tags) .. "\n" .. table.concat(lines, "\n") .. "\n"
end
