//! The world store: two files, changed only by atomic commits. `docs/store.md` has the layout and
//! the crash argument.
//!
//! Invariants:
//! - No page that the last commit or a reader refers to is ever written, but for the roots, which
//!   are written one at a time.
//! - A root is written only after all that it refers to is synced.
//! - Every byte that is read is under a checksum that the root vouches for.

mod copy;
mod disk;
mod error;
mod files;
mod kept;
mod mapping;
mod pages;
mod records;
mod root;
mod shelf;
mod slot;
mod space;
mod table;
mod writer;

use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use disk::release;
pub use disk::{Disk, Part};
pub use error::StoreError;
pub use files::Files;
use foldhash::HashMap;
pub use kept::KEPT_FILES;
pub(crate) use mapping::Borrow;
pub use mapping::{Mapped, NoBorrows};
use pages::{PAGE, Pages};
use records::{Committed, Key};
use root::{ROOT_PAGES, Root, Roots};
use shelf::Shelves;
pub(crate) use slot::{Role, Slot};
use table::{RecordReader, Table};
pub use writer::LeafWriter;
use writer::Rewrite;

use crate::leaf_map::LeafMap;
use crate::{ChunkGrid, Leaf, LeafId, NodeId, State};

/// The newest format that this release reads, and the one that it writes.
pub const FORMAT_VERSION: u32 = 2;

/// An open store. It knows the last commit, and writes the next from a [`State`].
pub struct Store {
    index: Arc<Pages>,
    writer: LeafWriter,
    root: Root,
    table: Table,
    committed: Committed,
    /// The last commit's leaves, which keep its slots from being reused.
    leaves: LeafMap,
    /// What [`Store::allow_writes`] fixes: the order to write the roots in, and bad copies.
    repairs: ([u64; 2], Vec<(u64, Vec<u8>)>),
    warnings: Vec<String>,
}

impl Store {
    /// Writes an empty store to an empty disk.
    pub fn format(disk: &dyn Disk, grid: ChunkGrid, unwritten: NodeId) -> Result<(), StoreError> {
        let root = Root::first(grid.chunk_size(), unwritten.0.into()).to_bytes();
        (0..ROOT_PAGES)
            .try_for_each(|page| disk.write(Part::Index, page * PAGE, &root))
            .and_then(|()| disk.sync(Part::Index))
            .map_err(StoreError::io("write", Part::Index))
    }

    /// Reads the last commit. It writes nothing, and reads nothing of [`Part::Leaves`].
    pub fn open(disk: Arc<dyn Disk>) -> Result<(Store, State), StoreError> {
        let [index, leaves] = Pages::of(&disk);
        let roots = Roots::read(&index)?;
        let root = roots.newest()?;
        let grid = ChunkGrid::new(root.chunk_size)
            .map_err(|error| StoreError::damaged("the root", error))?;
        let unwritten =
            if root.unwritten == NodeId::AIR.0.into() { NodeId::AIR } else { NodeId::IGNORE };
        let mut state = State {
            time: root.time.min(i64::MAX as u64),
            disk: Some(disk),
            ..State::new(grid, unwritten)
        };

        let mut reader = RecordReader::new(&index)?;
        let table = Table::read(&mut reader, root.entries as usize, root.top)?;
        let mut committed = Committed::nothing();
        let mut shelves = Shelves::new(&leaves);
        for (key, extent) in table.records() {
            committed.load(key, &reader.read(key, extent)?, &mut state, &mut shelves)?;
        }
        committed.labels = state.labels.clone();

        let bad_root = roots.0.contains(&None).then(|| "the root".to_owned());
        let bad =
            bad_root.into_iter().chain(reader.bad_copies.iter().map(|(what, ..)| what.clone()));
        let warn = |what| {
            format!(
                "one of the two copies of {what} is damaged; opening the store for writing fixes it"
            )
        };
        let store = Store {
            warnings: bad.map(warn).collect(),
            repairs: (
                roots.repair_order(),
                reader.bad_copies.into_iter().map(|(_, at, bytes)| (at, bytes)).collect(),
            ),
            leaves: state.leaves.clone(),
            writer: LeafWriter(leaves),
            index,
            root,
            table,
            committed,
        };
        Ok((store, state))
    }

