-- The mod's settings, which settingtypes.txt explains. A bad one is reported, and has its default.

local mod = ...

local function refuse(name, text, allowed, default)
	mod.report.problem(("the setting %s is %q, and must be %s; using %s")
		:format(name, text, allowed, tostring(default)))
	return default
end

local function number(name, default, min, max)
	local text = core.settings:get(name)
	if text == nil then return default end
	local value = tonumber(text)
	if value and value >= min and value <= max then return value end
	return refuse(name, text, ("a number from %s to %s"):format(min, max), default)
end

local SWITCHES = {
	["true"] = true, yes = true, y = true, on = true, ["1"] = true,
	["false"] = false, no = false, n = false, off = false, ["0"] = false,
}

local function switch(name, default)
	local text = core.settings:get(name)
	if text == nil then return default end
	local value = SWITCHES[text:lower()]
	if value ~= nil then return value end
	return refuse(name, text, "true or false", default)
end

return {
	seasons = switch("voxherd.seasons", false),
	season_days = math.floor(number("voxherd.season_days", 7, 1, 100000)),
	range = number("voxherd.range", 192, 0, 1000),
	interval = number("voxherd.interval", 10, 0.01, 100000),
	step_budget_ms = number("voxherd.step_budget_ms", 1.25, 0.01, 100000),
	blocks_per_save = number("voxherd.blocks_per_save", 400, 1, 100000000),
	ask_is_protected = switch("voxherd.ask_is_protected", false),
	direct_access = switch("voxherd.direct_access", true),
	save_interval = tonumber(core.settings:get("server_map_save_interval")) or 5.3,
}
