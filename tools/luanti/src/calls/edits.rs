//! The workers' edits on their way back to Luanti, as steps for Lua to take.

use std::mem::MaybeUninit;

use voxherd::{CellPos, Engine, Tier};
use voxherd_capi::extend::{
    Failure, Outcome, VoxherdCell, VoxherdEngine, VoxherdPos, VoxherdStatus, array, lend_list,
    required,
};

use super::{VoxherdLuanti, with_both};
use crate::Block;
use crate::writing::Step;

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
