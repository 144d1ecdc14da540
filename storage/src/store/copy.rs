//! Writes a whole store afresh: a backup in another folder, or a compact one in its own files.

use std::path::Path;
use std::sync::Arc;

use super::pages::PAGE;
use super::records::Committed;
use super::table::Table;
use super::writer::Rewrite;
use super::{Disk, Files, Part, Store, StoreError};
use crate::{LeafId, State};

impl Store {
    /// Writes `state` as a new store in a folder that is missing or empty. A crash leaves a whole
    /// store or none. It gets the permissions and the kept files of the store in `like`.
    pub fn save(state: &State, folder: &Path, like: Option<&Path>) -> Result<(), StoreError> {
        let fill = |disk: Arc<dyn Disk>| {
            Store::save_to_disk(state, disk, &|| true)?;
            like.map_or(Ok(()), |like| super::kept::copy(like, folder))
        };
        Files::create(folder, like, fill).map(drop)
    }

    /// As [`Store::save`], to an empty disk, for as long as `go_on` says so.
    pub fn save_to_disk(
        state: &State,
        disk: Arc<dyn Disk>,
        go_on: &dyn Fn() -> bool,
    ) -> Result<(), StoreError> {
        Store::format(&*disk, state.grid, state.unwritten)?;
        let (mut store, _) = Store::open(disk)?;
        store.allow_writes()?;
        store.rewrite(state, go_on)
    }

    /// Rewrites the store on `disk` in the current format, with no free page. Nothing else may have
    /// it open.
    ///
    /// It is two ordinary commits, so a crash is as harmless as in any: the first writes all after
    /// the files' ends, and the second writes it at their starts. Then the rest is cut off.
    pub fn compact(disk: &Arc<dyn Disk>, go_on: &dyn Fn() -> bool) -> Result<(), StoreError> {
        let compacted = [true, false].into_iter().try_for_each(|is_first| {
            let (mut store, state) = Store::open(Arc::clone(disk))?;
            store.allow_writes()?;
            if is_first {
                store.index.write_only_after_end();
                store.writer.0.write_only_after_end();
            }
            // Stopping in the second would leave the files at twice their size.
            store.rewrite(&state, &|| !is_first || go_on())
        });
        // After an error too, or a full disk would stay full.
        let (mut store, _state) = Store::open(Arc::clone(disk))?;
        let cut = store.allow_writes().and_then(|()| store.cut_free_pages());
        compacted.and(cut)
    }

    /// Commits `state` with every record and every part written anew.
    fn rewrite(&mut self, state: &State, go_on: &dyn Fn() -> bool) -> Result<(), StoreError> {
        // The last commit's pages stay taken until the next is durable.
        let _last = (std::mem::take(&mut self.table), std::mem::take(&mut self.leaves));
        self.table = Table::empty();
        self.committed = Committed::nothing();
        self.root.upgrade();
        // Neighbours lie together, as they are read together.
        let mut ids = Vec::from_iter(state.leaves.keys());
        ids.sort_unstable_by_key(|&id| (super::shelf::shelf_of(id), id));
        let leaf = |id: LeafId| Some((id, state.leaves.get(&id)?));
        let mut wanted = ids.iter().copied().take_while(|_| go_on()).filter_map(leaf);
        let stored = self.writer.write(&mut wanted, Rewrite::Everything)?;
        if stored.len() < ids.len() {
            return Err(StoreError::Stopped);
        }
        self.commit_stored(state, stored.into_iter().map(|(id, leaf)| (id, Some(leaf))).collect())
    }

    fn cut_free_pages(&self) -> Result<(), StoreError> {
        for (pages, part) in [(&self.index, Part::Index), (&self.writer.0, Part::Leaves)] {
            let len = pages.disk.len(part).map_err(StoreError::io("read", part))?;
            if let Some(end) = pages.end().filter(|end| end * PAGE < len) {
                pages.disk.cut(part, end * PAGE).map_err(StoreError::io("shorten", part))?;
                pages.sync()?;
            }
        }
        Ok(())
    }
}
