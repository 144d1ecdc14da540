//! A leaf: 32³ cells in flat bit planes, each of which is one page of 4 KiB.

mod blob;
mod builder;
pub(crate) mod bytes;
mod flat;
pub(crate) mod nodes;
mod plane;
mod sides;

pub(crate) use blob::Blob;
pub use builder::{BlockBytes, BlockCells, ByteBits, LeafBuilder};
pub use bytes::Bytes;
pub(crate) use flat::Flat;
pub use nodes::{Excerpt, Nodes};
pub(crate) use plane::{Plane, replace_each, twin_of};
pub use sides::Sides;
use voxherd_kernels::{Mask, MaskBuf, Simd};

use crate::store::{NoBorrows, Role, Slot};
use crate::{Anchor, Attachment, Damage, NodeId, attachments};

/// Up to this many cells, writing each one's bits beats unpacking the planes and packing them again.
const FEW_CELLS: usize = 256;

/// What one cell holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Cell {
    /// The node.
    pub node: NodeId,
    /// Day light + 16 * night light.
    pub light: u8,
    /// Facing, liquid level or colour: the game decides.
    pub param2: u8,
}

impl From<NodeId> for Cell {
    /// The node with no light and a param2 of 0.
    fn from(node: NodeId) -> Cell {
        Cell { node, light: 0, param2: 0 }
    }
}

/// The cells of one leaf. A clone shares each plane until that is written.
#[derive(Clone)]
pub struct Leaf {
    /// Each cell's node.
    pub nodes: Nodes,
    /// Day light + 16 * night light.
    pub light: Bytes,
    /// Each cell's param2.
    pub param2: Bytes,
    /// The exposed faces.
    pub sides: Sides,
    /// The eighths that exist as mapblocks. The others hold the world's unwritten node.
    pub present: u8,
    /// Those of the present eighths that only stray writes made, so a generator has yet to fill.
    pub unfinished: u8,
    /// Rises with each batch that changes the leaf.
    pub version: u64,
    pub(crate) attachments: Blob,
}

impl Leaf {
    /// A leaf of one node, with no light and no mapblock present.
    pub fn filled(node: NodeId) -> Leaf {
        Leaf {
            nodes: Nodes::uniform(node.0),
            light: Bytes::uniform(0),
            param2: Bytes::uniform(0),
            sides: Sides::default(),
            present: 0,
            unfinished: 0,
            version: 0,
            attachments: Blob::Empty,
        }
    }

    /// The same without side masks and attachments.
    pub fn cells_only(&self) -> Leaf {
        Leaf { sides: Sides::default(), attachments: Blob::Empty, ..self.clone() }
    }

    /// The ids that occur, in rising order.
    #[inline]
    pub fn summary(&self) -> &[u16] {
        self.nodes.summary()
    }

    /// The cell with this index.
    #[inline]
    pub fn cell(&self, index: usize) -> Result<Cell, Damage> {
        Ok(Cell {
            node: NodeId(self.nodes.get(index)?),
            light: self.light.get(index)?,
            param2: self.param2.get(index)?,
        })
    }

    /// Sets cells by their indices, in order.
    pub fn set_cells(&mut self, simd: Simd, cells: &[(u16, Cell)]) -> Result<(), Damage> {
        let cells = cells.iter().map(|&(index, cell)| (usize::from(index), cell));
        self.nodes.set_cells(simd, cells.clone().map(|(index, cell)| (index, cell.node.0)))?;
        self.light.set_cells(simd, cells.clone().map(|(index, cell)| (index, cell.light)))?;
        self.param2.set_cells(simd, cells.map(|(index, cell)| (index, cell.param2)))
    }

    /// Gives `cells` the nodes, light and param2 that they have in `from`.
    pub fn paste(&mut self, simd: Simd, from: &Leaf, cells: &Mask) -> Result<(), Damage> {
        self.nodes.paste(simd, &from.nodes, cells)?;
        self.light.paste(simd, &from.light, cells)?;
        self.param2.paste(simd, &from.param2, cells)
    }

    /// The attachments, in the order that they were given in.
    pub fn attachments(&self) -> Result<Vec<Attachment>, Damage> {
        Ok(attachments::decode(bytemuck::cast_slice(&self.attachments.read()?)))
    }

    /// The flags of each eighth that came from a Luanti map.
    pub fn mapblock_flags(&self) -> Result<[Option<u8>; 8], Damage> {
        Ok(attachments::mapblock_flags(bytemuck::cast_slice(&self.attachments.read()?)))
    }

    /// Replaces the attachments.
    pub fn set_attachments(&mut self, attachments: &[Attachment]) {
        self.attachments = Blob::from_words(&attachments::encode(attachments));
    }

    /// Shares the attachments of another leaf.
    pub fn share_attachments(&mut self, other: &Leaf) {
        self.attachments = other.attachments.clone();
    }

