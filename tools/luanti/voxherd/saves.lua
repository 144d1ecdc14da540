-- Keeps step with Luanti's saving.
--
-- Luanti saves all changed mapblocks in one step, and mod storage on a timer of its own. Once a whole
-- save interval has passed since a change, the map has been saved with it.

local mod = ...
local saves = {}

-- Workers pause while this many values wait.
local MAX_VALUES = 20000

local clock = 0
local is_closed = false

local function new_queue()
	return { first = 1, last = 0 }
end

local function push(queue, item)
	-- The margin covers that Luanti adds its steps up less exactly.
	item.saved_at = clock + mod.settings.save_interval * 1.001
	queue.last = queue.last + 1
	queue[queue.last] = item
end

local function pop_before(queue, time)
	local item = queue[queue.first]
	if not item or item.saved_at >= time then return nil end
	queue[queue.first] = nil
	queue.first = queue.first + 1
	return item
end

local changes, unsaved_blocks = new_queue(), 0
-- For each storage and key, the newest of the values that wait.
local values, newest = new_queue(), {}

function saves.has_room()
	return unsaved_blocks < mod.settings.blocks_per_save and values.last - values.first < MAX_VALUES
end

function saves.count_blocks(count)
	unsaved_blocks = unsaved_blocks + count
	push(changes, { count = count })
end

-- A value of mod storage, as it will be.
function saves.get(storage, key)
	local waiting = newest[storage] and newest[storage][key]
	return waiting and waiting.text or storage:get_string(key)
end

-- Sets a value of mod storage, once the map has been saved as it is now.
function saves.set(storage, key, text)
	if is_closed then return storage:set_string(key, text) end
	newest[storage] = newest[storage] or {}
	local older = newest[storage][key]
	if older and older.clock == clock then
		older.text = text
		return
	end
	newest[storage][key] = { storage = storage, key = key, text = text, clock = clock, older = older }
	push(values, newest[storage][key])
end

-- Passes a stored value through `change` at once, and each that waits to replace it.
function saves.change_now(storage, key, change)
	storage:set_string(key, change(storage:get_string(key)))
	local value = newest[storage] and newest[storage][key]
	while value do
		value.text = change(value.text)
		value = value.older
	end
end

local function store_next(time)
	local value = pop_before(values, time)
	if not value then return false end
	value.storage:set_string(value.key, value.text)
	value.older = nil
	if newest[value.storage][value.key] == value then newest[value.storage][value.key] = nil end
	return true
end

-- Stores all that waits.
function saves.flush()
	while store_next(math.huge) do end
end

function saves.step(dtime, deadline)
	-- Luanti last decided whether to save at the end of the step before.
	local settled = clock
	clock = clock + dtime
	local change = pop_before(changes, settled)
	while change do
		unsaved_blocks = unsaved_blocks - change.count
		change = pop_before(changes, settled)
	end
	while store_next(settled) and core.get_us_time() < deadline do end
end

core.register_on_shutdown(function()
	saves.flush()
	is_closed = true
end)

return saves
