-- Runs the seasons pack on a calendar of the game's days.

local mod = ...

local SEASONS = { "spring", "summer", "autumn", "winter" }
local WEATHER = { spring = "drizzle", summer = "clear", autumn = "clear", winter = "storm" }
-- Luanti removes the pack's puddles as soon as it notices them.
local PUDDLE_WORKERS = { "rain", "run-off", "soak" }
-- The day on which a spring began.
local FIRST_DAY = "first_day"

local days = mod.settings.season_days
local is_in_use, current = false, nil
local first_day = tonumber(mod.storage:get_string(FIRST_DAY))

local function begin_year(day)
	first_day = day
	mod.storage:set_string(FIRST_DAY, tostring(day))
end

-- The season, and the days that are left of it.
local function today()
	if not first_day then begin_year(core.get_day_count()) end
	local day = (core.get_day_count() - first_day) % (#SEASONS * days)
	return SEASONS[math.floor(day / days) + 1], days - day % days
end

local function follow_calendar()
	local season = is_in_use and today()
	if season and season ~= current then
		current = season
		mod.rules.set_param("season", season)
		mod.rules.set_param("weather", WEATHER[season])
	end
end

core.register_chatcommand("season", {
	description = "Shows the season. With the server privilege, changes it.",
	params = "[spring | summer | autumn | winter]",
	func = function(name, line)
		if not mod.settings.seasons then
			return false, "Seasons are off. Set voxherd.seasons = true, then restart the server."
		elseif not (is_in_use and mod.engine.is_running()) then
			return false, mod.report.plain("Seasons are not running: " .. (mod.why_stopped or "the server's log says why."))
		end
		local wanted = line:trim():lower()
		if wanted ~= "" then
			if not core.check_player_privs(name, "server") then
				return false, "You need the server privilege to change the season."
			end
			local number = table.indexof(SEASONS, wanted)
			if number < 1 then return false, "The seasons are " .. table.concat(SEASONS, ", ") .. "." end
			begin_year(core.get_day_count() - (number - 1) * days)
			follow_calendar()
		end
		local season, left = today()
		return true, ("It is %s. Days until the next season: %d."):format(season, left)
	end,
})

if mod.settings.seasons then
	mod.rules.add_file("the seasons pack, which is for Minetest Game,", mod.folder .. "seasons.toml", function()
		is_in_use = true
		for _, worker in ipairs(PUDDLE_WORKERS) do mod.rules.unregister(worker) end
	end)
	-- Before the first tick, or the pack's own winter would have a turn.
	table.insert(mod.step.on_start, follow_calendar)
	core.register_globalstep(follow_calendar)
end
