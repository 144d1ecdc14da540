//! Relights a world, or a draft of one, a piece at a time.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use voxherd_kernels::Mask;
use voxherd_storage::{Area, Leaf};

use super::{Applied, ApplyOptions, Cause, Draft, Snapshot, World, Writing};
use crate::exec::{Batch, BlockSky, Executor, Lighting, Optics, Sunlight, add_cells};
use crate::{CellBox, Damage, Error, LeafId, Name, NodeId};

const PIECE_LEAVES: usize = 256;

/// The cells of a leaf around which light is to be recomputed.
pub(super) enum Dirty {
    /// The rows of a mask that are not empty: a job may have to hold one for every leaf.
    Rows(Vec<(u16, u32)>),
    Area(Area),
}

impl World {
    /// Recomputes day and night light in a box and wherever that reaches, in one batch.
    ///
    /// The result names the nodes nearby that have no definition, and were taken as opaque.
    ///
    /// ```
    /// use voxherd::*;
    ///
    /// let mut world = WorldOptions::new().unwritten(Unwritten::Air).in_memory()?;
    /// world.set_node_defs(NodeDefs::new().define("lamp", NodeDef::cube().light_source(10)))?;
    /// let (lamp, at) = (world.names().register("lamp")?, CellPos::new(8, 8, 8));
    /// world.set(at, lamp)?;
    /// world.relight(CellBox::new(at, at))?;
    /// assert_eq!(world.get(CellPos::new(8, 8, 11))?.light >> 4, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn relight(&mut self, cells: CellBox) -> Result<Applied, Error> {
        self.relight_with(ApplyOptions::new().inside(cells))
    }

    /// As [`World::relight`], for converters.
    pub(crate) fn relight_with(&mut self, options: ApplyOptions<'_>) -> Result<Applied, Error> {
        let leaves = self.leaves_touching(options.area);
        let dirty = Vec::from_iter(leaves.into_iter().map(|id| (id, Dirty::Area(options.area))));
        let (mut draft, optics) = (self.draft()?, options.optics(self));
        let mut advance = options.counter(dirty.len());
        let undefined = draft.relight(dirty, &optics, &mut advance)?;
        let leaves = self.finish_as(draft, Cause::Host.into(), Writing::Light)?;
        Ok(Applied { leaves, undefined, ..Applied::default() })
    }
}

impl Dirty {
    pub(super) fn of(cells: &Mask) -> Dirty {
        Dirty::Rows((0..).zip(cells.0).filter(|row| row.1 != 0).collect())
    }

    fn mask(&self, id: LeafId, leaf: &Leaf) -> Mask {
        let mut cells = Mask::EMPTY;
        match self {
            Dirty::Rows(rows) => {
                rows.iter().for_each(|&(row, bits)| cells.0[usize::from(row)] = bits)
            }
            Dirty::Area(area) => {
                cells = Mask::of_eighths(leaf.present);
                area.clip(id, &mut cells);
            }
        }
        cells
    }
}

impl Draft {
    /// Returns the undefined nodes that it met. A leaf may be listed more than once.
    pub(super) fn relight(
        &mut self,
        mut dirty: Vec<(LeafId, Dirty)>,
        optics: &Optics,
        advance: &mut dyn FnMut(usize) -> Result<(), Error>,
    ) -> Result<Vec<Name>, Error> {
        dirty.sort_by_key(|(id, _)| {
            let [x, y, z] = id.grid();
            (z >> 3, x >> 3, Reverse(y), z, x)
        });
        let mut undefined = BTreeSet::<NodeId>::new();
        let by_leaf = Vec::from_iter(dirty.chunk_by(|a, b| a.0 == b.0));
        for piece in by_leaf.chunks(PIECE_LEAVES) {
            let mut batch = Batch::default();
            for entries in piece {
                let id = entries[0].0;
                let index = batch.push(id, self.take(id));
                let work = &mut batch.leaves_mut()[index];
                for (_, dirty) in *entries {
                    add_cells(self.now.simd, &mut work.dirty, &dirty.mask(id, &work.leaf));
                }
            }
            undefined.extend(self.now.relight_batch(&mut batch, optics, self.parallel)?);
            for work in batch.into_leaves().into_iter().filter(|work| work.touched != 0) {
                self.put(work.id, Some(work.leaf))?;
            }
            if by_leaf.len() > PIECE_LEAVES {
                self.release_pages();
            }
            advance(piece.len())?;
        }
        Ok(undefined.into_iter().filter_map(|id| self.now.names().name(id)).collect())
    }
}

impl Snapshot {
    /// Relights a batch of this world's leaves around its dirty cells, and adds the leaves that the
    /// light reaches. Returns the undefined nodes that it met.
    pub(crate) fn relight_batch(
        &self,
        batch: &mut Batch,
        optics: &Optics,
        parallel: bool,
    ) -> Result<BTreeSet<NodeId>, Damage> {
        let sky = &|id, leaf: &Leaf| BlockSky::over_leaf(id, leaf, self.state.unwritten);
        let lighting = Lighting { sky, given: &Sunlight::default(), wanted: &|_| true, parallel };
        Ok(Executor { optics, ..self.executor() }.relight(batch, self, lighting)?.undefined)
    }
}
