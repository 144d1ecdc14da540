std = "luajit"
max_line_length = 120
read_globals = {
	"core", "minetest", "vector", "VoxelManip", "VoxelArea", "ItemStack", "areas", "voxherd", "mapchunk_shepherd",
	string = { fields = { "split", "trim" } },
	table = { fields = { "copy", "indexof" } },
}
files["tools/luanti/voxherd/init.lua"] = { globals = { "voxherd" } }
files["tools/luanti/mapchunk_shepherd"] = { globals = { "mapchunk_shepherd" } }
files["tests/tests/luanti_mod"] = { globals = { "kit", "areas", "finding" }, read_globals = { "PcgRandom" } }
files["benches/peers/mods/shepherd_work"] = { globals = { "core.callback_origins" } }
-- `while do_one_thing() do end`
ignore = { "542" }
