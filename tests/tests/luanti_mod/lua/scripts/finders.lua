local ms = mapchunk_shepherd
kit.generate(vector.new(-592, -32, -592), vector.new(-193, 47, -193))

local result = { wrong = 0, with_biome = 0, without_biome = 0, with_trees = 0, without_trees = 0 }
local function count(key)
	result[key] = result[key] + 1
end

for hash, has_biome in pairs(finding.biomes) do
	local store = ms.label_store.new(hash)
	local function has(tag) return store:contains_labels(tag) end
	count(has_biome and "with_biome" or "without_biome")
	count(has("trees") and "with_trees" or "without_trees")
	if has("forest") ~= has_biome or has("ms_forest") ~= has_biome
		or core.register_mapgen_script and has("mapgen_forest") ~= has_biome then
		count("wrong")
	end
end
for hash in pairs(finding.trees) do
	if not ms.label_store.new(hash):contains_labels("trees", "ms_trees") then count("wrong") end
end
return result
