//! The directory of leaves. One record, a *shelf*, lists the leaves of a box of 4 x 2 x 4.
//!
//! ```text
//! leaf   u64 id   u64 version   u8 present   u8 unfinished   u8 light   u8 param2
//!        u8 a bit for each part that has a slot: nodes, light, param2, side masks, attachments
//!        u32 bytes of summary, u16 ids ...       an extent for each of those parts
//! ```
//!
//! `light` and `param2` are the values of planes without a slot; for nodes, the summary is.

use std::sync::Arc;

use voxherd_kernels::{CELLS, Mask};

use super::pages::{Extent, Pages, Run};
use super::slot::set_part;
use super::{Form, Slot};
use crate::codec::{Reader, Writer};
use crate::{CellBox, Leaf, LeafId, NodeId, Plane};

const SHAPE: [i32; 3] = [4, 2, 4];

/// The size of each part's slot, where it is fixed.
const PART_BYTES: [Option<usize>; 5] =
    [Some(2 * CELLS), Some(CELLS), Some(CELLS), Some(6 * size_of::<Mask>()), None];

/// A shelf is known by its lowest leaf.
pub(super) fn shelf_of(leaf: LeafId) -> LeafId {
    let grid = leaf.grid();
    LeafId::from_grid([0, 1, 2].map(|axis| grid[axis] & -SHAPE[axis])).unwrap_or(leaf)
}

pub(super) fn cells(shelf: LeafId) -> CellBox {
    CellBox::new(
        shelf.corner(),
        shelf.corner().offset(SHAPE.map(|leaves| leaves * LeafId::SIZE[0] - 1)),
    )
}

/// Every part of every leaf must be uniform or stored.
pub(super) fn encode<'a>(leaves: impl Iterator<Item = (LeafId, &'a Leaf)>) -> Vec<u8> {
    let mut out = Writer::default();
    for (id, leaf) in leaves {
        let parts = leaf.parts();
        let value = |part: usize| if let Form::Uniform([value]) = parts[part] { *value } else { 0 };
        let slots = parts
            .iter()
            .rev()
            .fold(0u8, |set, part| set << 1 | u8::from(matches!(part, Form::Stored(_))));
        out.put([id.to_bits(), leaf.version]).put([
            leaf.present,
            leaf.unfinished,
            value(1),
            value(2),
            slots,
        ]);
        out.bytes(bytemuck::cast_slice::<u16, u8>(leaf.summary()));
        for extent in extents(leaf) {
            out.put(extent);
        }
    }
    out.0
}

pub(super) fn extents(leaf: &Leaf) -> impl Iterator<Item = Extent> + '_ {
    leaf.parts()
        .into_iter()
        .filter_map(|part| if let Form::Stored(slot) = part { Some(slot.run.extent) } else { None })
}

/// `None` if the record makes no sense.
pub(super) fn decode(
    shelf: LeafId,
    record: &[u8],
    pages: &Arc<Pages>,
    names: usize,
) -> Option<Vec<(LeafId, Leaf)>> {
    let (mut reader, mut leaves) = (Reader(record), Vec::new());
    while !reader.is_empty() {
        let [id, version] = reader.get::<[u64; 2]>()?;
        let id = LeafId::from_bits(id).filter(|&id| shelf_of(id) == shelf)?;
        let [present, unfinished, light, param2, slots] = reader.get::<[u8; 5]>()?;
        let summary: Vec<u16> = bytemuck::pod_collect_to_vec(reader.bytes()?);
        let sorted = summary.is_sorted_by(|a, b| a < b);
        if !sorted
            || usize::from(*summary.last()?) >= names
            || (summary.len() > 1) != (slots & 1 != 0)
        {
            return None;
        }
        let mut leaf = Leaf::filled(NodeId::IGNORE);
        (leaf.version, leaf.present, leaf.unfinished) = (version, present, unfinished);
        (leaf.light, leaf.param2) = (Plane::uniform(light), Plane::uniform(param2));
        leaf.set_ids(Plane::uniform(summary[0]), summary);
        for part in (0..PART_BYTES.len()).filter(|part| slots >> part & 1 != 0) {
            let fits = |extent: &Extent| {
                extent.is_possible()
                    && PART_BYTES[part].is_none_or(|len| len == extent.len as usize)
            };
            let run = Run { pages: Arc::clone(pages), extent: reader.get().filter(fits)? };
            let slot = Slot::found(run, id, part, leaf.summary());
            set_part(&mut leaf, part, slot);
        }
        leaves.push((id, leaf));
    }
    Some(leaves)
}
