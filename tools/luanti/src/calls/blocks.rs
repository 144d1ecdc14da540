//! Mapblocks on their way to the workers.
//!
//! Cells are passed 4,096 at a time, with Luanti's content ids for nodes.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use voxherd::{CellBox, CellPos};
use voxherd_capi::extend::{
    Failure, VoxherdCell, VoxherdChunk, VoxherdEngine, VoxherdPos, VoxherdStatus, bad_argument,
    found, required,
};

use super::{VoxherdLuanti, with_both};
use crate::copies::Copies;
use crate::layout::Layout;
use crate::reading::{Lacking, Reading};
use crate::{Block, SIDE};

/// Finds where VoxelManips keep their cells, from one of the mapblock at `corner` that holds
/// `expected`. Returns `VOXHERD_NONE` if that is not certain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_luanti_find_layout(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    manip: *const c_void,
    corner: VoxherdPos,
    expected: *const VoxherdCell,
) -> VoxherdStatus {
    with_both(engine, state, |_, state| {
        // SAFETY: the header's contract.
        let expected = required(unsafe { expected.cast::<Block>().as_ref() }, "expected")?;
        state.layout = Layout::find(manip.addr(), corner.into(), expected);
        found(state.layout.is_some())
    })
}

/// The cells of a live VoxelManip, or NULL if it has none or no layout was found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_luanti_cells_of(
    state: Option<&VoxherdLuanti>,
    manip: *const c_void,
) -> *mut VoxherdCell {
    let layout = state.and_then(|state| state.layout);
    // SAFETY: the header's contract.
    layout.map_or(std::ptr::null_mut(), |layout| unsafe { layout.cells(manip) }.cast())
}

/// Says that the mapblock at `corner` has changed.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_changed(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    x: i32,
    y: i32,
    z: i32,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        let corner = CellPos::new(x, y, z);
        state.memory.forget_block(engine.world().chunk_grid().chunk_of(corner)?, corner);
        Ok(engine.wake(CellBox::cube(corner, SIDE))?)
    })
}

/// Takes the next chunk from the queue, or returns `VOXHERD_NONE`. Unless `voxherd_luanti_begin`
/// follows, it is due again after the interval.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_next_due(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    chunk: Option<&mut MaybeUninit<VoxherdChunk>>,
    is_woken: Option<&mut MaybeUninit<bool>>,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        state.due = engine.next_due();
        let due = state.due.as_ref().ok_or(Failure::None)?;
        required(chunk, "chunk")?.write(due.chunk().into());
        required(is_woken, "is_woken")?.write(due.is_woken());
        Ok(())
    })
}

/// Begins to read that chunk, whose mapblock at x, y, z is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_begin(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    x: i32,
    y: i32,
    z: i32,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        let due = state.due.take().ok_or_else(|| bad_argument("no chunk is due"))?;
        let contents = state.memory.recall(due.chunk(), engine.world().time());
        state.reading =
            Some(Reading::new(due, contents, CellPos::new(x, y, z), Copies::new(&state.spare)));
        Ok(())
    })
}

/// The lowest cell of the mapblock to give next. With `VOXHERD_NONE` the chunk is with the workers.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_next_block(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    corner: Option<&mut MaybeUninit<VoxherdPos>>,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        if let Some(next) = state.reading.as_mut().and_then(Reading::next_block) {
            required(corner, "corner")?.write(next.into());
            return Ok(());
        }
        state.reading.take().map_or(Ok(()), |reading| reading.finish(&state.nodes, engine))?;
        Err(Failure::None)
    })
}

/// Gives that mapblock, or NULL if there is none. Without `has_bytes`, only its nodes are right.
/// With `VOXHERD_NONE` it must be given again: after the content id `*lacking` has been named, or if
/// that is -1, with its light and param2.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_luanti_give_block(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    cells: *const VoxherdCell,
    has_bytes: bool,
    lacking: Option<&mut MaybeUninit<i32>>,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        let reading =
            state.reading.as_mut().ok_or_else(|| bad_argument("no chunk is being read"))?;
        // SAFETY: the header's contract.
        let Some(block) = (unsafe { cells.cast::<Block>().as_ref() }) else {
            reading.give_none();
            return Ok(());
        };
        let what = match reading.give(block, has_bytes, &state.nodes, &mut state.memory, engine) {
            Ok(()) => return Ok(()),
            Err(Lacking::Name(content)) => content.into(),
            Err(Lacking::Bytes) => -1,
        };
        required(lacking, "lacking")?.write(what);
        Err(Failure::None)
    })
}
