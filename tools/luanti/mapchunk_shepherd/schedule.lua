-- Gives voxherd the workers that compile, and runs the others on one due chunk in each step.

local ms, own = ...
local host = own.voxherd

-- So that no worker takes the place of one from a rule file.
local PREFIX = "shepherd:"
-- The time in a step for looking at chunks that turn out not to be due.
local SEARCH_MICROSECONDS = 300

local compiled, refused, in_lua = {}, {}, {}
local queue, is_queued, last_visits = { first = 1, last = 0 }, {}, {}
local clock, next_scan, last_visit = 0, 0, 0

local function enqueue(hash)
	if #in_lua == 0 or is_queued[hash] then return end
	is_queued[hash] = true
	queue.last = queue.last + 1
	queue[queue.last] = hash
end

local function dequeue()
	local hash = queue[queue.first]
	if hash then
		queue[queue.first], is_queued[hash] = nil, nil
		queue.first = queue.first + 1
	end
	return hash
end

local function compile(worker)
	local name = tostring(worker.name)
	local is_written, text = pcall(own.compile, worker, PREFIX .. name)
	if not is_written or not text or refused[name] == text then return nil end
	if compiled[name] and compiled[name].text == text then return text end
	local is_added, problem = pcall(host.rules.add, text)
	if is_added then return text end
	refused[name] = text
	host.report.warning(("the worker %q runs in Lua, which is slower: %s"):format(name, problem))
end

-- A mod may change a worker's fields at any time, so this is done before each scan.
local function sort_workers()
	local now_compiled = {}
	in_lua = {}
	for _, worker in ipairs(ms.workers) do
		local text = compile(worker)
		if text then
			now_compiled[tostring(worker.name)] = { text = text, worker = worker }
		else
			in_lua[#in_lua + 1] = worker
		end
	end
	for name in pairs(compiled) do
		if not now_compiled[name] then host.rules.unregister(PREFIX .. name) end
	end
	compiled = now_compiled
end

local function scan()
	if ms.workers_changed then last_visits = {} end
	ms.workers_changed = false
	next_scan = clock + host.settings.interval
	sort_workers()
	if #in_lua == 0 then return end
	for hash in pairs(last_visits) do
		if not host.tracking.chunks[hash] then last_visits[hash] = nil end
	end
	for hash in pairs(host.tracking.chunks) do enqueue(hash) end
end

local function run_afterworker(worker, hash)
	local is_done, problem = pcall(worker.run_afterworker, worker, hash)
	if not is_done then host.report.problem("an afterworker failed: " .. tostring(problem)) end
end

local function is_due(worker, store)
	if not (store:contains_labels(worker.needed_labels) and store:has_one_of(worker.has_one_of)) then
		return false
	end
	return not (worker.work_every and store:filter_labels(worker.rework_labels))
		or store:oldest_label(worker.rework_labels):elapsed_time() > worker.work_every
end

-- Returns whether any worker was due.
local function visit(hash)
	-- It has arrived just before a scan.
	if last_visits[hash] and clock - last_visits[hash] < host.settings.interval / 2 then return false end
	local x, y, z = host.tracking.find_loaded(hash)
	if not x then return false end
	local store, due = ms.label_store.new(hash), {}
	for _, worker in ipairs(in_lua) do
		if is_due(worker, store) then due[#due + 1] = worker end
	end
	if #due == 0 then return false end
	if host.generating.is_near(ms.mapchunk_min_max(hash)) then
		enqueue(hash)
		return true
	end
	last_visits[hash], last_visit = clock, clock
	local began = core.get_us_time()
	if own.visit(hash, due, vector.new(x, y, z)) then
		for _, worker in ipairs(due) do run_afterworker(worker, hash) end
	end
	host.step.note_time(core.get_us_time() - began)
	return true
end

core.register_globalstep(function(dtime)
	if not host.step.is_running() then return end
	clock = clock + dtime
	if ms.workers_changed or clock >= next_scan then scan() end
	local deadline = core.get_us_time() + SEARCH_MICROSECONDS
	-- voxherd's own workers come first, and could take all the room for ever.
	local has_turn = host.saves.has_room() or clock - last_visit > host.settings.save_interval
	while has_turn and queue[queue.first] do
		if visit(dequeue()) or core.get_us_time() >= deadline then break end
	end
end)

table.insert(host.tracking.on_arrival, enqueue)

table.insert(host.labels.on_visit, function(hash, name)
	local entry = name:sub(1, #PREFIX) == PREFIX and compiled[name:sub(#PREFIX + 1)]
	if entry then run_afterworker(entry.worker, hash) end
end)

table.insert(host.step.busy_checks, function()
	return ms.workers_changed or queue[queue.first] ~= nil
end)

function ms.get_work_queue_size()
	return voxherd.stats().queue_length + queue.last - queue.first + 1
end

-- These are of the last 100 steps that worked on the map, in milliseconds.
local function sorted_times()
	local times = table.copy(host.step.times)
	table.sort(times)
	return times
end

function ms.get_min_working_time()
	return sorted_times()[1] or math.huge
end

function ms.get_max_working_time()
	return table.remove(sorted_times()) or 0
end

function ms.get_median_working_time()
	local times = sorted_times()
	return math.ceil(times[math.ceil(#times / 2)] or 0)
end

function ms.get_average_working_time()
	local sum = 0
	for _, time in ipairs(host.step.times) do sum = sum + time end
	return math.ceil(sum / math.max(#host.step.times, 1))
end
