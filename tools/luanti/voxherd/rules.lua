-- Rule files and parameters.
--
-- Targets and groups can be checked only when all mods have registered their nodes. So what is added
-- while the mods load is checked as far as it can be, and waits.

local mod = ...
local engine = mod.engine
local rules = {}

local WORLD_FILE = "voxherd.toml"

local are_mods_loaded, has_started = false, false
local waiting = {}

local function attempt(origin, action)
	local is_done, problem = pcall(action)
	if not is_done then mod.report.problem(("%s is not used: %s"):format(origin, problem)) end
end

-- Gives the engine the game's nodes, and all that has waited for them.
function rules.start()
	engine.take_game_nodes()
	if has_started then return end
	has_started = true
	for _, item in ipairs(waiting) do attempt(item.origin, item.action) end
end

-- Does `action` now if it can. If it must wait, its error goes to the log, as that of `origin`.
local function when_started(origin, action)
	mod.step.note_call()
	if not are_mods_loaded then
		waiting[#waiting + 1] = { origin = origin, action = action }
		return
	end
	if not has_started then rules.start() end
	action()
end

local function add(origin, source, is_path, after)
	local outline = engine.check_rules(source, is_path)
	if not outline then return end
	for _, finder in ipairs(outline.finders) do mod.finders.announce(finder) end
	when_started(origin, function()
		engine.add_rules(source, is_path)
		for _, tag in ipairs(outline.tags) do mod.labels.tags[tag] = true end
		for _, finder in ipairs(outline.finders) do mod.finders.add(finder) end
		rules.have_changed = true
		if after then after() end
	end)
end

-- Runs `action` for another mod, whose own line an error then names.
local function for_caller(action, ...)
	local origin = ("a call of the mod %s"):format(core.get_current_modname() or "?")
	local is_done, problem = pcall(action, origin, ...)
	if not is_done then error("voxherd: " .. mod.report.plain(problem), 3) end
end

function rules.add(text)
	for_caller(add, text, false)
end

function rules.set_param(name, value)
	if type(value) == "number" or type(value) == "boolean" then value = tostring(value) end
	for_caller(when_started, function() engine.set_param(name, value) end)
end

function rules.unregister(worker)
	for_caller(when_started, function() engine.unregister(worker) end)
end

-- `after` is called once the file is in use.
function rules.add_file(origin, path, after)
	attempt(origin, function() add(origin, path, true, after) end)
end

function rules.add_world_file()
	for _, name in ipairs(core.get_dir_list(core.get_worldpath(), false)) do
		if name == WORLD_FILE then
			rules.add_file(WORLD_FILE, core.get_worldpath() .. "/" .. name)
		elseif name:lower():sub(1, #WORLD_FILE) == WORLD_FILE and name:lower():find("%.t[xo][tm]l?$") then
			mod.report.warning(("%s is not read; a rule file must be named exactly %s"):format(name, WORLD_FILE))
		end
	end
end

core.register_on_mods_loaded(function()
	are_mods_loaded = true
end)

return rules
