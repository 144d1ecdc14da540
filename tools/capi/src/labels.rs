//! Labels, and what a host with its own storage saves.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use voxherd::{ChunkLabels, PurgeReason};

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{VoxherdString, array, required};
use crate::status::{Failure, VoxherdStatus, found};
use crate::types::{VoxherdBytes, VoxherdChunk};

/// Registers a tag, as `tags` in a rule file does. Registrations are not stored.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_register_tag(
    engine: Option<&mut VoxherdEngine>,
    tag: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world_mut().register_tag(tag.get("tag")?)?))
}

/// Labels a chunk with a registered tag at the current game time, or refreshes the label.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_add_label(
    engine: Option<&mut VoxherdEngine>,
    chunk: VoxherdChunk,
    tag: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world_mut().add_label(chunk.into(), tag.get("tag")?)?))
}

/// Removes a label, or returns `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_remove_label(
    engine: Option<&mut VoxherdEngine>,
    chunk: VoxherdChunk,
    tag: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| {
        found(handle.engine.world_mut().remove_label(chunk.into(), tag.get("tag")?)?)
    })
}

/// When a tag was last added to a chunk, or `VOXHERD_NONE` if the chunk has no such label.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_label(
    engine: Option<&mut VoxherdEngine>,
    chunk: VoxherdChunk,
    tag: VoxherdString,
    time_ms: Option<&mut MaybeUninit<u64>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let out = required(time_ms, "time_ms")?;
        let time = handle.engine.world().label(chunk.into(), tag.get("tag")?);
        out.write(time.ok_or(Failure::None)?.as_millis());
        Ok(())
    })
}

/// Deletes all labels and visit times, never cells, and commits.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_purge_labels(engine: Option<&mut VoxherdEngine>) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.world_mut().purge(PurgeReason::Manual).map(drop)?))
}

/// A chunk's labels and visit times, to save with its cells. Every later release reads them.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_export_labels(
    engine: Option<&mut VoxherdEngine>,
    chunk: VoxherdChunk,
    bytes: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let labels = handle.engine.world().export_labels(chunk.into());
        required(bytes, "bytes")?.write(handle.lend(labels.to_bytes()));
        Ok(())
    })
}

/// Replaces a chunk's labels and visit times with exported ones. A `length` of 0 forgets them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_import_labels(
    engine: Option<&mut VoxherdEngine>,
    chunk: VoxherdChunk,
    data: *const c_void,
    length: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract.
        let labels = match unsafe { array(data.cast::<u8>(), length, "data") }? {
            [] => ChunkLabels::default(),
            bytes => ChunkLabels::from_bytes(bytes)?,
        };
        Ok(handle.engine.world_mut().import_labels(chunk.into(), &labels)?)
    })
}

/// What a host with its own storage saves besides chunks: since when each worker is enabled.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_export_state(
    engine: Option<&mut VoxherdEngine>,
    bytes: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let state = handle.engine.export_state();
        required(bytes, "bytes")?.write(handle.lend(state));
        Ok(())
    })
}

/// The inverse of `voxherd_export_state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_import_state(
    engine: Option<&mut VoxherdEngine>,
    data: *const c_void,
    length: usize,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract.
        let state = unsafe { array(data.cast::<u8>(), length, "data") }?;
        Ok(handle.engine.import_state(state)?)
    })
}
