//! How the metadata of one cell differs.

use std::collections::{BTreeMap, BTreeSet};

use voxherd::Name;
use voxherd_worlds::extras::CellMetadata;

/// If all three lists are empty, the inventory differs only in its lists, or in stacks that have moved,
/// worn or been written in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetadataChange {
    /// The cell's node, in the old world and in the new.
    pub nodes: [Name; 2],
    /// The keys that came, went, or have another value.
    pub keys: BTreeSet<Name>,
    /// How many fewer its inventory has of each item.
    pub taken: BTreeMap<Name, u64>,
    /// How many more.
    pub added: BTreeMap<Name, u64>,
}

impl MetadataChange {
    pub(super) fn between(
        versions: [Option<&CellMetadata>; 2],
        nodes: [&Name; 2],
    ) -> Option<MetadataChange> {
        let none = CellMetadata::default();
        let [old, new] = versions.map(|version| version.unwrap_or(&none));
        if old == new {
            return None;
        }
        let [before, after] = [old, new].map(|it| BTreeSet::from_iter(&it.fields));
        Some(MetadataChange {
            nodes: nodes.map(Name::clone),
            keys: before.symmetric_difference(&after).map(|field| field.key.clone()).collect(),
            taken: surplus(old, new),
            added: surplus(new, old),
        })
    }
}

/// The items that `a` has more of than `b`.
fn surplus(a: &CellMetadata, b: &CellMetadata) -> BTreeMap<Name, u64> {
    let mut counts = BTreeMap::<Name, u64>::new();
    for slot in &a.slots {
        *counts.entry(slot.stack.name.clone()).or_default() += u64::from(slot.stack.count);
    }
    for slot in &b.slots {
        if let Some(count) = counts.get_mut(&slot.stack.name) {
            *count = count.saturating_sub(slot.stack.count.into());
        }
    }
    counts.retain(|_, count| *count > 0);
    counts
}
