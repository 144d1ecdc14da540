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

-- The nodes that the game no longer has, and replaces when it loads their blocks.
local function converted()
	local seen, names = {}, {}
	for _, lbm in ipairs(minetest.registered_lbms) do
		for _, name in ipairs(type(lbm.nodenames) == "table" and lbm.nodenames or {lbm.nodenames}) do
			if not (seen[name] or minetest.registered_nodes[name] or name:find("^group:")) then
				seen[name] = true
				names[#names + 1] = minetest.write_json(name)
			end
		end
	end
	return names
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
	local layout = '{"format": 1, "items": {\n%s\n}, "objects": [\n%s\n], "converted": [\n%s\n]}\n'
	return layout:format(list(items, ",\n"), list(objects, ",\n"), list(converted(), ",\n"))
end
