//! Our light beside the real server's, and the mod that writes node definitions.

use serde_json::Value;
use voxherd_tests::block::NOT_GENERATED;
use voxherd_tests::run::Run;
use voxherd_tests::server::Server;
use voxherd_tests::{Cells, World, cells, voxherd};

/// Two mapchunks of land, and the sky above them. Light from the map generator is not always right.
const GENERATE: &str = r#"
local min, max = vector.new(-32, -32, -32), vector.new(127, 127, 47)
generate(min, max, function() answer({}) end)
"#;

/// The light as `fix_light` leaves it, read before anything else can run.
const FIX: &str = r#"
local min, max = vector.new(-32, -32, -32), vector.new(127, 127, 47)
minetest.load_area(vector.subtract(min, 16), vector.add(max, 16))
assert(minetest.fix_light(min, max))
local vm, bytes, stores = VoxelManip(min, max), {}, {}
for name, def in pairs(minetest.registered_nodes) do
  stores[minetest.get_content_id(name)] = def.paramtype == "light"
end
local ids, light = vm:get_data(), vm:get_light_data()
for i = 1, #ids do bytes[i] = string.char(stores[ids[i]] and 1 or 0, light[i]) end
minetest.safe_file_write(minetest.get_worldpath() .. "/light.bin", table.concat(bytes))
answer({})
"#;

/// Each step's edits, as arguments of `replace`.
const STEPS: [&[&str]; 2] = [
    &[
        "air=default:wood --area -10,70,-20:75,70,30",
        "*=air --area 46,-30,14:49,69,17",
        "*=air --area 20,-28,15:90,-26,16",
        "air=default:torch --area 30,-28,15:30,-28,15",
        "air=default:torch --area 47,69,0:48,69,0",
        "air=default:furnace_active --area 80,-28,16:80,-28,16",
        "air=default:leaves --area 90,60,-10:110,63,10",
        "air=default:water_source --area 100,40,20:120,48,40",
        "*=default:lava_source --area 0,-20,0:3,-20,3",
    ],
    &[
        "default:wood=air --area 30,70,0:75,70,30",
        "default:wood=default:glass --area -10,70,-20:0,70,0",
        "default:torch=air --area 30,-28,15:47,69,0",
        "group:leaves=air --area 60,-32,-32:100,127,47",
        "group:water=default:ice --area 110,-32,-32:127,127,47",
    ],
];

fn copy(world: &World, step: usize) -> World {
    let copy = world.beside(&format!("copy{step}"));
    voxherd!("replace", world.path(), "none=air", "-o", copy.path()).json();
    copy
}

/// The server starts from the old light, in `unlit`, so it cannot merely agree with ours.
fn assert_light_is_the_servers(world: &World, unlit: &World, step: usize) {
    let before: Cells = unlit.cells();
    Server::ask(unlit, FIX);
    let (theirs, ours) = (std::fs::read(unlit.path().join("light.bin")).unwrap(), world.cells());
    let (mut wrong, mut shades) = (Vec::new(), std::collections::BTreeSet::new());
    for (at, bytes) in cells::between([-32; 3], [127, 127, 47]).zip(theirs.chunks(2)) {
        let expected = if bytes[0] == 1 { bytes[1] } else { before[&at].light };
        shades.insert(expected);
        wrong.extend((ours[&at].light != expected).then(|| (at, ours[&at].clone(), expected)));
    }
    assert!(
        wrong.is_empty(),
        "step {step}: {} cells differ: {:?}",
        wrong.len(),
        &wrong[..wrong.len().min(9)]
    );
    let has_all_levels =
        |shift: u8| (1..12).all(|level| shades.iter().any(|it| it >> shift & 15 == level));
    assert!(step == 0 || (has_all_levels(0) && has_all_levels(4)), "{shades:?}");
}

#[test]
#[ignore = "needs minetest-server"]
fn after_the_same_edits_our_light_is_what_fix_light_computes() {
    let world = World::without_map();
    Server::ask(&world, GENERATE);
    let generated = world.blocks().into_values().filter(|block| block.flags & NOT_GENERATED == 0);
    assert_eq!(generated.count(), 500);

    let unlit = copy(&world, 0);
    voxherd!("relight", world.path(), "--in-place").json();
    assert_light_is_the_servers(&world, &unlit, 0);
    for (step, edits) in STEPS.into_iter().enumerate() {
        let unlit = copy(&world, step + 1);
        for edit in edits {
            let report = voxherd!("replace", world.path(), "--in-place", "--relight")
                .args(edit.split(' '))
                .json();
            assert_ne!(report["cells_changed"], 0, "{edit}");
            assert_eq!(report["undefined"], Value::Array(Vec::new()));
            voxherd!("replace", unlit.path(), "--in-place").args(edit.split(' ')).json();
        }
        assert_light_is_the_servers(&world, &unlit, step + 1);
    }
}

#[test]
#[ignore = "needs minetest-server"]
fn the_mod_writes_the_built_in_definitions_and_those_of_other_mods() {
    let world = World::without_map();
    voxherd!("nodes-mod", world.path()).json();
    voxherd!("nodes-mod", world.path()).run().exits(1).complains(&["already exists"]);
    let wait = "minetest.after(0.1, function() generate(vector.new(), vector.new(), function() answer({}) end) end)";
    Server::ask(&world, wait);
    let written = || std::fs::read_to_string(world.path().join("voxherd-nodes.toml")).unwrap();
    assert!(written() == include_str!("../../../tools/games/minetest_game/nodes.toml"));
    assert_eq!(voxherd!("count", world.path(), "--unknown").json()["nodes"], serde_json::json!({}));

    let folder = world.path().join("worldmods/odd");
    std::fs::create_dir(&folder).unwrap();
    let register = r#"
        minetest.register_node("odd:lamp", {light_source = 9.5, groups = {['a "b"\n'] = 1, none = 0}})
        minetest.register_alias("odd:old\\", "odd:lamp")
        minetest.register_alias("odd:thing", "default:stick")"#;
    std::fs::write(folder.join("init.lua"), register).unwrap();
    std::fs::write(folder.join("mod.conf"), "name = odd").unwrap();
    Server::ask(&world, wait);
    let defs: toml::Table = written().parse().unwrap();
    let lamp: toml::Table = r#"light_source = 9
        groups = ["a \"b\"\n"]"#
        .parse()
        .unwrap();
    assert_eq!(defs["nodes"]["odd:lamp"].as_table(), Some(&lamp));
    assert_eq!(defs["aliases"]["odd:old\\"].as_str(), Some("odd:lamp"));
    assert!(defs["aliases"].get("odd:thing").is_none());
    voxherd!("relight", world.path(), "--dry-run").json();
}
