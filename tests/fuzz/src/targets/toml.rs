//! Rule files, files of node definitions, and mapping files.

use std::sync::LazyLock;

use voxherd::{
    ApplyOptions, CellBox, CellPos, Name, NodeDef, NodeDefs, RuleError, Rules, World, WorldOptions,
};
use voxherd_worlds::minecraft::map_states;

use super::store::Memory;
use super::{MIB, texts, within};

/// Parses a file, and again as Windows saves it. Each mistake must be in one of its lines.
fn parsed<T: PartialEq>(input: &[u8], parse: fn(&str) -> Result<T, RuleError>) -> Option<T> {
    let text = String::from_utf8_lossy(input).replace('\r', "");
    let result = within(16 * MIB + 1024 * text.len(), || parse(&text));
    assert!(result == parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
    let lines = 1..=text.split('\n').count();
    for mistake in result.as_ref().err().map_or(&[][..], RuleError::mistakes) {
        assert!(mistake.line().is_none_or(|line| lines.contains(&line)), "{mistake}");
    }
    result.ok()
}

/// A few cells of a few nodes.
fn furnish(world: &mut World) {
    for (x, name) in (0..).zip(["a:stone", "air", "a:water", "b:ice"]) {
        let node = world.names().register(name).unwrap();
        world.write([0, 1].map(|y| (CellPos::new(x + y, 5 + y, 5), node))).unwrap();
    }
}

/// Rules that are accepted must run, or fail with an error.
pub fn check_rules(input: &[u8]) -> bool {
    let Some(rules) = parsed(input, Rules::parse) else {
        return false;
    };
    assert_eq!(rules.check(), Ok(()));
    rules.warnings();
    let mut world = WorldOptions::new().in_memory().unwrap();
    world.set_node_defs(NodeDefs::new().define("b:ice", NodeDef::cube().groups(["cold"]))).unwrap();
    furnish(&mut world);
    let _ = world.apply(&rules, ApplyOptions::new());
    true
}

pub fn rules() -> Vec<Vec<u8>> {
    texts(&[
        r#"tags = ["wet"]
params = { season = "winter", n = 2 }
groups = { solid = ["a:st*", "@all"], all = ["group:cold"] }
[[worker]]
name = "freeze"
enabled_when = { season = ["winter"] }
chance = 0.5
work_every = 8
catch_up = true
tier = "active"
add_labels = "wet"
set_param2 = 3
replace = { "*:water" = "*:ice", "@solid" = "air" }
where = [{ at = "faces", at_least = 2, is_not = "@solid" }, { y = { min = -4, max = 9 } }]
[[finder]]
biomes = "sea"
add_labels = ["wet"]
"#,
        r#"[[worker]]
name = "flow"
relight = true
clear_metadata = true
replace = { "a:water" = "air" }
scale_chance = [{ by = "day_light", at = "above" }, { by = 3, where = [{ param2 = 0 }] }]
[worker.move]
replace = { air = "a:water" }
passes = 2
to = ["below", { at = [[1, 0, 0], [-1, 0, 0]], weights = [3, 1], where = { night_light = 0 } }]
"#,
        "[[worker]]\nname = 'scan'\nfind = ['a:*', 'air']\nnot_found_labels = 'worker_failed'\n",
    ])
}

/// Definitions that are accepted must light a world, and come back from its store.
pub fn check_nodes(input: &[u8]) -> bool {
    let Some(defs) = parsed(input, NodeDefs::parse) else {
        return false;
    };
    let disk = Memory::formatted();
    let mut world = disk.open().unwrap();
    world.set_node_defs(defs.clone()).unwrap();
    furnish(&mut world);
    world.relight(CellBox::new([0; 3], [8; 3])).unwrap();
    world.commit().unwrap();
    drop(world);
    assert_eq!(*disk.open().unwrap().node_defs(), defs);
    true
}

pub fn nodes() -> Vec<Vec<u8>> {
    texts(&[r#"[nodes]
"a:stone" = { solid_faces = ["-y", "+x"], light_source = 14, groups = ["hard"] }
"a:water" = { transparency_group = "w", passes_light = true, passes_sunlight = false }
gas = { empty = true, transparent = true }
[aliases]
"b:ice" = "old"
old = "a:water"
"#])
}

/// A mapping that is accepted must give each block a node that a mod can register.
pub fn check_mapping(input: &[u8]) -> bool {
    static STATES: LazyLock<[Name; 4]> = LazyLock::new(|| {
        let door = "minecraft:oak_door[half=top,waterlogged=true]";
        ["air", door, "minecraft:red_wool", "numeric:9[data=1]"].map(Name::from)
    });
    let text = String::from_utf8_lossy(input);
    let Ok(nodes) = within(16 * MIB + 4096 * text.len(), || map_states(&text, &*STATES)) else {
        return false;
    };
    assert_eq!(nodes.len(), STATES.len());
    for (node, _) in nodes {
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b":_".contains(byte);
        assert!(node != "" && node != "ignore" && node.as_bytes().iter().all(is_allowed), "{node}");
    }
    true
}

pub fn mappings() -> Vec<Vec<u8>> {
    texts(&[r#"game = "minetest"
fallback = "default:clay"
waterlogged = "default:water_source"
sets.colour = { red = "red", lime = "green" }
param2.door = { "half=top|upper" = 3, "" = 1 }
[blocks]
"{colour}_wool {colour}_bed" = "my:{colour}"
"*_door[half=top]" = { node = "air", param2 = "door", timer = 1.5 }
"numeric:9[data=0|1]" = { node = "my:chest", fields = { a = "{text}" }, inventory = { main = 8 } }
[fallbacks]
"*" = { node = "my:other", param2 = 4 }
[items]
saddle = "mobs:saddle"
"#])
}
