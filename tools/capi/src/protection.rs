//! Boxes that workers keep out of, and waking workers.

use std::mem::MaybeUninit;

use voxherd::ProtectionId;

use crate::engine::{VoxherdEngine, with};
use crate::pointers::required;
use crate::status::{VoxherdStatus, found};
use crate::types::VoxherdBox;

/// From now on no worker, move or job changes a node or param2 in a box, work in flight included,
/// unless it has `ignore_protection`. The host's own writes and light are not held back. Boxes are
/// not stored.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_protect(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
    id: Option<&mut MaybeUninit<u64>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let out = required(id, "id")?;
        out.write(handle.engine.protect(cells.checked()?)?.0);
        Ok(())
    })
}

/// Ends the protection of a box, or returns `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_unprotect(engine: Option<&mut VoxherdEngine>, id: u64) -> VoxherdStatus {
    with(engine, |handle| found(handle.engine.unprotect(ProtectionId(id))))
}

/// Wakes the workers with `wake_on_change` in and near a box, as a change to its cells does.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_wake(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.wake(cells.checked()?)?))
}
