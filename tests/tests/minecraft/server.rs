//! The real server opens a converted world. Shapes are found by casting rays at them, so the test
//! does not depend on what anybody believes a param2 means.

use serde_json::json;
use voxherd_tests::run::Run;
use voxherd_tests::server::Server;
use voxherd_tests::{Pos, voxherd};

use crate::minecraft::kit::{Build, Save, entity, set_tag, stack, turned};
use crate::minecraft::writer::{Era, Nbt, compound, text};

/// Clockwise from above.
const SIDES: [&str; 4] = ["north", "east", "south", "west"];

const PROBES: &str = r#"
local function hits(pos, from, to)
  for hit in Raycast(vector.add(pos, from), vector.add(pos, to), false, false) do
    if vector.equals(hit.under, pos) then return true end
  end
  return false
end
-- The engine's own compass: north is where a yaw of 0 looks, and yaw turns anticlockwise.
local function towards(side) return minetest.yaw_to_dir(-side * math.pi / 2) end
-- The filled eighths: the upper and then the lower, each from the north-east, clockwise.
local function shape(pos)
  local found = ""
  for _, up in ipairs({1, -1}) do for side = 0, 3 do
    local at = vector.multiply(vector.add(towards(side), towards(side + 1)), 0.25)
    found = found .. (hits(pos, vector.offset(at, 0, up * 0.9, 0), vector.offset(at, 0, up * 0.2, 0)) and "x" or ".")
  end end
  return found
end
-- The sides along which a thin node lies.
local function edge(pos)
  local found = ""
  for side = 0, 3 do
    local at = vector.multiply(towards(side), 0.47)
    if hits(pos, vector.offset(at, 0, 1.9, 0), vector.offset(at, 0, -0.4, 0)) then
      found = found .. ({"north", "east", "south", "west"})[side + 1]
    end
  end
  return found
end
local function toggled(pos)
  doors.get(pos):toggle()
  return edge(pos)
end
local function name(pos) return minetest.get_node(pos).name end
local function axis(pos)
  return ({"y", "z", "z", "x", "x", "y"})[math.floor(minetest.get_node(pos).param2 / 4) + 1]
end
"#;

fn lua(cell: Pos) -> String {
    let [x, y, z] = turned(cell);
    format!("vector.new({x}, {y}, {z})")
}

/// What `shape` gives for a stair, by Minecraft's rules. Eighth `n` is clockwise of side `n`.
fn stair(side: usize, half: &str, shape: &str) -> String {
    let (right, left) = (side, (side + 3) % 4);
    let step = match shape {
        "straight" => vec![left, right],
        "outer_left" => vec![left],
        "outer_right" => vec![right],
        "inner_left" => vec![left, right, (left + 3) % 4],
        _ => vec![left, right, (right + 1) % 4],
    };
    let step =
        String::from_iter((0..4).map(|eighth| if step.contains(&eighth) { 'x' } else { '.' }));
    if half == "bottom" { format!("{step}xxxx") } else { format!("xxxx{step}") }
}

/// Runs each probe at its cell, and asserts what it finds.
fn assert_probes(build: &Build, era: Era, probes: &[(&str, Pos, String)]) {
    let (world, _) = Save::of(&build.chunks(era)).to_luanti("out", &[]);
    let calls =
        Vec::from_iter(probes.iter().map(|(probe, cell, _)| format!("{probe}({})", lua(*cell))));
    let load = "minetest.load_area(vector.new(-128, -16, -16), vector.new(0, 16, 128))";
    let found =
        Server::ask(&world, &format!("{PROBES}\n{load}\nanswer({{{}}})", calls.join(",\n")));
    for (index, (probe, cell, expected)) in probes.iter().enumerate() {
        assert_eq!(found[index], *expected, "{probe} of {:?} at {cell:?}", build.0.get(cell));
    }
}

