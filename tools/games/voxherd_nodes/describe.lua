-- A function that gives the running game's nodes and aliases, as the text of a nodes file.


local function quoted(text)
	local escaped = text:gsub('[%c"\\]', function(c) return ("\\u%04x"):format(c:byte()) end)
	return '"' .. escaped .. '"'
end

local function sorted_keys(map, wanted)
	local keys = {}
	for key, value in pairs(map) do
		if type(key) == "string" and wanted(key, value) then keys[#keys + 1] = key end
	end
	table.sort(keys)
	return keys
end

-- What side masks need. A shape that param2 can turn is not trusted to cover any face.
local function shape(name, def)
	local drawtype = def.drawtype or "normal"
	if drawtype == "normal" then
		return nil
	elseif drawtype == "airlike" then
		return "empty = true"
	elseif drawtype == "liquid" or drawtype:find("^glasslike") then
		return "transparency_group = " .. quoted(name)
	elseif drawtype:find("^allfaces") then
		return "transparent = true"
	end
	return 'solid_faces = "none"'
end

local function definition(name, def)
	local fields = {shape(name, def)}
	local light, sun = def.paramtype == "light", not not def.sunlight_propagates
	if light or sun or def.drawtype == "airlike" then
		fields[#fields + 1] = "passes_light = " .. tostring(light)
		fields[#fields + 1] = "passes_sunlight = " .. tostring(sun)
	end
	local source = math.min(math.floor(tonumber(def.light_source) or 0), 14)
	if source > 0 then fields[#fields + 1] = "light_source = " .. source end
	if (def.paramtype2 or "none") ~= "none" then fields[#fields + 1] = "paramtype2 = " .. quoted(def.paramtype2) end
	local groups = sorted_keys(def.groups or {}, function(_, rating) return rating ~= 0 end)
	for i, group in ipairs(groups) do groups[i] = quoted(group) end
	if #groups > 0 then fields[#fields + 1] = "groups = [" .. table.concat(groups, ", ") .. "]" end
	return #fields == 0 and "{}" or "{ " .. table.concat(fields, ", ") .. " }"
end

return function()
	local nodes, aliases = minetest.registered_nodes, minetest.registered_aliases
	local lines = {"[nodes]"}
	for _, name in ipairs(sorted_keys(nodes, function(n) return n ~= "air" and n ~= "ignore" end)) do
		lines[#lines + 1] = quoted(name) .. " = " .. definition(name, nodes[name])
	end
	lines[#lines + 1] = "\n[aliases]"
	for _, name in ipairs(sorted_keys(aliases, function(_, node) return rawget(nodes, node) end)) do
		lines[#lines + 1] = quoted(name) .. " = " .. quoted(aliases[name])
	end
	return table.concat(lines, "\n") .. "\n"
end
