//! Relights the leaves of a visit or of a job's piece.

use super::Settings;
use crate::{Damage, Snapshot, exec};

/// Once for a batch, around what its relighting workers changed.
pub(super) fn relight(
    settings: &Settings,
    world: &Snapshot,
    leaves: &mut exec::Batch,
) -> Result<(), Damage> {
    let dirty = leaves.leaves().iter().filter(|work| work.dirty.is_some()).count();
    if dirty == 0 {
        return Ok(());
    }
    let _span = tracing::debug_span!("light", leaves = dirty).entered();
    let undefined = world.relight_batch(leaves, &world.shapes.optics, true)?;
    for node in undefined.iter().filter(|&&node| settings.undefined.lock().insert(node)) {
        let name = world.names().name(*node).map(|name| name.to_text());
        tracing::warn!(node = name, "a node has no definition, so it blocks light");
    }
    Ok(())
}
