//! For a host that keeps no copy of its cells here: it lends them when a chunk is due, and takes
//! back edits to compare and set.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;
use voxherd_storage::MapblockPos;

use super::Engine;
use super::pipeline::{Batch, Chore, Effects, Task};
use crate::exec::{Protection, Reach};
use crate::{Cell, CellBox, CellPos, ChunkId, Error, LeafId, Load, Snapshot};

/// The most chunks that are handed over and whose edits are not finished.
const MAX_LENT: usize = 64;

/// A chunk on which a worker is due.
#[derive(Clone, Debug)]
pub struct Due {
    chunk: ChunkId,
    cells: CellBox,
    around: CellBox,
    woken: Option<Vec<MapblockPos>>,
}

/// One cell that a visit changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    /// Where it is.
    pub cell: CellPos,
    /// What it held when it was handed over.
    pub old: Cell,
    /// What it is to hold. Only a custom worker changes the light; recomputing it is up to the host.
    pub new: Cell,
    /// The edits of one group are written together or not at all: moves have tied them.
    pub group: u32,
    pub(super) obeys_protection: bool,
}

/// All that a visit to one chunk changes.
pub struct Edits {
    chunk: ChunkId,
    effects: Effects,
    /// The boxes that the edits are known to spare.
    protection: Option<Arc<Protection>>,
    purge_seq: u64,
}

#[derive(Default)]
pub(super) struct Lending {
    lent: HashSet<ChunkId>,
    ready: VecDeque<Edits>,
}

impl Due {
    /// Which chunk.
    pub fn chunk(&self) -> ChunkId {
        self.chunk
    }

    /// Its cells. All of them within the engine's bounds must be handed over, or its workers fail.
    pub fn cells(&self) -> CellBox {
        self.cells
    }

    /// Those and all that a worker may test or move into. A mapblock of these that is not handed
    /// over passes no test and takes no move.
    pub fn around(&self) -> CellBox {
        self.around
    }
}

impl Edits {
    /// The chunk that was visited. A move may end outside it.
    pub fn chunk(&self) -> ChunkId {
        self.chunk
    }

    /// The edits, group by group.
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

    fn spare(&mut self, protection: &Arc<Protection>) {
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

impl Lending {
    pub(super) fn give_up(&mut self, batch: &Batch) {
        batch.chunks.iter().for_each(|chunk| _ = self.lent.remove(&chunk.id));
    }

    fn is_full(&self, memory: usize) -> bool {
        let bytes: usize = self.ready.iter().map(|edits| size_of_val(edits.all())).sum();
        self.lent.len() >= MAX_LENT || bytes > memory
    }
}

impl Engine {
    /// Under [`no_copy`](super::EngineOptions::no_copy): takes the next chunk from the queue, to
    /// read and [hand over](Engine::hand_over). One that is not handed over is due again after the
    /// interval. There is none while many edits wait to be taken.
    pub fn next_due(&mut self) -> Option<Due> {
        if !self.options.no_copy || self.lending.is_full(self.options.memory) {
            return None;
        }
        let is_free = |chunk: ChunkId| !self.lending.lent.contains(&chunk);
        let (chunk, woken) = match self.schedule.queue.pop_where(is_free) {
            Some(chunk) => (chunk, None),
            None => {
                let chunk = self.woken.keys().copied().find(|&chunk| is_free(chunk))?;
                (chunk, self.woken.remove(&chunk).map(Vec::from_iter))
            }
        };
        if let Some(taken) = self.taken(chunk).filter(|_| woken.is_none()) {
            self.schedule.taken(taken.index, self.world.time());
        }
        let margins = self.roster.enabled.iter().map(|(member, _)| member.worker.margin());
        let whole = self.world.chunk_grid().cells(chunk);
        let around = margins.fold(Reach::default(), Reach::max).around(whole);
        let [cells, around] =
            [whole, around].map(|it| it.intersection(CellBox::WORLD).unwrap_or(it));
        Some(Due { chunk, cells, around, woken })
    }

    /// Has the workers visit a chunk that is due, on the engine's threads, from the next tick on.
    /// Nothing happens if the chunk is no longer tracked.
    pub fn hand_over(&mut self, due: Due, cells: Load) -> Result<(), Error> {
        cells.leaves.iter().try_for_each(|(_, leaf)| self.world.check_nodes(leaf))?;
        if !self.options.no_copy || self.lending.lent.contains(&due.chunk) {
            return Err(Error::BadOption(format!("chunk {} is not due", due.chunk)));
        }
        if let Some(taken) = self.taken(due.chunk) {
            let workers = Arc::clone(&self.roster.enabled);
            let batch =
                Batch { time: self.world.time(), chunks: vec![taken], workers, woken: due.woken };
            self.lending.lent.insert(due.chunk);
            self.rounds.push(Task::Lent(batch, cells));
        }
        Ok(())
    }

    /// The oldest edits that a tick or a drain has brought back. They stay here until
    /// [`Engine::finish_edits`], and never touch a box that is protected now.
    pub fn edits(&mut self) -> Option<&Edits> {
        let edits = self.lending.ready.front_mut()?;
        self.world.protection.iter().for_each(|protection| edits.spare(protection));
        Some(edits)
    }

    /// Ends those edits. If they `were_written`, as far as they were still valid, the visit counts:
    /// its labels and its time are set, and after-hooks run. If not, the chunk stays due.
    /// Returns whether there were any.
    pub fn finish_edits(&mut self, were_written: bool) -> bool {
        let Some(mut edits) = self.lending.ready.pop_front() else { return false };
        self.lending.lent.remove(&edits.chunk);
        // A host that has let go of the chunk has saved its labels already.
        if let Some(taken) = self.taken(edits.chunk).filter(|_| were_written) {
            if edits.purge_seq == self.world.purge_seq() {
                for &(key, _, time) in &edits.effects.labels {
                    self.world.now.state.labels.set(key, taken.index, time);
                }
            }
            self.conclude(&mut edits.effects);
        }
        self.pipeline.offer(Chore::Drop(Box::new(edits)));
        true
    }

    /// Keeps what a visit came to for the host. `world` is the one that its round began with.
    pub(super) fn take_edits(&mut self, batch: &Batch, effects: Effects, world: &Snapshot) {
        let (protection, purge_seq) = (world.protection.clone(), world.purge_seq());
        let chunk = batch.chunks[0].id;
        self.lending.ready.push_back(Edits { chunk, effects, protection, purge_seq });
    }
}
