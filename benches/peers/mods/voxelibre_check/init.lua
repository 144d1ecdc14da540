-- Loads the mapblocks of corners.json, writes what they and the game hold to result.json, and stops the server.
-- luacheck: read globals mcl_vars mcl_worlds

local world = minetest.get_worldpath()
local file = assert(io.open(world .. "/corners.json"))
local corners = minetest.parse_json(file:read("*a"))
file:close()

-- The mapchunks beside the land are loaded too, so that the generator has its chance to do harm.
local MARGIN = 80
local result = { nodes = {}, titles = {}, land = {} }

local function describe_game()
  result.server, result.game = minetest.get_version().string, mcl_vars.game_version_str
  for name in pairs(minetest.registered_nodes) do
    table.insert(result.nodes, name)
  end
  for name, def in pairs(minetest.registered_items) do
    table.insert(result.titles, name:match("[^:]*$"))
    local description = minetest.get_translated_string("en", def.description or "")
    table.insert(result.titles, minetest.strip_colors(description):match("[^\n]*"))
  end
end

local function describe_block(low)
  local nodes, in_void = {}, false
  local cells = VoxelArea:new({ MinEdge = low, MaxEdge = vector.add(low, 15) })
  for index = 1, cells:getVolume() do
    local pos = cells:position(index)
    local name = minetest.get_node(pos).name
    if name ~= "air" then
      nodes[name] = (nodes[name] or 0) + 1
      in_void = in_void or mcl_worlds.is_in_void(pos)
    end
  end
  return { nodes = nodes, in_void = in_void, dimension = mcl_worlds.pos_to_dimension(low) }
end

local function visit(index)
  if not corners[index] then
    describe_game()
    assert(minetest.safe_file_write(world .. "/result.json", minetest.write_json(result)))
    minetest.request_shutdown()
    return
  end
  local low = vector.new(unpack(corners[index]))
  minetest.emerge_area(vector.subtract(low, MARGIN), vector.add(low, MARGIN), function(_, _, blocks_left)
    if blocks_left == 0 then
      result.land[index] = describe_block(low)
      minetest.after(0, visit, index + 1)
    end
  end)
end

minetest.after(0, visit, 1)
