//! What a finished task did that cannot stand, because of what the host did while it was in flight.
//!
//! A host's write simply counts as made after a worker's. But if it is to one cell of a move, the
//! other would still change, and a dug block would be in the world twice. And a box is protected
//! from the moment that the call returns.

use voxherd_kernels::{Mask, MaskBuf};

use crate::exec::{Chains, LeafCells, Records, add_cells};
use crate::world::Flight;
use crate::{LeafId, Snapshot};

/// The cells that the task may not change.
pub(super) fn find(world: &Snapshot, flight: &Flight, records: &Records) -> LeafCells {
    let mut conflicts = LeafCells::default();
    if flight.written.is_empty() && !flight.has_new_protection {
        return conflicts;
    }
    let simd = world.simd;
    let protection = world.protection.as_ref().filter(|_| flight.has_new_protection);
    for (&id, record) in records {
        let mut cells = None;
        if let Some((paired, written)) = record.paired.as_ref().zip(flight.cells(id)) {
            add_cells(simd, &mut cells, &shared(paired, written));
        }
        if let Some(protected) = protection.and_then(|boxes| boxes.among(id, &Mask::FULL))
            && let Some(changed) = record.cells_of(simd, |author| !author.ignores_protection)
        {
            add_cells(simd, &mut cells, &shared(&changed, &protected));
        }
        conflicts.extend(cells.filter(|cells| !cells.is_empty()).map(|cells| (id, cells)));
    }
    conflicts
}

/// Has those cells, and all that moves have chained to them, keep what they hold now.
pub(super) fn leave_out(flight: &mut Flight, records: &Records, conflicts: LeafCells) {
    let mut chains = Chains::new(records);
    let mut kept = conflicts.clone();
    for (id, cells) in conflicts {
        let Some(paired) = &records[&id].paired else { continue };
        for cell in shared(&cells, paired).cells().flat_map(|index| chains.take(id.cell(index))) {
            let cells = kept.entry(LeafId::holding(cell)).or_insert_with(MaskBuf::empty);
            cells.set(cell.index_in_leaf(), true);
        }
    }
    kept.into_iter().for_each(|(id, cells)| flight.keep(id, &cells));
}

fn shared(a: &Mask, b: &Mask) -> MaskBuf {
    let mut cells = MaskBuf::from(a);
    *cells &= b;
    cells
}
