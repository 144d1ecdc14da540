//! Each player's land. The engine keeps workers and jobs out of it, and the server other players.

use std::collections::HashMap;

use valence::prelude::*;
use voxherd::{CellBox, CellPos, Engine, Error, ProtectionId};

/// By the owner's name.
#[derive(Default, Resource)]
pub struct Claims(HashMap<String, (CellBox, ProtectionId)>);

impl Claims {
    /// The name of another player who has claimed any of `cells`.
    pub fn other_owner(&self, player: &str, cells: CellBox) -> Option<&str> {
        let mut others = self.0.iter().filter(|(owner, _)| *owner != player);
        others.find(|(_, claim)| claim.0.intersection(cells).is_some()).map(|(owner, _)| &owner[..])
    }

    pub fn lets_edit(&self, player: &str, cell: CellPos) -> bool {
        self.other_owner(player, CellBox::new(cell, cell)).is_none()
    }

    /// In place of the player's last claim.
    pub fn claim(
        &mut self,
        engine: &mut Engine,
        player: &str,
        cells: CellBox,
    ) -> Result<(), Error> {
        let id = engine.protect(cells)?;
        self.give_up(engine, player)?;
        self.0.insert(player.to_owned(), (cells, id));
        Ok(())
    }

    /// Returns whether the player had a claim.
    pub fn give_up(&mut self, engine: &mut Engine, player: &str) -> Result<bool, Error> {
        let Some((cells, id)) = self.0.remove(player) else { return Ok(false) };
        engine.unprotect(id);
        // Water that stood at the border flows in.
        engine.wake(cells).map(|()| true)
    }
}
