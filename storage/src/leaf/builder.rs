//! Puts a leaf together from mapblocks.

use voxherd_kernels::{Block, BlockBits, MaskBuf, SIDE, Simd, eighths};

use super::bytes::any_and_all;
use super::nodes::{Coded, List, Palette, planes_for};
use super::{Bytes, Leaf, Plane};
use crate::NodeId;

/// A leaf that is being put together. What is not given is `ignore`.
pub struct LeafBuilder {
    simd: Simd,
    present: u8,
    /// Each node so far with its code, from the lowest node.
    codes: List<(u16, u16)>,
    nodes: [PlaneBuilder; 16],
    light: [PlaneBuilder; 8],
    param2: [PlaneBuilder; 8],
}

/// A mapblock's cells, with ids of its own.
#[derive(Clone, Copy)]
pub struct BlockCells<'a> {
    /// Each cell's id.
    pub ids: &'a Block<u16>,
    /// Exactly the ids that occur, in rising order, each with its node in the world.
    pub nodes: &'a [(u16, u16)],
    /// Each cell's light.
    pub light: BlockBytes<'a>,
    /// Each cell's param2.
    pub param2: BlockBytes<'a>,
}

/// A mapblock's light or param2.
#[derive(Clone, Copy)]
pub struct BlockBytes<'a> {
    /// The bytes.
    pub bytes: &'a Block<u8>,
    /// [`ByteBits::of`] them.
    pub bits: ByteBits,
}

/// Which bits some bytes have. Finding out reads them all, so it is worth keeping.
#[derive(Clone, Copy)]
pub struct ByteBits {
    any: u8,
    all: u8,
}

/// Eighths with every bit set wait until the end, when it is known whether they need writing at all.
#[derive(Default)]
struct PlaneBuilder {
    mask: Option<MaskBuf>,
    full: u8,
}

impl ByteBits {
    /// Those of a mapblock's bytes.
    pub fn of(simd: Simd, bytes: &Block<u8>) -> ByteBits {
        let (any, all) = any_and_all(simd, bytes);
        ByteBits { any, all }
    }
}

impl LeafBuilder {
    /// With no mapblock yet.
    pub fn new(simd: Simd) -> LeafBuilder {
        LeafBuilder {
            simd,
            present: 0,
            codes: List::new(),
            nodes: Default::default(),
            light: Default::default(),
            param2: Default::default(),
        }
    }

    /// Whether an eighth is filled.
    pub fn has(&self, eighth: usize) -> bool {
        self.present >> eighth & 1 != 0
    }

    /// Fills an eighth that was not filled before.
    pub fn add(&mut self, eighth: usize, cells: BlockCells<'_>) {
        self.present |= 1 << eighth;
        self.add_nodes(eighth, cells);
        add_bytes(self.simd, &mut self.light, eighth, cells.light);
        add_bytes(self.simd, &mut self.param2, eighth, cells.param2);
    }

    /// The leaf, with the eighths that were filled as present.
    pub fn finish(mut self) -> Leaf {
        for eighth in eighths(!self.present) {
            let code = self.code_of(NodeId::IGNORE.0);
            fill(&mut self.nodes, eighth, code);
        }
        self.codes.sort_unstable_by_key(|&(_, code)| code);
        let palette = Palette::new(self.codes.iter().map(|&(id, _)| Some(id)));
        let finish = |plane: PlaneBuilder| plane.finish(self.simd);
        let planes = self.nodes.into_iter().take(palette.planes()).map(finish);
        let mut leaf = Leaf::filled(NodeId::IGNORE);
        leaf.nodes = Coded::new(palette, planes).into();
        leaf.light = Bytes::from(self.light.map(finish));
        leaf.param2 = Bytes::from(self.param2.map(finish));
        leaf.present = self.present;
        leaf
    }

    fn add_nodes(&mut self, eighth: usize, cells: BlockCells<'_>) {
        let codes = List::from_iter(cells.nodes.iter().map(|&(own, id)| (own, self.code_of(id))));
        let any = codes.iter().fold(0, |any, it| any | it.1);
        let all = codes.iter().fold(any, |all, it| all & it.1);
        fill(&mut self.nodes, eighth, all);
        if any != all {
            let mixed = (0..planes_for(self.codes.len())).filter(|bit| (any ^ all) >> bit & 1 != 0);
            let mut parts = smallvec::SmallVec::<[(usize, BlockBits); 4]>::new();
            parts.extend(mixed.map(|bit| (bit, [[0; SIDE]; _])));
            let out = parts.iter_mut().map(|(bit, part)| (*bit, &mut part[..]));
            self.simd.pack_codes(cells.ids.as_chunks().0, &codes, &mut List::from_iter(out));
            parts.iter().for_each(|(bit, part)| self.nodes[*bit].put(self.simd, eighth, part));
        }
    }

    fn code_of(&mut self, id: u16) -> u16 {
        let at = self.codes.binary_search_by_key(&id, |it| it.0).unwrap_or_else(|at| {
            self.codes.insert(at, (id, self.codes.len() as u16));
            at
        });
        self.codes[at].1
    }
}

/// Sets an eighth of the planes whose bits are set in `number`.
fn fill(planes: &mut [PlaneBuilder], eighth: usize, number: u16) {
    for (bit, plane) in planes.iter_mut().enumerate() {
        plane.full |= ((number >> bit & 1) as u8) << eighth;
    }
}

fn add_bytes(simd: Simd, planes: &mut [PlaneBuilder; 8], eighth: usize, block: BlockBytes<'_>) {
    let ByteBits { any, all } = block.bits;
    fill(planes, eighth, all.into());
    for (bit, plane) in (0..).zip(planes).filter(|(bit, _)| (any ^ all) >> bit & 1 != 0) {
        let mut part: BlockBits = [[0; SIDE]; _];
        simd.pack_bit(block.bytes.as_chunks().0, bit, &mut part);
        plane.put(simd, eighth, &part);
    }
}

impl PlaneBuilder {
    fn put(&mut self, simd: Simd, eighth: usize, bits: &BlockBits) {
        simd.write_eighth(bits, eighth, self.mask.get_or_insert_with(MaskBuf::empty));
    }

    fn finish(mut self, simd: Simd) -> Plane {
        if self.mask.is_none() && matches!(self.full, 0 | u8::MAX) {
            return Plane::Uniform(self.full != 0);
        }
        eighths(self.full).for_each(|eighth| self.put(simd, eighth, &[[!0; SIDE]; _]));
        self.mask.map_or(Plane::Uniform(false), Plane::Heap)
    }
}
