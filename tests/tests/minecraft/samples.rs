//! Real regions of each format.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::{World, sample, voxherd};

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
