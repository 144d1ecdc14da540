//! A worker's tags as columns of the label table: where it may run, and what a visit leaves behind.

use voxherd_kernels::eighths;
use voxherd_storage::labels::{Bits, ChunkIndex, ColumnKey, Kind, LabelTable};

use crate::{LeafId, Snapshot, Worker};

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

    /// Whether a label can decide if the worker is due.
    pub(crate) fn reads_any(&self) -> bool {
        [&self.needed, &self.one_of, &self.none_of, &self.rework].iter().any(|it| !it.is_empty())
    }

    /// Whether a visit can add or remove a label.
    pub(crate) fn writes_any(&self) -> bool {
        self.edits.as_flattened().iter().any(|it| !it.is_empty())
    }

    /// Those of `chunks`, which are of `page`, that meet the label conditions.
    #[inline(always)]
    pub(crate) fn allowed(&self, table: &LabelTable, page: usize, mut chunks: Bits) -> Bits {
        // Plain loops, so that all of it is compiled for the caller's instruction set.
        for &key in &self.needed {
            chunks = chunks & table.column(key).bits(page);
        }
        for &key in &self.none_of {
            chunks = chunks & !table.column(key).bits(page);
        }
        let mut any = if self.one_of.is_empty() { !Bits::NONE } else { Bits::NONE };
        for &key in &self.one_of {
            any = any | table.column(key).bits(page);
        }
        chunks & any
    }

    /// Whether one chunk meets the label conditions. One with no index has no labels.
    pub(crate) fn allows(&self, table: &LabelTable, chunk: Option<ChunkIndex>) -> bool {
        match chunk {
            Some(index) => self.allowed(table, index.page(), !Bits::NONE).contains(index),
            None => self.needed.is_empty() && self.one_of.is_empty(),
        }
    }

    /// Those of some eighths of a leaf whose chunks meet the label conditions.
    pub(crate) fn allowed_eighths(&self, world: &Snapshot, leaf: LeafId, set: u8) -> u8 {
        if self.needed.is_empty() && self.one_of.is_empty() && self.none_of.is_empty() {
            return set;
        }
        let table = &world.state.labels;
        let index = |eighth| table.index(world.chunk_grid().chunk_of_eighth(leaf, eighth));
        let allowed = eighths(set).filter(|&eighth| self.allows(table, index(eighth)));
        allowed.fold(0, |set, eighth| set | 1 << eighth)
    }

    /// Each label to set after a visit, and whether it is added. Removals come first.
    pub(crate) fn edits(&self, found: bool) -> impl Iterator<Item = (ColumnKey, bool)> + '_ {
        let [remove, add] = &self.edits[usize::from(found)];
        remove.iter().map(|&key| (key, false)).chain(add.iter().map(|&key| (key, true)))
    }
}
