-- The registered tags. From Luanti 5.10 on, the server and its mapgen threads share them.

local ms, own = ...

local SHARED = "shepherd_tags"

-- Rule files register tags too, and a mod may register one of those again.
local known = own.voxherd and own.voxherd.labels.tags or { worker_failed = true }
local registered = { worker_failed = true }

local function take_shared()
	for name in pairs(core.ipc_get and core.ipc_get(SHARED) or {}) do known[name] = true end
end

ms.tag = { fetch_ipc = take_shared }

function ms.tag.register(name)
	assert(type(name) == "string", "mapchunk_shepherd: a tag must be a string")
	assert(not registered[name], ("mapchunk_shepherd: the tag %q is registered already"):format(name))
	take_shared()
	registered[name], known[name] = true, true
	if core.ipc_set then core.ipc_set(SHARED, known) end
end

function ms.tag.check(name)
	if not known[name] then take_shared() end
	return known[name]
end

function ms.tag.get_registered()
	take_shared()
	local names = {}
	for name in pairs(known) do names[#names + 1] = name end
	table.sort(names)
	return names
end
