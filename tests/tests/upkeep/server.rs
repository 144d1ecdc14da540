//! The real engine writes a world, each command changes it, and the engine reads the result.

use serde_json::json;
use voxherd_tests::World;
use voxherd_tests::run::Run;
use voxherd_tests::server::Server;

use crate::upkeep::kit::*;

/// In the sky: a floor with a chest, a furnace and three dropped items; a claim, as the `areas` mod
/// of old saved it; and a mapchunk with nothing in it.
const BUILD: &str = r#"
local function v(x, y, z) return vector.new(x, y, z) end
generate(v(0, 1000, 0), v(0, 1000, 0), function()
generate(v(400, 1000, 0), v(400, 1000, 0), function()
generate(v(800, 1000, 0), v(800, 1000, 0), function()
  for x = 0, 7 do for z = 0, 7 do minetest.set_node(v(x, 995, z), {name = "default:wood"}) end end
  minetest.set_node(v(2, 996, 3), {name = "default:chest", param2 = 3})
  minetest.set_node(v(4, 996, 3), {name = "default:furnace"})
  minetest.set_node(v(6, 996, 3), {name = "default:sign_wall_wood"})
  minetest.get_meta(v(6, 996, 3)):set_string("text", "Item default:wood 5")
  minetest.get_node_timer(v(4, 996, 3)):set(900, 250)
  minetest.get_node_timer(v(6, 996, 3)):set(800, 100)
  local pick = ItemStack("default:pick_steel 1 500")
  pick:get_meta():set_string("description", "Für \"dich\"\\\n")
  local meta = minetest.get_meta(v(2, 996, 3))
  for slot, stack in ipairs({pick, "default:wood 42", "default:apple 3"}) do
    meta:get_inventory():set_stack("main", slot, stack)
    minetest.add_item(v(slot, 996, 6), stack)
  end
  minetest.add_item(v(5, 996, 6), "default:stick")
  meta:set_string("code", "1234")
  meta:mark_as_private("code")
  local corner = {x = 400, y = 1000, z = 0}
  local claims = {{name = "somebody", owner = "somebody", pos1 = corner, pos2 = corner}}
  minetest.safe_file_write(minetest.get_worldpath() .. "/areas.dat", minetest.serialize(claims))
  answer(true)
end) end) end)
"#;

/// Looks at the floor whose corner is `o`. Objects come to life only in active blocks.
const INSPECT: &str = r#"
local function at(x, y, z) return vector.add(o, vector.new(x, y, z)) end
local function stored(x) return next(census(vector.new(x, 1000, 0), vector.new(x, 1000, 0))) end
local function show(stack)
  return table.concat({stack:get_name(), stack:get_count(), stack:get_wear(), stack:get_meta():get_string("description")}, " ")
end
local chunks = {stored(400), (stored(800))}
minetest.load_area(at(0, 0, 0), at(7, 1, 7))
local chest, stacks = minetest.get_meta(at(2, 1, 3)), {}
for slot = 1, 3 do stacks[slot] = show(chest:get_inventory():get_stack("main", slot)) end
local result = {
  chunks = chunks,
  floor = minetest.get_node(at(7, 0, 7)).name,
  chest = {minetest.get_node(at(2, 1, 3)).param2, chest:get_string("code"), chest:get_string("infotext")},
  stacks = stacks,
  sign = minetest.get_meta(at(6, 1, 3)):get_string("text"),
  furnace = minetest.get_meta(at(4, 1, 3)):get_inventory():get_size("fuel"),
  timers = {minetest.get_node_timer(at(4, 1, 3)):get_timeout(), minetest.get_node_timer(at(6, 1, 3)):get_timeout()},
}
minetest.forceload_block(at(2, 1, 6), true)
local function look()
  local dropped = {}
  for _, object in ipairs(minetest.get_objects_inside_radius(at(3, 1, 6), 6)) do
    dropped[#dropped + 1] = show(ItemStack(object:get_luaentity().itemstring))
  end
  if #dropped == 0 and minetest.get_server_uptime() < 20 then return minetest.after(0.05, look) end
  table.sort(dropped)
  result.dropped = dropped
  answer(result)
end
look()
"#;

#[test]
#[ignore = "needs minetest-server"]
fn the_server_finds_what_each_command_left() {
    let world = World::without_map();
    Server::ask(&world, BUILD);
    world.open().execute("INSERT INTO blocks VALUES (5, x'1d00')", []).unwrap();
    let before = world.blobs().len();
    for (line, key, expected) in [
        ("check WORLD --delete-damaged", "blocks_deleted", 1),
        (
            "replace WORLD default:wood=default:cobble *:pick_steel=*:pick_mese default:apple= --items",
            "stacks_changed",
            4,
        ),
        ("replace WORLD default:chest=default:chest --param2 1", "cells_changed", 1),
        ("clear objects WORLD --items default:stick", "entries_changed", 1),
        ("clear timers WORLD default:sign*", "entries_changed", 1),
        ("clear metadata WORLD default:furnace", "entries_changed", 1),
        ("clear metadata WORLD default:chest --key infotext", "entries_changed", 1),
        ("set-metadata WORLD code=9", "entries_changed", 1),
        ("copy WORLD --area 0,995,0:7,997,7 --offset 1,-17,-23 --objects", "objects_copied", 2),
        ("clear blocks WORLD --area 0,992,0:15,1007,15", "blocks_deleted", 1),
        ("prune WORLD --keep default:chest", "claims", 1),
    ] {
        assert_eq!(command(&world, line).arg("--in-place").json()[key], expected, "{line}");
    }
    assert!(world.blobs().len() <= before - 125);

    let pick = "default:pick_mese 1 500 Für \"dich\"\\\n";
    let expected = json!({
        "chunks": ["air", "ignore"],
        "floor": "default:cobble",
        "chest": [1, "9", ""],
        "stacks": [pick, "default:cobble 42 0 ", " 0 0 "],
        "sign": "Item default:wood 5",
        "furnace": 0,
        "timers": [900, 0],
        "dropped": ["default:cobble 42 0 ", pick],
    });
    assert_eq!(
        Server::ask(&world, &format!("local o = vector.new(1, 978, -23)\n{INSPECT}")),
        expected
    );
}

#[test]
#[ignore = "needs minetest-server"]
fn the_server_generates_around_a_copy_into_new_land_and_keeps_the_copy() {
    let world = World::without_map();
    Server::ask(&world, BUILD);
    let report = edit(&world, "copy WORLD --area 0,995,0:7,997,7 --offset 2001,17,-33", 0);
    assert_eq!(report["blocks_created"], 2);
    let script = "local a, b = vector.new(2000, 1008, -48), vector.new(2015, 1023, -17)\n\
                  generate(a, b, function() answer(census(a, b)) end)";
    let nodes = json!({
        "air": 2 * 4096 - 67,
        "default:wood": 64,
        "default:chest": 1,
        "default:furnace": 1,
        "default:sign_wall_wood": 1,
    });
    assert_eq!(Server::ask(&world, script), nodes);
}
