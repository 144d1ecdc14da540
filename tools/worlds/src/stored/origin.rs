//! What a store remembers of the worlds that it was made from, so that they can be written back and
//! no job takes it for another game's. **The names of these values are stored formats.**

use std::path::{Path, PathBuf};
use std::sync::Arc;

use voxherd::{Snapshot, TileId};

use crate::game::Game;

/// Has no bytes, and says that the names and axes are Minecraft's.
pub(crate) const FROM_MINECRAFT: &str = "voxherd/minecraft";
/// Two `u64`: one that tells the store from others, and one that names its last job with a record.
pub(crate) const UNDO_MARK: &str = "voxherd/undo";
/// What a Luanti map needs to be written back.
pub(crate) const LUANTI_MAP: &str = "luanti/map";
/// A store's `gameid`, unless that is Minetest Game's.
pub(crate) const GAME_ID: &str = "luanti/game";
/// The file of definitions, in a store that keeps no other files.
pub(crate) const NODES_TEXT: &str = "luanti/nodes";
/// The path of what was newer than the definitions when a store was made.
pub(crate) const NEWER_THAN_NODES: &str = "luanti/newer";

pub(crate) fn is_from_minecraft(store: &Snapshot) -> bool {
    store.value(FROM_MINECRAFT).is_some()
}

/// Where a store keeps the other files of a world folder.
pub(crate) fn kept_files(store: &Path) -> PathBuf {
    store.join(voxherd_storage::store::KEPT_FILES)
}

/// The name of the value that has the header of the Subspace map in a tile: `lvl/` and the tile's
/// id in hexadecimal. A map without a picture has a value of no bytes.
pub(crate) fn header_key(place: TileId) -> String {
    format!("lvl/{:016x}", place.to_bits())
}

/// The tile and the header of each Subspace map in a store.
pub(crate) fn kept_maps(store: &Snapshot) -> impl Iterator<Item = (TileId, &[u8])> {
    store.values().filter_map(|(key, header)| {
        let bits = u64::from_str_radix(key.strip_prefix("lvl/")?, 16).ok()?;
        Some((TileId::from_bits(bits)?, header))
    })
}

impl Game {
    /// What a store says of its game comes before the built-in definitions.
    pub fn or_of(&self, store: &Snapshot) -> Game {
        if !matches!(self, Game::BuiltIn { .. }) {
            self.clone()
        } else if !store.node_defs().is_empty() {
            Game::Stored(Arc::new(store.node_defs().clone()))
        } else if is_from_minecraft(store) {
            Game::Minecraft
        } else {
            store
                .value(GAME_ID)
                .map_or(self.clone(), |id| self.for_id(&String::from_utf8_lossy(id)))
        }
    }
}
