//! Which worker changed which cells, for events and for checking work against the host's writes.

use std::sync::Arc;

use foldhash::HashMap;
use voxherd_kernels::{Mask, MaskBuf, Offset, Simd};
use voxherd_storage::LeafId;

use crate::Worker;

/// What outlasts a worker's visit of who it was.
#[derive(Debug)]
pub(crate) struct Author {
    pub(crate) name: String,
    pub(crate) is_move: bool,
    pub(crate) ignores_protection: bool,
}

/// How much the executor notes of what it writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recording {
    /// Nothing.
    #[default]
    Nothing,
    /// Each worker's cells.
    Cells,
    /// Those, and which cells moved together.
    Pairs,
}

/// What was noted of one leaf.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// In order, each worker with the cells whose node or param2 it changed.
    written: Vec<(Arc<Author>, MaskBuf)>,
    /// Each step once, with the cells that moved by it.
    pub(super) steps: Vec<(Offset, MaskBuf)>,
    /// Both cells of every pair, even one that its table left as it was.
    pub(crate) paired: Option<MaskBuf>,
}

/// The leaves of a batch of which anything was noted.
pub(crate) type Records = HashMap<LeafId, Record>;

impl Author {
    pub(crate) fn of(worker: &Worker) -> Author {
        Author {
            name: worker.name.clone(),
            is_move: worker.moves.is_some(),
            ignores_protection: worker.ignore_protection,
        }
    }
}

impl Record {
    pub(crate) fn add(&mut self, simd: Simd, author: &Arc<Author>, cells: &MaskBuf) {
        match self.written.last_mut() {
            Some((last, known)) if Arc::ptr_eq(last, author) => _ = simd.add_cells(cells, known),
            _ => self.written.push((Arc::clone(author), cells.clone())),
        }
    }

    pub(super) fn add_step(&mut self, simd: Simd, step: Offset, cells: MaskBuf) {
        match self.steps.iter_mut().find(|known| known.0 == step) {
            Some((_, known)) => _ = simd.add_cells(&cells, known),
            None => self.steps.push((step, cells)),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.written.is_empty() && self.paired.is_none()
    }

    /// Adds what later workers wrote.
    pub(crate) fn append(&mut self, later: Record) {
        self.written.extend(later.written);
    }

    pub(crate) fn written(&self) -> impl DoubleEndedIterator<Item = (&Author, &Mask)> {
        self.written.iter().map(|(author, cells)| (&**author, &**cells))
    }

    /// The cells of the workers for which `counts` holds, unless there is no such worker.
    pub(crate) fn cells_of(&self, simd: Simd, counts: impl Fn(&Author) -> bool) -> Option<MaskBuf> {
        let mut masks = self.written.iter().filter(|it| counts(&it.0)).map(|it| &it.1);
        let mut all = masks.next()?.clone();
        masks.for_each(|cells| _ = simd.add_cells(cells, &mut all));
        Some(all)
    }

    /// Forgets all but `cells`.
    pub(crate) fn keep(&mut self, cells: &Mask) {
        self.written.iter_mut().for_each(|(_, written)| **written &= cells);
    }
}
