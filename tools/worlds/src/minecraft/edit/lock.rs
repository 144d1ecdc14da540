//! `session.lock`, which the game holds from 1.16 on for as long as a world is open.

use super::{EditError, Layout};
use crate::platform::{HeldLock, LockProbe};

/// Refuses a world that a game has open.
pub(super) fn check(layout: &Layout) -> Result<(), EditError> {
    let Some(path) = layout.world().map(|world| world.join("session.lock")) else { return Ok(()) };
    match LockProbe::open(&path).and_then(|probe| probe.locker()) {
        Some(_) => Err(EditError::Running(path)),
        None => Ok(()),
    }
}

/// As [`check`], and then keeps a game from opening it, where that can be done.
pub(super) fn hold(layout: &Layout) -> Result<Option<HeldLock>, EditError> {
    let held = layout.world().and_then(|world| HeldLock::take(&world.join("session.lock")));
    if held.is_none() {
        check(layout)?;
    }
    Ok(held)
}
