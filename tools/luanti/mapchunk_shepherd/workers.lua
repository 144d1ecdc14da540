-- Worker objects, and the list of those that are registered.

local ms, own = ...

ms.workers, ms.workers_by_name, ms.workers_changed = {}, {}, true

local Worker = {}
Worker.__index = Worker
ms.worker = Worker

local FIELDS = { "name", "fun", "work_every", "chance", "catch_up", "catch_up_function", "afterworker" }

function Worker.new(args)
	if type(args.fun) ~= "function" then
		own.voxherd.report.problem(("cannot create the worker %q: its `fun` is not a function"):format(tostring(args.name)))
		return nil
	end
	local worker = setmetatable({}, Worker)
	for _, key in ipairs(FIELDS) do worker[key] = args[key] end
	for _, key in ipairs({ "needed_labels", "has_one_of", "rework_labels" }) do
		worker[key] = table.copy(args[key] or {})
	end
	return worker
end

-- A worker of the same name stays.
function Worker:register()
	ms.workers_changed = true
	if ms.workers_by_name[self.name] then return end
	ms.workers_by_name[self.name] = self
	table.insert(ms.workers, self)
end

function ms.remove_worker(name)
	local index = table.indexof(ms.workers, ms.workers_by_name[name])
	if index < 1 then return end
	table.remove(ms.workers, index)
	ms.workers_by_name[name] = nil
	ms.workers_changed = true
end

function Worker:unregister()
	ms.remove_worker(self.name)
end

function ms.get_workers()
	return ms.workers
end

-- The chance times the periods that have passed since the oldest of its `rework_labels`.
function Worker:basic_catch_up(hash, chance)
	local store = ms.label_store.new(hash)
	if not (chance and self.work_every and store:filter_labels(self.rework_labels)) then return chance end
	return chance * math.max(1, store:oldest_label(self.rework_labels):elapsed_time() / self.work_every)
end

function Worker:run_catch_up(hash, chance)
	if self.catch_up_function then return self.catch_up_function(hash, chance) end
	return self:basic_catch_up(hash, chance)
end

function Worker:run(min, max, data)
	local chance = self.chance
	if self.catch_up then chance = self:run_catch_up(ms.mapchunk_hash(min), chance) end
	return self.fun(min, max, data, chance)
end

function Worker:run_afterworker(hash)
	if self.afterworker then self.afterworker(hash) end
end
