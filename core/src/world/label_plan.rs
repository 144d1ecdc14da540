//! A worker's tags as columns of the label table: where it may run, and what a visit leaves behind.

use voxherd_storage::labels::{Bits, ChunkIndex, ColumnKey, Kind, LabelTable};

use crate::Worker;

#[derive(Debug)]
pub(crate) struct LabelPlan {
    needed: Vec<ColumnKey>,
    one_of: Vec<ColumnKey>,
    none_of: Vec<ColumnKey>,
    pub(crate) rework: Vec<ColumnKey>,
    /// What to remove and what to add: when nothing was found, and when something was.
    edits: [[Vec<ColumnKey>; 2]; 2],
}

impl LabelPlan {
    pub(crate) fn new(worker: &Worker, table: &mut LabelTable) -> LabelPlan {
        let mut keys = |tags: &Vec<String>| {
            tags.iter().map(|tag| table.ensure_key(Kind::Label, tag)).collect()
        };
        LabelPlan {
            needed: keys(&worker.needed_labels),
            one_of: keys(&worker.has_one_of),
            none_of: keys(&worker.none_of),
            rework: keys(&worker.rework_labels),
            edits: [
                [&worker.not_found_remove, &worker.not_found_labels].map(&mut keys),
                [&worker.remove_labels, &worker.add_labels].map(&mut keys),
            ],
        }
    }

    /// Those of `chunks`, which are of `page`, that meet the label conditions.
    #[inline]
    pub(crate) fn allowed(&self, table: &LabelTable, page: usize, chunks: Bits) -> Bits {
        let bits = |key: &ColumnKey| table.column(*key).bits(page);
        let any =
            |keys: &[ColumnKey]| keys.iter().map(bits).fold(Bits::NONE, |any, bits| any | bits);
        let chunks =
            self.needed.iter().map(bits).fold(chunks, |all, bits| all & bits) & !any(&self.none_of);
        if self.one_of.is_empty() { chunks } else { chunks & any(&self.one_of) }
    }

    /// Whether one chunk meets the label conditions. One with no index has no labels.
    pub(crate) fn allows(&self, table: &LabelTable, chunk: Option<ChunkIndex>) -> bool {
        match chunk {
            Some(index) => self.allowed(table, index.page(), !Bits::NONE).contains(index),
            None => self.needed.is_empty() && self.one_of.is_empty(),
        }
    }

    /// Each label to set after a visit, and whether it is added. Removals come first.
    pub(crate) fn edits(&self, found: bool) -> impl Iterator<Item = (ColumnKey, bool)> + '_ {
        let [remove, add] = &self.edits[usize::from(found)];
        remove.iter().map(|&key| (key, false)).chain(add.iter().map(|&key| (key, true)))
    }
}
