//! What a store keeps of the Luanti world that it came from, besides leaves and labels.
//!
//! **This is a stored format**: every later release must read it.
//!
//! ```text
//! value "luanti/map"    u8 table (0 pos, 1 x y z), u8 1 if in WAL mode; more bytes may follow
//! folder luanti-files/  the world folder without its map, if a folder was converted
//! ```

use voxherd::Snapshot;

use crate::database::Layout;
use crate::stored;

/// The kind of map that a store was made from.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub(super) layout: Layout,
    pub(super) wal: bool,
}

impl Origin {
    pub(crate) fn of(world: &Snapshot) -> Option<Origin> {
        let &[table, wal] = world.value(stored::LUANTI_MAP)?.first_chunk()?;
        Some(Origin { layout: if table == 1 { Layout::Xyz } else { Layout::Pos }, wal: wal == 1 })
    }

    pub(crate) fn to_bytes(self) -> [u8; 2] {
        [self.layout == Layout::Xyz, self.wal].map(u8::from)
    }
}
