-- Times a worker that turns grass to snow and back on one loaded surface chunk.
--
-- It is written as a careful modder would: content ids looked up once, one buffer for all visits,
-- a flat loop over locals, and no light or liquid update. Loading the chunk is not timed.

local WARM_UP, VISITS = 4, 30
local CHUNK, FIRST_CELL = 80, -32
local buffer = {}

-- Returns the cells changed, and the seconds spent on reading, looping and writing.
local function visit(low, high, source, target)
  local started = minetest.get_us_time()
  local manip = VoxelManip(low, high)
  local ids = manip:get_data(buffer)
  local read = minetest.get_us_time()
  local changed = 0
  for i = 1, CHUNK * CHUNK * CHUNK do
    if ids[i] == source then
      ids[i] = target
      changed = changed + 1
    end
  end
  local looped = minetest.get_us_time()
  manip:set_data(ids)
  manip:write_to_map(false)
  local written = minetest.get_us_time()
  return {
    cells = changed,
    read = (read - started) / 1e6,
    loop = (looped - read) / 1e6,
    write = (written - looped) / 1e6,
  }
end

local function chunk_at(x, z)
  local low = vector.new(FIRST_CELL + x * CHUNK, FIRST_CELL, FIRST_CELL + z * CHUNK)
  return low, vector.add(low, CHUNK - 1)
end

local function finish(result)
  minetest.safe_file_write(minetest.get_worldpath() .. "/result.json", minetest.write_json(result))
  minetest.request_shutdown()
end

-- Walks a square of chunks until one has plenty of grass and no snowy ground.
local function try_chunk(number)
  if number == 25 then
    return finish({ error = "no chunk near the origin has enough grass" })
  end
  local low, high = chunk_at((number + 2) % 5 - 2, (math.floor(number / 5) + 2) % 5 - 2)
  local function measure()
    local grass, snow = "default:dirt_with_grass", "default:dirt_with_snow"
    local _, counts = minetest.find_nodes_in_area(low, high, { grass, snow })
    if (counts[grass] or 0) < 1000 or (counts[snow] or 0) > 0 then
      return try_chunk(number + 1)
    end
    local source, target = minetest.get_content_id(grass), minetest.get_content_id(snow)
    local visits = {}
    for index = 1 - WARM_UP, VISITS do
      local result = visit(low, high, source, target)
      source, target = target, source
      if index > 0 then
        visits[index] = result
      end
    end
    finish({ corner = { low.x, low.y, low.z }, grass = counts[grass], visits = visits })
  end
  minetest.emerge_area(low, high, function(_, _, blocks_left)
    if blocks_left == 0 then
      minetest.after(0, measure)
    end
  end)
end

minetest.after(0, try_chunk, 0)
