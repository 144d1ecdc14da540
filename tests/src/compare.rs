//! Checks an edited world against what it should hold.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::block::{Block, DAY_NIGHT_DIFFERS};
use crate::cells::{self, Cells, Pos};
use crate::naive::Effect;
use crate::world::Blobs;

/// Asserts that a job's result and JSON report are those of the naive interpreter.
pub fn assert_job(
    [before, after]: [&Blobs; 2],
    report: &Value,
    expected: &Cells,
    effects: &[(String, Effect)],
) {
    assert!(before.keys().eq(after.keys()), "mapblocks came or went");
    let changed = effects.iter().flat_map(|(_, effect)| &effect.changed);
    let touched: foldhash::HashSet<Pos> = changed.map(|&cell| cells::block_of(cell)).collect();
    let mut rewritten = 0;
    for (at, blob) in after {
        let block = Block::decode(blob.as_ref().unwrap());
        for (position, cell) in cells::of_block(*at, &block) {
            assert_eq!(cell, expected[&position], "cell {position:?} of mapblock {at:?}");
        }
        if *blob != before[at] {
            assert!(touched.contains(at), "mapblock {at:?} has no change, but new bytes");
            assert_rest_kept(*at, &Block::decode(before[at].as_ref().unwrap()), &block);
            rewritten += 1;
        }
    }

    // A block that one worker changed and another changed back may count either way.
    let blocks_changed = report["blocks_changed"].as_u64().unwrap() as usize;
    let possible = rewritten..=touched.len();
    assert!(possible.contains(&blocks_changed), "expected {possible:?} blocks: {report}");
    let total: usize = effects.iter().map(|(_, effect)| effect.changed.len()).sum();
    for (name, effect) in effects {
        let workers = report["workers"].as_array().unwrap();
        let worker = workers.iter().find(|worker| worker["name"] == **name).expect("each worker");
        assert_eq!(worker["cells_changed"], effect.changed.len(), "worker {name}");
    }
    assert_eq!(report["cells_changed"], total);
    assert_eq!(report["damaged"], Value::Array(Vec::new()));
}

/// Asserts that a changed mapblock keeps all that no rule can name.
pub fn assert_rest_kept(at: Pos, old: &Block, new: &Block) {
    let header = |block: &Block| (block.version, block.timestamp, block.lighting_complete);
    assert_eq!(header(new), header(old), "the header of {at:?}");
    assert_eq!(new.flags, old.flags | DAY_NIGHT_DIFFERS, "the flags of {at:?}");
    assert!(new.light == old.light, "the light of {at:?}");
    assert_eq!(new.objects, old.objects, "the objects of {at:?}");
    assert_eq!(new.metadata, still_there(&old.metadata, &new.metadata), "the metadata of {at:?}");
    assert_eq!(new.timers, still_there(&old.timers, &new.timers), "the timers of {at:?}");
}

/// The old entries, in their old order, of the cells that still have one.
fn still_there<T: Clone>(old: &[(u16, T)], new: &[(u16, T)]) -> Vec<(u16, T)> {
    let cells: BTreeSet<u16> = new.iter().map(|entry| entry.0).collect();
    old.iter().filter(|entry| cells.contains(&entry.0)).cloned().collect()
}
