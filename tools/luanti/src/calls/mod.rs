//! The functions that the mod calls, and the state that it keeps here beside its engine.

mod blocks;
mod edits;
mod labels;
mod rules;

use std::ffi::c_char;

use foldhash::HashSet;
use voxherd::{Due, PinId};
use voxherd_capi::extend::{Outcome, VoxherdEngine, VoxherdStatus, found, guard, required, with};

use self::edits::VoxherdLuantiStep;
use self::labels::Listed;
use crate::copies::Spare;
use crate::layout::Layout;
use crate::memory::Memory;
use crate::nodes::Nodes;
use crate::reading::Reading;
use crate::writing::Writing;

const HEADERS: &str = concat!(
    include_str!("../../../capi/include/voxherd.h"),
    include_str!("../../voxherd/luanti.h"),
    "\0"
);

/// What the mod keeps beside its engine.
#[derive(Default)]
pub struct VoxherdLuanti {
    nodes: Nodes,
    memory: Memory,
    spare: Spare,
    layout: Option<Layout>,
    /// The workers whose visit times are worth storing.
    periodic: HashSet<String>,
    due: Option<Due>,
    reading: Option<Reading>,
    writing: Writing,
    /// On the chunk that is being written.
    pin: Option<PinId>,
    /// The lists that were lent last.
    steps: Vec<VoxherdLuantiStep>,
    labels: Listed,
}

/// Runs the body of a call. A panic in it poisons the engine.
fn with_both(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    body: impl FnOnce(&mut voxherd::Engine, &mut VoxherdLuanti) -> Outcome,
) -> VoxherdStatus {
    with(engine, |handle| body(&mut handle.engine, required(state, "state")?))
}

/// The two headers that this library was built with. The mod works only with the same.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_headers() -> *const c_char {
    HEADERS.as_ptr().cast()
}

/// A new state. `reports_changes` says whether `voxherd_luanti_changed` will hear of every change.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_open(reports_changes: bool) -> Box<VoxherdLuanti> {
    let mut state = Box::<VoxherdLuanti>::default();
    state.memory.is_on = reports_changes;
    state
}

/// Frees a state. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_close(state: Option<Box<VoxherdLuanti>>) {
    guard(|| {
        drop(state);
        Ok(())
    });
}

/// `VOXHERD_OK` while work is due, under way or not yet written; else `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_is_busy(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| found(engine.is_busy() || state.reading.is_some()))
}
