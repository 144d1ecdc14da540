//! Real regions of each format.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{World, sample, voxherd};

use crate::minecraft::kit::{picture, turned};

/// Counts without the properties, as the answers are.
fn blocks(report: &Value) -> BTreeMap<String, u64> {
    let mut blocks = BTreeMap::new();
    for (name, cells) in nodes(report) {
        *blocks.entry(name.split('[').next().unwrap().to_owned()).or_default() += cells;
    }
    blocks
}

#[test]
#[ignore = "needs the samples"]
fn counts_are_the_expected_ones_and_a_store_has_the_same() {
    let answers: BTreeMap<String, Value> =
        serde_json::from_slice(&fs::read(sample("expected.json")).unwrap()).unwrap();
    let regions = Vec::from_iter(answers.iter().filter(|(name, _)| name.starts_with("anvil/")));
    assert_eq!(regions.len(), 6);
    for (name, answer) in regions {
        let report = voxherd!("count", sample(name)).json();
        assert_eq!(blocks(&report), nodes(answer), "{name}");
        let store = World::without_map().beside("store");
        voxherd!("convert", sample(name), store.path(), "--to", "store").json();
        assert_eq!(nodes(&voxherd!("count", store.path()).json()), nodes(&report), "{name}");
    }
    voxherd!("check", sample("anvil/lz4")).run().exits(1).complains(&["no region files"]);
    voxherd!("check", sample("anvil/lz4/lz4.mca")).run().exits(0).complains(&["not finished"]);
}

#[test]
#[ignore = "needs the samples"]
fn under_one_percent_is_unmapped_and_every_node_is_defined_and_lit() {
    for name in ["1.12.2", "1.13.2", "1.15.2", "1.16", "1.18.2", "1.21.1"] {
        let (source, world) =
            (sample(&format!("anvil/{name}")), World::without_map().beside("out"));
        let report = voxherd!("convert", source, world.path(), "--to", "luanti").json();
        let mut before = blocks(&voxherd!("count", source).json());
        before.remove("minecraft:cave_air");
        let unmapped: BTreeMap<String, u64> =
            serde_json::from_value(report["unmapped"].clone()).unwrap();
        assert!(unmapped.iter().all(|(block, cells)| before[block] >= *cells), "{name}");
        let (unmapped, all) = (unmapped.values().sum::<u64>(), before.values().sum::<u64>());
        assert!(unmapped * 100 < all, "{name}: {unmapped} of {all}");
        assert_eq!(report["warnings"], serde_json::json!([]), "{name}");

        assert_eq!(
            voxherd!("relight", world.path(), "--dry-run").json()["cells_relit"],
            0,
            "{name}"
        );

        let after = nodes(&voxherd!("count", world.path()).json());
        let ore =
            |blocks: &[&str]| blocks.iter().filter_map(|block| before.get(*block)).sum::<u64>();
        let coal = ore(&["minecraft:coal_ore", "minecraft:deepslate_coal_ore"]);
        assert_eq!(after.get("default:stone_with_coal").copied().unwrap_or(0), coal, "{name}");
        assert!(after.keys().all(|node| !node.starts_with("minecraft:")), "{name}");
    }
}

/// The land has the same outline, so the world is neither mirrored nor moved.
#[test]
#[ignore = "needs the samples"]
fn a_sample_looks_the_same_before_and_after() {
    let (source, world) = (sample("anvil/1.16"), World::without_map().beside("out"));
    voxherd!("convert", source, world.path(), "--to", "luanti").json();
    let drawn = voxherd!("render", source, "-o", world.scratch().join("before.png")).json();
    let [[x1, _, z1], [x2, _, z2]] = ["min_cell", "max_cell"]
        .map(|end| turned(serde_json::from_value(drawn[end].clone()).unwrap()));
    let before = picture(&source, &[]).2;
    let after = picture(world.path(), &["--area", &format!("{x1},-99,{z1}:{x2},999,{z2}")]).2;
    assert_eq!(before.len(), after.len());
    let is_alike = |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).all(|i| a[i].abs_diff(b[i]) < 16);
    let alike = before.iter().zip(&after).filter(is_alike).count();
    assert!(alike * 100 > before.len() * 97, "{alike} of {}", before.len());
}
