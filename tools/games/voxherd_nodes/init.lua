-- Writes voxherd-nodes.toml to the world folder each time that the server starts.

local describe = dofile(minetest.get_modpath("voxherd_nodes") .. "/describe.lua")

-- After every mod's own last changes.
minetest.after(0, function()
	local path = minetest.get_worldpath() .. "/voxherd-nodes.toml"
	if not minetest.safe_file_write(path, "# Written by the voxherd_nodes mod.\n\n" .. describe()) then
		minetest.log("error", "voxherd_nodes cannot write " .. path)
	end
end)
