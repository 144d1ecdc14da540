-- What the mod does in each step of the server, within its time.

local mod = ...
local engine, saves, tracking, visits = mod.engine, mod.saves, mod.tracking, mod.visits

-- `on_start` are called in the first step. While one of `busy_checks` returns true, there is work to do.
-- `times` are the milliseconds of the last steps that worked on the map.
local step = { on_start = {}, busy_checks = {}, times = {} }

local TIMES_KEPT = 100
local STATE = "state"

local clock = nil
local has_news, has_backlog = true, false
local cells_changed_in_lua, next_time = 0, 1

step.stop, step.is_running = engine.stop, engine.is_running

-- Something has been asked that the engine takes in with its next tick.
function step.note_call()
	has_news = true
end

function step.count_cells(count)
	cells_changed_in_lua = cells_changed_in_lua + count
end

function step.note_time(microseconds)
	step.times[next_time] = microseconds / 1000
	next_time = next_time % TIMES_KEPT + 1
end

function step.free(manip)
	if visits then visits.free(manip) end
end

function step.stats()
	local stats = engine.stats() or { queue_length = 0, chunks_visited = 0 }
	stats.running = engine.is_running() == true
	stats.cells_changed = (visits and visits.cells_changed or 0) + cells_changed_in_lua
	stats.tracked_chunks = tracking.count
	stats.direct_access = visits and visits.is_direct()
	local is_busy = has_news or has_backlog or engine.is_busy()
	for _, check in ipairs(step.busy_checks) do is_busy = is_busy or check() end
	stats.busy = stats.running and is_busy == true
	return stats
end

local function start()
	local state = core.decode_base64(mod.storage:get_string(STATE)) or ""
	if state ~= "" and not pcall(engine.import_state, state) then
		mod.report.warning("cannot read when each worker was enabled, so visits missed before now are not caught up")
	end
	mod.rules.start()
	for _, listener in ipairs(step.on_start) do listener() end
	clock = 0
end

-- An error here is of one visit, such as a pattern whose target the game lacks.
local function tick()
	local is_done, problem = pcall(engine.tick, math.floor(clock * 1000))
	if not is_done then mod.report.problem(problem) end
end

local function take_news()
	has_news = false
	local state = engine.export_state()
	if state then mod.storage:set_string(STATE, core.encode_base64(state)) end
	if mod.rules.have_changed then
		mod.rules.have_changed = false
		for _, doubt in ipairs(engine.doubts() or {}) do mod.report.warning(doubt) end
	end
end

-- Does one short thing, and returns whether there was any. Edits are written before more is read, so
-- that they are fresh.
local function work()
	if visits.is_reading() then return visits.read_some() end
	if not saves.has_room() then return false end
	local has_written, must_wait = visits.write_some()
	return has_written or not must_wait and visits.read_some()
end

local function run(dtime, began, deadline)
	if not clock then start() end
	-- Luanti tells only whole seconds.
	local seconds = core.get_gametime()
	clock = math.max(clock, seconds, math.min(clock + dtime, seconds + 0.999))
	tracking.follow_players(dtime)
	tick()
	if has_news then take_news() end
	repeat
		has_backlog = tracking.take_change()
	until not has_backlog or core.get_us_time() >= deadline
	-- A chunk is read only when it has its labels.
	if has_backlog or not engine.is_running() or not work() then return end
	while core.get_us_time() < deadline and engine.is_running() and work() do end
	if visits.has_handed_over then
		-- The workers start on that now, and not a step later.
		visits.has_handed_over = false
		tick()
	end
	step.note_time(core.get_us_time() - began)
end

core.register_globalstep(function(dtime)
	local began = core.get_us_time()
	local budget = mod.settings.step_budget_ms * 1000
	saves.step(dtime, began + budget / 2)
	if not engine.is_running() then return end
	local is_done, problem = pcall(run, dtime, began, began + budget)
	if not is_done then engine.stop("an error in a step: " .. tostring(problem)) end
end)

if core.register_on_mapblocks_changed then
	core.register_on_mapblocks_changed(engine.changed)
else
	-- An older Luanti reports only what players do, which is enough to wake workers there.
	local function changed(pos)
		local block = vector.floor(vector.divide(pos, 16))
		engine.changed({ [core.hash_node_position(block)] = true })
	end
	core.register_on_placenode(changed)
	core.register_on_dignode(changed)
end

return step
