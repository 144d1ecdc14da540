//! The block entities of a chunk that is being edited. Each keeps its bytes.

use voxherd::{CellPos, Name};

use crate::extras::{CellData, CellField, CellMetadata, FilledSlot, Stack};
use crate::minecraft::anvil::nbt::Tag;
use crate::minecraft::anvil::nbt_writer::NbtWriter;

#[derive(Clone, PartialEq)]
pub(super) struct BlockEntity {
    /// Its cube and its cell there, unless it lies in none.
    pub(super) place: Option<(usize, usize)>,
    /// The node that it belongs to; `None` if that is whichever the cell holds.
    pub(super) node: Option<Name>,
    pub(super) payload: Vec<u8>,
}

pub(super) fn cell_of(entity: Tag<'_>) -> Option<CellPos> {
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

impl BlockEntity {
    pub(super) fn has_stacks(&self) -> bool {
        let [items, item, book, record] =
            Tag::compound(&self.payload).fields(["Items", "item", "Book", "RecordItem"]);
        items.len() > 0 || item.or(book).or(record).exists()
    }

    /// Each tag is a field, with the bytes that are stored.
    pub(super) fn data(&self) -> CellData {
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
