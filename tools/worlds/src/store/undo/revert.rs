//! Takes a delta back in a leaf, cell by cell.

use voxherd::{LeafId, NameTable, Simd};
use voxherd_kernels::{CELLS, Mask, cell_at, eighths};
use voxherd_storage::{Anchor, Attachment, Leaf, MapblockPos};

use super::delta::{Delta, cell_attachments, flat};
use crate::JobError;
use crate::seam::undo::{CellState, Undone, Verdict};

/// The leaf with all that can go back, unless nothing can.
pub(super) fn revert(
    id: LeafId,
    mut leaf: Leaf,
    delta: &Delta,
    names: &NameTable,
    simd: Simd,
    undone: &mut Undone,
) -> Result<Option<Leaf>, JobError> {
    let [old, new] = &delta.sides;
    let ids = |names_of_side: &[voxherd::Name]| {
        names_of_side
            .iter()
            .map(|name| Ok(names.register(name)?.0))
            .collect::<Result<Vec<u16>, JobError>>()
    };
    let side_ids = [ids(&old.names)?, ids(&new.names)?];
    let mut nodes = vec![0; CELLS];
    leaf.nodes.copy_slabs(simd, 0, bytemuck::cast_slice_mut(&mut nodes))?;
    let mut param2 = flat(&leaf.param2, simd)?;
    let mut light = flat(&leaf.light, simd)?;
    let attached = cell_attachments(&leaf)?;

    let mut changed = Mask::EMPTY;
    let mut kept = Mask::EMPTY;
    let mut with_old_data = Mask::EMPTY;
    for (index, &cell) in delta.cells.iter().enumerate() {
        let [before, after] = [0, 1].map(|which| {
            let side = &delta.sides[which];
            let node = (side_ids[which][side.nodes[index]], side.param2[index]);
            CellState { node, data: side.attachments.get(&cell) }
        });
        let old_node = before.node;
        let now = CellState { node: (nodes[cell], param2[cell]), data: attached.get(&cell) };
        match Verdict::of([before, after, now]) {
            Verdict::Unchanged => {}
            Verdict::Kept => {
                kept.set(cell, true);
                undone.kept.add(id.corner().offset(cell_at(cell).map(|part| part as i32)));
            }
            Verdict::GoesBack { data } => {
                undone.cells_changed += u64::from(old_node != (nodes[cell], param2[cell]));
                (nodes[cell], param2[cell]) = old_node;
                changed.set(cell, true);
                with_old_data.set(cell, data);
            }
        }
    }
    let mut has_newer_light = false;
    for &(cell, [before, after]) in &delta.light {
        if light[cell] == after && !kept.contains(cell) {
            light[cell] = before;
            changed.set(cell, true);
        } else {
            has_newer_light = true;
        }
    }
    undone.light_is_old |= has_newer_light;
    let is_whole = kept.is_empty() && leaf.present == new.present;
    if changed.is_empty() && !(is_whole && old.present != new.present) {
        return Ok(None);
    }

    for eighth in eighths(changed.eighths()) {
        undone.blocks.insert(MapblockPos::in_leaf(id, eighth));
    }
    if is_whole {
        // A mapblock that the job made goes, unless something was built in it since.
        let blank = |eighth: &usize| {
            let cells = Mask::of_eighths(1 << eighth);
            let first = cells.cells().next().map(|cell| nodes[cell]);
            cells
                .cells()
                .all(|cell| Some(nodes[cell]) == first && nodes[cell] <= voxherd::NodeId::AIR.0)
        };
        let gone =
            eighths(new.present & !old.present).filter(blank).fold(0, |set, it| set | 1 << it);
        leaf.present = (leaf.present | old.present) & !gone;
        if leaf.unfinished == new.unfinished {
            leaf.unfinished = old.unfinished;
        }
    }
    leaf.nodes.edit_flat(simd, |flat| flat.copy_from_slice(&nodes))?;
    leaf.param2.edit_flat(simd, |flat| flat.copy_from_slice(&param2))?;
    leaf.light.edit_flat(simd, |flat| flat.copy_from_slice(&light))?;
    if !with_old_data.is_empty() {
        leaf.detach(&with_old_data)?;
        let mut attachments = leaf.attachments()?;
        for (&cell, list) in old
            .attachments
            .iter()
            .filter(|(cell, _)| **cell < CELLS && with_old_data.contains(**cell))
        {
            let anchor = Anchor::Cell(cell as u16);
            attachments.extend(list.iter().map(|(kind, bytes)| Attachment {
                anchor,
                kind: *kind,
                bytes: bytes.clone(),
            }));
        }
        leaf.set_attachments(&attachments);
    }
    Ok(Some(leaf))
}
