-- Messages for the log, and for the admins who may never read it.

local report = {}

-- Some messages have a chunk or a node in them, and could come without end.
local MAX_MESSAGES = 200
local MAX_SHOWN = 5

local said, said_count, problems = {}, 0, {}

-- Text that can neither colour a chat nor steer a terminal.
function report.plain(text)
	return (tostring(text):gsub("[%z\1-\9\11-\31\127]", "?"))
end

local function log_once(level, text)
	if said[text] or said_count >= MAX_MESSAGES then return false end
	said[text] = true
	said_count = said_count + 1
	core.log(level, "[voxherd] " .. report.plain(text))
	return true
end

function report.note(text)
	log_once("action", text)
end

function report.warning(text)
	log_once("warning", text)
end

-- Admins are told of it too, when they join.
function report.problem(text)
	if log_once("error", text) and #problems < MAX_SHOWN then
		problems[#problems + 1] = "voxherd: " .. report.plain(text)
	end
end

core.register_on_joinplayer(function(player)
	if #problems > 0 and core.check_player_privs(player, "server") then
		core.chat_send_player(player:get_player_name(), table.concat(problems, "\n"))
	end
end)

return report