#[test]
#[ignore = "needs minetest-server"]
fn an_l_with_four_stairs_at_negative_coordinates_is_unmirrored_and_faces_right() {
    for era in [Era::Numeric, Era::Spanning, Era::Modern] {
        let (mut build, mut probes) = (Build::default(), Vec::new());
        let [long, short] =
            if era == Era::Numeric { ["41:0", "45:0"] } else { ["gold_block", "bricks"] };
        // The long arm runs north from the corner and the short one east, each into another chunk.
        build.fill([-34, 70, -37], [-34, 70, -30], long).fill(
            [-33, 70, -30],
            [-31, 70, -30],
            short,
        );
        for (side, [x, z]) in
            [[-34, -39], [-29, -30], [-34, -28], [-36, -30]].into_iter().enumerate()
        {
            let block = match era {
                Era::Numeric => format!("53:{}", [3, 0, 2, 1][side]),
                _ => format!("oak_stairs[facing={},half=bottom,shape=straight]", SIDES[side]),
            };
            build.set([x, 70, z], &block);
            probes.push(("shape", [x, 70, z], stair(side, "bottom", "straight")));
        }
        let walk = |side, steps| {
            format!(
                "(function(pos) return name(vector.round(vector.add(pos, vector.multiply(towards({side}), {steps})))) end)"
            )
        };
        let walks =
            [(0, 7, "default:goldblock"), (1, 3, "default:brick"), (2, 1, "air"), (3, 1, "air")]
                .map(|(side, steps, node)| (walk(side, steps), node));
        probes
            .extend(walks.iter().map(|(walk, node)| (&walk[..], [-34, 70, -30], node.to_string())));
        assert_probes(&build, era, &probes);
    }
}

