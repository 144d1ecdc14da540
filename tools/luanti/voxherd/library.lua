-- Trusted. Loads the library and opens an engine, or says what the admin must do.

local mod, insecure, folder = ...

local FILES = { Windows = "voxherd_luanti.dll", OSX = "libvoxherd_luanti.dylib" }
local INSTALL = "Run the mod's install script again, from a release for this system. Then restart the server."
-- Luanti has no mapblock beyond these.
local MIN_CELL, MAX_CELL = -31008, 31007

local function refuse(text)
	mod.why_stopped = text
	mod.report.problem(text)
end

if not insecure then
	return refuse("the server does not trust this mod, so it does nothing. Put the line " ..
		"`secure.trusted_mods = voxherd` in minetest.conf, then restart the server. " ..
		"If that line is there already, add `,voxherd` to it.")
end

local try, strings = insecure.pcall, insecure.string
local has_ffi, ffi = try(insecure.require, "ffi")
if not has_ffi then
	return refuse("this server was built without LuaJIT, so the mod does nothing. " ..
		"Use a build of Luanti that has LuaJIT, as the official ones and Debian's do.")
end
if not mod.land.chunk_size then
	return refuse("this world's chunks are not cubes, so the mod does nothing. It needs one number for chunksize.")
end

local function read(name)
	local file = insecure.io.open(folder .. name, "rb")
	if not file then return "" end
	local text = file:read("*a")
	insecure.io.close(file)
	return text
end

local path = folder .. (FILES[ffi.os] or "libvoxherd_luanti.so")
local is_loaded, C = try(ffi.load, path)
if not is_loaded then
	return refuse(("cannot load the library for %s on %s (%s). It is missing, or was built for another system. %s")
		:format(ffi.os, ffi.arch, C, INSTALL))
end

-- The declarations are taken from the library, once it has shown the same as the mod's.
ffi.cdef("const char *voxherd_version(void); const char *voxherd_luanti_headers(void);")
local headers = read("voxherd.h") .. read("luanti.h")
local _, version = try(function() return ffi.string(C.voxherd_version()) end)
local has_headers, own_headers = try(function() return ffi.string(C.voxherd_luanti_headers()) end)
local wanted = strings.match(headers, "// Version (%S+)")
if not has_headers or own_headers ~= headers or version ~= wanted then
	return refuse(("the library %s (%s) is of another version or build than the mod (%s). %s")
		:format(path, version, wanted or "unknown", INSTALL))
end

local declarations = strings.gsub(own_headers, "#ifdef __cplusplus.-#endif", "")
declarations = strings.gsub(declarations, "\n#define (%S+) (%-?%d+)", "\nenum { %1 = %2 };")
ffi.cdef((strings.gsub(declarations, "\n#[^\n]*", "")))

local options = ffi.new("VoxherdOptions")
options.size = ffi.sizeof(options)
options.chunk_size = mod.land.chunk_size
options.bounds = { { MIN_CELL, MIN_CELL, MIN_CELL }, { MAX_CELL, MAX_CELL, MAX_CELL } }
-- The tracker's radius is twice this, and 0 would mean its default.
options.viewing_range = math.max(1, math.floor(mod.settings.range / 2))
options.interval_ms = mod.settings.interval * 1000
options.ignored_causes = C.VOXHERD_CAUSE_HOST + C.VOXHERD_CAUSE_WORKER
options.side_masks = C.VOXHERD_OFF
options.no_copy = 1
-- A visit is of one chunk, which gives more threads little to share.
options.threads = 1

local opened = ffi.new("VoxherdEngine *[1]")
if C.voxherd_open(nil, options, opened) < 0 then
	return refuse("cannot start: " .. ffi.string(C.voxherd_last_error()))
end

local library = {
	ffi = ffi,
	C = C,
	engine = opened[0],
	state = C.voxherd_luanti_open(core.register_on_mapblocks_changed ~= nil),
	tonumber = insecure.tonumber,
	find = strings.find,
	is_running = true,
}

function library.stop(why)
	if library.is_running then
		library.is_running = false
		refuse(why .. "\nvoxherd has stopped, and the server goes on. Restart the server to start it again.")
	end
end

-- Whether a call gave VOXHERD_OK. An error is raised, and after a fault all work stops.
function library.check(status)
	if status >= 0 then return status == C.VOXHERD_OK end
	local message = ffi.string(C.voxherd_last_error())
	if status == C.VOXHERD_ERROR_PANIC or status == C.VOXHERD_ERROR_SYSTEM then
		library.stop("an internal error in the library: " .. message)
	end
	error(message, 0)
end

core.register_on_shutdown(function()
	library.is_running = false
	C.voxherd_luanti_close(library.state)
	C.voxherd_close(library.engine)
	-- The library refuses NULL, so a late call does no harm.
	library.engine, library.state = nil, nil
end)

return library
