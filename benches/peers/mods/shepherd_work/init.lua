-- Times workers on 25 loaded surface chunks. It knows only Mapchunk Shepherd's interface, and runs on
-- either mod of that name.

local CHUNKS = 25
-- With the script's seed, two thirds of this are dry land.
local MIN, MAX = vector.new(-592, -32, -592), vector.new(-193, 47, -193)
local SKY = MAX:offset(0, 80, 0)

if core.settings:get_bool("peers_generate") then
	return core.after(0, core.emerge_area, MIN, SKY, function(_, _, left)
		if left > 0 then return end
		core.after(0, function()
			core.fix_light(MIN, SKY)
			core.request_shutdown()
		end)
	end)
end

local ms = mapchunk_shepherd
local ours = rawget(_G, "voxherd")
local result = { chunk_ms = {}, digests = {}, step_ms = {} }

ms.tag.register("surface")

-- The microseconds in the callbacks of the mod under test, since they were last taken.
local spent = 0

local function time_callbacks(callbacks)
	for i, callback in ipairs(callbacks or {}) do
		local origin = core.callback_origins[callback]
		-- Shepherd registers its own when no mod is loading.
		if origin.mod == "voxherd" or origin.mod == "mapchunk_shepherd" or origin.mod == "??" then
			callbacks[i] = function(...)
				local began = core.get_us_time()
				callback(...)
				spent = spent + core.get_us_time() - began
			end
			core.callback_origins[callbacks[i]] = origin
		end
	end
end

local function next_step_ms()
	spent = 0
	coroutine.yield()
	return spent / 1000
end

-- Returns the milliseconds of the average step meanwhile.
local function sleep(seconds)
	local ends, total, steps = core.get_us_time() + seconds * 1e6, 0, 0
	while core.get_us_time() < ends do
		total, steps = total + next_step_ms(), steps + 1
	end
	return total / steps
end

local function each_chunk(action)
	for x = MIN.x, MAX.x, 80 do
		for z = MIN.z, MAX.z, 80 do action(vector.new(x, MIN.y, z)) end
	end
end

-- Of the cells inside each chunk: at its border we differ on purpose.
local function digest()
	local sum = 0
	local numbers = setmetatable({}, { __index = function(numbers, id)
		numbers[id] = tonumber(core.sha1(core.get_name_from_content_id(id)):sub(1, 6), 16)
		return numbers[id]
	end })
	local nodes = {}
	each_chunk(function(min)
		VoxelManip(min, min:add(79)):get_data(nodes)
		for z = 1, 78 do
			for y = 1, 78 do
				for x = 1, 78 do sum = (sum * 31 + numbers[nodes[(z * 80 + y) * 80 + x + 1]]) % 1000000007 end
			end
		end
	end)
	collectgarbage()
	return sum
end

local visits = 0

local function register(name, fun, chance, work_every)
	local worker = ms.worker.new({
		name = name,
		fun = fun,
		chance = chance,
		work_every = work_every,
		needed_labels = { "surface" },
		afterworker = function() visits = visits + 1 end,
	})
	worker:register()
	return worker
end

local function is_busy()
	return ours and ours.stats().busy or ms.get_work_queue_size() > 0
end

-- The milliseconds for each chunk, over all steps in which there was work to do.
local function time_round()
	local total, goal = 0, visits + CHUNKS
	while visits < goal do
		local was_busy, before = is_busy(), visits
		local step = next_step_ms()
		if was_busy or is_busy() or visits > before then
			total = total + step
			table.insert(result.step_ms, step)
		end
	end
	return total / CHUNKS
end

-- Makes the next round a first visit: voxherd remembers the nodes of a mapblock until it is written.
local function touch_all()
	each_chunk(function(min) VoxelManip(min, min:add(79)):write_to_map(false) end)
	collectgarbage()
	sleep(6)
end

local function round(name, fun, chance)
	if name:find("replacer") or name:find("snow") then touch_all() end
	-- A round can outlast the interval, and no chunk is to come twice in it.
	local worker = register(name, fun, chance, name ~= "nothing" and 1000 or nil)
	result.chunk_ms[name] = time_round()
	if name == "nothing" then result.chunk_ms.nothing_again = time_round() end
	worker:unregister()
	if not chance then result.digests[name] = digest() end
end

-- Three rounds with their saving and sending, less what the server takes when it is idle.
local function whole_server(fun)
	local function clocks() return os.clock(), core.get_us_time() / 1e6 end
	local cpu_before, wall_before = clocks()
	result.idle_step_ms = sleep(20)
	local cpu_began, wall_began = clocks()
	local idle_rate = (cpu_began - cpu_before) / (wall_began - wall_before)
	local worker = register("whole_server", fun, 0.02)
	for _ = 1, 3 do time_round() end
	worker:unregister()
	sleep(6)
	local cpu, wall = clocks()
	result.chunk_ms.whole_server = (cpu - cpu_began - idle_rate * (wall - wall_began)) * 1000 / (3 * CHUNKS)
end

local TURF = { "default:dirt_with_grass", "default:dirt_with_coniferous_litter", "default:dry_dirt_with_dry_grass" }

local function replacer(sources, target)
	local targets = {}
	for _, source in ipairs(sources) do targets[source] = target end
	return ms.create_simple_replacer({ find_replace_pairs = targets })
end

local function finish()
	result.direct_access = ours and ours.stats().direct_access
	core.safe_file_write(core.get_worldpath() .. "/result.json", core.write_json(result))
	core.request_shutdown()
end

local function measure()
	sleep(0.5)
	time_callbacks(core.registered_globalsteps)
	time_callbacks(core.registered_on_mapblocks_changed)
	core.load_area(MIN:subtract(16), SKY:add(16))
	each_chunk(function(min) ms.labels_to_position(min, { "surface" }, {}) end)
	core.safe_file_write(core.get_worldpath() .. "/ready", "")
	for _ = 1, 60 do
		if #core.get_connected_players() == 0 then sleep(1) end
	end
	assert(#core.get_connected_players() == 1, "the client did not join")
	-- The client takes in the land around it.
	sleep(10)

	local is_direct = core.settings:get("voxherd.direct_access") ~= "false"
	if is_direct then
		round("nothing", replacer({ "default:goldblock" }, "default:stone"))
		whole_server(replacer(TURF, "default:permafrost"))
	end
	-- What chance has changed, the next round changes too, so both mods end with the same cells.
	round("sparse_replacer", replacer(TURF, "default:permafrost"), 0.02)
	round("surface_replacer", replacer({ "default:permafrost", unpack(TURF) }, "default:dirt_with_snow"))
	if not is_direct then return finish() end
	local snow = ms.create_light_aware_top_placer({
		to_find = { "default:dirt_with_snow" }, find_replace_pairs = { air = "default:snow" }, higher_than = 14,
	})
	round("sparse_snow", snow, 0.02)
	round("full_snow", snow)
	round("neighbours", ms.create_neighbor_aware_replacer({
		neighbors = { "default:water_source" }, find_replace_pairs = { ["default:dirt_with_snow"] = "default:clay" },
	}))
	round("param2", ms.create_param2_aware_replacer({
		lower_than = 1, find_replace_pairs = { ["default:tree"] = "default:wood" },
	}))
	round("light", ms.create_light_aware_replacer({
		higher_than = 14, find_replace_pairs = { ["default:water_source"] = "default:ice" },
	}))
	finish()
end

local script = coroutine.create(measure)
core.register_globalstep(function()
	if coroutine.status(script) == "suspended" then assert(coroutine.resume(script)) end
end)
