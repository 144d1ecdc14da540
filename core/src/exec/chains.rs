//! The cells that moves have tied together.
//!
//! A cell that took a move can move on in the next pass, or for the next worker. What the tables
//! conserve is conserved within such a chain, so a chain can be left out whole, but not in part.

use std::collections::BTreeSet;

use foldhash::HashSet;
use voxherd_storage::{CellPos, LeafId};

use super::Records;

/// Finds each chain of a batch once. Its pairs must have been recorded.
pub(crate) struct Chains<'a> {
    records: &'a Records,
    steps: BTreeSet<[i32; 3]>,
    found: HashSet<CellPos>,
}

impl<'a> Chains<'a> {
    pub(crate) fn new(records: &'a Records) -> Chains<'a> {
        let steps = records.values().flat_map(|record| &record.steps);
        let steps = steps.map(|(step, _)| step.map(i32::from)).collect();
        Chains { records, steps, found: HashSet::default() }
    }

    /// The chain that a cell is in; no cell if it was found before.
    pub(crate) fn take(&mut self, cell: CellPos) -> Vec<CellPos> {
        let mut chain = Vec::from_iter(self.found.insert(cell).then_some(cell));
        let mut next = 0;
        while let Some(&cell) = chain.get(next) {
            for &step in &self.steps {
                let ahead = cell.offset(step);
                let behind = cell.offset(step.map(|part| -part));
                for (mover, partner) in [(cell, ahead), (behind, behind)] {
                    if self.has_moved(mover, step) && self.found.insert(partner) {
                        chain.push(partner);
                    }
                }
            }
            next += 1;
        }
        chain
    }

    fn has_moved(&self, cell: CellPos, step: [i32; 3]) -> bool {
        let record = LeafId::from_cell(cell).ok().and_then(|leaf| self.records.get(&leaf));
        let mut steps = record.into_iter().flat_map(|record| &record.steps);
        steps.any(|(own, cells)| own.map(i32::from) == step && cells.contains(cell.index_in_leaf()))
    }
}
