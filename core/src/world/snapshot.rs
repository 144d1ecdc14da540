//! Reading a world.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use voxherd_kernels::{ROWS, SIDE, cell_index};
use voxherd_storage::store::{Disk, Store, StoreError};
use voxherd_storage::{Leaf, State, points};

use super::{Faces, LeafView, NodeDefs, Shapes, Unwritten, Views};
use crate::exec::{Executor, Protection, Surroundings};
use crate::{
    Cell, CellBox, CellPos, ChunkGrid, Damage, Error, GameTime, LeafId, NameTable, NodeId, Simd,
    Volume,
};

/// A world at one moment: cells, side masks and labels that agree. Cheap to clone, and `Sync`.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) state: State,
    pub(crate) shapes: Arc<Shapes>,
    /// What a leaf that does not exist reads as.
    pub(super) blank: Arc<Leaf>,
    pub(crate) simd: Simd,
    pub(super) has_masks: bool,
    /// The boxes of the engine that runs the world, if it has any.
    pub(crate) protection: Option<Arc<Protection>>,
    /// The folder of its store, if it has one.
    pub(super) folder: Option<Arc<Path>>,
    pub(crate) views: Views,
}

impl Snapshot {
    /// The node names. Register a name here to get the id to write.
    pub fn names(&self) -> &NameTable {
        &self.state.names
    }

    /// The node definitions.
    pub fn node_defs(&self) -> &NodeDefs {
        self.shapes.defs()
    }

    /// How the world is cut into chunks.
    pub fn chunk_grid(&self) -> ChunkGrid {
        self.state.grid
    }

    /// What unwritten space reads as.
    pub fn unwritten(&self) -> Unwritten {
        if self.state.unwritten == NodeId::AIR { Unwritten::Air } else { Unwritten::Ignore }
    }

    /// The game time.
    pub fn time(&self) -> GameTime {
        GameTime::from_millis(self.state.time)
    }

    /// The instruction set that the world computes with.
    pub fn simd(&self) -> Simd {
        self.simd
    }

    /// What a cell holds.
    pub fn get(&self, cell: CellPos) -> Result<Cell, Error> {
        Ok(self.leaf_or_blank(LeafId::from_cell(cell)?).cell(cell.index_in_leaf())?)
    }

    /// Whether it keeps [side masks](super::WorldOptions::side_masks).
    pub fn has_side_masks(&self) -> bool {
        self.has_masks
    }

    /// The exposed faces of a cell.
    pub fn side_mask(&self, cell: CellPos) -> Result<Faces, Error> {
        if !self.has_masks {
            return Err(Error::NoSideMasks);
        }
        let leaf = self.leaf_or_blank(LeafId::from_cell(cell)?);
        Ok(Faces::from_bits(leaf.sides.get(cell.index_in_leaf())?))
    }

    /// Copies a box of cells.
    pub fn read(&self, cells: CellBox) -> Result<Volume, Error> {
        read_volume(self.simd, self, cells.checked()?)
    }

