//! What the host has changed since the engine's work in flight took its snapshot.
//!
//! It records where, not what: the values are in the world. So its size follows the leaves and
//! labels that were written, however often that was.

use foldhash::{HashMap, HashSet};
use voxherd_kernels::{FACES, Mask, Simd};
use voxherd_storage::labels::{ChunkIndex, ColumnKey};

use super::Change;
use crate::LeafId;

#[derive(Default)]
pub(crate) struct Journal {
    /// Only kept while work is in flight.
    pub(crate) flight: Option<Flight>,
    /// The eighths whose cells the host wrote since the engine last looked.
    pub(crate) changed: HashMap<LeafId, u8>,
}

#[derive(Default)]
pub(crate) struct Flight {
    pub(crate) written: HashMap<LeafId, Box<Written>>,
    /// The written leaves, and those that a written cell borders on: all whose masks may differ from
    /// the work's.
    near_writes: HashSet<LeafId>,
    definitions_changed: bool,
    labels: HashSet<(ColumnKey, ChunkIndex)>,
    replaced_chunks: HashSet<ChunkIndex>,
    purged: bool,
}

pub(crate) struct Written {
    pub(crate) cells: Mask,
    /// The cells of which only the light was written.
    pub(crate) lit: Mask,
    /// The cells whose attachments were set.
    pub(crate) attached: Mask,
    pub(crate) evicted: u8,
}

impl Journal {
    /// The record of a leaf that is being written, if work is in flight.
    pub(super) fn leaf(&mut self, id: LeafId) -> Option<&mut Written> {
        let flight = self.flight.as_mut()?;
        Some(flight.written.entry(id).or_insert_with(|| {
            flight.near_writes.insert(id);
            Box::new(Written {
                cells: Mask::EMPTY,
                lit: Mask::EMPTY,
                attached: Mask::EMPTY,
                evicted: 0,
            })
        }))
    }

    /// Also for cells that were given the value that they had: a worker may be changing it.
    pub(crate) fn wrote(&mut self, id: LeafId, cells: &Mask) {
        let outline = Simd::any().outline(cells);
        *self.changed.entry(id).or_default() |= outline.eighths;
        if let Some(written) = self.leaf(id) {
            written.cells |= cells;
        }
        if let Some(flight) = &mut self.flight {
            let bordering = FACES.into_iter().filter(|&step| outline.touches(step));
            flight.near_writes.extend(bordering.filter_map(|step| id.beside(step)));
        }
    }

    pub(super) fn changed(&mut self, change: &Change, only_light: bool) {
        if only_light {
            self.leaf(change.leaf()).into_iter().for_each(|written| written.lit |= change.cells());
        } else if change.has_cells() {
            self.wrote(change.leaf(), change.cells());
        }
    }

    pub(super) fn definitions_changed(&mut self) {
        self.flight.iter_mut().for_each(|flight| flight.definitions_changed = true);
    }

    pub(super) fn label(&mut self, key: ColumnKey, chunk: ChunkIndex) {
        self.flight.iter_mut().for_each(|flight| flight.labels.extend([(key, chunk)]));
    }

    pub(super) fn replaced_labels(&mut self, chunk: ChunkIndex) {
        self.flight.iter_mut().for_each(|flight| flight.replaced_chunks.extend([chunk]));
    }

    pub(super) fn purged(&mut self) {
        self.flight.iter_mut().for_each(|flight| flight.purged = true);
    }
}

impl Flight {
    /// Whether the work's version of a leaf may disagree with what the host did meanwhile.
    pub(crate) fn disturbs(&self, id: LeafId) -> bool {
        self.definitions_changed || self.near_writes.contains(&id)
    }

    /// Whether the host wrote a cell in these eighths of a leaf.
    pub(crate) fn wrote_in(&self, id: LeafId, eighths: u8) -> bool {
        self.written.get(&id).is_some_and(|written| written.cells.eighths() & eighths != 0)
    }

    /// Whether the host evicted one of these eighths of a leaf.
    pub(crate) fn evicted(&self, id: LeafId, eighths: u8) -> bool {
        self.written.get(&id).is_some_and(|written| written.evicted & eighths != 0)
    }

    /// Whether the host set this label meanwhile, which counts as after the visit and so stands.
    pub(crate) fn overrides(&self, key: ColumnKey, chunk: ChunkIndex) -> bool {
        self.purged || self.replaced_chunks.contains(&chunk) || self.labels.contains(&(key, chunk))
    }
}
