-- A function that gives the running game's items, with their groups, and its objects, as JSON.

-- Luanti would write an empty list as null, and in no fixed order.
local function list(texts, separator)
	table.sort(texts)
	return table.concat(texts, separator)
end

local function entry(name, def)
	local groups = {}
	for group, rating in pairs(def.groups or {}) do
		if type(group) == "string" and rating ~= 0 then groups[#groups + 1] = minetest.write_json(group) end
	end
	return minetest.write_json(name) .. ": [" .. list(groups, ", ") .. "]"
end

return function()
	local registered = minetest.registered_items
	local items, objects = {}, {}
	for name, def in pairs(registered) do items[#items + 1] = entry(name, def) end
	for alias, name in pairs(minetest.registered_aliases) do
		local def = not rawget(registered, alias) and rawget(registered, name)
		if def then items[#items + 1] = entry(alias, def) end
	end
	for name in pairs(minetest.registered_entities) do objects[#objects + 1] = minetest.write_json(name) end
	return ('{"format": 1, "items": {\n%s\n}, "objects": [\n%s\n]}\n'):format(list(items, ",\n"), list(objects, ",\n"))
end
