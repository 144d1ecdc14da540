//! A chunk that is due, and which of its cells the workers can need.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use voxherd_storage::MapblockPos;

use crate::engine::roster::Enabled;
use crate::exec::{CompiledWorker, Reach};
use crate::{CellBox, CellPos, ChunkId, GameTime, NameTable, NodeId};

/// A chunk on which a worker is due.
#[derive(Clone)]
pub struct Due {
    pub(super) chunk: ChunkId,
    pub(super) time: GameTime,
    /// Those that may get a turn in this visit.
    pub(super) workers: Enabled,
    pub(super) woken: Option<Vec<MapblockPos>>,
    pub(super) cells: CellBox,
    pub(super) bounds: CellBox,
    pub(super) names: Arc<NameTable>,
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
        let margins = self.compiled().map(CompiledWorker::margin);
        let around = margins.fold(Reach::default(), Reach::max).around(self.cells);
        around.intersection(CellBox::WORLD).unwrap_or(around)
    }

    /// Whether it is due because of a change nearby, and not by its period.
    pub fn is_woken(&self) -> bool {
        self.woken.is_some()
    }

    /// The lowest cell of each mapblock that is visited: the chunk's, or only those in which
    /// workers were woken.
    pub fn mapblocks(&self) -> Vec<CellPos> {
        let blocks = self.woken.clone().unwrap_or_else(|| self.cells.mapblocks().collect());
        let inside = blocks.into_iter().filter(|it| self.bounds.intersection(it.cells()).is_some());
        inside.map(MapblockPos::corner).collect()
    }

    /// Whether a worker could find something among these nodes.
    pub fn has_source(&self, nodes: &[NodeId]) -> bool {
        self.compiled().any(|worker| self.has_source_of(worker, nodes))
    }

    /// The lowest cells of the mapblocks that decide what the visit does. `nodes_of` gives the nodes
    /// that occur in each of [`Due::mapblocks`].
    ///
    /// Every other mapblock may be [filled](crate::LoadBuilder::finish_filled) with a node for which
    /// [`Due::has_source`] is false, so the host need not read it.
    pub fn needed<'a>(&self, nodes_of: impl Fn(CellPos) -> &'a [NodeId]) -> BTreeSet<CellPos> {
        let visited = self.mapblocks();
        let mut needed = BTreeSet::new();
        // An earlier worker may have made a source in these.
        let mut changed = BTreeSet::new();
        for worker in self.compiled() {
            let near = |corner: CellPos, reach: Reach| {
                reach.around(CellBox::cube(corner, MapblockPos::SIDE)).mapblocks()
            };
            let may_fire = |corner: &CellPos| {
                changed.contains(corner) || self.has_source_of(worker, nodes_of(*corner))
            };
            for corner in Vec::from_iter(visited.iter().copied().filter(may_fire)) {
                let read = near(corner, worker.reach()).map(MapblockPos::corner);
                needed.extend(read.clone());
                changed.insert(corner);
                if worker.is_move() {
                    changed.extend(read);
                }
            }
        }
        let around = self.around();
        needed.retain(|&it| around.intersection(CellBox::cube(it, MapblockPos::SIDE)).is_some());
        needed
    }

    fn compiled(&self) -> impl Iterator<Item = &CompiledWorker> {
        self.workers.iter().map(|(member, _)| &member.worker)
    }

    /// A tie counts as a match, so that the visit meets it and reports it.
    fn has_source_of(&self, worker: &CompiledWorker, nodes: &[NodeId]) -> bool {
        let matches = |&node: &NodeId| worker.matches(node, &self.names).unwrap_or(true);
        worker.spec().hooks.custom.is_some() || nodes.iter().any(matches)
    }
}

impl fmt::Debug for Due {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Due").field("chunk", &self.chunk).finish_non_exhaustive()
    }
}
