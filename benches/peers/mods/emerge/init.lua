-- Generates the reference world, and stops the server.

local radius = tonumber(minetest.settings:get("peers_radius"))
local low = { x = -radius, y = -112, z = -radius }
local high = { x = radius + 15, y = 127, z = radius + 15 }

minetest.after(0, minetest.emerge_area, low, high, function(_, _, blocks_left)
  if blocks_left == 0 then
    minetest.request_shutdown()
  end
end)
