//! Reading a world.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use voxherd_storage::store::{Disk, Store, StoreError};
use voxherd_storage::{Leaf, State};

use super::{Faces, LeafView, NodeDefs, Shapes, Unwritten, Views, read_volume};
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

    /// The leaves that exist in a box. The cost follows the smaller of the box and the world.
    pub(crate) fn leaves_in(&self, cells: CellBox) -> Vec<LeafId> {
        let in_box =
            cells.size().into_iter().fold(1u64, |count, side| count.saturating_mul(side / 32 + 2));
        if in_box < self.leaf_count() as u64 {
            return cells.leaves().filter(|id| self.state.leaves.contains_key(id)).collect();
        }
        self.leaf_ids().into_iter().filter(|id| cells.intersection(id.cells()).is_some()).collect()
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
