mapchunk_shepherd.create_biome_finder({ biome_list = { "deciduous_forest" }, add_labels = { "mapgen_forest" } })
