//! Mapblocks on their way to the workers, and edits on their way back.
//!
//! Cells are passed 4,096 at a time, with Luanti's content ids for nodes.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use voxherd::{CellBox, CellPos, Engine, Tier};
use voxherd_capi::extend::{
    Failure, Outcome, VoxherdCell, VoxherdChunk, VoxherdEngine, VoxherdPos, VoxherdStatus, array,
    bad_argument, found, lend_list, required,
};

use super::{VoxherdLuanti, with_both};
use crate::copies::Copies;
use crate::layout::Layout;
use crate::reading::{Lacking, Reading};
use crate::writing::Step;
use crate::{Block, SIDE};

/// What Lua is to do.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum VoxherdLuantiAction {
    /// Read the mapblock at `position`. They are numbered from 0.
    Read,
    /// Read that one too if it is loaded, to look at.
    Peek,
    /// Load the mapblocks that sunlight passes on its way through the one at `position`.
    LoadColumn,
    /// Bar the edit `number` if `position` is protected.
    Ask,
    /// Write the mapblock `number`, with its light as it is.
    Write,
    /// Write it, and recompute its light.
    WriteAndLight,
    /// Give `position` the content id `number`, and `param2`.
    Swap,
    /// Drop the metadata and the timer at `position`.
    ClearMetadata,
    /// Let liquids react to `position`.
    Flow,
}

/// One thing for Lua to do.
#[repr(C)]
pub struct VoxherdLuantiStep {
    pub action: VoxherdLuantiAction,
    pub position: VoxherdPos,
    pub number: u32,
    pub param2: u8,
}

/// What a piece of a visit changes.
#[repr(C)]
pub struct VoxherdLuantiChanged {
    pub cells: u32,
    pub blocks: u32,
}

impl From<Step> for VoxherdLuantiStep {
    fn from(step: Step) -> VoxherdLuantiStep {
        use VoxherdLuantiAction as Action;

        let nowhere = CellPos::new(0, 0, 0);
        let (action, position, number, param2) = match step {
            Step::Read(corner) => (Action::Read, corner, 0, 0),
            Step::LoadColumn(corner) => (Action::LoadColumn, corner, 0, 0),
            Step::Peek(corner) => (Action::Peek, corner, 0, 0),
            Step::Ask(cell, edit) => (Action::Ask, cell, edit, 0),
            Step::Write(block) => (Action::Write, nowhere, block, 0),
            Step::WriteAndLight(block) => (Action::WriteAndLight, nowhere, block, 0),
            Step::Swap(cell, content, param2) => (Action::Swap, cell, content.into(), param2),
            Step::ClearMetadata(cell) => (Action::ClearMetadata, cell, 0, 0),
            Step::Flow(cell) => (Action::Flow, cell, 0, 0),
        };
        VoxherdLuantiStep { action, position: position.into(), number: number as u32, param2 }
    }
}

impl VoxherdLuanti {
    /// Only a tracked chunk gets its labels. So edits that are begun pin theirs, and those of a
    /// chunk that has left are dropped.
    fn hold_next_chunk(&mut self, engine: &mut Engine) -> Outcome {
        while self.pin.is_none()
            && let Some(edits) = engine.edits().filter(|edits| !edits.all().is_empty())
        {
            let chunk = edits.chunk();
            if engine.chunk_tier(chunk) >= Some(Tier::Loaded) {
                self.pin =
                    Some(engine.pin(engine.world().chunk_grid().cells(chunk), Tier::Loaded)?);
            } else {
                engine.finish_edits(false);
            }
        }
        Ok(())
    }

    fn lend_steps(
        &mut self,
        steps: Vec<Step>,
        list: Option<&mut MaybeUninit<*const VoxherdLuantiStep>>,
        count: Option<&mut MaybeUninit<usize>>,
    ) -> Outcome {
        self.steps = steps.into_iter().map(Into::into).collect();
        lend_list(&self.steps, list, count)
    }
}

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

/// Lends what to ask and read for the next piece of the oldest edits: nothing, if they are all
/// written. Returns `VOXHERD_NONE` if no edits wait. A piece stays the next until it is patched.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_next_piece(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    asks_protection: bool,
    steps: Option<&mut MaybeUninit<*const VoxherdLuantiStep>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        state.hold_next_chunk(engine)?;
        let edits = engine.edits().ok_or(Failure::None)?;
        let next = state.writing.next_piece(edits.all(), &state.nodes, asks_protection);
        state.lend_steps(next, steps, count)
    })
}

/// Leaves out an edit of that piece, and all that moves have tied to it.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_bar(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    number: usize,
) -> VoxherdStatus {
    with_both(engine, state, |_, state| {
        state.writing.bar(number);
        Ok(())
    })
}

/// Compares that piece with its mapblocks, one pointer for each that was to be read or looked at.
/// The latter may be NULL. Changes them, and lends what to write. Without `has_light`, their light
/// is not used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_luanti_patch(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    blocks: *const *mut VoxherdCell,
    has_light: bool,
    changed: Option<&mut MaybeUninit<VoxherdLuantiChanged>>,
    steps: Option<&mut MaybeUninit<*const VoxherdLuantiStep>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> VoxherdStatus {
    with_both(engine, state, |_, state| {
        let (read, peeked) = state.writing.blocks();
        // SAFETY: the header's contract.
        let pointers = unsafe { array(blocks, read + peeked.len(), "blocks") }?;
        let mut all = pointers.iter().map(|cells| {
            // SAFETY: the header's contract, and each is another mapblock.
            unsafe { cells.cast::<Block>().as_mut() }
        });
        let blocks = all.by_ref().take(read).map(|block| required(block, "a block"));
        let mut blocks = blocks.collect::<Outcome<Vec<_>>>()?;
        let beside =
            Vec::from_iter(peeked.iter().zip(all).filter_map(|(&at, block)| Some((at, &*block?))));
        let patched = state.writing.patch(&mut blocks, has_light.then_some(&beside), &state.nodes);
        required(changed, "changed")?
            .write(VoxherdLuantiChanged { cells: patched.cells, blocks: patched.blocks });
        state.lend_steps(patched.steps, steps, count)
    })
}
