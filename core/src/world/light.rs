//! Relights a world, or a draft of one, a piece at a time.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use voxherd_kernels::Mask;
use voxherd_storage::{Leaf, MapblockPos};

use super::{Applied, ApplyOptions, Cause, Draft, Snapshot, World};
use crate::exec::{Lighting, Optics, Sky, SkyOf, Sunlight, Surroundings};
use crate::{CellBox, Damage, Error, LeafId, Name, NodeId, Unwritten};
use voxherd_storage::Area;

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
    #[doc(hidden)]
    pub fn relight_with(&mut self, options: ApplyOptions<'_>) -> Result<Applied, Error> {
        let leaves = self.leaves_touching(options.area);
        let dirty = Vec::from_iter(leaves.into_iter().map(|id| (id, Dirty::Area(options.area))));
        let (mut draft, optics) = (self.draft()?, options.optics(self));
        let mut advance = options.counter(dirty.len());
        let undefined = draft.relight(dirty, &optics, options.sky, &mut advance)?;
        let leaves = self.finish_as(draft, Cause::Host, true)?;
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
        sky: Option<SkyOf<'_>>,
        advance: &mut dyn FnMut(usize) -> Result<(), Error>,
    ) -> Result<Vec<Name>, Error> {
        dirty.sort_by_key(|(id, _)| {
            let [x, y, z] = id.grid();
            (z >> 3, x >> 3, Reverse(y), z, x)
        });
        let mut undefined = BTreeSet::<NodeId>::new();
        let by_leaf = Vec::from_iter(dirty.chunk_by(|a, b| a.0 == b.0));
        for piece in by_leaf.chunks(PIECE_LEAVES) {
            let world = self.now.clone();
            let mask = |entries: &&[(LeafId, Dirty)]| {
                let (id, mut cells) = (entries[0].0, Mask::EMPTY);
                entries.iter().for_each(|it| cells |= &it.1.mask(id, world.leaf_or_blank(id)));
                (id, cells)
            };
            let masks = Vec::from_iter(piece.iter().map(mask));
            let masks = Vec::from_iter(masks.iter().map(|(id, cells)| (*id, cells)));
            let own_sky = |id, leaf: &Leaf| world.sky(id, leaf);
            let lighting = Lighting {
                optics,
                parallel: self.parallel,
                ..world.lighting(&world, sky.unwrap_or(&own_sky))
            };
            let relit = lighting.run(&masks, &Sunlight::default(), |_| true)?;
            undefined.extend(relit.undefined);
            for (id, light, _) in relit.leaves {
                let mut leaf = self.take(id);
                leaf.light = light;
                self.put(id, Some(leaf))?;
            }
            if by_leaf.len() > PIECE_LEAVES {
                self.release_pages(&Vec::from_iter(masks.iter().map(|leaf| leaf.0)));
            }
            advance(piece.len())?;
        }
        Ok(undefined.into_iter().filter_map(|id| self.now.names().name(id)).collect())
    }
}

impl Snapshot {
    /// The sky over a leaf of a world that has no flags for it. Where unwritten space is air, it is
    /// open sky. Elsewhere it is open above height 0, and underground below.
    #[doc(hidden)]
    pub fn sky(&self, id: LeafId, leaf: &Leaf) -> Result<Sky, Damage> {
        if self.unwritten() == Unwritten::Air {
            return Ok(Sky { generated: leaf.present, open: 0xff });
        }
        let open = if MapblockPos::in_leaf(id, 0).y >= 0 { 0xff } else { 0 };
        Ok(Sky { generated: leaf.present & !leaf.unfinished, open })
    }

    pub(crate) fn lighting<'a>(
        &'a self,
        world: &'a dyn Surroundings,
        sky: SkyOf<'a>,
    ) -> Lighting<'a> {
        let (simd, names, optics) = (self.simd, self.names(), &*self.shapes.optics);
        Lighting { simd, names, optics, world, sky, parallel: true }
    }
}
