//! For a host that keeps no copy of its cells in the engine.

use std::mem::MaybeUninit;

use crate::engine::{VoxherdEngine, with};
use crate::loads::VoxherdLoad;
use crate::options::flag;
use crate::pointers::{growing_out, lend_list, required, size};
use crate::status::{Failure, VoxherdStatus, bad_argument, found};
use crate::types::{VoxherdBox, VoxherdCell, VoxherdChunk, VoxherdPos};

/// A chunk on which a worker is due.
#[repr(C)]
pub struct VoxherdDue {
    pub size: u32,
    pub chunk: VoxherdChunk,
    /// Its cells. All of them within the bounds must be handed over, or its workers fail.
    pub cells: VoxherdBox,
    /// Those and all that a worker may test or move into. A mapblock of these that is not handed
    /// over passes no test and takes no move.
    pub around: VoxherdBox,
}

/// One cell that a visit changes.
#[repr(C)]
pub struct VoxherdEdit {
    pub position: VoxherdPos,
    /// What it held when it was handed over.
    pub before: VoxherdCell,
    /// What it is to hold. Recomputing the light is up to the host.
    pub after: VoxherdCell,
    /// The edits of one group follow each other. Write them only if each of their cells still has
    /// the node and param2 from `before`: moves have tied them.
    pub group: u32,
}

/// With the option `no_copy`: takes the next chunk from the queue, or returns `VOXHERD_NONE`. One that
/// is not handed over before the next call is due again after the interval.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_next_due(
    engine: Option<&mut VoxherdEngine>,
    due: *mut VoxherdDue,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct starts with its size.
        let out = unsafe { growing_out(due, "due") }?;
        handle.due = handle.engine.next_due();
        let due = handle.due.as_ref().ok_or(Failure::None)?;
        out.write(VoxherdDue {
            size: size::<VoxherdDue>(),
            chunk: due.chunk().into(),
            cells: due.cells().into(),
            around: due.around().into(),
        });
        Ok(())
    })
}

/// Has the workers visit the chunk that `voxherd_next_due` gave last, on these cells, from the next
/// tick on. The load is still to be freed.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_hand_over(
    engine: Option<&mut VoxherdEngine>,
    load: Option<&VoxherdLoad>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let load = required(load, "load")?.0.clone();
        let due = handle.due.take().ok_or_else(|| bad_argument("no chunk is due"))?;
        Ok(handle.engine.hand_over(due, load)?)
    })
}

/// Lends the oldest edits that have come back, until the next call; or returns `VOXHERD_NONE`. They
/// stay the oldest until `voxherd_finish_edits`. `chunk` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_edits(
    engine: Option<&mut VoxherdEngine>,
    chunk: Option<&mut MaybeUninit<VoxherdChunk>>,
    edits: Option<&mut MaybeUninit<*const VoxherdEdit>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let oldest = handle.engine.edits().ok_or(Failure::None)?;
        let edit = |edit: &voxherd::Edit| VoxherdEdit {
            position: edit.cell.into(),
            before: edit.old.into(),
            after: edit.new.into(),
            group: edit.group,
        };
        handle.edits = oldest.all().iter().map(edit).collect();
        lend_list(&handle.edits, edits, count)?;
        chunk.into_iter().for_each(|chunk| _ = chunk.write(oldest.chunk().into()));
        Ok(())
    })
}

/// Ends the oldest edits, or returns `VOXHERD_NONE`. With 1 for `were_written` the visit counts, and
/// its labels are set. With 0 the chunk stays due.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_finish_edits(
    engine: Option<&mut VoxherdEngine>,
    were_written: u32,
) -> VoxherdStatus {
    with(engine, |handle| found(handle.engine.finish_edits(flag("were_written", were_written)?)))
}
