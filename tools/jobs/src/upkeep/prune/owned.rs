//! Nodes that a player owns, such as protectors, locked chests and steel doors.

use std::collections::BTreeSet;

use voxherd::Name;
use voxherd_storage::MapblockPos;
use voxherd_worlds::Warning;
use voxherd_worlds::seam::Decoded;

/// The keys of metadata under which mods keep an owner's name.
const OWNER_KEYS: [&[u8]; 2] = [b"owner", b"doors_owner"];

/// A cell of a block, its node and its owner.
pub(super) type OwnedCell = (usize, Name, Name);

/// Some owned nodes.
pub(super) struct Owned {
    count: u64,
    nodes: BTreeSet<Name>,
    /// The lowest cell, its node and its owner.
    example: ([i32; 3], Name, Name),
}

/// Of a record that is one block.
pub(super) fn owned_cells(block: &dyn Decoded) -> Vec<OwnedCell> {
    let [cube] = block.cubes() else { return Vec::new() };
    let mut owned = Vec::new();
    for (cell, data) in block.data(0).into_iter().filter(|(cell, _)| *cell < MapblockPos::CELLS) {
        let mut fields = data.metadata.fields.into_iter();
        let owner =
            fields.find(|field| OWNER_KEYS.contains(&field.key.as_bytes()) && field.value != "");
        owned.extend(owner.map(|owner| (cell, cube.name_at(cell).clone(), owner.value)));
    }
    owned
}

impl Owned {
    pub(super) fn new(pos: MapblockPos, (cell, node, owner): OwnedCell) -> Owned {
        Owned {
            count: 1,
            nodes: [node.clone()].into(),
            example: (pos.cell(cell).to_array(), node, owner),
        }
    }

    pub(super) fn join(mut self, other: Owned) -> Owned {
        self.nodes.extend(other.nodes);
        Owned {
            count: self.count + other.count,
            nodes: self.nodes,
            example: self.example.min(other.example),
        }
    }

    pub(super) fn warning(self) -> Warning {
        let ([x, y, z], node, owner) = self.example;
        let example =
            format!("the {} of {} at {x},{y},{z}", node.to_text(), owner.to_text()).into();
        Warning::PrunesOwnedNodes { count: self.count, example, nodes: self.nodes.iter().collect() }
    }
}
