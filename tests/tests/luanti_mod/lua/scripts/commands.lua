local TAG = '%s"]]'
mapchunk_shepherd.tag.register(TAG)

local result = { need_server = {} }
for _, name in ipairs({
	"chunk_label_add", "chunk_label_remove", "chunk_labels", "registered_labels", "shepherd_status",
}) do
	if core.registered_chatcommands[name].privs.server then table.insert(result.need_server, name) end
end
result.added = kit.command("chunk_label_add", TAG .. " MF8wXzA")
result.stored = kit.labels(kit.HOME)
result.escape = kit.command("chunk_label_add", "\27(c@red) MF8wXzA")
result.bad_key = kit.command("chunk_label_add", TAG .. " chunksize")
result.tags = kit.command("registered_labels")
kit.command("chunk_label_remove", TAG .. " MF8wXzA")
result.removed = kit.labels(kit.HOME)
result.absent = kit.command("chunk_label_remove", TAG .. " MF8wXzA")
result.season = kit.command("season", "winter")
return result