    /// Makes both roots hold the commit that was read, durably, and only then frees other pages:
    /// a crash may have left one root at the commit before, whose pages those could be.
    pub fn allow_writes(&mut self) -> Result<(), StoreError> {
        let (order, bad_copies) = std::mem::take(&mut self.repairs);
        bad_copies.iter().try_for_each(|(offset, bytes)| self.index.overwrite(*offset, bytes))?;
        self.root.write(&self.index, order)?;
        self.index.allow_writes(ROOT_PAGES, self.table.extents())?;
        self.writer.0.allow_writes(0, shelf::extents(self.leaves.iter().map(|(_, leaf)| &**leaf)))
    }

    /// Damage that opening the store got round.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Moves leaves off the heap before they are committed.
    pub fn leaf_writer(&self) -> LeafWriter {
        self.writer.clone()
    }

    /// Makes `state` durable, all or nothing. It must descend from the last commit's, and differ
    /// in no leaf but `changed`. Returns those leaves as they are now stored.
    ///
    /// After an error the store still holds the last commit, or this one if the roots were reached.
    pub fn commit(
        &mut self,
        state: &State,
        changed: &BTreeSet<LeafId>,
    ) -> Result<Vec<(LeafId, Arc<Leaf>)>, StoreError> {
        self.index.check_sound()?;
        let existing = changed.iter().filter_map(|&id| Some((id, state.leaves.get(&id)?)));
        let stored = self.writer.write(existing, Rewrite::Foreign)?;
        let mut leaves = HashMap::from_iter(changed.iter().map(|&id| (id, None)));
        leaves.extend(stored.iter().map(|(id, leaf)| (*id, Some(Arc::clone(leaf)))));
        self.commit_stored(state, leaves).map(|()| stored)
    }

    /// Commits leaves whose parts are written; `None` removes one.
    fn commit_stored(
        &mut self,
        state: &State,
        changed: HashMap<LeafId, Option<Arc<Leaf>>>,
    ) -> Result<(), StoreError> {
        let (changes, committed) = self.committed.changes(state);
        let shelves: BTreeSet<LeafId> = changed.keys().copied().map(shelf::shelf_of).collect();
        let leaf =
            |id| Some((id, &**changed.get(&id).map_or(self.leaves.get(&id), Option::as_ref)?));
        let shelves = shelves.into_iter().flat_map(|shelf| {
            let record = shelf::encode(shelf::cells(shelf).leaves().filter_map(leaf));
            [(Key::flat_shelf(shelf), Vec::new()), (Key::shelf(shelf), record)]
        });
        let mut records = Vec::new();
        for (key, bytes) in changes.into_iter().chain(shelves) {
            records.push((key, (!bytes.is_empty()).then(|| self.index.write(&bytes)).transpose()?));
        }
        let mut root = self.root;
        root.time = state.time;
        root.chunk_size = state.grid.chunk_size();
        if records.is_empty() && root == self.root {
            return Ok(());
        }
        let table = self.table.prepare(&self.index, records)?;
        if !changed.is_empty() {
            self.writer.0.sync()?;
            root.upgrade();
        }
        self.index.sync()?;

        root.entries = table.entries as u64;
        root.top = table.top;
        root.write(&self.index, [0, 1])?;

        self.root = root;
        self.committed = committed;
        self.table.adopt(table);
        for (id, leaf) in changed {
            match leaf {
                Some(leaf) => self.leaves.insert_mut(id, leaf),
                None => self.leaves.remove_mut(&id),
            }
        }
        Ok(())
    }
}

impl Drop for Store {
    /// The last commit's slots are about to count as free, so no [`LeafWriter`] may go on.
    fn drop(&mut self) {
        self.index.fail();
        // Nor is it worth sorting them in.
        self.index.forbid_writes();
        self.writer.0.forbid_writes();
    }
}
