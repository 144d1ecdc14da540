//! What the host has changed since the engine's work in flight took its snapshot.
//!
//! It records where, not what: the values are in the world. So its size follows the leaves and
//! labels that were written, however often that was.

use foldhash::{HashMap, HashSet};
use voxherd_kernels::{FACES, Mask, MaskBuf, Outline, Simd};
use voxherd_storage::MapblockPos;
use voxherd_storage::labels::{ChunkIndex, ColumnKey};

use super::{Change, mapblocks_near};
use crate::LeafId;
use crate::exec::add_cells;

#[derive(Default)]
pub(crate) struct Journal {
    /// Only kept while work is in flight.
    pub(crate) flight: Option<Flight>,
    /// The eighths whose cells the host wrote since the engine last looked.
    pub(crate) changed: HashMap<LeafId, u8>,
    /// The mapblocks near changes since the last tick. Only kept while a worker wakes on them.
    pub(crate) woken: Option<HashSet<MapblockPos>>,
}

/// What a batch of the host's does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writing {
    Cells,
    /// It does not undo what workers in flight do to its cells.
    Light,
    /// Land comes or goes. That is no change to wake a worker for.
    Land,
}

#[derive(Default)]
pub(crate) struct Flight {
    pub(crate) written: HashMap<LeafId, Written>,
    /// The written leaves, and those that a written cell borders on: all whose masks may differ from
    /// the work's.
    near_writes: HashSet<LeafId>,
    definitions_changed: bool,
    /// Whether a box was protected.
    pub(crate) has_new_protection: bool,
    labels: HashSet<(ColumnKey, ChunkIndex)>,
    replaced_chunks: HashSet<ChunkIndex>,
    purged: bool,
}

/// `None` is no cell.
#[derive(Default)]
pub(crate) struct Written {
    pub(crate) cells: Option<MaskBuf>,
    /// The cells of which only the light was written.
    pub(crate) lit: Option<MaskBuf>,
    /// The cells whose attachments were set.
    pub(crate) attached: Option<MaskBuf>,
    pub(crate) evicted: u8,
}

impl Journal {
    /// The record of a leaf that is being written, if work is in flight.
    pub(super) fn leaf(&mut self, id: LeafId) -> Option<&mut Written> {
        self.flight.as_mut().map(|flight| flight.leaf(id))
    }

    /// Also for cells that were given the value that they had: a worker may be changing it.
    pub(crate) fn wrote(&mut self, id: LeafId, cells: &Mask) {
        let outline = Simd::any().outline(cells);
        *self.changed.entry(id).or_default() |= outline.eighths;
        if let Some(flight) = &mut self.flight {
            flight.wrote(id, cells, outline);
        }
    }

    pub(super) fn attached(&mut self, id: LeafId, cells: &Mask) {
        if let Some(written) = self.leaf(id) {
            add_cells(Simd::any(), &mut written.attached, cells);
        }
    }

    pub(super) fn changed(&mut self, change: &Change, writing: Writing) {
        let (id, cells) = (change.leaf(), change.cells());
        if writing == Writing::Light {
            self.leaf(id).into_iter().for_each(|it| add_cells(Simd::any(), &mut it.lit, cells));
        } else if change.has_cells() {
            self.wrote(id, cells);
            if writing == Writing::Cells {
                self.wake(|| mapblocks_near(id, cells));
            }
        }
    }

    pub(crate) fn wake<I: IntoIterator<Item = MapblockPos>>(&mut self, blocks: impl FnOnce() -> I) {
        if let Some(woken) = &mut self.woken {
            woken.extend(blocks());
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

    /// The cells of a leaf that the host wrote.
    pub(crate) fn cells(&self, id: LeafId) -> Option<&MaskBuf> {
        self.written.get(&id)?.cells.as_ref()
    }

    /// Has these cells keep what they hold now, attachments too, as if the host had written that.
    pub(crate) fn keep(&mut self, id: LeafId, cells: &Mask) {
        self.wrote(id, cells, Simd::any().outline(cells));
        add_cells(Simd::any(), &mut self.leaf(id).attached, cells);
    }

    fn leaf(&mut self, id: LeafId) -> &mut Written {
        self.near_writes.insert(id);
        self.written.entry(id).or_default()
    }

    fn wrote(&mut self, id: LeafId, cells: &Mask, outline: Outline) {
        add_cells(Simd::any(), &mut self.leaf(id).cells, cells);
        let bordering = FACES.into_iter().filter(|&step| outline.touches(step));
        self.near_writes.extend(bordering.filter_map(|step| id.beside(step)));
    }

    /// Whether the host set this label meanwhile, which counts as after the visit and so stands.
    pub(crate) fn overrides(&self, key: ColumnKey, chunk: ChunkIndex) -> bool {
        self.purged || self.replaced_chunks.contains(&chunk) || self.labels.contains(&(key, chunk))
    }
}
