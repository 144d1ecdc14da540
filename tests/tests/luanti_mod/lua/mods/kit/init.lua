-- Runs the world's script.lua as a coroutine, so that it can wait for the server's steps.

kit = { clock = 0, storage = core.get_mod_storage() }

kit.MIN, kit.MAX = vector.new(-32, -32, -32), vector.new(127, 127, 47)
kit.HOME = vector.zero()
kit.HOME_MAX = vector.new(47, 47, 47)

local PATIENCE_SECONDS = 200
local script

function kit.run(answer)
	local body = assert(loadfile(core.get_worldpath() .. "/script.lua"))
	kit.answer = answer
	script = coroutine.create(function() answer(body()) end)
end

core.register_globalstep(function(dtime)
	kit.clock = kit.clock + dtime
	if script and coroutine.status(script) == "suspended" then
		local is_fine, problem = coroutine.resume(script)
		if not is_fine then error(debug.traceback(script, problem)) end
	end
end)

function kit.wait_until(condition)
	local deadline = kit.clock + PATIENCE_SECONDS
	while not condition() do
		assert(kit.clock < deadline, "waited in vain")
		coroutine.yield()
	end
end

function kit.sleep(seconds)
	local ends = kit.clock + seconds
	kit.wait_until(function() return kit.clock > ends end)
end

function kit.wait_for_work()
	kit.wait_until(function() return not voxherd.stats().busy end)
end

function kit.generate(min, max)
	local is_done = false
	core.emerge_area(min, max, function(_, _, left) is_done = left == 0 end)
	kit.wait_until(function() return is_done end)
end

-- Loads the chunks of a box, and waits for the workers there.
function kit.work(min, max)
	core.load_area(min, max)
	voxherd.pin(min, max)
	kit.wait_for_work()
end

function kit.count(min, max, node)
	return #core.find_nodes_in_area(min, max, node)
end

function kit.fill(min, max, node)
	for x = min.x, max.x do
		for y = min.y, max.y do
			for z = min.z, max.z do core.set_node(vector.new(x, y, z), { name = node }) end
		end
	end
end

-- The tags of the chunk at a position, as one text.
function kit.labels(pos)
	local host, tags = voxherd.internal, {}
	for tag in pairs(host.labels.get(host.land.key(host.land.chunk_at(pos))) or {}) do tags[#tags + 1] = tag end
	table.sort(tags)
	return table.concat(tags, " ")
end

function kit.command(name, line, player)
	return (select(2, core.registered_chatcommands[name].func(player or "", line or "")))
end

-- `keys` are further lines of the worker.
function kit.replacer(source, target, keys)
	return ("[[worker]]\nname = '%s'\nreplace = { '%s' = '%s' }\n%s"):format(source, source, target, keys or "")
end

-- The cells of the hills whose light `fix_light` changes.
function kit.wrong_light()
	local ours = VoxelManip(kit.MIN, kit.MAX):get_light_data()
	core.fix_light(kit.MIN, kit.MAX)
	local manip = VoxelManip(kit.MIN, kit.MAX)
	local right, nodes = manip:get_light_data(), manip:get_data()
	local count = 0
	for index = 1, #nodes do
		if ours[index] ~= right[index]
			and core.registered_nodes[core.get_name_from_content_id(nodes[index])].paramtype == "light" then
			count = count + 1
		end
	end
	return count
end
