//! A plain array of 2 x 2 x 2 leaves, and side masks worked out cell by cell.

use std::collections::BTreeSet;

use voxherd::{Cell, CellBox, CellPos, Faces, LeafId, NodeDef, NodeDefs, NodeId};
use voxherd_storage::MapblockPos;

/// In the order of the ids.
pub const NAMES: [&str; 10] = ["ignore", "air", "a", "b", "c", "d", "e", "f", "g", "h"];

/// In the order of a mask's bits, each with the face of the neighbour that faces back.
const SIDES: [([i32; 3], Faces); 6] = [
    ([0, 0, -1], Faces::POS_Z),
    ([0, 0, 1], Faces::NEG_Z),
    ([1, 0, 0], Faces::NEG_X),
    ([-1, 0, 0], Faces::POS_X),
    ([0, 1, 0], Faces::NEG_Y),
    ([0, -1, 0], Faces::POS_Y),
];

/// The region, and a cell of unwritten space all round it.
const SIDE: i32 = 66;

#[derive(Clone)]
pub struct Model {
    pub region: CellBox,
    pub defs: NodeDefs,
    pub cells: Vec<Cell>,
    pub masks: Vec<u8>,
    mapblocks: BTreeSet<MapblockPos>,
    unwritten: NodeId,
}

impl Model {
    pub fn new(corner: CellPos, unwritten: NodeId) -> Model {
        Model {
            region: CellBox::new(corner, corner.offset([63; 3])),
            defs: NodeDefs::new(),
            cells: vec![unwritten.into(); SIDE.pow(3) as usize],
            masks: vec![0; SIDE.pow(3) as usize],
            mapblocks: BTreeSet::new(),
            unwritten,
        }
    }

    pub fn index(&self, cell: CellPos) -> usize {
        let min = self.region.min();
        (((cell.z - min.z + 1) * SIDE + cell.y - min.y + 1) * SIDE + cell.x - min.x + 1) as usize
    }

    /// Where each cell of a leaf is in the arrays, in the leaf's order.
    pub fn indices(&self, leaf: LeafId) -> Vec<usize> {
        let (first, side) = (self.index(leaf.corner()), SIDE as usize);
        (0..32 * 32 * 32).map(|i| first + (i / 1024 * side + i / 32 % 32) * side + i % 32).collect()
    }

    pub fn exists(&self, leaf: LeafId) -> bool {
        leaf.cells().mapblocks().any(|mapblock| self.mapblocks.contains(&mapblock))
    }

    pub fn fill(&mut self, cells: CellBox, mut value: impl FnMut(CellPos) -> Cell) {
        for leaf in cells.leaves() {
            if self.unwritten == NodeId::AIR && !self.exists(leaf) {
                self.mapblocks.extend(leaf.cells().mapblocks());
            }
        }
        self.mapblocks.extend(cells.mapblocks());
        for cell in cells.iter() {
            let index = self.index(cell);
            self.cells[index] = value(cell);
        }
    }

    pub fn evict(&mut self, cells: CellBox) {
        for mapblock in cells.mapblocks().filter(|mapblock| cells.covers(mapblock.cells())) {
            self.mapblocks.remove(&mapblock);
            for cell in mapblock.cells().iter() {
                let index = self.index(cell);
                self.cells[index] = self.unwritten.into();
            }
        }
    }

    /// An empty cell has no exposed face. A face is hidden when the neighbour's facing side is solid
    /// and the neighbour is opaque or in the same transparency group. `ignore` hides faces and has
    /// none. An undefined node is an opaque cube; `air` is empty.
    fn is_exposed(&self, node: &str, neighbour: &str, facing: Faces) -> bool {
        let def = |name| match name {
            "air" => NodeDef::empty(),
            _ => self.defs.get(name).cloned().unwrap_or(NodeDef::cube()),
        };
        let (own, other) = (def(node), def(neighbour));
        let same_group =
            own.transparency_group.is_some() && own.transparency_group == other.transparency_group;
        let hidden = other.solid_faces.contains(facing) && (!other.transparent || same_group);
        !(own.empty || node == "ignore" || neighbour == "ignore" || hidden)
    }

    pub fn remask(&mut self) {
        let exposed = SIDES.map(|(_, facing)| {
            NAMES.map(|node| NAMES.map(|neighbour| self.is_exposed(node, neighbour, facing)))
        });
        let steps = SIDES.map(|([x, y, z], _)| ((z * SIDE + y) * SIDE + x) as isize);
        let node = |index: usize| usize::from(self.cells[index].node.0);
        for index in Vec::from_iter(self.region.leaves().flat_map(|leaf| self.indices(leaf))) {
            self.masks[index] = 0;
            for face in 0..6 {
                let neighbour = node(index.wrapping_add_signed(steps[face]));
                self.masks[index] |= u8::from(exposed[face][node(index)][neighbour]) << face;
            }
        }
    }
}