    /// Drops the attachments of `cells`.
    pub fn detach(&mut self, cells: &Mask) -> Result<(), Damage> {
        self.paste_attachments(&Leaf::filled(NodeId::IGNORE), cells)
    }

    /// Gives `cells` the attachments that they have in `from`.
    pub fn paste_attachments(&mut self, from: &Leaf, cells: &Mask) -> Result<(), Damage> {
        let is_in = |it: &Attachment| matches!(it.anchor, Anchor::Cell(cell) if cells.contains(cell.into()));
        let (leaving, mut all): (Vec<_>, Vec<_>) = self.attachments()?.into_iter().partition(is_in);
        let coming = Vec::from_iter(from.attachments()?.into_iter().filter(is_in));
        if coming != leaving {
            all.extend(coming);
            self.set_attachments(&all);
        }
        Ok(())
    }

    /// The cells whose node or param2 differs in `other`.
    pub fn differences(&self, simd: Simd, other: &Leaf) -> Result<MaskBuf, Damage> {
        let mut cells = self.nodes.differences(simd, &other.nodes)?;
        self.param2.add_differences(simd, &other.param2, &mut cells)?;
        Ok(cells)
    }

    /// Whether all but the cells and masks is known to be as in `other`.
    pub fn has_same_extras(&self, other: &Leaf) -> bool {
        (self.present, self.unfinished) == (other.present, other.unfinished)
            && self.attachments.identity() == other.attachments.identity()
    }

    /// The bytes that are on the heap and not in a store.
    pub fn heap_bytes(&self) -> usize {
        let planes = self.planes().filter(|plane| matches!(plane, Plane::Heap(_))).count();
        planes * size_of::<Mask>() + self.sides.0.heap_bytes() + self.attachments.heap_bytes()
    }

    /// The same leaf on the heap. Every stored byte is read afresh and compared with its checksum,
    /// and none is mapped, so a scan that takes its leaves this way holds only the one that it is at.
    pub fn copied(&self, simd: Simd) -> Result<Leaf, Damage> {
        let mut leaf = self.clone();
        leaf.nodes.copy_in(simd)?;
        leaf.light.copy_in(simd)?;
        leaf.param2.copy_in(simd)?;
        leaf.sides.copy_in()?;
        leaf.attachments.copy_in()?;
        Ok(leaf)
    }

    /// As [`Leaf::copied`], but only the nodes come to the heap. `buffer` is room to read in.
    pub fn checked(&self, simd: Simd, buffer: &mut Vec<u32>) -> Result<Leaf, Damage> {
        let mut copies = nodes::List::new();
        let read = Slot::read_together(self.slots(), buffer, |slot, words| {
            if let Ok(plane) = bytemuck::try_from_bytes::<Mask>(bytemuck::cast_slice(words))
                && slot.role == Role::Nodes
            {
                copies.push((slot, MaskBuf::from(plane)));
            }
        });
        let copy_in = |plane: &mut Plane| {
            let is_it = |slot: &Slot| plane.slot().is_some_and(|own| std::ptr::eq(own, slot));
            match copies.iter().find(|copy| is_it(copy.0)) {
                Some((_, mask)) => *plane = Plane::Heap(mask.clone()),
                None => plane.copy_in()?,
            }
            Ok(())
        };
        let nodes = match &self.nodes.0 {
            nodes::Form::Coded(coded) if read.is_some() => coded.copied_by(copy_in)?.into(),
            nodes::Form::Uniform(_) if read.is_some() => self.nodes.clone(),
            _ => return self.copied(simd),
        };
        Ok(Leaf { nodes, ..self.clone() })
    }

    /// Reads the stored planes in, so that their first use does not wait for the disk.
    pub fn prefetch(&self, simd: Simd) -> Result<(), Damage> {
        self.nodes.prefetch(simd)?;
        self.cell(0)?;
        self.sides.get(0).map(drop)
    }

    /// Gives the memory of the leaves' stored planes back to the system, unless other threads never
    /// stop reading through a mapping. They stay readable.
    pub fn release<'a>(leaves: impl Iterator<Item = &'a Leaf>) {
        let mut mapped = leaves.flat_map(Leaf::slots).filter(|slot| slot.is_mapped()).peekable();
        while mapped.peek().is_some()
            && let Some(quiet) = NoBorrows::soon()
        {
            // A few at a time, since readers wait meanwhile.
            mapped.by_ref().take(32).for_each(|slot| slot.release(&quiet));
        }
    }

    /// Every part that is in a file.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        let blobs = [&self.sides.0, &self.attachments].into_iter().filter_map(Blob::slot);
        self.nodes.slots().chain(self.light.slots()).chain(self.param2.slots()).chain(blobs)
    }

    fn planes(&self) -> impl Iterator<Item = &Plane> {
        [self.nodes.own_planes(), self.light.own_planes(), self.param2.own_planes()]
            .into_iter()
            .flat_map(plane::distinct)
    }
}