    /// A leaf, if it exists.
    pub fn leaf(&self, id: LeafId) -> Option<LeafView<'_>> {
        self.stored_leaf(id).map(|leaf| LeafView::new(self, leaf))
    }

    /// How many leaves exist.
    pub fn leaf_count(&self) -> usize {
        self.state.leaves.size()
    }

    /// The leaves that exist, sorted.
    pub fn leaf_ids(&self) -> Vec<LeafId> {
        let mut ids: Vec<LeafId> = self.state.leaves.keys().collect();
        ids.sort_unstable();
        ids
    }

    /// The bytes under a name; see [`World::set_value`](super::World::set_value).
    pub fn value(&self, name: &str) -> Option<&[u8]> {
        self.state.values.get(name).map(|bytes| &bytes[..])
    }

    /// Every name and value, sorted.
    pub fn values(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.state.values.iter().map(|(name, bytes)| (name.as_str(), &bytes[..]))
    }

    /// Writes all of this moment as a new, compact store in `folder`, which must be missing or empty,
    /// and returns when that is durable. The world's writer may go on meanwhile.
    ///
    /// After an error or a crash the folder holds no store. Every stored byte is checked on the way,
    /// so a damaged leaf is an error.
    pub fn save_to(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        Ok(Store::save(&self.state, folder.as_ref(), self.folder.as_deref())?)
    }

    /// As [`Snapshot::save_to`], to an empty disk, for as long as `go_on` says so.
    pub(crate) fn save_to_disk(
        &self,
        disk: Arc<dyn Disk>,
        go_on: &dyn Fn() -> bool,
    ) -> Result<(), StoreError> {
        Store::save_to_disk(&self.state, disk, go_on)
    }

    /// A leaf with all that is stored about it, for converters.
    pub(crate) fn stored_leaf(&self, id: LeafId) -> Option<&Leaf> {
        self.state.leaves.get(&id).map(|leaf| &**leaf)
    }

    /// An executor over this world's names and definitions.
    pub(crate) fn executor(&self) -> Executor<'_> {
        let protection = self.protection.as_deref();
        Executor { protection, ..Executor::new(self.simd, self.names(), &self.shapes.optics) }
    }

    pub(crate) fn leaf_or_blank(&self, id: LeafId) -> &Leaf {
        self.stored_leaf(id).unwrap_or(&self.blank)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("time", &self.time())
            .field("leaves", &self.leaf_count())
            .finish_non_exhaustive()
    }
}

impl Surroundings for Snapshot {
    fn leaf(&self, id: LeafId) -> Result<Option<&Leaf>, Damage> {
        Ok(Some(self.leaf_or_blank(id)))
    }
}

/// Copies a box of cells. Where there is no leaf, they are `ignore`.
pub(crate) fn read_volume(
    simd: Simd,
    world: &dyn Surroundings,
    cells: CellBox,
) -> Result<Volume, Error> {
    let mut volume = Volume::new(cells, NodeId::IGNORE)?;
    let (nodes, light, param2) = volume.planes_mut();
    let nodes = bytemuck::cast_slice_mut(nodes);
    let slabs = cells.size()[2].min(SIDE as u64) as usize;
    let mut ids = vec![[0; SIDE]; slabs * SIDE];
    let mut bytes = vec![[0; SIDE]; slabs * SIDE];
    for id in cells.leaves() {
        let (Some(leaf), Some([min, max])) = (world.leaf(id)?, cells.within(id)) else { continue };
        let rows = (max[2] + 1 - min[2]) * SIDE;
        let runs = || runs(id, cells).map(|(first, at, len)| (first - min[2] * ROWS, at, len));
        leaf.nodes.copy_slabs(simd, min[2], &mut ids[..rows])?;
        copy_runs(ids.as_flattened(), nodes, runs());
        for (from, to) in [(&leaf.light, &mut *light), (&leaf.param2, &mut *param2)] {
            // A new volume is all zeros.
            if from.only() != Some(0) {
                from.copy_slabs(simd, min[2], &mut bytes[..rows])?;
                copy_runs(bytes.as_flattened(), to, runs());
            }
        }
    }
    Ok(volume)
}

/// Copies each run: where it starts in `from`, where in `to`, and its length.
pub(super) fn copy_runs<T: Copy>(
    from: &[T],
    to: &mut [T],
    runs: impl Iterator<Item = (usize, usize, usize)>,
) {
    runs.for_each(|(first, at, len)| to[at..][..len].copy_from_slice(&from[first..][..len]));
}

/// The rows that a leaf and a volume's box share: where each starts in the leaf, where in the
/// volume, and its length.
pub(crate) fn runs(leaf: LeafId, cells: CellBox) -> impl Iterator<Item = (usize, usize, usize)> {
    let ([width, height, _], origin) = (cells.size().map(|side| side as usize), cells.min());
    cells.intersection(leaf.cells()).into_iter().flat_map(move |shared| {
        let (min, max) = (shared.min(), shared.max());
        points(min.to_array(), [min.x, max.y, max.z]).map(move |[x, y, z]| {
            let first = cell_index([x, y, z].map(|part| part as usize % SIDE));
            let row = (z - origin.z) as usize * height + (y - origin.y) as usize;
            (first, row * width + (x - origin.x) as usize, (max.x - min.x) as usize + 1)
        })
    })
}
