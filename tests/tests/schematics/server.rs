//! The real server places our `.mts` as we do.

use voxherd_tests::cells::between;
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::server::Server;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::schematics::kit::flags;
use crate::undo::kit::job;

/// Two more kinds of param2 than Minetest Game has.
const MOD: &str = r#"
minetest.register_node(":t:dial", {paramtype2 = "degrotate", drawtype = "plantlike"})
minetest.register_node(":t:tint", {paramtype2 = "colorfacedir"})
"#;

#[test]
#[ignore = "needs minetest-server"]
fn the_server_places_our_file_at_each_rotation_as_we_paste_it() {
    let random = &mut Random::new(1);
    let nodes = [
        ("default:stone", 256),
        ("stairs:stair_wood", 24),
        ("default:sign_wall_wood", 6),
        ("t:dial", 240),
        ("t:tint", 24),
    ];
    let mut block = Block::filled(29, "air");
    block.names = (0..).zip(nodes.map(|node| node.0.to_owned())).collect();
    for cell in 0..4096 {
        let id = random.below(nodes.len());
        let colour = if id == 4 { 32 * random.below(8) } else { 0 };
        (block.ids[cell], block.param2[cell]) =
            (id as u16, (random.below(nodes[id].1) + colour) as u8);
    }
    let source = World::new(Table::Pos, [([0; 3], block)]);
    let world = World::without_map();
    let file = world.path().join("build.mts");
    voxherd!("convert", source.path(), file, "--to", "mts", "--area", "0,0,0:14,5,10").json();
    voxherd!("nodes-mod", world.path()).json();
    let script = r#"generate(vector.new(-30, 1000, -20), vector.new(47, 1020, 5), function()
        for quarters = 0, 3 do
          local at = vector.new(20 * quarters - 30, 1000, -13)
          minetest.place_schematic(at, minetest.get_worldpath() .. "/build.mts", tostring(90 * quarters), nil, false)
        end
        answer(true)
      end)"#;
    Server::ask(&world, &format!("{MOD}{script}"));
    for quarters in 0..4 {
        let x = 20 * quarters as i32 - 30;
        job(
            &world,
            &format!(
                "copy WORLD --from {} --offset {x},1010,-13{}",
                file.display(),
                flags((None, quarters))
            ),
        );
    }
    let cells = world.cells();
    let look = |at| (&cells[&at].node, cells[&at].param2);
    assert!(
        between([-30, 1000, -14], [47, 1007, 3]).filter(|&at| &**look(at).0 != "air").count()
            == 4 * 15 * 6 * 11
    );
    for [x, y, z] in between([-30, 1000, -14], [47, 1007, 3]) {
        assert_eq!(look([x, y, z]), look([x, y + 10, z]), "{x},{y},{z}");
    }
}
