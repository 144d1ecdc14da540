local near, far = vector.new(8, 40, 8), vector.new(1048, 200, 8)

-- Turf under the open sky. Returns a function that counts the snow on it.
local function lawn(centre)
	kit.generate(centre, centre:offset(0, 80, 0))
	local min, max = centre:offset(-15, 0, -15), centre:offset(15, 0, 15)
	kit.fill(min:offset(0, 1, 0), max:offset(0, 7, 0), "air")
	kit.fill(min, max, "default:dirt_with_grass")
	return function() return kit.count(min, max:offset(0, 1, 0), "default:snow") end
end

local snow_near, snow_far = lawn(near), lawn(far)
local result = { at_first = kit.command("season"), for_a_guest = kit.command("season", "winter", "guest") }
kit.answer("ready")

kit.wait_until(function() return core.get_player_by_name("admin") end)
core.get_player_by_name("admin"):set_pos(near:offset(0, 2, 0))
result.labels = kit.command("chunk_labels", "", "admin")
result.for_the_admin = kit.command("season", " Winter ", "admin")
kit.wait_until(function() return snow_near() > 20 end)
result.snow_far_away = snow_far()

-- Setting an earlier time of day begins a new day.
for _ = 1, 7 do
	core.set_timeofday(0.6)
	core.set_timeofday(0.5)
end
kit.sleep(0.5)
result.after_a_week = kit.command("season")
local snow = snow_near()
kit.wait_until(function() return snow_near() < snow end)
return result
