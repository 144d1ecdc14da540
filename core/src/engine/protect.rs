//! The boxes that a host keeps workers out of.

use std::sync::Arc;

use foldhash::HashMap;

use super::Engine;
use crate::{CellBox, Error, ProtectionId};

/// About 1 GiB of index.
const MAX_BOXES: usize = 1 << 22;

#[derive(Default)]
pub(super) struct Protected {
    boxes: HashMap<ProtectionId, CellBox>,
    made: u64,
}

impl Engine {
    /// From now on no worker, move or job changes a node or param2 in a box, work in flight
    /// included, unless it has `ignore_protection`. The host's own writes and light are not held back.
    ///
    /// Boxes may overlap. They are not stored, so protect them again before the first tick.
    pub fn protect(&mut self, cells: CellBox) -> Result<ProtectionId, Error> {
        let cells = cells.checked()?;
        if self.protected.boxes.len() == MAX_BOXES {
            return Err(Error::BadOption(format!("at most {MAX_BOXES} boxes can be protected")));
        }
        self.protected.made += 1;
        let id = ProtectionId(self.protected.made);
        self.protected.boxes.insert(id, cells);
        Arc::make_mut(self.world.now.protection.get_or_insert_default()).add(cells);
        if let Some(flight) = &mut self.world.journal.get_or_insert_default().flight {
            flight.has_new_protection = true;
        }
        Ok(id)
    }

    /// Ends the protection of a box, and returns whether it had any. Workers wake there only if
    /// [`Engine::wake`] is called.
    pub fn unprotect(&mut self, id: ProtectionId) -> bool {
        let Some(cells) = self.protected.boxes.remove(&id) else {
            return false;
        };
        Arc::make_mut(self.world.now.protection.get_or_insert_default()).remove(cells);
        true
    }
}
