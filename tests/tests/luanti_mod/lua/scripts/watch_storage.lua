-- Notes when the mod first hands a label to Luanti. All mods' storages share their methods.

local methods, labelled_at = getmetatable(kit.storage), nil
local set_string = methods.set_string
methods.set_string = function(storage, key, text)
	if text:find("done") then labelled_at = labelled_at or kit.clock end
	return set_string(storage, key, text)
end

core.load_area(kit.MIN, kit.HOME_MAX)
local stone = kit.count(kit.MIN, kit.HOME_MAX, "t:stone")
local changed, changed_at = 0, nil
voxherd.pin(kit.HOME, kit.HOME)
kit.wait_until(function()
	if voxherd.stats().cells_changed > changed then changed, changed_at = voxherd.stats().cells_changed, kit.clock end
	return labelled_at
end)
return { seconds_from_cells_to_label = kit.clock - changed_at, stone_in_chunk = stone }
