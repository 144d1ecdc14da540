//! Node definitions: where they are found, groups, leftovers and missing targets.

use serde_json::json;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{Pos, Table, World, voxherd};

use crate::living::kit::build;

const DEFS: &str = r#"
[nodes]
"m:oak" = { groups = ["tree", "flammable"] }
"m:ash" = { groups = "tree" }
"m:rock" = {}
[aliases]
"old:oak" = "m:oak"
"old:ring" = "old:ring"
"#;

fn world(layers: [&'static str; 4]) -> World {
    World::new(Table::Pos, build([0; 3], [0; 3], move |[_, y, _]: Pos| layers[y as usize / 4]))
}

fn burn(world: &World, source: &str) -> std::path::PathBuf {
    world.file("r.toml", format!("[[worker]]\nname = 'w'\n\nreplace = {{ '{source}' = 'm:rock' }}"))
}

#[test]
fn a_group_stands_for_its_nodes_and_their_aliases_in_maps_and_stores() {
    let world = world(["m:oak", "m:ash", "old:oak", "air"]);
    std::fs::write(world.path().join("voxherd-nodes.toml"), DEFS).unwrap();
    let store = world.scratch().join("store");
    voxherd!("convert", world.path(), &store, "--to", "store", "--nodes", world.file("n", DEFS))
        .json();
    for path in [world.path(), &world.map(), &store] {
        for (group, layers) in [("group:tree", 3), ("group:flammable", 2)] {
            let report = voxherd!("apply", path, burn(&world, group), "--dry-run").json();
            assert_eq!(
                (&report["cells_changed"], &report["warnings"]),
                (&json!(layers * 1024), &json!([]))
            );
        }
        let mut misspelt = voxherd!("apply", path, burn(&world, "group:tre"), "--in-place");
        misspelt.run().exits(1).complains(&["r.toml:4", "did you mean \"group:tree\""]);
    }
}

#[test]
fn minetest_game_is_built_in_and_another_game_is_never_guessed() {
    let world = world(["default:leaves", "default:pine_needles", "default:tree", "air"]);
    let replace = || voxherd!("replace", world.path(), "group:leaves=air", "--dry-run");
    assert_eq!(replace().json()["cells_changed"], 2048);
    assert_eq!(replace().arg("--items").json()["cells_changed"], 2048);
    assert_eq!(voxherd!("find", world.path(), "group:leaves").json()["found_count"], 2048);

    std::fs::write(world.path().join("world.mt"), "gameid = exile\n").unwrap();
    let (relight, unknown) = (["relight", "--in-place"], ["count", "--unknown"]);
    for mut command in
        [relight, unknown].map(|[a, b]| voxherd!(a, world.path(), b)).into_iter().chain([replace()])
    {
        command.run().exits(1).complains(&["\"exile\"", "nodes-mod"]);
    }
    voxherd!("replace", world.path(), "default:tree=air", "--in-place").json();

    let store = world.scratch().join("store");
    voxherd!("convert", world.path(), &store, "--to", "store").json();
    voxherd!("relight", &store, "--in-place").run().exits(1).complains(&["\"exile\""]);
    let mut empty = voxherd!("relight", world.path(), "--in-place", "--nodes", world.file("n", ""));
    empty.run().exits(1).complains(&["defines no node"]);
}

#[test]
fn unknown_nodes_are_those_with_neither_a_definition_nor_an_alias() {
    let world = world(["gone:ore", "old:oak", "old:ring", "air"]);
    let report =
        voxherd!("count", world.path(), "--unknown", "--nodes", world.file("n", DEFS)).json();
    assert_eq!(json!(nodes(&report)), json!({ "gone:ore": 1024, "old:ring": 1024 }));
}

#[test]
fn a_target_that_the_game_lacks_is_a_warning() {
    let world = world(["m:oak", "old:ash", "default:dirt", "air"]);
    let warnings = |pair: &str, with_file: bool| {
        let mut command = voxherd!("replace", world.path(), pair, "--dry-run");
        if with_file {
            command.arg("--nodes").arg(world.file("n", DEFS));
        }
        command.json()["warnings"].to_string()
    };
    assert!(
        warnings("m:oak=m:rok", true).contains(r#"no node \"m:rok\"; the nearest is \"m:rock\""#)
    );
    assert!(warnings("old:*=n:*", true).contains(r#"no node \"n:ash\""#));
    assert!(warnings("m:oak=default:ston", false).contains(r#"the nearest is \"default:stone\""#));
    // Without the world's own definitions, a node of another mod may well exist.
    for (pair, with_file) in [("old:*=m:*", true), ("m:oak=old:oak", true), ("m:oak=n:oak", false)]
    {
        assert_eq!(warnings(pair, with_file), "[]");
    }
}
