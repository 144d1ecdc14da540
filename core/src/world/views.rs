//! A leaf's cells as flat arrays, which are made on demand from its bit planes.

use std::fmt;
use std::sync::OnceLock;

use elsa::sync::FrozenMap;
use voxherd_kernels::{Mask, Rows, Simd};
use voxherd_storage::{Bytes, Leaf, Nodes, Sides};

use super::Snapshot;
use crate::{Damage, NodeId};

/// One leaf of a snapshot. Each of its arrays is indexed by
/// [`CellPos::index_in_leaf`](crate::CellPos::index_in_leaf).
///
/// An array is made when it is first asked for, and the snapshot keeps it, at up to 64 KiB. A
/// [`World`](super::World) drops its own with its next change, tick or commit. To go through many
/// leaves, use a [`LeafReader`].
#[derive(Clone, Copy)]
pub struct LeafView<'a> {
    world: &'a Snapshot,
    leaf: &'a Leaf,
}

/// One value for each of a leaf's 32,768 cells.
#[derive(Clone, Copy, Debug)]
pub enum PlaneView<'a, T> {
    /// All have this value.
    Uniform(T),
    /// Each has its own.
    Cells(&'a [T]),
}

/// Copies a leaf's arrays into buffers of its own, which it uses again for the next leaf. It keeps
/// nothing else in memory, so it suits a scan of a whole world.
///
/// ```
/// use voxherd::*;
///
/// let mut world = WorldOptions::new().in_memory()?;
/// let stone = world.names().register("stone")?;
/// world.set(CellPos::new(1, 0, 0), stone)?;
/// let mut reader = LeafReader::new();
/// for leaf in world.leaf_ids().into_iter().filter_map(|id| world.leaf(id)) {
///     assert_eq!(reader.nodes(leaf)?.get(1), stone);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LeafReader {
    ids: Box<Rows<u16>>,
    bytes: Box<Rows<u8>>,
    sides: Box<[Mask; 6]>,
}

/// The arrays that a snapshot has lent out. Its clones start with none.
#[derive(Default)]
pub(crate) struct Views(OnceLock<Box<Arrays>>);

/// Each is under the identity of what it shows, and holds that, so that no other can take it.
type Kept<Shown, Array> = FrozenMap<usize, Box<(Shown, Box<Array>)>>;

#[derive(Default)]
struct Arrays {
    nodes: Kept<Nodes, Rows<u16>>,
    bytes: Kept<Bytes, Rows<u8>>,
    sides: Kept<Sides, [Mask; 6]>,
}

impl Views {
    pub(crate) fn clear(&mut self) {
        self.0.take();
    }
}

impl Clone for Views {
    fn clone(&self) -> Views {
        Views::default()
    }
}

/// The array of `part`, which `fill` makes unless `arrays` has it.
fn kept<'a, P: Clone, A: bytemuck::Zeroable>(
    arrays: &'a FrozenMap<usize, Box<(P, Box<A>)>>,
    identity: usize,
    part: &P,
    fill: impl FnOnce(&mut A) -> Result<(), Damage>,
) -> Result<&'a A, Damage> {
    if let Some((_, array)) = arrays.get(&identity) {
        return Ok(array);
    }
    let mut array = bytemuck::zeroed_box();
    fill(&mut array)?;
    Ok(&arrays.insert(identity, Box::new((part.clone(), array))).1)
}

