-- Times `fix_light` over the box in box.json. Loading the blocks, and saving them, is not timed.

minetest.after(0, function()
  local folder = minetest.get_worldpath()
  local file = assert(io.open(folder .. "/box.json"))
  local corners = minetest.parse_json(file:read("*a"))
  file:close()
  local low, high = vector.new(unpack(corners[1])), vector.new(unpack(corners[2]))
  minetest.load_area(low, high)
  local started = minetest.get_us_time()
  minetest.fix_light(low, high)
  local seconds = (minetest.get_us_time() - started) / 1e6
  minetest.safe_file_write(folder .. "/result.json", minetest.write_json({ seconds = seconds }))
  minetest.request_shutdown()
end)
