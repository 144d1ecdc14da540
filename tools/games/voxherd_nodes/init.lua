-- Writes voxherd-nodes.toml and voxherd-items.json to the world folder each time that the server starts.

local folder = minetest.get_modpath("voxherd_nodes")
local describe = dofile(folder .. "/describe.lua")
local list_items = dofile(folder .. "/items.lua")

local function write(name, text)
	local path = minetest.get_worldpath() .. "/" .. name
	if not minetest.safe_file_write(path, text) then
		minetest.log("error", "voxherd_nodes cannot write " .. path)
	end
end

-- After every mod's own last changes.
minetest.after(0, function()
	write("voxherd-items.json", list_items())
	write("voxherd-nodes.toml", "# Written by the voxherd_nodes mod.\n\n" .. describe())
end)
