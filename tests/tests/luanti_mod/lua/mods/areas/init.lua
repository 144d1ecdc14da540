-- What voxherd uses of the mod of this name.

areas = { areas = { { pos1 = vector.new(0, 0, 0), pos2 = vector.new(1, 1, 1) } } }

function areas:registerOnAdd(listener) self.on_add = listener end
function areas:registerOnMove(listener) self.on_move = listener end
function areas:registerOnRemove(listener) self.on_remove = listener end
