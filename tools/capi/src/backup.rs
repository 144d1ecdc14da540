//! Backups of a world that is in use.

use std::mem::MaybeUninit;

use voxherd::Snapshot;

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{VoxherdString, required};
use crate::status::{VoxherdStatus, guard};

/// A world at one moment. Any thread may use it while the engine goes on. Until it is freed, the
/// store stays locked and the space of what it sees is not reused.
pub struct VoxherdSnapshot(Snapshot);

/// Writes all that is visible as a new, compact store in `folder`, which must be missing or empty,
/// and returns when that is durable. The engine's threads go on meanwhile. After an error the folder
/// holds no store. To go on ticking too, save a snapshot on another thread.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_save_to(
    engine: Option<&mut VoxherdEngine>,
    folder: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world().save_to(folder.get("folder")?)?))
}

/// Takes a snapshot of all that is visible, which costs next to nothing. After an error `*snapshot`
/// is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_snapshot(
    engine: Option<&mut VoxherdEngine>,
    snapshot: Option<&mut MaybeUninit<Option<Box<VoxherdSnapshot>>>>,
) -> VoxherdStatus {
    let out = snapshot.map(|snapshot| snapshot.write(None));
    with(engine, |handle| {
        *required(out, "snapshot")? =
            Some(Box::new(VoxherdSnapshot(handle.engine.world().snapshot())));
        Ok(())
    })
}

/// As voxherd_save_to, for a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_snapshot_save_to(
    snapshot: Option<&VoxherdSnapshot>,
    folder: VoxherdString,
) -> VoxherdStatus {
    guard(|| Ok(required(snapshot, "snapshot")?.0.save_to(folder.get("folder")?)?))
}

/// Frees a snapshot. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_snapshot_free(snapshot: Option<Box<VoxherdSnapshot>>) {
    guard(|| {
        drop(snapshot);
        Ok(())
    });
}
