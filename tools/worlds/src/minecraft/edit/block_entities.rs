//! The block entities of some cubes that are being edited. Each keeps its bytes.

use std::collections::BTreeMap;

use voxherd::{CellPos, Name};

use crate::extras::{CellData, CellField, CellMetadata, FilledSlot, Stack};
use crate::minecraft::anvil::nbt::Tag;
use crate::minecraft::anvil::nbt_writer::NbtWriter;
use crate::minecraft::anvil::stored_name;
use crate::{Cube, block_of};

/// In stored order. Those whose cell holds another block by now are skipped.
#[derive(Default)]
pub(in crate::minecraft) struct BlockEntities(Vec<BlockEntity>);

struct BlockEntity {
    /// Its cube and its cell there, unless it lies in none.
    place: Option<(usize, usize)>,
    /// The node that it belongs to; `None` if that is whichever the cell holds.
    node: Option<Name>,
    payload: Vec<u8>,
}

pub(in crate::minecraft) fn cell_of(entity: Tag<'_>) -> Option<CellPos> {
    let [x, y, z] = entity.fields(["x", "y", "z"]);
    Some(CellPos::new(x.int()?, y.int()?, z.int()?))
}

/// The payload of the same block entity in another cell.
pub(in crate::minecraft) fn moved(payload: &[u8], to: CellPos) -> Vec<u8> {
    let mut out = NbtWriter::default();
    for (name, tag) in Tag::compound(payload).entries() {
        match name {
            b"x" => out.int(name, to.x),
            b"y" => out.int(name, to.y),
            b"z" => out.int(name, to.z),
            _ => out.copy(name, tag),
        };
    }
    out.finish()
}

pub(super) fn is_same_block(a: &Name, b: &Name) -> bool {
    a == b || block_of(stored_name(a).as_bytes()) == block_of(stored_name(b).as_bytes())
}

impl BlockEntities {
    /// Adds one that is stored. A place is a cube among `cubes`, and a cell of that.
    pub(in crate::minecraft) fn add(
        &mut self,
        place: Option<(usize, usize)>,
        payload: &[u8],
        cubes: &[Cube],
    ) {
        let node = place.map(|(cube, cell)| cubes[cube].name_at(cell).clone());
        self.0.push(BlockEntity { place, node, payload: payload.to_vec() });
    }

    pub(in crate::minecraft) fn put(&mut self, place: (usize, usize), payload: Option<Vec<u8>>) {
        self.0.retain(|entity| entity.place != Some(place));
        self.0.extend(payload.map(|payload| BlockEntity {
            place: Some(place),
            node: None,
            payload,
        }));
    }

    /// Returns whether any went.
    pub(in crate::minecraft) fn clear(
        &mut self,
        cube: usize,
        is_cleared: &dyn Fn(usize) -> bool,
    ) -> bool {
        let before = self.0.len();
        self.0.retain(|it| !it.place.is_some_and(|at| at.0 == cube && is_cleared(at.1)));
        self.0.len() < before
    }

    pub(in crate::minecraft) fn payloads(&self, cubes: &[Cube]) -> Vec<&[u8]> {
        self.0.iter().filter(|it| !it.is_outdated(cubes)).map(|it| &it.payload[..]).collect()
    }

    pub(in crate::minecraft) fn packed(
        &self,
        cube: usize,
        cubes: &[Cube],
    ) -> BTreeMap<usize, &[u8]> {
        self.of_cube(cube, cubes).map(|(cell, entity)| (cell, &entity.payload[..])).collect()
    }

    pub(in crate::minecraft) fn data(
        &self,
        cube: usize,
        cubes: &[Cube],
    ) -> BTreeMap<usize, CellData> {
        self.of_cube(cube, cubes).map(|(cell, entity)| (cell, entity.data())).collect()
    }

    pub(in crate::minecraft) fn have_stacks(
        &self,
        cube: usize,
        cubes: &[Cube],
        is_asked: &dyn Fn(usize) -> bool,
    ) -> bool {
        self.of_cube(cube, cubes).any(|(cell, entity)| is_asked(cell) && entity.has_stacks())
    }

    pub(in crate::minecraft) fn lose_stacks(&self, cubes: &[Cube]) -> bool {
        self.0.iter().any(|entity| entity.is_outdated(cubes) && entity.has_stacks())
    }

    fn of_cube(&self, cube: usize, cubes: &[Cube]) -> impl Iterator<Item = (usize, &BlockEntity)> {
        let placed =
            self.0.iter().filter_map(move |it| Some((it.place.filter(|at| at.0 == cube)?.1, it)));
        placed.filter(|(_, entity)| !entity.is_outdated(cubes))
    }
}

impl BlockEntity {
    fn is_outdated(&self, cubes: &[Cube]) -> bool {
        let both = self.place.zip(self.node.as_ref());
        both.is_some_and(|((cube, cell), node)| !is_same_block(node, cubes[cube].name_at(cell)))
    }

    /// Whether it holds more than numbers, such as items, text, bees or a mod's own inventory.
    fn has_stacks(&self) -> bool {
        let holds = |(name, tag): (&[u8], Tag<'_>)| {
            // An empty text, list or compound is all zeros, but for the type of a list's items.
            name != b"id"
                && !tag.is_number()
                && tag.ints().is_none()
                && tag.payload[1..].iter().any(|&byte| byte != 0)
        };
        Tag::compound(&self.payload).entries().any(holds)
    }

    /// Each tag is a field, with the bytes that are stored.
    fn data(&self) -> CellData {
        let mut metadata = CellMetadata::default();
        for (name, tag) in Tag::compound(&self.payload).entries() {
            let slots: Option<Vec<_>> = tag.items().map(filled_slot).collect();
            match (name, slots) {
                (b"x" | b"y" | b"z" | b"keepPacked", _) => {}
                (b"Items", Some(slots)) => metadata.slots = slots,
                _ => metadata.fields.push(CellField {
                    key: name.into(),
                    value: tag.payload.into(),
                    is_private: false,
                }),
            }
        }
        metadata.fields.sort();
        metadata.slots.sort();
        CellData { metadata, timer: None }
    }
}

fn filled_slot(stack: Tag<'_>) -> Option<FilledSlot> {
    let [slot, id, old_count, count, data, components] =
        stack.fields(["Slot", "id", "Count", "count", "tag", "components"]);
    let stack = Stack {
        name: id.string()?.into(),
        count: count.or(old_count).int().unwrap_or(1).try_into().ok()?,
        wear: 0,
        metadata: data.or(components).payload.into(),
    };
    Some(FilledSlot { list: "Items".into(), index: u32::from(slot.int()? as u8), stack })
}
