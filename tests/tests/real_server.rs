//! The real engine writes the worlds that we read, and reads the worlds that we write.

use serde_json::json;
use voxherd_tests::block::{Metadata, index};
use voxherd_tests::compare::assert_job;
use voxherd_tests::naive::Rules;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::server::Server;
use voxherd_tests::{Block, Table, World, voxherd};

const WINTER: &str = r#"
[groups]
cover = ["default:dirt_with_*", "default:*leaves", "default:*sand", "default:ice"]

[[worker]]
name = "ice"
replace = { "default:*water_source" = "default:ice" }
where = [{ at = "above", is = "air" }]

[[worker]]
name = "wilt"
replace = { "default:grass_*" = "air", "flowers:*" = "air" }
set_param2 = 0

[[worker]]
name = "snowfall"
chance = 0.9
replace = { air = "default:snow" }
where = [{ day_light = { min = 14 } }, { at = "below", is = "@cover" }]

[[worker]]
name = "frost"
replace = { "default:dirt_with_grass" = "default:dirt_with_snow" }
where = [{ at = "above", is = "default:snow" }]
"#;

/// One mapchunk, and above it a lawn with a pond, a chest and a furnace, all in one mapblock.
const BUILD: &str = r#"
generate(vector.new(-32, -32, -32), vector.new(47, 127, 47), function()
  for x = 0, 15 do for z = 0, 15 do
    minetest.set_node(vector.new(x, 113, z), {name = "default:dirt"})
    minetest.set_node(vector.new(x, 114, z), {name = "default:dirt_with_grass"})
  end end
  minetest.set_node(vector.new(8, 114, 8), {name = "default:water_source"})
  local chest, furnace = vector.new(2, 115, 3), vector.new(4, 115, 3)
  minetest.set_node(chest, {name = "default:chest", param2 = 3})
  minetest.get_meta(chest):get_inventory():set_stack("main", 1, "default:mese 42")
  minetest.get_meta(chest):get_inventory():set_stack("main", 9, "default:pick_steel 1 500")
  minetest.get_meta(chest):set_string("note", "für den Winter")
  minetest.set_node(furnace, {name = "default:furnace"})
  minetest.get_node_timer(furnace):set(900, 250)
  answer({nodes = census(vector.new(-32, -32, -32), vector.new(47, 127, 47))})
end)
"#;

const INSPECT: &str = r#"
local nodes = census(vector.new(-32, -32, -32), vector.new(47, 127, 47))
local chest, timer = vector.new(2, 115, 3), minetest.get_node_timer(vector.new(4, 115, 3))
local meta = minetest.get_meta(chest)
local function stack(slot) return meta:get_inventory():get_stack("main", slot):to_string() end
answer({
  nodes = nodes,
  pond = minetest.get_node(vector.new(8, 114, 8)).name,
  chest = {minetest.get_node(chest).param2, stack(1), stack(9), meta:get_string("note")},
  timer = {timer:get_timeout(), timer:get_elapsed()},
})
"#;

const GENERATED: &str = "-32,-32,-32:47,127,47";

#[test]
#[ignore = "needs minetest-server"]
fn the_server_finds_the_winter_that_we_report() {
    let world = World::without_map();
    let summer = nodes(&Server::ask(&world, BUILD));
    assert_eq!(nodes(&voxherd!("count", world.path(), "--area", GENERATED).json()), summer);

    let (before, mut expected) = (world.blobs(), world.cells());
    let effects = Rules::parse(WINTER).apply(&mut expected, 0, |_| true);
    let (rules, copy) = (world.file("winter.toml", WINTER), world.beside("copy"));
    let copied = voxherd!("apply", world.path(), rules, "-o", copy.path()).json();
    let edited = voxherd!("apply", world.path(), rules, "--in-place").json();

    for (world, report) in [(copy, copied), (world, edited)] {
        let after = world.blobs();
        assert_job([&before, &after], &report, &expected, &effects);
        assert!(after[&[0, 7, 0]] != before[&[0, 7, 0]], "the chest's block must be rewritten");
        let said = nodes(&voxherd!("count", world.path(), "--area", GENERATED).json());
        assert!(said["default:snow"] > summer.get("default:snow").unwrap_or(&0) + 200);

        let seen = Server::ask(&world, INSPECT);
        assert_eq!(nodes(&seen), said);
        assert_eq!(seen["pond"], "default:ice");
        let chest = json!([3, "default:mese 42", "default:pick_steel 1 500", "für den Winter"]);
        assert_eq!(seen["chest"], chest);
        assert_eq!(seen["timer"], json!([900, 250]));
    }
}

#[test]
#[ignore = "needs minetest-server"]
fn the_server_reads_edited_blocks_of_every_version() {
    let block = |version: u8| {
        let mut block = Block::filled(version, "default:stone");
        for (x, node) in [(1, "default:chest"), (2, "default:furnace"), (3, "default:sand")] {
            block = block.with([x, 0, 0], node);
            block.metadata.push((index([x, 0, 0]) as u16, Metadata::chest(&["default:sand 7"])));
            block.timers.push((index([x, 0, 0]) as u16, [9000, 2000]));
        }
        ([i32::from(version) - 25, 0, 0], block)
    };
    let world = World::new(Table::Pos, (25..=29).map(block));
    // Two names become one, so the name table lists it twice unless it is rebuilt.
    let pairs = ["default:stone=default:brick", "default:furnace=default:brick"];
    voxherd!("replace", world.path(), "--in-place", "--clear-metadata").args(pairs).json();
    voxherd!("replace", world.path(), "--in-place", "default:sand=default:clay").json();

    let seen = Server::ask(
        &world,
        r#"
        local nodes, cells = census(vector.new(0, 0, 0), vector.new(79, 15, 15)), {}
        for block = 0, 4 do for x = 1, 2 do
          local at = vector.new(block * 16 + x, 0, 0)
          local stack = minetest.get_meta(at):get_inventory():get_stack("main", 1)
          table.insert(cells, stack:to_string() .. "/" .. minetest.get_node_timer(at):get_elapsed())
        end end
        answer({nodes = nodes, cells = cells})
        "#,
    );
    let counts = json!({ "default:brick": 5 * 4094, "default:chest": 5, "default:clay": 5 });
    assert_eq!(seen["nodes"], counts);
    assert_eq!(seen["cells"], json!(["default:sand 7/2", "/0"].repeat(5)));
}

#[test]
#[ignore = "needs minetest-server"]
fn a_running_server_can_be_read_and_copied_but_not_edited() {
    let world = World::new(Table::Pos, [([0, 0, 0], Block::filled(29, "default:stone"))]);
    let before = world.blobs();
    let mut server = Server::start(&world, "answer(census(vector.zero(), vector.zero()))");
    assert_eq!(server.answer(), json!({ "default:stone": 4096 }));

    let (pair, copy) = ("default:stone=default:brick", world.beside("copy"));
    let refusal = voxherd!("replace", world.path(), pair, "--in-place").run();
    refusal.exits(1).complains(&["open", "--force", &server.id().to_string()]);
    assert_eq!(voxherd!("count", world.path()).json()["nodes"]["default:stone"], 4096);
    assert_eq!(
        voxherd!("replace", world.path(), pair, "-o", copy.path()).json()["cells_changed"],
        4096
    );
    server.stop();

    assert_eq!(world.blobs(), before);
    assert_eq!(voxherd!("replace", world.path(), pair, "--in-place").json()["cells_changed"], 4096);
}
