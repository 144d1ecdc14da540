//! Reading a world.

use std::fmt;
use std::sync::Arc;

use voxherd_kernels::{Mask, SIDE, cell_index};
use voxherd_storage::{Anchor, Leaf, State, View, points};

use super::{Faces, NodeDefs, Shapes, Unwritten};
use crate::exec::{Executor, Surroundings};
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
}

/// One leaf's planes, in place. Each is indexed by [`CellPos::index_in_leaf`].
#[derive(Clone, Copy)]
pub struct LeafView<'a>(&'a Leaf);

/// One value for each of a leaf's 32,768 cells.
#[derive(Clone, Copy, Debug)]
pub enum PlaneView<'a, T> {
    /// All have this value.
    Uniform(T),
    /// Each has its own.
    Cells(&'a [T]),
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

    /// The exposed faces of a cell.
    pub fn side_mask(&self, cell: CellPos) -> Result<Faces, Error> {
        let sides = self.leaf_or_blank(LeafId::from_cell(cell)?).sides()?;
        let exposed =
            |bits: u8, face: &Mask| bits << 1 | u8::from(face.contains(cell.index_in_leaf()));
        Ok(Faces::from_bits(sides.into_iter().flatten().rev().fold(0, exposed)))
    }

    /// Copies a box of cells.
    pub fn read(&self, cells: CellBox) -> Result<Volume, Error> {
        read_volume(self, cells.checked()?)
    }

    /// A leaf, if it exists.
    pub fn leaf(&self, id: LeafId) -> Option<LeafView<'_>> {
        self.stored_leaf(id).map(LeafView)
    }

    /// How many leaves exist.
    pub fn leaf_count(&self) -> usize {
        self.state.leaves.size()
    }

    /// The leaves that exist, sorted.
    pub fn leaf_ids(&self) -> Vec<LeafId> {
        let mut ids: Vec<LeafId> = self.state.leaves.keys().copied().collect();
        ids.sort_unstable();
        ids
    }

    /// The bytes of one kind that are attached to a cell; see [`World::attach`](super::World::attach).
    pub fn attachment(&self, cell: CellPos, kind: u8) -> Result<Option<Vec<u8>>, Error> {
        let anchor = Anchor::Cell(cell.index_in_leaf() as u16);
        let all = self.leaf_or_blank(LeafId::from_cell(cell)?).attachments()?;
        Ok(all.into_iter().find(|a| (a.anchor, a.kind) == (anchor, kind)).map(|a| a.bytes))
    }

    /// The bytes under a name; see [`World::set_value`](super::World::set_value).
    pub fn value(&self, name: &str) -> Option<&[u8]> {
        self.state.values.get(name).map(|bytes| &bytes[..])
    }

    /// Every name and value, sorted.
    pub fn values(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.state.values.iter().map(|(name, bytes)| (name.as_str(), &bytes[..]))
    }

    /// A leaf with all that is stored about it, for converters.
    #[doc(hidden)]
    pub fn stored_leaf(&self, id: LeafId) -> Option<&Leaf> {
        self.state.leaves.get(&id).map(|leaf| &**leaf)
    }

    /// An executor over this world's names and definitions.
    #[doc(hidden)]
    pub fn executor(&self) -> Executor<'_> {
        Executor::new(self.simd, self.names(), &self.shapes.optics)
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
pub(crate) fn read_volume(world: &dyn Surroundings, cells: CellBox) -> Result<Volume, Error> {
    let mut volume = Volume::new(cells, NodeId::IGNORE)?;
    for id in cells.leaves() {
        let Some(leaf) = world.leaf(id)? else {
            continue;
        };
        let (ids, light, param2) = (leaf.ids().view()?, leaf.light.view()?, leaf.param2.view()?);
        for (first, at, len) in runs(id, volume.cells()) {
            let (out_nodes, out_light, out_param2) = volume.planes_mut();
            ids.copy_run(first, bytemuck::cast_slice_mut(&mut out_nodes[at..][..len]));
            light.copy_run(first, &mut out_light[at..][..len]);
            param2.copy_run(first, &mut out_param2[at..][..len]);
        }
    }
    Ok(volume)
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

impl<'a> LeafView<'a> {
    /// Rises with each batch that changes the leaf's cells or masks.
    pub fn version(self) -> u64 {
        self.0.version
    }

    /// The nodes that occur, in rising order. Asking reads no plane.
    pub fn summary(self) -> &'a [NodeId] {
        bytemuck::cast_slice(self.0.summary())
    }

    /// The nodes.
    pub fn nodes(self) -> Result<PlaneView<'a, NodeId>, Damage> {
        Ok(match self.0.ids().view()? {
            View::Uniform(id) => PlaneView::Uniform(NodeId(id)),
            View::Rows(rows) => PlaneView::Cells(bytemuck::cast_slice(rows)),
        })
    }

    /// Day light + 16 * night light.
    pub fn light(self) -> Result<PlaneView<'a, u8>, Damage> {
        self.0.light.view().map(bytes)
    }

    /// The param2 bytes.
    pub fn param2(self) -> Result<PlaneView<'a, u8>, Damage> {
        self.0.param2.view().map(bytes)
    }

    /// The cells whose face is exposed, for each face in the order of [`Faces`]; `None` if no face is.
    pub fn sides(self) -> Result<Option<&'a [Mask; 6]>, Damage> {
        self.0.sides()
    }

    /// Reads all of the leaf afresh from the store, and compares its checksums.
    pub fn verify(self) -> Result<(), Damage> {
        self.0.verify()
    }
}

impl fmt::Debug for LeafView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LeafView")
            .field("version", &self.version())
            .field("summary", &self.summary())
            .finish_non_exhaustive()
    }
}

fn bytes(view: View<'_, u8>) -> PlaneView<'_, u8> {
    match view {
        View::Uniform(byte) => PlaneView::Uniform(byte),
        View::Rows(rows) => PlaneView::Cells(rows.as_flattened()),
    }
}

impl<T: Copy> PlaneView<'_, T> {
    /// The value of the cell with this index, which must be under 32,768.
    #[inline]
    pub fn get(self, index: usize) -> T {
        match self {
            PlaneView::Uniform(value) => value,
            PlaneView::Cells(values) => values[index],
        }
    }
}