#[test]
#[ignore = "needs minetest-server"]
fn every_shape_lies_as_it_did_and_doors_swing_on_the_same_hinge() {
    let (mut build, mut probes) = (Build::default(), Vec::new());
    let mut cells = (0..).map(|index| [-3 - 3 * (index % 30), 64, -3 - 3 * (index / 30)]);
    let mut add = |block: String, checks: &[(&'static str, &str)]| {
        let cell = cells.next().unwrap();
        build.set(cell, &block);
        probes.extend(checks.iter().map(|(probe, expected)| (*probe, cell, expected.to_string())));
    };
    for (side, facing) in SIDES.into_iter().enumerate() {
        let turn = |quarters| SIDES[(side + quarters) % 4];
        for half in ["bottom", "top"] {
            for shape in ["straight", "inner_left", "inner_right", "outer_left", "outer_right"] {
                let block = format!("brick_stairs[facing={facing},half={half},shape={shape}]");
                add(block, &[("shape", &stair(side, half, shape))]);
            }
            add(
                format!("oak_trapdoor[facing={facing},half={half},open=true]"),
                &[("edge", turn(2))],
            );
        }
        for block in ["ladder", "wall_torch", "birch_wall_sign"] {
            add(format!("{block}[facing={facing}]"), &[("edge", turn(2))]);
        }
        for (door, hinge, open_side) in [
            ("oak", "left", turn(3)),
            ("iron", "right", turn(1)),
            ("oak", "right", turn(1)),
            ("iron", "left", turn(3)),
        ] {
            let block =
                |open| format!("{door}_door[facing={facing},half=lower,hinge={hinge},open={open}]");
            add(block(false), &[("edge", turn(2)), ("toggled", open_side)]);
            add(block(true), &[("edge", open_side), ("toggled", turn(2))]);
        }
    }
    add("stone_slab[type=top]".into(), &[("shape", "xxxx....")]);
    add("stone_slab[type=bottom]".into(), &[("shape", "....xxxx")]);
    ["x", "y", "z"]
        .into_iter()
        .for_each(|axis| add(format!("oak_log[axis={axis}]"), &[("axis", axis)]));
    assert_probes(&build, Era::Modern, &probes);
}

#[test]
#[ignore = "needs minetest-server"]
fn the_world_starts_as_it_is() {
    let mut build = Build::default();
    build.fill([0, 60, 0], [31, 70, 31], "stone").fill([2, 62, 2], [29, 66, 29], "air");
    build.set([9, 62, 9], "torch").set([20, 62, 9], "lava[level=0]").fill(
        [5, 67, 20],
        [5, 70, 20],
        "glass",
    );
    build.fill([25, 67, 25], [25, 70, 25], "oak_leaves").set([25, 62, 20], "glowstone");
    build.set([3, 62, 3], "chest").set([4, 62, 3], "oak_sign").set([5, 62, 3], "furnace");
    let mut chunks = build.chunks(Era::Modern);
    let entities = vec![
        entity([3, 62, 3]).with("Items", Nbt::List(vec![stack(2, "iron_ingot", 12)])),
        entity([4, 62, 3]).with("front_text/messages", Nbt::List(vec![text("\"Home\"")])),
    ];
    set_tag(&mut chunks, [0, 0], "block_entities", Nbt::List(entities));
    let save = Save::of(&chunks);
    save.level(compound([]).with("spawn/pos", Nbt::Ints(vec![12, 71, 7])));
    let (world, _) = save.to_luanti("out", &[]);
    assert_eq!(voxherd!("relight", world.path(), "--dry-run").json()["cells_relit"], 0);

    let mapping = include_str!("../../../tools/games/minetest_game/mapping.toml");
    let mapping: toml::Table = mapping.parse().unwrap();
    let mut items = Vec::new();
    for item in mapping["items"].as_table().unwrap().values().map(|item| item.as_str().unwrap()) {
        let set = item.split(['{', '}']).nth(1).unwrap_or("tool");
        let members = mapping["sets"][set].as_table().unwrap().values();
        items.extend(
            members.map(|to| {
                format!("{:?}", item.replace(&format!("{{{set}}}"), to.as_str().unwrap()))
            }),
        );
    }
    let script = format!("local items = {{{}}}", items.join(","))
        + r#"
      local min, max = vector.new(-32, -32, -32), vector.new(47, 47, 47)
      generate(vector.offset(min, -80, -80, -80), vector.offset(max, 0, 0, 0), function()
        local before = VoxelManip(min, max):get_light_data()
        minetest.fix_light(min, max)
        local relit, lit = 0, {}
        for i, light in ipairs(VoxelManip(min, max):get_light_data()) do
          if light ~= before[i] then relit = relit + 1 end
          lit[light] = true
        end
        local kinds, spawn, unknown = 0, {}, "none"
        for _ in pairs(lit) do kinds = kinds + 1 end
        local player = {get_player_name = function() return "a" end, set_pos = function(_, pos) table.insert(spawn, pos) end}
        for _, list in ipairs({minetest.registered_on_newplayers, minetest.registered_on_respawnplayers}) do
          for _, callback in ipairs(list) do
            if minetest.callback_origins[callback].mod == "voxherd_spawn" then callback(player) end
          end
        end
        for _, item in ipairs(items) do if not minetest.registered_items[item] then unknown = item end end
        local furnace = vector.new(5, -2, -4)
        minetest.registered_nodes["default:furnace"].on_timer(furnace, minetest.get_node_timer(furnace):get_timeout())
        answer({
          relit = relit, has_many_lights = kinds > 50, spawn = spawn, unknown = unknown,
          stone = census(vector.offset(min, -80, -80, -80), max)["default:stone"],
          chest = minetest.get_meta(vector.new(3, -2, -4)):get_inventory():get_stack("main", 3):to_string(),
          sign = minetest.get_meta(vector.new(4, -2, -4)):get_string("text"),
          furnace = minetest.get_meta(furnace):get_string("formspec") ~= "",
        })
      end)"#;
    let spawn = json!({ "x": 12, "y": 7, "z": -8 });
    let expected = json!({
        "relit": 0, "has_many_lights": true, "spawn": [spawn, spawn], "unknown": "none",
        "stone": build.census()["minecraft:stone"], "chest": "default:steel_ingot 12", "sign": "Home",
        "furnace": true,
    });
    assert_eq!(Server::ask(&world, &script), expected);
}
