-- voxherd in Luanti. Its manual is docs/luanti-mod.md in voxherd's source.
--
-- Other mods can replace any global, and any field of a table that they can reach. So the insecure
-- environment, `ffi` and every pointer stay in locals of the four trusted parts, and what those
-- give to the other parts is plain Lua.

local insecure = core.request_insecure_environment()
local load_file = insecure and insecure.loadfile or loadfile
local folder = core.get_modpath("voxherd") .. "/"
if insecure then
	folder = insecure.string.match(insecure.debug.getinfo(1, "S").source, "^@(.*)init%.lua$")
end

local mod = { folder = folder, storage = core.get_mod_storage() }

local function part(name, ...)
	local chunk, problem = load_file(folder .. name .. ".lua")
	if not chunk then error(problem) end
	return chunk(mod, ...)
end

mod.report = part("report")
mod.settings = part("settings")
mod.describe_nodes = part("describe")
mod.land = part("land")
mod.generating = part("generating")
mod.saves = part("saves")

local library = part("library", insecure, folder)
mod.engine = part("engine", library)
mod.labels = part("labels")
mod.tracking = part("tracking")
mod.visits = library and part("visits", library, part("manips", library, insecure))
mod.finders = part("finders")
mod.claims = part("claims")
mod.rules = part("rules")
mod.step = part("step")
part("commands")
part("seasons")

mod.rules.add_world_file()
if library then
	mod.report.note("started; voxherd.seasons is " .. (mod.settings.seasons and "on" or "off"))
end

voxherd = {
	add_rules = mod.rules.add,
	set_param = mod.rules.set_param,
	pin = mod.tracking.pin,
	unpin = mod.tracking.unpin,
	protect = mod.claims.protect,
	unprotect = mod.claims.unprotect,
	stats = mod.step.stats,
	-- For the mod mapchunk_shepherd of the same release, and no other.
	internal = {
		claims = mod.claims,
		finders = mod.finders,
		generating = mod.generating,
		labels = mod.labels,
		land = mod.land,
		report = mod.report,
		rules = { add = mod.rules.add, unregister = mod.rules.unregister },
		saves = mod.saves,
		settings = mod.settings,
		step = mod.step,
		tracking = mod.tracking,
	},
}