impl<'a> LeafView<'a> {
    pub(super) fn new(world: &'a Snapshot, leaf: &'a Leaf) -> LeafView<'a> {
        LeafView { world, leaf }
    }

    /// Rises with each batch that changes the leaf's cells or masks.
    pub fn version(self) -> u64 {
        self.leaf.version
    }

    /// The nodes that occur, in rising order. Asking reads no plane.
    pub fn summary(self) -> &'a [NodeId] {
        bytemuck::cast_slice(self.leaf.summary())
    }

    /// The nodes.
    pub fn nodes(self) -> Result<PlaneView<'a, NodeId>, Damage> {
        let nodes = &self.leaf.nodes;
        if let Some(id) = nodes.only() {
            return Ok(PlaneView::Uniform(NodeId(id)));
        }
        let fill = |rows: &mut Rows<u16>| nodes.copy_slabs(self.world.simd, 0, rows);
        let rows = kept(&self.arrays().nodes, nodes.identity(), nodes, fill)?;
        Ok(PlaneView::Cells(bytemuck::cast_slice(rows)))
    }

    /// Day light + 16 * night light.
    pub fn light(self) -> Result<PlaneView<'a, u8>, Damage> {
        self.bytes(&self.leaf.light)
    }

    /// The param2 bytes.
    pub fn param2(self) -> Result<PlaneView<'a, u8>, Damage> {
        self.bytes(&self.leaf.param2)
    }

    /// The cells whose face is exposed, for each face in the order of [`Faces`](super::Faces); `None`
    /// if no face is, or if the world [keeps no side masks](Snapshot::has_side_masks).
    pub fn sides(self) -> Result<Option<&'a [Mask; 6]>, Damage> {
        let sides = &self.leaf.sides;
        if sides.is_empty() || !self.world.has_masks {
            return Ok(None);
        }
        let fill = |masks: &mut _| unpack(self.world.simd, sides, masks);
        kept(&self.arrays().sides, sides.identity(), sides, fill).map(Some)
    }

    /// Reads all of the leaf afresh from the store, and compares its checksums.
    pub fn verify(self) -> Result<(), Damage> {
        self.leaf.copied(self.world.simd).map(drop)
    }

    fn arrays(self) -> &'a Arrays {
        self.world.views.0.get_or_init(Box::default)
    }

    fn bytes(self, bytes: &Bytes) -> Result<PlaneView<'a, u8>, Damage> {
        if let Some(byte) = bytes.only() {
            return Ok(PlaneView::Uniform(byte));
        }
        let fill = |rows: &mut Rows<u8>| bytes.copy_slabs(self.world.simd, 0, rows);
        Ok(PlaneView::Cells(
            kept(&self.arrays().bytes, bytes.identity(), bytes, fill)?.as_flattened(),
        ))
    }
}

impl LeafReader {
    /// A reader with its buffers, which take 120 KiB.
    pub fn new() -> LeafReader {
        LeafReader {
            ids: bytemuck::zeroed_box(),
            bytes: bytemuck::zeroed_box(),
            sides: bytemuck::zeroed_box(),
        }
    }

    /// As [`LeafView::nodes`].
    pub fn nodes(&mut self, view: LeafView<'_>) -> Result<PlaneView<'_, NodeId>, Damage> {
        let mut nodes = view.leaf.nodes.clone();
        if let Some(id) = nodes.only() {
            return Ok(PlaneView::Uniform(NodeId(id)));
        }
        nodes.copy_in(view.world.simd)?;
        nodes.copy_slabs(view.world.simd, 0, &mut *self.ids)?;
        Ok(PlaneView::Cells(bytemuck::cast_slice(&*self.ids)))
    }

    /// As [`LeafView::light`].
    pub fn light(&mut self, view: LeafView<'_>) -> Result<PlaneView<'_, u8>, Damage> {
        self.bytes(view.world.simd, view.leaf.light.clone())
    }

    /// As [`LeafView::param2`].
    pub fn param2(&mut self, view: LeafView<'_>) -> Result<PlaneView<'_, u8>, Damage> {
        self.bytes(view.world.simd, view.leaf.param2.clone())
    }

    /// As [`LeafView::sides`].
    pub fn sides(&mut self, view: LeafView<'_>) -> Result<Option<&[Mask; 6]>, Damage> {
        let mut sides = view.leaf.sides.clone();
        if sides.is_empty() || !view.world.has_masks {
            return Ok(None);
        }
        sides.copy_in()?;
        unpack(view.world.simd, &sides, &mut self.sides)?;
        Ok(Some(&self.sides))
    }

    fn bytes(&mut self, simd: Simd, mut bytes: Bytes) -> Result<PlaneView<'_, u8>, Damage> {
        if let Some(byte) = bytes.only() {
            return Ok(PlaneView::Uniform(byte));
        }
        bytes.copy_in(simd)?;
        bytes.copy_slabs(simd, 0, &mut *self.bytes)?;
        Ok(PlaneView::Cells(self.bytes.as_flattened()))
    }
}

fn unpack(simd: Simd, sides: &Sides, masks: &mut [Mask; 6]) -> Result<(), Damage> {
    sides.read(|sides| simd.unpack_sides(sides, masks))
}

impl Default for LeafReader {
    fn default() -> LeafReader {
        LeafReader::new()
    }
}

impl fmt::Debug for LeafReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LeafReader").finish_non_exhaustive()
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
