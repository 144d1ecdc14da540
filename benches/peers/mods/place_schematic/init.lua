-- Places build.mts and stops the server, which then saves. It notes when it began.

minetest.after(0, function()
  local folder = minetest.get_worldpath()
  minetest.safe_file_write(folder .. "/began", "")
  minetest.place_schematic(vector.new(-256, -32, -256), folder .. "/build.mts", "0", nil, false)
  minetest.request_shutdown()
end)
