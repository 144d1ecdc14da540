//! A map for blocks that a job needs only meanwhile.

use std::path::Path;

use tempfile::TempDir;

use super::sink::new_map;
use super::{MAP_FILE, SqliteMap};
use crate::JobError;
use crate::database::Layout;
use crate::error::Context;
use crate::seam::Transaction;

/// What is put in it can be read back. Dropping it deletes it.
pub struct ScratchMap {
    pub blocks: Transaction,
    /// After `blocks`, which has files in it.
    _folder: TempDir,
}

impl ScratchMap {
    /// Makes one in a hidden and private folder inside `parent`.
    pub fn new(parent: &Path) -> Result<ScratchMap, JobError> {
        let folder = tempfile::Builder::new().prefix(".voxherd-").tempdir_in(parent);
        let folder = folder.context("write a temporary file in", parent)?;
        crate::platform::Readers::Owner.limit(folder.path()).context("write in", folder.path())?;
        let blocks = new_map(SqliteMap::create(&folder.path().join(MAP_FILE), Layout::Pos)?);
        Ok(ScratchMap { blocks, _folder: folder })
    }
}
