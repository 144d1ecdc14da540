//! A chunk that is due, and which of its cells the workers can need.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use voxherd_storage::MapblockPos;

use crate::engine::roster::Enabled;
use crate::exec::{CompiledWorker, Reach};
use crate::rules::Limits;
use crate::{At, CellBox, CellPos, ChunkId, GameTime, NameTable, NodeId, Test};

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

/// What occurs in a mapblock. That is often enough to tell that a worker finds nothing there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contents {
    /// Its nodes.
    pub nodes: Vec<NodeId>,
    /// Each bit that the light of any cell has.
    pub light_bits: u8,
    /// Each bit that the param2 of any cell has.
    pub param2_bits: u8,
}

impl Contents {
    /// With `u8::MAX` for bits that the host does not know.
    pub fn new(nodes: Vec<NodeId>, light_bits: u8, param2_bits: u8) -> Contents {
        Contents { nodes, light_bits, param2_bits }
    }

    /// Whether a cell could pass a test of its own bytes. No byte is greater than its bits.
    fn may_pass(&self, test: &Test) -> bool {
        let reaches = |limits: Option<Limits>, most: u8| {
            limits.and_then(|limits| limits.min).is_none_or(|min| i64::from(most) >= min)
        };
        test.at != At::Itself
            || test.at_least == 0
            || reaches(test.day_light, self.light_bits & 15)
                && reaches(test.night_light, self.light_bits >> 4)
                && reaches(test.param2, self.param2_bits)
    }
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

    /// Whether a worker could find something in a mapblock with these contents.
    pub fn may_find(&self, contents: &Contents) -> bool {
        self.compiled().any(|worker| self.may_be_found_by(worker, contents))
    }

    /// The lowest cells of the mapblocks that decide what the visit does. `contents_of` is asked
    /// about each of [`Due::mapblocks`].
    ///
    /// The host need not read the others. It may [fill](crate::LoadBuilder::finish_filled) them with
    /// any node of a mapblock for which [`Due::may_find`] is false.
    pub fn needed<'a>(&self, contents_of: impl Fn(CellPos) -> &'a Contents) -> BTreeSet<CellPos> {
        let visited = self.mapblocks();
        let mut needed = BTreeSet::new();
        // An earlier worker may have made a source in these.
        let mut changed = BTreeSet::new();
        for worker in self.compiled() {
            let near = |corner: CellPos, reach: Reach| {
                reach.around(CellBox::cube(corner, MapblockPos::SIDE)).mapblocks()
            };
            let may_fire = |corner: &CellPos| {
                changed.contains(corner) || self.may_be_found_by(worker, contents_of(*corner))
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
    fn may_be_found_by(&self, worker: &CompiledWorker, contents: &Contents) -> bool {
        let matches = |&node: &NodeId| worker.matches(node, &self.names).unwrap_or(true);
        let spec = worker.spec();
        spec.hooks.custom.is_some()
            || contents.nodes.iter().any(matches)
                && spec.tests.iter().all(|it| contents.may_pass(it))
    }
}

impl fmt::Debug for Due {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Due").field("chunk", &self.chunk).finish_non_exhaustive()
    }
}
