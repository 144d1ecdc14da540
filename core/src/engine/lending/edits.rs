//! What a visit to a lent chunk changes, for the host to compare and set.

use std::fmt;
use std::sync::Arc;

use crate::engine::pipeline::Effects;
use crate::exec::Protection;
use crate::{Cell, CellPos, ChunkId, LeafId};

/// One cell that a visit changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// Where it is.
    pub cell: CellPos,
    /// What it held when it was handed over.
    pub old: Cell,
    /// What it is to hold. Only a custom worker changes the light; recomputing it is up to the host.
    pub new: Cell,
    /// The edits of one group are written together or not at all: moves have tied them.
    pub group: u32,
    /// Whether the worker also drops the cell's metadata and timer.
    pub clears_metadata: bool,
    /// Whether claims that only the host knows of should stop it.
    pub obeys_protection: bool,
}

/// All that a visit to one chunk changes.
pub struct Edits {
    pub(super) chunk: ChunkId,
    pub(super) effects: Effects,
    /// The boxes that the edits are known to spare.
    pub(super) protection: Option<Arc<Protection>>,
    pub(super) purge_seq: u64,
}

impl Edits {
    /// The chunk that was visited. A move may end outside it.
    pub fn chunk(&self) -> ChunkId {
        self.chunk
    }

    /// The edits, by rising group. Groups that begin in the same mapblock follow each other.
    pub fn all(&self) -> &[Edit] {
        &self.effects.edits
    }

    /// Those that are to be written: of each group in which every cell still holds its old node and
    /// param2. `read` gives what a cell of the host's holds now, or `None` if it is not loaded.
    pub fn still_valid(&self, mut read: impl FnMut(CellPos) -> Option<Cell>) -> Vec<Edit> {
        let mut is_as_before = |edit: &Edit| {
            read(edit.cell)
                .is_some_and(|now| (now.node, now.param2) == (edit.old.node, edit.old.param2))
        };
        let valid = self.groups().filter(|group| group.iter().all(&mut is_as_before));
        valid.flatten().filter(|edit| edit.new != edit.old).copied().collect()
    }

    fn groups(&self) -> impl Iterator<Item = &[Edit]> {
        self.all().chunk_by(|a, b| a.group == b.group)
    }

    pub(super) fn spare(&mut self, protection: &Arc<Protection>) {
        if self.protection.as_ref().is_some_and(|known| Arc::ptr_eq(known, protection)) {
            return;
        }
        let is_barred = |edit: &Edit| {
            let mut boxes = protection.near(LeafId::holding(edit.cell));
            edit.obeys_protection && boxes.any(|cells| cells.contains(edit.cell))
        };
        let allowed = self.groups().filter(|group| !group.iter().any(is_barred));
        self.effects.edits = allowed.flatten().copied().collect();
        self.protection = Some(Arc::clone(protection));
    }
}

impl fmt::Debug for Edits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edits")
            .field("chunk", &self.chunk)
            .field("edits", &self.all().len())
            .finish_non_exhaustive()
    }
}
