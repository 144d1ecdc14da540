//! What a store keeps of the Luanti world that it came from, besides leaves and labels.
//!
//! **This is a stored format**: every later release must read it.
//!
//! ```text
//! value "luanti/map"    u8 table (0 pos, 1 x y z), u8 1 if in WAL mode; more bytes may follow
//! folder luanti-files/  the world folder without its map, if a folder was converted
//! ```

use std::path::{Path, PathBuf};

use voxherd::Snapshot;
use voxherd_formats::luanti::Layout;

use super::rewrite::copy_files;
use crate::{Job, JobError, Warning};

/// The kind of map that a store was made from.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub(super) layout: Layout,
    pub(super) wal: bool,
}

impl Origin {
    pub(crate) const KEY: &str = "luanti/map";

    pub(crate) fn of(world: &Snapshot) -> Option<Origin> {
        let &[table, wal] = world.value(Origin::KEY)?.first_chunk()?;
        Some(Origin { layout: if table == 1 { Layout::Xyz } else { Layout::Pos }, wal: wal == 1 })
    }

    pub(crate) fn to_bytes(self) -> [u8; 2] {
        [self.layout == Layout::Xyz, self.wal].map(u8::from)
    }
}

/// Copies all of a world folder but its map into a store.
pub(crate) fn keep_files(
    folder: &Path,
    store: &Path,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<(), JobError> {
    copy_files(folder, &kept_files(store), None, job, warnings)
}

pub(crate) fn kept_files(store: &Path) -> PathBuf {
    store.join(voxherd_storage::store::KEPT_FILES)
}
