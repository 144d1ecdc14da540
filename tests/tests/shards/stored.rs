//! Stored shards of format 2 merge, with their warnings.

use std::path::Path;

use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{World, voxherd};

use crate::minecraft::parser::chunks;
use crate::undo::kit::copy_tree;

#[test]
fn shards_of_format_2_merge() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shards/format2");
    let world = World::copy_of(&fixture.join("map.sqlite"));
    let merge = || voxherd!("merge", world.path(), fixture.join("shards"), "--in-place");
    merge().arg("--strict").run().exits(1).complains(&["default:gravle"]);

    let merged = merge().arg("--json").run().exits(0).complains(&[
        "no node \"default:gravle\"",
        "old name \"default:ladder\"",
        "\"default:snad\" matched nothing; the nearest node is \"default:sand\"",
        "7 of the area's 9 mapblocks",
    ]);
    assert_eq!(merged.json()["warnings"].as_array().unwrap().len(), 4);
    let cells = nodes(&voxherd!("count", world.path()).json());
    assert_eq!([cells["default:gravle"], cells["default:clay"]], [1024, 2048]);
}

#[test]
fn shards_of_a_minecraft_edit_merge() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shards/minecraft2");
    let scratch = World::without_map();
    let [merged, whole] = ["merged", "whole"].map(|name| scratch.beside(name));
    copy_tree(&fixture.join("world"), merged.path());
    voxherd!("apply", merged.path(), fixture.join("rules.toml"), "-o", whole.path()).json();

    let report = voxherd!("merge", merged.path(), fixture.join("shards"), "--in-place").json();
    assert_eq!(report["cells_changed"], 1429);
    assert!(chunks(&merged.path().join("region")) == chunks(&whole.path().join("region")));
}
