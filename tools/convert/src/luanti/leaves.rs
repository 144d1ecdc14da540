//! Moves cells between mapblocks and the eighths of a leaf.

use voxherd::{Damage, NameTable, NodeId, Simd};
use voxherd_formats::Cube;
use voxherd_storage::{Leaf, MapblockPos, Plane};

use crate::{JobError, census};

/// The node ids of one mapblock, as a world's.
pub(crate) type Ids = [u16; MapblockPos::CELLS];

/// A leaf that is being put together from cubes. What is not given is `ignore`.
pub(crate) struct LeafBuilder {
    leaf: Leaf,
    ids: Plane<u16>,
    summary: Vec<u16>,
}

impl LeafBuilder {
    pub(crate) fn new() -> LeafBuilder {
        let (leaf, ids) = (Leaf::filled(NodeId::IGNORE), Plane::uniform(NodeId::IGNORE.0));
        LeafBuilder { leaf, ids, summary: Vec::new() }
    }

    /// Fills an eighth that was not filled before.
    pub(crate) fn add(
        &mut self,
        simd: Simd,
        eighth: usize,
        cube: &Cube,
        names: &NameTable,
    ) -> Result<(), JobError> {
        let ids = world_ids(simd, cube, names, &mut self.summary)?;
        if self.leaf.present == 0 {
            // A guess that keeps a leaf of one node, or one light, from ever needing an array.
            self.ids = Plane::uniform(ids[0]);
            self.leaf.light = Plane::uniform(cube.cells.light[0]);
        }
        self.leaf.present |= 1 << eighth;
        self.ids.set_eighth(eighth, &ids)?;
        self.leaf.light.set_eighth(eighth, &cube.cells.light)?;
        Ok(self.leaf.param2.set_eighth(eighth, &cube.cells.param2)?)
    }

    pub(crate) fn finish(mut self) -> Result<Leaf, Damage> {
        for eighth in voxherd_kernels::eighths(!self.leaf.present) {
            self.ids.set_eighth(eighth, &[NodeId::IGNORE.0; MapblockPos::CELLS])?;
            self.leaf.light.set_eighth(eighth, &[0; MapblockPos::CELLS])?;
            self.summary.push(NodeId::IGNORE.0);
        }
        self.leaf.set_ids(self.ids, self.summary);
        Ok(self.leaf)
    }
}

/// A cube's ids as a world's. Those that occur are added to `distinct`.
pub(crate) fn world_ids(
    simd: Simd,
    cube: &Cube,
    names: &NameTable,
    distinct: &mut Vec<u16>,
) -> Result<Ids, JobError> {
    let used = census::used(simd, cube, names)?;
    let pairs: Vec<_> = used.iter().map(|used| (used.local, used.node.0)).collect();
    distinct.extend(pairs.iter().map(|pair| pair.1));
    let mut ids = [0; MapblockPos::CELLS];
    census::translate(&cube.cells.ids, &pairs, &mut ids);
    Ok(ids)
}

/// The ids of one eighth of a leaf.
pub(crate) fn ids_of(leaf: &Leaf, eighth: usize) -> Result<Ids, Damage> {
    let mut ids = [0; MapblockPos::CELLS];
    leaf.ids().view()?.copy_eighth(eighth, &mut ids);
    Ok(ids)
}
