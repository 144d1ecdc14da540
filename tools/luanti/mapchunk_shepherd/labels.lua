-- Labels, and label stores: one chunk's labels, with changes that are not yet saved.

local ms, own = ...

-- nil in the mapgen environment, which has no mod storage.
local stored = own.voxherd and own.voxherd.labels

local NOTIFICATION = "mapchunk_shepherd:labeler"

-- A list that is given as one table, or as single arguments.
function ms.unpack_args(first, ...)
	return type(first) == "table" and first or { first, ... }
end

local Label = {}
Label.__index = Label
ms.label = Label

function Label.from_raw(raw)
	return setmetatable({ name = raw[1], timestamp = raw[2] }, Label)
end

function Label.new(tag)
	assert(ms.tag.check(tag), ("mapchunk_shepherd: the tag %q is not registered"):format(tostring(tag)))
	return Label.from_raw({ tag, core.get_gametime() or 0 })
end

function Label:format()
	return { self.name, self.timestamp }
end

function Label:refresh_timestamp()
	self.timestamp = core.get_gametime()
end

function Label:elapsed_time()
	return core.get_gametime() - self.timestamp
end

function Label:description()
	return "{" .. self.name .. ", " .. self.timestamp .. "}"
end

function Label.encode(...)
	local raws = {}
	for _, label in pairs(getmetatable((...)) == Label and { ... } or ms.unpack_args(...)) do
		raws[#raws + 1] = label:format()
	end
	return core.serialize(raws)
end

function Label.decode(text)
	local labels = core.deserialize(text, true) or {}
	for i, raw in ipairs(labels) do labels[i] = Label.from_raw(raw) end
	return labels
end

local Store = {}
Store.__index = Store
ms.label_store = Store

local function need_storage()
	assert(stored, "mapchunk_shepherd: the mapgen environment can only mark labels, and use save_gen_notify")
end

function Store.new(hash)
	local store = setmetatable({}, Store)
	store:set_hash(hash)
	return store
end

function Store:reset_labels()
	self.labels, self.staged_labels = {}, {}
end

function Store:set_hash(hash)
	self.hash = hash
	self:reset_labels()
	if stored and hash then self:read_from_disk() end
end

function Store:read_from_disk()
	need_storage()
	for tag, time in pairs(stored.get(self.hash) or {}) do
		self.labels[tag] = Label.from_raw({ tag, time })
	end
end

function Store:save_to_disk()
	need_storage()
	self:set_labels()
	local times = {}
	for tag, label in pairs(self.labels) do times[tag] = label.timestamp end
	stored.set(self.hash, times)
end

-- A mark cancels an opposite one.
local function marker(change)
	return function(self, ...)
		for _, tag in ipairs(ms.unpack_args(...)) do
			local earlier = self.staged_labels[tag]
			self.staged_labels[tag] = (earlier == nil or earlier == change) and change or nil
		end
	end
end

Store.mark_for_addition = marker("add")
Store.mark_for_removal = marker("remove")

function Store:set_labels()
	local staged = self.staged_labels
	self.staged_labels = {}
	for tag, change in pairs(staged) do
		self.labels[tag] = change == "add" and Label.new(tag) or nil
	end
end

for name, mark in pairs({ add_labels = "mark_for_addition", remove_labels = "mark_for_removal" }) do
	Store[name] = function(self, ...)
		need_storage()
		self[mark](self, ...)
		self:set_labels()
	end
end

function Store:get_labels()
	local labels = {}
	for _, label in pairs(self.labels) do labels[#labels + 1] = label end
	return labels
end

-- The labels with these tags, or nil if there is none.
function Store:filter_labels(...)
	local labels = {}
	for _, tag in ipairs(ms.unpack_args(...)) do labels[#labels + 1] = self.labels[tag] end
	return labels[1] and labels
end

function Store:contains_labels(...)
	return #(self:filter_labels(...) or {}) == #ms.unpack_args(...)
end

function Store:has_one_of(...)
	return #ms.unpack_args(...) == 0 or self:filter_labels(...) ~= nil
end

function Store:oldest_label(...)
	local labels = self:filter_labels(...) or self:get_labels()
	table.sort(labels, function(a, b) return a.timestamp < b.timestamp end)
	return labels[1]
end

function Store:save_gen_notify()
	assert(not stored, "mapchunk_shepherd: save_gen_notify is for the mapgen environment")
	if next(self.staged_labels) == nil then return end
	local changes = core.get_mapgen_object("gennotify").custom[NOTIFICATION] or {}
	changes[#changes + 1] = { self.hash, self.staged_labels }
	core.save_gen_notify(NOTIFICATION, changes)
end

if stored and core.register_mapgen_script then
	core.set_gen_notify({ custom = true }, nil, { NOTIFICATION })
	core.register_on_generated(function()
		for _, change in ipairs(core.get_mapgen_object("gennotify").custom[NOTIFICATION] or {}) do
			local tags = { add = {}, remove = {} }
			for tag, mark in pairs(change[2]) do table.insert(tags[mark], tag) end
			stored.edit_new_land(change[1], tags.remove, tags.add)
		end
	end)
end
